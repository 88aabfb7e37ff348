"""Reads each cell of a Jupyter notebook, with its text outputs, in the layout of today or that of IPython 2."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hare_cli.files.encoding import decode

from .headings import Divider, Heading
from .markdown import heading_in
from .results import Given, Part, Place
from .webpage import text_of

_LINE_OR_CODE = re.compile(r"^```(?s:.*?)(?:^```|\Z)|.+", re.MULTILINE)
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\s]*\)")
# Python prints only <Figure ...> or the like for most things that have a richer form.
_AN_OBJECT = re.compile(r"\s*<[^\n]*>\s*").fullmatch


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield the text of each cell with its outputs. A cell's number stands as its page."""
    notebook = json.loads(decode(data))
    divider = Divider()
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    for number, cell in enumerate(cells, 1):
        kind = cell.get("cell_type")
        source = _joined(cell.get("source") or cell.get("input"))
        if kind == "heading":  # IPython 2 had cells of this kind.
            source = "#" * cell.get("level", 1) + " " + source
        texts = [source, *(_text_of(output, given.masked) for output in cell.get("outputs") or ())]
        text = _IMAGE.sub(r"\1", "\n".join(text.rstrip("\n") for text in texts if text))
        headings = _headings_in(text) if kind in ("markdown", "heading") else ()
        yield from divider.parts(text, headings, Place(page=number))


def _headings_in(markdown: str) -> Iterator[Heading]:
    """Yield the headings in some Markdown, outside its fenced code."""
    for line in _LINE_OR_CODE.finditer(markdown):
        heading = heading_in(line[0])
        if heading:
            level, words = heading
            yield Heading(line.start(), line.end(), level, words)


def _text_of(output: dict[str, Any], masked: bool) -> str:
    """Return the text of whichever of an output's forms says most.

    The output is a Jupyter cell's. An error gives its name and message. Otherwise prefer Markdown, then plain text
    that is more than "<Figure ...>", then JSON, HTML and LaTeX.
    """
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    forms = {kind.rpartition("/")[2]: value for kind, value in output.get("data", output).items()}
    plain = _joined(forms.get("plain") or forms.get("text"))
    if "markdown" in forms:
        return _joined(forms["markdown"])
    if plain and not _AN_OBJECT(plain):
        return plain
    if "json" in forms:
        return json.dumps(forms["json"], ensure_ascii=False)
    return text_of(_joined(forms.get("html")), masked=masked)[0] or _joined(forms.get("latex")) or plain


def _joined(text: str | list[str] | None) -> str:
    """Return a notebook's text as one string. It may be stored as a string or a list of lines, or be missing."""
    return "".join(text or "")
