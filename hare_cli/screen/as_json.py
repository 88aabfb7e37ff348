"""Records as the flat JSON objects that docs/scripting.md describes."""

from typing import Any

import msgspec

# The fields of these records join those of the record that holds them.
_SPREAD = ("location", "counts", "summary", "index", "alert", "matching", "match")
_SHOWN_AS_NULL = ("model", "skipped")  # Any other field is left out when it has no value.


def as_json(record: object) -> dict[str, Any]:
    """Convert a record to a flat dictionary for JSON.

    The fields of a nested location, summary and the like move up into it. Most fields with no value are left out.
    """
    assert isinstance(record, msgspec.Struct)
    fields: dict[str, Any] = {}
    for name, value in msgspec.structs.asdict(record).items():
        if isinstance(value, msgspec.Struct) and name in _SPREAD:
            fields |= as_json(value)
        elif isinstance(value, msgspec.Struct):
            fields[name] = as_json(value)
        elif isinstance(value, tuple):
            fields[name] = [as_json(item) if isinstance(item, msgspec.Struct) else item for item in value]
        elif value is None:
            is_a_files_encoding = name == "encoding" and "lines" in fields
            is_of_an_event = name in ("first", "last", "level") and "count" in fields
            if name in _SHOWN_AS_NULL or is_a_files_encoding or is_of_an_event:
                fields[name] = None
        elif (name, value) != ("extracted", False):  # `extracted` is shown only when it is true.
            fields[name] = value
    return fields
