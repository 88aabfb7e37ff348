"""Chooses a reader by a file's first bytes. Mailboxes often have no extension, and a .doc is often something else."""

import re

from hare_cli.files.bundles import bundle_of
from hare_cli.files.compression import is_compressed
from hare_cli.files.encoding import wide_encoding

from . import BY_NAME, PLAIN, Format, extension, format_of
from .mail_signs import (
    has_a_mail_header,
    is_in_a_mail_folder,
    is_named_by_a_maildir,
    starts_a_mailbox,
    starts_a_message,
)
from .results import OLE
from .xml_signs import is_of_iwork, office_format_of

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|RIFF....WEBP|GIF8[79]a|\0...ftyp", re.DOTALL
).match
# A .ts or an .mts is far more often TypeScript. A video of that kind is made of packets that all start alike.
_TRANSPORT_STREAM = re.compile(rb"(?:G.{187}){3}|(?:....G.{187}){3}", re.DOTALL).match
_PAGE = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|meta|table|div|style)"
).match
_ENTRY = re.compile(r"(?i)(?<![^\r\n])BEGIN: ?V(?:CARD|CALENDAR|EVENT|TODO|JOURNAL)[ \t]*[\r\n]")
# An .asc is also PGP's armour, or a grid of numbers, so it must have a heading, an attribute or a directive.
_ASCIIDOC = re.compile(r"(?m)^(?:={1,6} +\w|:[\w-]+:(?: |$)|(?:include|image)::\S)").search
_ZIPPED = {"doc": "word", "dot": "word", "rtf": "word", "ppt": "slides", "pps": "slides", "pot": "slides"}
_IWORK = {"pages": "pages", "key": "keynote", "numbers": "numbers"}
_MAY_BE_XML = ("xml", "doc", "dot", "docx", "rtf", "xls", "xlt", "xlsx", "ppt")
_MAY_BE_TEXT = ("doc", "dot", "pot", "pps", "msg", "rtf")  # Graphviz, gettext and Tcl use some of these too.


def sniff(path: str, head: bytes) -> Format:
    """Return a file's format, by its name and its first bytes."""
    named = format_of(path)
    suffix = extension(path)
    if is_named_by_a_maildir(path) and (has_a_mail_header(head) or starts_a_mailbox(head)):
        return _mail_or_plain(path, head, PLAIN, "")
    if suffix in ("txt", "json") and (chat := _chat_format(path, head, suffix)):
        return chat
    if suffix == "asc" and _ASCIIDOC(text := _as_text(head).replace("\r", "\n")) and "-----BEGIN PGP" not in text:
        return BY_NAME["asciidoc"]
    if named.name == "entries":  # Genetics has a .vcf of its own.
        return named if _ENTRY.search(_as_text(head)) else PLAIN
    if named is PLAIN and suffix != "txt" and _ENTRY.match(_as_text(head)):
        return BY_NAME["entries"]
    if suffix in _IWORK and _is_iwork(path, head):
        return BY_NAME[_IWORK[suffix]]
    if suffix in _IWORK:
        return _mail_or_plain(path, head, PLAIN, suffix)
    if suffix in _MAY_BE_XML and (office := office_format_of(head)):
        return BY_NAME[office]
    if named.name == "recording":  # Git keeps a short text in the place of a large file.
        is_text = head and b"\0" not in head and not head.startswith((b"#!AMR", b"\xff"))
        return PLAIN if is_text or is_compressed(path) else named
    if suffix in ("ts", "mts") and b"\0" in head and _TRANSPORT_STREAM(head):
        return BY_NAME["recording"]
    if named.name == "picture":
        return named if _PICTURE(head) else PLAIN
    if named.name in ("plain", "mailbox", "mail") and suffix not in ("patch", "diff"):
        return _mail_or_plain(path, head, named, suffix)
    if head and suffix in (*_MAY_BE_TEXT, "ppt", "xls", "docx"):
        return _behind_an_office_name(head, named, suffix)
    return named


def _chat_format(path: str, head: bytes, suffix: str) -> Format | None:
    """Return the format of an exported chat, or None if the file is none."""
    format = BY_NAME["json_chat" if suffix == "json" else "whatsapp"]
    return format if format.module.is_a_chat(path, _as_text(head).replace("\r", "\n")) else None


def _as_text(head: bytes) -> str:
    return head.decode(wide_encoding(head) or "utf-8", "replace").removeprefix("\ufeff")


def _is_iwork(path: str, head: bytes) -> bool:
    """Say whether a file with one of iWork's extensions is a document, or the part of a bundle that holds its text."""
    is_a_binary_part = bool(bundle_of(path)) and path.lower().endswith((".zip", ".iwa"))
    return is_a_binary_part or head.startswith(b"PK\3\4") or is_of_iwork(head)


def _mail_or_plain(path: str, head: bytes, named: Format, suffix: str) -> Format:
    """Return the format of a file that may be a mailbox, a message, a PDF with no extension, or plain text.

    `head` is its first bytes, `named` is the format that its name suggests, and `suffix` is its extension.
    """
    if named.name == "mail":
        return named
    if starts_a_mailbox(head):
        return BY_NAME["mailbox"]
    # One mail header is enough if the name or the folder already suggests mail.
    is_mail = has_a_mail_header if named.name == "mailbox" or is_in_a_mail_folder(path) else starts_a_message
    if suffix != "txt" and is_mail(head):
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
    if has_a_mail_header(head):
        return BY_NAME["mail"]
    if suffix == "xls":
        return BY_NAME["table"]
    return PLAIN if suffix in _MAY_BE_TEXT else named
