"""Knows the documents of Office and iWork that are one piece of XML by their root elements."""

import re

from hare_cli.files.encoding import HEAD_BYTES

_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+"
    rb"<(?:\w+:)?(?P<tag>\w+)(?P<attributes>[^>]*)",
    re.DOTALL,
)
_ROOTS = {
    b"wordDocument": (b"http://schemas.microsoft.com/office/word/2003/wordml", "word2003"),
    b"Workbook": (b"urn:schemas-microsoft-com:office:spreadsheet", "sheets"),
    b"package": (b"http://schemas.microsoft.com/office/2006/xmlPackage", "word"),
}


def office_format_of(data: bytes) -> str | None:
    """Return the name of the format of the Office document whose XML starts in this way, or None for any other XML."""
    head = data[:HEAD_BYTES].replace(b"\0", b"")  # It may be UTF-16.
    root = _ROOT.match(head)
    if not root or root["tag"] not in _ROOTS:
        return None
    namespace, name = _ROOTS[root["tag"]]
    if namespace not in root["attributes"]:
        return None
    return "slides" if name == "word" and (b"PowerPoint.Show" in head or b"ppt/presentation.xml" in head) else name


def is_of_iwork(data: bytes) -> bool:
    root = _ROOT.match(data[:HEAD_BYTES])
    return root is not None and b"http://developer.apple.com/namespaces/" in root["attributes"]
