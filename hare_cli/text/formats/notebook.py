"""Jupyter notebooks: each cell, with its text outputs."""

import json
import re
from collections.abc import Iterator

from .common import without_images
from .headings import Divider, Heading
from .markdown import heading_in
from .results import Part, Place

_LINE_OR_CODE = re.compile(r"^```(?s:.*?)(?:^```|\Z)|.+", re.MULTILINE)


def parts(data: bytes, extension: str) -> Iterator[Part]:
    divider = Divider()
    for number, cell in enumerate(json.loads(data)["cells"], 1):
        texts = ["".join(cell.get("source", ""))]
        for output in cell.get("outputs", []):
            error = f"{output['ename']}: {output['evalue']}" if "ename" in output else ""
            texts.append("".join(output.get("text") or output.get("data", {}).get("text/plain", error)))
        text = without_images("\n".join(text.rstrip("\n") for text in texts if text))
        lines = _LINE_OR_CODE.finditer(text) if cell.get("cell_type") == "markdown" else ()
        headings = [Heading(*line.span(), *found) for line in lines if (found := heading_in(line[0]))]
        yield from divider.parts(text, headings, Place(page=number))
