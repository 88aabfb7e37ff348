"""The registry of readers. A file's name decides which one reads it."""

import re
from typing import NamedTuple

from hare_cli.types import Unit

MASKS_VERSION = 1  # of ../secrets, through which every reader's text goes


class Format(NamedTuple):
    name: str  # also that of its module in this folder
    extensions: str
    version: int = 1  # Raise it when the reader improves, and its files are read again.
    # A document's module has `parts(data, extension)`, which reads it whole, in the worker process. Any other has
    # `lines(text, cue, masked)`, which gives a line for each line, so that a growing file can be resumed.
    is_document: bool = False
    has_sections: bool = False  # Its module also has a `step`, as in ../outline.py.
    unit: Unit = "page"  # what the pages of its parts count
    line_bytes: int = 1 << 20  # A longer line is taken in parts.

    @property
    def reader(self) -> str:
        """What a file's record says of how it was read or skipped."""
        return f"{self.name} {self.version}.{MASKS_VERSION}"


PLAIN = Format("plain", "")
CODE = Format(
    "code",
    "c h cc cpp cxx hpp cs go java js jsx mjs cjs ts tsx kt lua php pl py pyi rb rs scala sh bash zsh sql swift dart",
    has_sections=True,
)
FORMATS = [
    CODE,
    Format("markdown", "md markdown mdx rst", has_sections=True),
    # A JSON record must be whole to parse, and may hold pictures.
    Format("log", "log", line_bytes=1 << 24),
    Format("jsonl", "jsonl ndjson", line_bytes=1 << 24),
    Format("srt", "srt"),
    Format("vtt", "vtt"),
    Format("pdf", "pdf", is_document=True),
    Format("slides", "pptx", 2, is_document=True, unit="slide"),
    Format("sheets", "xlsx ods", 2, is_document=True, unit="sheet"),
    Format("office", "docx odt odp rtf epub", 2, is_document=True),
    Format("mail", "eml", 2, is_document=True),
    Format("webpage", "html htm xhtml", 2, is_document=True),
    Format("notebook", "ipynb", 2, is_document=True, unit="cell"),
]

_BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions.split()}
_ROTATED = re.compile(r"([.-]\d[\d._-]*)?(\.gz)?\Z")


def extension(path: str) -> str:
    """In lower case, and before any rotation suffix: that of app.LOG.2.gz is `log`."""
    _, dot, last = _ROTATED.sub("", path.rpartition("/")[2].lower(), count=1).rpartition(".")
    return last if dot else ""


def format_of(path: str) -> Format:
    return _BY_EXTENSION.get(extension(path), PLAIN)
