"""Outlook's .msg, a file of properties. It is put together as an ordinary message, for mail.py to read."""

import email.utils
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage, Message

import compressed_rtf
import olefile

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from . import mail, rtf
from .results import Given, Member, Part

# The numbers of the properties, from Microsoft's [MS-OXPROPS].
_SUBJECT, _BODY, _HTML, _RTF = 0x0037, 0x1000, 0x1013, 0x1009
_SENT, _DELIVERED, _CODE_PAGE, _BODY_CODE_PAGE = 0x0039, 0x0E06, 0x3FFD, 0x3FDE
_SENDER, _SENDERS_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_NAME, _ADDRESSES, _ROLE = 0x3001, (0x39FE, 0x3003), 0x0C15
_CONTENT, _FILE_NAMES = 0x3701, (0x3707, 0x3704, 0x3001)
_ROLES = {1: "To", 2: "Cc", 3: "Bcc"}
_LISTED = {"To": 0x0E04, "Cc": 0x0E03}  # names alone, for a message with no list of recipients
_PROPERTIES = "__properties_version1.0"


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    with olefile.OleFileIO(data) as file:
        if not file.exists(_PROPERTIES):
            raise Skip("damaged", "it is not what its name says")
        return mail.parts_of(_message(_Storage(file, file.root, [], 32), given), given.masked)


class _Storage:
    """A message, a recipient or an attachment. Its fixed-size properties follow a header of `skip` bytes."""

    def __init__(self, file: olefile.OleFileIO, entry: object, path: list[str], skip: int, page: int = 0) -> None:
        self._file, self._path = file, path
        self._children = {child.name: child for child in entry.kids}  # type: ignore[attr-defined]
        fixed = self._stream(_PROPERTIES)[skip:]
        self.numbers = {key: value for _, key, value in struct.iter_unpack("<HH4xq", fixed[: len(fixed) // 16 * 16])}
        self._page = self.number(_CODE_PAGE) or self.number(_BODY_CODE_PAGE) or page

    def number(self, key: int) -> int:
        return int(self.numbers.get(key, 0)) & 0xFFFFFFFF

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, *keys: int) -> str:
        """Of the first that has any."""
        for key in keys:
            wide, narrow = (self._stream(f"__substg1.0_{key:04X}{kind}") for kind in ("001F", "001E"))
            text = wide.decode("utf-16-le", "replace") or decode(narrow.rstrip(b"\0"), f"cp{self._page}")
            if text := text.rstrip("\0"):
                return text
        return ""

    def storages(self, prefix: str, skip: int = 8) -> list["_Storage"]:
        named = sorted(pair for pair in self._children.items() if pair[0].startswith(prefix))
        return [_Storage(self._file, child, [*self._path, name], skip, self._page) for name, child in named]

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if name in self._children else b""


def _message(own: _Storage, given: Given) -> Message:
    message = Message()
    message["Subject"], message["From"] = own.text(_SUBJECT), _person(own.text(_SENDER), own.text(*_SENDERS_ADDRESSES))
    for person in (recipients := own.storages("__recip_version1.0_")):
        message[_ROLES.get(person.number(_ROLE) & 3, "To")] = _person(person.text(_NAME), person.text(*_ADDRESSES))
    for header, key in _LISTED.items() if not recipients else ():
        message[header] = own.text(key)
    if ticks := own.numbers.get(_SENT) or own.numbers.get(_DELIVERED):
        date = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        message["Date"] = email.utils.format_datetime(date)
    message.set_type("multipart/mixed")
    message.set_payload([_body(own, given), *(_attachment(one, given) for one in own.storages("__attach_version1.0_"))])
    return _with_plain_headers(message)


def _person(name: str, address: str) -> str:
    """An address inside an Exchange server is a long path, of no use to anyone."""
    return f"{name} <{address}>".strip() if "@" in address and address != name else name


def _with_plain_headers(message: Message) -> Message:
    """In the bytes of UTF-8, as a parser would have left them."""
    headers = message.items()
    for name, _ in headers:
        del message[name]
    for name, value in headers:
        message[name] = " ".join(value.split()).encode(errors="replace").decode("ascii", "surrogateescape")
    message.policy = mail.POLICY
    return message


def _body(own: _Storage, given: Given) -> Message:
    part, text = EmailMessage(), own.text(_BODY)
    page = own.text(_HTML) or decode(own.binary(_HTML), f"cp{own.number(_BODY_CODE_PAGE)}")
    if not (text.strip() or page) and (packed := own.binary(_RTF)):
        text = "\n".join(one.text for one in rtf.parts(compressed_rtf.decompress(packed), given))
    is_plain = bool(text.strip())
    content = (text if is_plain else page).encode(errors="replace")
    part.set_content(content, "text", "plain" if is_plain else "html", params={"charset": "utf-8"})
    return part


def _attachment(own: _Storage, given: Given) -> Message:
    part, name = EmailMessage(), " ".join(own.text(*_FILE_NAMES).split()) or "attachment"
    if inner := own.storages(f"__substg1.0_{_CONTENT:04X}000D", skip=24):
        part.set_type("message/rfc822")
        part.set_payload([_message(inner[0], given)])
    else:
        part.set_content(own.binary(_CONTENT), "application", "octet-stream", filename=name)
    return part
