"""The extraction worker: takes a JSON path on each line of its input, and answers with the pages or a reason."""

import asyncio
import gzip
import io
import json
import os
import re
import resource
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pptx
import pypdfium2
import xberg

from hare_cli import limits

from . import webpage
from .kinds import UNITS, extension, is_compressed
from .skip import Skip

Pages = Iterator[tuple[int | None, str | None, str]]  # number, name, text

_OLE = bytes.fromhex("d0cf11e0a1b11ae1")  # Office wraps an encrypted file in this older container
_ANY = 2**31 - 1
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\s]*\)")
_TABLE_RULE = re.compile(r"^\|( -+ \|)+\n", re.MULTILINE)


def read_pages(path: str) -> Pages:
    suffix = extension(path)
    with gzip.open(path) if is_compressed(path) else open(path, "rb") as file:
        data = file.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise Skip("too large", f"it expands past the limit of {limits.size(limits.DOCUMENT_BYTES)}")
    if not data:
        raise Skip("no text", "the file is empty")
    if suffix == "pdf":
        return _pdf(data)
    if suffix == "ipynb":
        return _notebook(json.loads(data))
    if suffix in ("html", "htm", "xhtml"):
        return iter([(None, None, webpage.text_of(data))])
    if suffix not in ("rtf", "eml"):
        _check_archive(data)
    return _slides(data) if suffix == "pptx" else _other(data, suffix)


def _slides(data: bytes) -> Pages:
    """xberg puts speaker's notes on the wrong slides."""
    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        paragraphs = (p.xpath("*/a:t/text() | a:br") for p in slide.element.xpath(".//a:p"))
        lines = ["".join(part if isinstance(part, str) else "\n" for part in parts) for parts in paragraphs]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            lines += ["", notes.text.replace("\v", "\n")]
        yield number, None, "\n".join(lines)


def _pdf(data: bytes) -> Pages:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Skip("encrypted", "it needs a password") from error
        raise
    with closing(document):
        for number, page in enumerate(document, 1):
            # PDFium marks a hyphen that only breaks a line.
            yield number, None, re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_bounded())
            page.close()


def _notebook(notebook: Any) -> Pages:
    for number, cell in enumerate(notebook["cells"], 1):
        parts = ["".join(cell.get("source", ""))]
        for output in cell.get("outputs", []):
            error = f"{output['ename']}: {output['evalue']}" if "ename" in output else ""
            parts.append("".join(output.get("text") or output.get("data", {}).get("text/plain", error)))
        yield number, None, _IMAGE.sub(r"\1", "\n".join(part.rstrip("\n") for part in parts if part))


def _check_archive(data: bytes) -> None:
    if data.startswith(_OLE):
        raise Skip("encrypted", "it needs a password, or is in a format from before 2007")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.ARCHIVE_BYTES:
            raise Skip("too large", f"it expands past the limit of {limits.size(limits.ARCHIVE_BYTES)}")
        names, manifest = archive.namelist(), "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise Skip("encrypted", "it needs a password")
        if "META-INF/rights.xml" in names and "META-INF/encryption.xml" in names:
            raise Skip("encrypted", "it is under DRM")


def _other(data: bytes, suffix: str) -> Pages:
    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        escape_markdown=False,
        pages=xberg.PageConfig(extract_pages=True),
        # Its own limits refuse ordinary spreadsheets. Ours, on size, time and memory, stand in for them.
        security_limits=xberg.SecurityLimits(
            max_archive_size=limits.ARCHIVE_BYTES,
            max_content_size=limits.ARCHIVE_BYTES,
            max_compression_ratio=_ANY,
            max_table_cells=_ANY,
            max_iterations=_ANY,
        ),
    )
    source = xberg.ExtractInput(kind="bytes", bytes=data, filename=f"document.{suffix}")
    document = asyncio.run(xberg.extract(source, config)).results[0]
    pages = document.pages if suffix in ("docx", "xlsx", "ods") else None  # Other formats' pages omit text.
    for page in pages or []:
        text = page.content
        if UNITS.get(suffix) == "sheet":
            text = _TABLE_RULE.sub("", text.replace(f"## {page.sheet_name}\n\n", "", 1))
        yield page.page_number, page.sheet_name, _IMAGE.sub(r"\1", text)
    if not pages:
        yield None, None, _IMAGE.sub(r"\1", document.content)


def _answer(path: str) -> dict[str, Any]:
    try:
        pages = [
            (n, name, text.encode(errors="replace").decode()) for n, name, text in read_pages(path) if text.strip()
        ]
        if not pages:
            raise Skip("no text", "it is blank or scanned, and hsearch does no OCR")
    except Skip as skip:
        return {"reason": skip.reason, "detail": skip.detail}
    except MemoryError:
        return {"reason": "too large", "detail": f"reading it needs over {limits.size(limits.EXTRACTION_MEMORY)}"}
    except Exception as error:  # Each format's parser has errors of its own.
        return {"reason": "damaged", "detail": " ".join(str(error).split())[:200]}
    return {"pages": pages}


def main() -> None:
    with suppress(ValueError):  # a lower limit is already in force, or the system has none to set
        resource.setrlimit(resource.RLIMIT_DATA, (limits.EXTRACTION_MEMORY, limits.EXTRACTION_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # Whatever a parser prints must not pass for an answer.
        for line in sys.stdin:
            print(json.dumps(_answer(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
