"""Says which files a desktop only shows or plays, and never runs.

Some desktops choose a program by a file's name, and others by its first bytes. So both must be of a passive kind.
"""

import os
import re

HEAD_BYTES = 4096

_OLE = rb"\xd0\xcf\x11\xe0"
_RTF = rb"(?:\xef\xbb\xbf)?\s*\{\\rtf"
# A Java program is a zip too, and is known by its first entry. A zip's first name starts at its 30th byte.
_OFFICE = rb"PK\x03\x04.{26}(?:mimetype|\[Content_Types\]|_rels/|docProps/|word/|xl/|ppt/|customXml/|\[trash\]/)"
_APPLE = rb"PK\x03\x04.{26}(?:Index|Data/|Metadata/|preview|QuickLook/)"
_MP4 = rb"....(?:ftyp|moov|mdat|wide|free)"
# A text mustn't pass for a script, a launcher, a web page or anything binary.
_TEXT = (
    rb"\xff\xfe|\xfe\xff|(?!#!|PK\x03)"
    rb"(?!.*(?i:\0|\[Desktop Entry\]|<(?:\?xml|!doctype|html|head|body|script|svg|iframe)))"
)

# The keys are extensions, and each value matches the start of such a file.
_RECORDINGS = {
    "mp4 m4v mov 3gp 3g2 3gpp m4a m4b qta": _MP4,
    "mkv webm mka weba": rb"\x1a\x45\xdf\xa3",
    "avi wav": rb"RIFF|RF64",
    "mpg mpeg": rb"\0\0\x01",
    "wmv asf wma": rb"\x30\x26\xb2\x75",
    "mp3 aac": rb"ID3|\xff[\xe0-\xff]",
    "flac": rb"fLaC|ID3",
    "ogg oga ogv opus": rb"OggS",
    "aif aiff aifc": rb"FORM",
    "caf": rb"caff",
    "flv": rb"FLV",
    "amr": rb"#!AMR",
}
_OTHERS = {
    "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
    "djvu": rb"AT&TFORM",
    "docx dotx xlsx xltx pptx ppsx potx odt ott ods ots odp otp odg epub": b"|".join((_OFFICE, _OLE)),
    "doc dot xls xlt ppt pps pot rtf": b"|".join((_OLE, _RTF, _OFFICE)),
    "pages numbers key": _APPLE,
    "eml": rb"(?:\xef\xbb\xbf)?[\r\n]*[A-Za-z][\w-]*:",
    "png jpg jpeg jfif gif tif tiff bmp webp": rb"\x89PNG|\xff\xd8\xff|GIF8|II[*+]\0|MM\0[*+]|BM|RIFF....WEBP",
    "heic heif hif avif": _MP4,
    "txt text md markdown rst log csv tsv json jsonl srt vtt ics vcf": _TEXT,
}
_START_OF = {extension: start for kind, start in (_RECORDINGS | _OTHERS).items() for extension in kind.split()}

RECORDINGS = [extension for kind in _RECORDINGS for extension in kind.split()]  # Those with pictures come first.


def suffix_of(path: str) -> str:
    """Return what follows the last dot in a file's name, in lower case."""
    return os.path.splitext(path)[1][1:].lower()


def has_a_passive_name(path: str) -> bool:
    return suffix_of(path) in _START_OF


def is_passive(path: str, head: bytes) -> bool:
    """Say whether a file's name and its first bytes agree that it is a document, a picture, a recording or a text."""
    start = _START_OF.get(suffix_of(path))
    return start is not None and re.match(start, head, re.DOTALL) is not None


def head_of(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        return file.read(HEAD_BYTES)
