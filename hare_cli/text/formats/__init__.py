"""The registry of readers. A file's name says which one reads it, unless its first bytes say otherwise (sniff.py)."""

import importlib
import re
from typing import Any, Literal, NamedTuple

from hare_cli.files.bundles import bundle_of
from hare_cli.files.compression import SUFFIX
from hare_cli.types import Unit

# This is the version of what every reader's text goes through: decoding, ../secrets and ../generated.py.
SHARED_VERSION = 3

# A reader's module has one function, which depends on its kind:
#   text       `lines(text, within)`, which gives a line for each line, so that a growing file can be resumed
#   document   `parts(data, given)`, which reads it whole, in the worker process, and can give attachments too
#   container  `members(stream, size, start)`, also in the worker process. Each member goes to a reader of its own.
# A recording has no module here. Its text is what ../recordings has heard of it.
Kind = Literal["text", "document", "container", "recording"]


class Format(NamedTuple):
    """A kind of file, and the module that reads it."""

    name: str  # also that of its module in this folder
    extensions: str
    kind: Kind = "text"
    version: int = 1  # Raise it when the reader improves, and its files are read again.
    has_sections: bool = False  # Its module also has a `step`, as in ../outline.py.
    is_a_chat: bool = False  # Its module also has a `layout_of`, and a `sent_in` that finds the messages.
    unit: Unit = "page"  # what the pages of its parts count
    line_bytes: int = 1 << 20  # A longer line is taken in parts.

    @property
    def reader(self) -> str:
        """Return the name and version that a file's record keeps of the reader that read or skipped it."""
        return f"{self.name} {self.version}.{SHARED_VERSION}"

    @property
    def is_extracted(self) -> bool:
        """Say whether the searched text is extracted from the file, as from a PDF, and so isn't the file's lines."""
        return self.kind != "text"

    @property
    def can_grow(self) -> bool:
        return self.kind == "text" or self.name == "mailbox"

    @property
    def module(self) -> Any:
        return importlib.import_module(f"{__name__}.{self.name}")


SOUND = "mp3 m4a m4b wav flac ogg oga opus aac aif aiff aifc amr caf mka wma weba qta ac3 ape wv au"
VIDEO = "mp4 m4v mov mkv webm avi ogv wmv asf flv mpg mpeg 3gp 3g2 3gpp m2ts"

PLAIN = Format("plain", "", version=2)
CODE = Format(
    "code",
    "c h cc cpp cxx hpp cs go java js jsx mjs cjs ts tsx kt lua php pl py pyi rb rs scala sh bash zsh sql swift dart",
    version=2,
    has_sections=True,
)
FORMATS = [
    PLAIN,
    CODE,
    Format("markdown", "md markdown mdx rst", version=2, has_sections=True),
    Format("org", "org org_archive", has_sections=True),
    Format("latex", "tex ltx latex bib", has_sections=True),
    Format("asciidoc", "adoc asciidoc", has_sections=True),
    Format("whatsapp", "", is_a_chat=True),
    Format("json_chat", "", is_a_chat=True, line_bytes=1 << 26),
    Format("json_text", "json", line_bytes=1 << 24),
    # A JSON record must be whole to parse, and may hold pictures.
    Format("log", "log", version=2, line_bytes=1 << 24),
    Format("jsonl", "jsonl ndjson", version=2, line_bytes=1 << 24),
    Format("table", "csv tsv tab psv", version=2),
    Format("srt", "srt"),
    Format("vtt", "vtt"),
    Format("pdf", "pdf", "document", version=3),
    Format("picture", "png jpg jpeg jfif tif tiff bmp webp gif heic heif hif avif", "document", version=2),
    Format("recording", f"{SOUND} {VIDEO}", "recording"),
    Format("word", "docx docm dotx dotm", "document", version=2),
    Format("word2003", "", "document"),
    Format("slides", "pptx pptm ppsx ppsm potx potm", "document", version=2, unit="slide"),
    Format("sheets", "xlsx xlsm xlsb xltx xltm xlam xls xlt xla ods ots", "document", version=2, unit="sheet"),
    Format("numbers", "numbers", "document", version=2, unit="sheet"),
    Format("pages", "pages", "document"),
    Format("keynote", "", "document", unit="slide"),  # A .key is as often a private key, so its first bytes decide.
    Format("opendocument", "odt ott odp otp odg odc fodt fods fodp", "document", version=2, unit="slide"),
    Format("legacy", "doc dot ppt pps pot fb2 wpd hwp", "document", version=2, unit="slide"),
    Format("rtf", "rtf", "document", version=2),
    Format("epub", "epub", "document"),
    Format("webpage", "html htm xhtml", "document"),
    Format("webarchive", "webarchive", "document"),
    Format("notebook", "ipynb", "document", unit="cell"),
    Format("mail", "eml emlx u8msg mht mhtml", "document", version=3),
    Format("outlook", "msg", "document", version=3),
    Format("mailbox", "mbox mbx", "container", version=3),
    Format("entries", "ics ical icalendar vcs vcf vcard", "container"),  # Raise its version for the next two as well.
    Format("event", "", "document"),
    Format("contact", "", "document"),
    Format("archive", "zip tar tgz tbz tbz2 txz tzst", "container", version=3),
]
BY_NAME = {format.name: format for format in FORMATS}
ENTRY_TYPES = {"event": "ics", "contact": "vcf"}  # the readers of one entry, and the extension that it is saved with
READERS = {format.reader for format in FORMATS}

_BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions.split()}
_ROTATED = re.compile(rf"([.-]\d[\d._-]*)?({SUFFIX})?\Z")


def extension(path: str) -> str:
    """Return a path's extension in lower case, from before any rotation suffix: that of app.LOG.2.gz is `log`."""
    path = bundle_of(path) or path  # The file that holds a bundle's text is of the bundle's type.
    _, dot, last = _ROTATED.sub("", path.rpartition("/")[2].lower(), count=1).rpartition(".")
    return last if dot else ""


def format_of(path: str) -> Format:
    """Return the format that a path's name alone suggests."""
    return _BY_EXTENSION.get(extension(path), PLAIN)
