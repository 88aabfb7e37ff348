"""Formats 1 and 2 kept all of a file record's fields side by side."""

from typing import Any

import msgspec

from ..record import FileIdentity, FileRecord, ReadProgress
from ..tasks import ENCODE_PASSAGES, OCR, Task


def record_from_flat(fields: dict[str, Any]) -> FileRecord:
    """Sort the fields into the parts of a record. Whether its name waits is found out in the copy."""
    record = FileRecord(msgspec.convert(fields, FileIdentity), msgspec.convert(fields, ReadProgress))
    if fields.get("waiting"):
        task = {"kind": ENCODE_PASSAGES, "spans": fields["waiting"], "states": fields.get("pauses", ())}
        record = record.with_task(msgspec.convert(task, Task))
    if fields.get("unscanned"):
        record = record.with_task(msgspec.convert({"kind": OCR, "pages": fields["unscanned"]}, Task))
    return record
