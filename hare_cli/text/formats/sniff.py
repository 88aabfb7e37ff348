"""Which reader a file's first bytes call for. Mailboxes often have no extension, and a .doc is often something else."""

import re

from . import BY_NAME, PLAIN, Format, extension, format_of
from .results import OLE, SEPARATOR

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|RIFF....WEBP|GIF8[79]a", re.DOTALL).match
_PAGE = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|meta|table|div|style)"
).match
_HEADER = re.compile(rb"[!-9;-~]+:").match
_OF_A_MESSAGE = re.compile(
    rb"(?m)^(?:from|received|message-id|return-path|mime-version|content-transfer-encoding|delivered-to):"
)
_IN_A_MAILDIR = re.compile(r"(?:\A|/)(?:(?:cur|new|tmp)/[^/]+|\d+\.?)\Z").search  # or in an MH folder, by number
_ZIPPED = {"doc": "word", "dot": "word", "rtf": "word", "ppt": "slides", "pps": "slides", "pot": "slides"}
_MAY_BE_TEXT = ("doc", "dot", "pot", "pps", "msg", "rtf")  # Graphviz, gettext and Tcl use some of these too.


def sniff(path: str, head: bytes) -> Format:
    named, suffix = format_of(path), extension(path)
    if named.name == "picture":
        return named if _PICTURE(head) else PLAIN
    if named.name in ("plain", "mailbox", "mail") and suffix not in ("patch", "diff"):
        if SEPARATOR.match(head.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")):
            return BY_NAME["mailbox" if named.name != "mail" else "mail"]
        is_expected = named.name == "mailbox" or _IN_A_MAILDIR(path)
        if named.name == "mail" or (suffix != "txt" and _mail_headers(head) >= (1 if is_expected else 3)):
            return BY_NAME["mail"]
        return BY_NAME["pdf"] if head.startswith(b"%PDF-") and not suffix else PLAIN
    if suffix not in (*_MAY_BE_TEXT, "ppt", "xls", "docx") or not head:
        return named
    if head.startswith(OLE):
        return BY_NAME["legacy"] if named.name == "rtf" else named
    if head.startswith(b"PK\3\4"):
        return BY_NAME[_ZIPPED.get(suffix, named.name)]
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{\\rtf"):
        return BY_NAME["rtf"]
    if _PAGE(head):
        return BY_NAME["webpage"]
    if _mail_headers(head):
        return BY_NAME["mail"]
    return BY_NAME["table"] if suffix == "xls" else PLAIN if suffix in _MAY_BE_TEXT else named


def _mail_headers(head: bytes) -> int:
    """How many kinds it starts with, of those that only a message has."""
    headers = re.split(rb"\n\r?\n", head, maxsplit=1)[0].lower() if _HEADER(head) else b""
    return len(set(_OF_A_MESSAGE.findall(headers)))
