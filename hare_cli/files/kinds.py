"""How a file is read, which its name decides."""

import re
from typing import Literal

Kind = Literal["text", "log", "jsonl", "srt", "vtt", "document"]

DOCUMENTS = {"pdf", "docx", "pptx", "xlsx", "odt", "odp", "ods", "rtf", "epub", "html", "htm", "xhtml", "eml", "ipynb"}
_LINES: dict[str, Kind] = {"log": "log", "jsonl": "jsonl", "ndjson": "jsonl", "srt": "srt", "vtt": "vtt"}
_ROTATED = re.compile(r"([.-]\d[\d._-]*)?(\.gz)?\Z")

# What the `page` of a hit counts.
UNITS = {"pptx": "slide", "xlsx": "sheet", "ods": "sheet", "ipynb": "cell"}


def extension(path: str) -> str:
    """In lower case, and before any rotation suffix: that of app.LOG.2.gz is `log`."""
    _, dot, last = _ROTATED.sub("", path.rpartition("/")[2].lower(), count=1).rpartition(".")
    return last if dot else ""


def is_compressed(path: str) -> bool:
    return path.lower().endswith(".gz")


def kind_of(path: str) -> Kind:
    suffix = extension(path)
    return "document" if suffix in DOCUMENTS else _LINES.get(suffix, "text")
