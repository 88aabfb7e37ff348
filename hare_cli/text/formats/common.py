"""What several document readers share."""

import asyncio
import io
import re
import zipfile
from typing import Any

from hare_cli import limits
from hare_cli.files.skip import Skip

_OLE = bytes.fromhex("d0cf11e0a1b11ae1")  # Office wraps an encrypted file in this older container
_ANY = 2**31 - 1
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\s]*\)")


def without_images(markdown: str) -> str:
    return _IMAGE.sub(r"\1", markdown)


def check_archive(data: bytes) -> None:
    """Refuse a zipped document that is encrypted, or expands too far."""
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


def read_by_xberg(data: bytes, extension: str, with_structure: bool = False) -> Any:
    import xberg

    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        escape_markdown=False,
        include_document_structure=with_structure,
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
    source = xberg.ExtractInput(kind="bytes", bytes=data, filename=f"document.{extension}")
    return asyncio.run(xberg.extract(source, config)).results[0]
