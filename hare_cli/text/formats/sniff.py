"""Chooses a reader by a file's first bytes. Mailboxes often have no extension, and a .doc is often something else."""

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
_IN_A_MAILDIR = re.compile(r"(?:\A|/)(?:(?:cur|new|tmp)/[^/]+|\d+\.?)\Z").search  # An MH folder numbers its files.
_ZIPPED = {"doc": "word", "dot": "word", "rtf": "word", "ppt": "slides", "pps": "slides", "pot": "slides"}
_MAY_BE_TEXT = ("doc", "dot", "pot", "pps", "msg", "rtf", "numbers")  # Graphviz, gettext and Tcl use some of these too.


def sniff(path: str, head: bytes) -> Format:
    """Return a file's format, by its name and its first bytes."""
    named = format_of(path)
    suffix = extension(path)
    if named.name == "picture":
        return named if _PICTURE(head) else PLAIN
    if named.name in ("plain", "mailbox", "mail") and suffix not in ("patch", "diff"):
        return _mail_or_plain(path, head, named, suffix)
    if head and suffix in (*_MAY_BE_TEXT, "ppt", "xls", "docx"):
        return _behind_an_office_name(head, named, suffix)
    return named


def _mail_or_plain(path: str, head: bytes, named: Format, suffix: str) -> Format:
    """Return the format of a file that may be a mailbox, a message, a PDF with no extension, or plain text.

    `head` is its first bytes, `named` is the format that its name suggests, and `suffix` is its extension.
    """
    if named.name == "mail":
        return named
    if SEPARATOR.match(head.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")):
        return BY_NAME["mailbox"]
    # One mail header is enough if the name or the folder already suggests mail.
    headers_needed = 1 if named.name == "mailbox" or _IN_A_MAILDIR(path) else 3
    if suffix != "txt" and _count_mail_headers(head) >= headers_needed:
        return BY_NAME["mail"]
    return BY_NAME["pdf"] if head.startswith(b"%PDF-") and not suffix else PLAIN


def _behind_an_office_name(head: bytes, named: Format, suffix: str) -> Format:
    """Return the real format of a file with an Office extension, whose name suggests the format `named`.

    Many programs export RTF, HTML or a table under a name that Office opens.
    """
    if head.startswith(OLE):
        return BY_NAME["legacy"] if named.name == "rtf" else named
    if head.startswith(b"PK\3\4"):
        return BY_NAME[_ZIPPED.get(suffix, named.name)]
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{\\rtf"):
        return BY_NAME["rtf"]
    if _PAGE(head):
        return BY_NAME["webpage"]
    if _count_mail_headers(head):
        return BY_NAME["mail"]
    if suffix == "xls":
        return BY_NAME["table"]
    return PLAIN if suffix in _MAY_BE_TEXT else named


def _count_mail_headers(head: bytes) -> int:
    """Count the different headers that the file starts with, of those that only a message has."""
    headers = re.split(rb"\n\r?\n", head, maxsplit=1)[0].lower() if _HEADER(head) else b""
    return len(set(_OF_A_MESSAGE.findall(headers)))
