"""Jupyter notebooks: each cell, with its text outputs."""

import json
from collections.abc import Iterator

from .common import without_images
from .results import Part, Place


def parts(data: bytes, extension: str) -> Iterator[Part]:
    for number, cell in enumerate(json.loads(data)["cells"], 1):
        texts = ["".join(cell.get("source", ""))]
        for output in cell.get("outputs", []):
            error = f"{output['ename']}: {output['evalue']}" if "ename" in output else ""
            texts.append("".join(output.get("text") or output.get("data", {}).get("text/plain", error)))
        yield Part(without_images("\n".join(text.rstrip("\n") for text in texts if text)), Place(page=number))
