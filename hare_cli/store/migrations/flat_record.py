"""Formats 1 and 2 kept all of a file record's fields side by side."""

from typing import Any

import msgspec

from ..record import FileIdentity, FileRecord, ReadProgress
from ..tasks import ENCODE_PASSAGES, OCR, Task


def record_from_flat(fields: dict[str, Any]) -> FileRecord:
    """Make today's file record from an old format's, which had all its fields side by side.

    Passages that waited for vectors, and pages that waited for OCR, become pending tasks. Whether the file's name waits
    for a vector is found out later, when it is copied.
    """
    record = FileRecord(msgspec.convert(fields, FileIdentity), msgspec.convert(fields, ReadProgress))
    if fields.get("waiting"):
        task = {"kind": ENCODE_PASSAGES, "spans": fields["waiting"], "states": fields.get("pauses", ())}
        record = record.with_task(msgspec.convert(task, Task))
    if fields.get("unscanned"):
        record = record.with_task(msgspec.convert({"kind": OCR, "pages": fields["unscanned"]}, Task))
    return record
