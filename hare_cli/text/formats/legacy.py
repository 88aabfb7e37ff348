"""Reads Word and PowerPoint from before 2007, FictionBook, WordPerfect and Hangul, with xberg."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

import olefile
import xberg

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from . import embedded
from .flow import PARAGRAPH, Flow
from .headings import Divider
from .package import refuse_if_locked
from .results import OLE, Given, Member, Part, Place

_ANY = 2**31 - 1
_LOCKED_PRESENTATION = bytes.fromhex("dfc4d1f3")


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield the sections of a document that xberg reads, slide by slide if it is a presentation.

    xberg is a library that reads older formats such as .doc and .ppt. A flow gathers text and its headings, and the
    first one takes all that is on no slide.
    """
    extension = _kind_of(data, given.extension) if data.startswith(OLE) else given.extension
    if extension == "fb2":  # xberg would go by the declaration, which is often wrong.
        text = decode(data).lstrip()
        data = (text.partition("?>")[2] if text.startswith("<?xml") else text).encode()
    document = _extracted(data, extension)
    slides: list[tuple[int | None, Flow]] = [(None, Flow())]
    for fields in _nodes_of(document):  # xberg's plain text leaves out notes and headers.
        if fields["node_type"] == "slide":
            slides.append((fields["number"], Flow()))
        flow = slides[-1][1]
        flow.open_heading()
        flow.write(_text_of(fields))
        if fields["node_type"] in ("heading", "slide"):
            flow.close_heading(fields.get("level", 1))
        flow.leave(PARAGRAPH)
    # xberg's structure held no text, so fall back on its plain text.
    if not any(flow.length for _, flow in slides):
        yield Part(document.content)
    for number, flow in slides:
        yield from Divider().parts(flow.text, flow.headings, Place(page=number))
    yield from embedded.in_binary(data)


def _kind_of(data: bytes, extension: str) -> str:
    """Return "doc" or "ppt" if an OLE file's streams show which it is, and else `extension`.

    Raise Skip if it is locked.
    """
    refuse_if_locked(data)
    with olefile.OleFileIO(data) as file:
        if file.exists("WordDocument"):
            kind = "doc"
            is_locked = bool(file.openstream("WordDocument").read(12)[11] & 1)
        elif file.exists("Current User"):
            kind = "ppt"
            is_locked = file.openstream("Current User").read(16)[12:] == _LOCKED_PRESENTATION
        else:
            kind = extension
            is_locked = False
    if is_locked:
        raise Skip("encrypted", "it needs a password")
    return kind


def _nodes_of(document: Any) -> list[dict[str, Any]]:
    """Return the fields of each heading, paragraph, table and the like that xberg found."""
    if not document.document:
        return []
    return [json.loads(str(node.content)) for node in document.document.nodes]


def _rows_of(table: dict[str, Any]) -> list[list[str]]:
    """Return the texts of the cells in a table's node."""
    rows: dict[int, list[str]] = {}
    for cell in table["grid"]["cells"]:
        rows.setdefault(cell["row"], []).append(cell["content"])
    return list(rows.values())


def _text_of(fields: dict[str, Any]) -> str:
    """Return the text of one of xberg's nodes. A table has a line for each row."""
    if "grid" in fields:
        return "\n".join(" | ".join(row) for row in _rows_of(fields))
    return str(fields.get("text") or fields.get("title") or "")


def _extracted(data: bytes, extension: str) -> Any:
    """Have xberg read a document, with no cache on disk and no OCR."""
    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        escape_markdown=False,
        include_document_structure=True,
        content_filter=xberg.ContentFilterConfig(
            include_headers=True, include_footers=True, include_footnotes=True, strip_repeating_text=False
        ),
        # Its own limits refuse ordinary files. Ours, on size, time and memory, stand in for them.
        security_limits=xberg.SecurityLimits(
            max_content_size=limits.PACKAGE_BYTES, max_table_cells=_ANY, max_iterations=_ANY
        ),
    )
    source = xberg.ExtractInput(kind="bytes", bytes=data, filename=f"document.{extension}")
    return asyncio.run(xberg.extract(source, config)).results[0]
