"""Reads Outlook's .msg, which is a file of properties. They are put together as an ordinary message for mail.py."""

import email.utils
import re
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage, Message
from typing import Any

import compressed_rtf
import olefile

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from . import mail, rtf
from .results import Given, Member, Part

# The numbers of the properties are from Microsoft's [MS-OXPROPS].
_SUBJECT = 0x0037
_BODY = 0x1000
_HTML = 0x1013
_RTF = 0x1009
_MESSAGE_ID = 0x1035
_SENT = 0x0039
_DELIVERED = 0x0E06
_CODE_PAGE = 0x3FFD
_BODY_CODE_PAGE = 0x3FDE
_SENDER = 0x0C1A
_SENDERS_ADDRESSES = (0x5D01, 0x0C1F)
_NAME = 0x3001
_ADDRESSES = (0x39FE, 0x3003)
_ROLE = 0x0C15
_CONTENT = 0x3701
_CONTENT_ID = 0x3712
_FILE_NAMES = (0x3707, 0x3704, 0x3001)
_ROLES = {1: "To", 2: "Cc", 3: "Bcc"}
_LISTED = {"To": 0x0E04, "Cc": 0x0E03}  # names alone, for a message with no list of recipients
_A_CONTENT_ID = re.compile(r"[\w.@$-]{1,200}", re.ASCII).fullmatch
_PROPERTIES = "__properties_version1.0"
_PROPERTY_BYTES = 16
# The properties of fixed size follow a header, whose length depends on what they belong to.
_TOP_HEADER_BYTES = 32
_ATTACHED_MESSAGE_HEADER_BYTES = 24
_OTHER_HEADER_BYTES = 8


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Read a .msg file as an ordinary mail message, and return its text followed by its attachments."""
    return mail.parts_of(_read(data, given), given.masked)


def as_eml(data: bytes, given: Given) -> bytes:
    """Convert a .msg file to a message that any mail program opens."""
    return mail.serialised(_read(data, given))


def _read(data: bytes, given: Given) -> Message:
    with olefile.OleFileIO(data) as file:
        if not file.exists(_PROPERTIES):
            raise Skip("damaged", "it is not what its name says")
        return _as_mime_message(_Storage(file, file.root, [], _TOP_HEADER_BYTES), given)


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(
        self, file: olefile.OleFileIO, entry: Any, path: list[str], header_bytes: int, code_page: int = 0
    ) -> None:
        """Read the storage's properties of fixed size, which follow `header_bytes` of header.

        `code_page` is that of the enclosing storage, and holds unless this one names another.
        A storage is a folder inside an Outlook .msg file, which holds a message, a recipient or an attachment.
        `entry` is its directory entry in `file`, and `path` leads to it.
        """
        self._file = file
        self._path = path
        self._children = {child.name: child for child in entry.kids}
        fixed = self._stream(_PROPERTIES)[header_bytes:]
        fixed = fixed[: len(fixed) - len(fixed) % _PROPERTY_BYTES]
        # Each record has the property's type, its id, four bytes of flags and a 64-bit value.
        self.numbers = {key: value for _, key, value in struct.iter_unpack("<HH4xq", fixed)}
        self._code_page = self.number(_CODE_PAGE) or self.number(_BODY_CODE_PAGE) or code_page

    def number(self, key: int) -> int:
        """Return a property's value as an unsigned 32-bit number, or 0 if it is missing."""
        return int(self.numbers.get(key, 0)) & 0xFFFFFFFF

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, *keys: int) -> str:
        """Return the text of the first of these properties that has any."""
        for key in keys:
            # A text is a stream named after its property's id. The suffix 001F means UTF-16, and 001E a code page.
            wide = self._stream(f"__substg1.0_{key:04X}001F")
            narrow = self._stream(f"__substg1.0_{key:04X}001E")
            text = wide.decode("utf-16-le", "replace") or decode(narrow.rstrip(b"\0"), f"cp{self._code_page}")
            text = text.rstrip("\0")
            if text:
                return text
        return ""

    def storages(self, prefix: str, header_bytes: int = _OTHER_HEADER_BYTES) -> list["_Storage"]:
        """Return the storages in this one whose names start with the prefix."""
        return [
            _Storage(self._file, self._children[name], [*self._path, name], header_bytes, self._code_page)
            for name in sorted(self._children)
            if name.startswith(prefix)
        ]

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if name in self._children else b""


def _as_mime_message(storage: _Storage, given: Given) -> Message:
    """Build a MIME message from an Outlook message's properties: its headers, its body and its attachments."""
    message = Message()
    message["Subject"] = storage.text(_SUBJECT)
    message["From"] = _person(storage.text(_SENDER), storage.text(*_SENDERS_ADDRESSES))
    recipients = storage.storages("__recip_version1.0_")
    for recipient in recipients:
        header = _ROLES.get(recipient.number(_ROLE) & 3, "To")
        message[header] = _person(recipient.text(_NAME), recipient.text(*_ADDRESSES))
    if not recipients:
        for header, key in _LISTED.items():
            message[header] = storage.text(key)
    ticks = storage.numbers.get(_SENT) or storage.numbers.get(_DELIVERED)  # of 100 ns
    if ticks:
        date = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        message["Date"] = email.utils.format_datetime(date)
    if storage.text(_MESSAGE_ID):
        message["Message-ID"] = storage.text(_MESSAGE_ID)
    body = _body(storage, given)
    attachments = [_attachment(attached, given) for attached in storage.storages("__attach_version1.0_")]
    message.set_type("multipart/mixed")
    message.set_payload([body, *attachments])
    return _with_plain_headers(message)


def _person(name: str, address: str) -> str:
    """Write a name with its address. An address inside an Exchange server is a long path, and is left out."""
    return f"{name} <{address}>".strip() if "@" in address and address != name else name


def _with_plain_headers(message: Message) -> Message:
    """Turn the headers into the raw bytes of UTF-8, as a parser would have left them."""
    headers = message.items()
    for name, _ in headers:
        del message[name]
    for name, value in headers:
        message[name] = " ".join(value.split()).encode(errors="replace").decode("ascii", "surrogateescape")
    message.policy = mail.POLICY
    return message


def _body(storage: _Storage, given: Given) -> Message:
    """Make a MIME part of the plain body and the HTML one, as far as it has them; or failing that, of the RTF one."""
    text = storage.text(_BODY)
    html = storage.text(_HTML) or decode(storage.binary(_HTML), f"cp{storage.number(_BODY_CODE_PAGE)}")
    if not text.strip() and not html:
        packed = storage.binary(_RTF)
        if packed:
            text = "\n".join(section.text for section in rtf.parts(compressed_rtf.decompress(packed), given))
    content, subtype = (text, "plain") if text.strip() else (html, "html")
    part = EmailMessage()
    part.set_content(content.encode(errors="replace"), "text", subtype, params={"charset": "utf-8"})
    if subtype == "plain" and html:
        part.add_alternative(html.encode(errors="replace"), "text", "html", params={"charset": "utf-8"})
    return part


def _attachment(storage: _Storage, given: Given) -> Message:
    """Make a MIME part of an attached message or file."""
    part = EmailMessage()
    messages = storage.storages(f"__substg1.0_{_CONTENT:04X}000D", _ATTACHED_MESSAGE_HEADER_BYTES)
    if messages:
        part.set_type("message/rfc822")
        part.set_payload([_as_mime_message(messages[0], given)])
    else:
        name = " ".join(storage.text(*_FILE_NAMES).split()) or "attachment"
        content_id = storage.text(_CONTENT_ID)  # An HTML body names its pictures by this.
        cid = f"<{content_id}>" if _A_CONTENT_ID(content_id) else None
        part.set_content(storage.binary(_CONTENT), "application", "octet-stream", filename=name, cid=cid)
    return part
