"""Reads and writes the lines, such as `TEL;TYPE=home:123`, of which all versions of vCard and iCalendar are made.

The libraries for these either leave out the old versions, which phones still write, or refuse an entry for one line.
"""

import base64
import binascii
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from hare_cli.files.encoding import decode

from .results import Member

_HEAD = re.compile(rb'(?:([\w-]{1,80})\.)?([\w-]{1,80})((?:;(?:"[^"]*+"|[^:;])*+)*+):(?!//)')
_PARAMETER = re.compile(r';(?:([\w-]+) *=)?((?:"[^"]*"|[^;])*)')
_SOFT_BREAKS = re.compile(rb"(?im)^[^:\n]{0,200}QUOTED-PRINTABLE[^:\n]{0,200}:(?:.*=\n(?!END:V))+")
_ESCAPE = re.compile(r'\\([nN\\,;:"])')
_CARETS = {"^n": " ", "^^": "^", "^'": '"'}  # These are the escapes of a parameter's value.
_ENCODINGS = ("QUOTED-PRINTABLE", "BASE64", "8BIT", "7BIT")
_NAMES_OF_A_FILE = ("FILENAME", "X-FILENAME", "X-APPLE-FILENAME", "X-LABEL")
_OF_AN_AGENT = ("N", "FN", "ORG", "TITLE", "TEL", "EMAIL")
_UP_TO_A_FOLD = re.compile(rb".{1,74}(?![\x80-\xbf])")  # A line is folded between characters.


class Property(NamedTuple):
    name: str  # in upper case, as are the keys of `parameters`
    parameters: dict[str, str]
    raw: bytes
    group: str = ""  # Apple ties a label to a property by this.
    charset: str | None = None  # the file's

    @property
    def is_base64(self) -> bool:
        return self.parameters.get("ENCODING", "").upper() in ("B", "BASE64")

    @property
    def text(self) -> str:
        return _unescaped(self._decoded())

    def pieces(self, separators: str) -> list[str]:
        """Divide the value at each of the separators that isn't escaped."""
        pieces = re.findall(rf"(?s)((?:\\.?|[^\\{separators}])*+)[{separators}]?", self._decoded())
        return [_unescaped(piece) for piece in pieces[:-1]]

    def _decoded(self) -> str:
        """Return the value as text, with its escapes still in it."""
        data = self.raw
        is_quoted = self.parameters.get("ENCODING", "").upper() == "QUOTED-PRINTABLE"
        if is_quoted:
            data = binascii.a2b_qp(data)
        elif self.is_base64:
            data = _from_base64(data)
        text = _as_text(data, self.parameters.get("CHARSET") or self.charset)
        # With quoted-printable a line end needs no escape, so the backslash in C:\notes stands for itself.
        return re.sub(r"\\(?!;)", r"\\\\", text).replace("\r\n", "\n") if is_quoted else text


class Properties:
    """The properties of one contact or calendar entry, with those of the calendar around it."""

    def __init__(self, data: bytes, charset: str | None) -> None:
        self.in_order = [each for each in _own(_properties_in(data, charset)) if each.raw.strip()]
        self._by_name: dict[str, list[Property]] = {}
        for each in self.in_order:
            self._by_name.setdefault(each.name, []).append(each)

    def all(self, name: str) -> list[Property]:
        return self._by_name.get(name, [])

    def first(self, *names: str) -> Property | None:
        return next((each for name in names for each in self.all(name)), None)

    def text(self, *names: str) -> str:
        """Return the text of the first of these properties that is there, on one line."""
        found = self.first(*names)
        return " ".join(found.text.split()) if found else ""

    def categories(self) -> tuple[str, ...]:
        """Return the categories. The old versions part them by semicolons, and the new ones by commas."""
        return tuple(dict.fromkeys(piece for each in self.all("CATEGORIES") for piece in each.pieces(",;") if piece))

    def attachments(self) -> Iterator[Member]:
        """Yield each file that is held in the entry itself."""
        for number, attached in enumerate((each for each in self.all("ATTACH") if each.is_base64), 1):
            name = next(filter(None, map(attached.parameters.get, _NAMES_OF_A_FILE)), f"attachment {number}")
            data = _from_base64(attached.raw)
            yield Member(name.replace("\\", "/").rpartition("/")[2], len(data), partial(io.BytesIO, data))


def with_lf(data: bytes) -> bytes:
    """End each line with LF. Some phones end theirs with two CRs before that."""
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def unfolded(data: bytes) -> bytes:
    """Join the lines that were folded. This comes before decoding, since a fold can lie inside a character."""
    if b"=\n" in data:
        data = _SOFT_BREAKS.sub(lambda lines: lines[0].replace(b"=\n", b""), data)
    data = data.replace(b"\n\n ;", b";").replace(b"\n\n :", b":")  # Early Mozilla left a blank line before a fold.
    return data.replace(b"\n ", b"").replace(b"\n\t", b"")


def escaped(text: str) -> str:
    return re.sub(r"[\\,;]", r"\\\g<0>", text.strip()).replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\\n")


def quoted(text: str) -> str:
    """Write a text as the value of a parameter."""
    return '"' + " ".join(text.split()).replace("^", "^^").replace('"', "^'") + '"'


def written(lines: list[str]) -> bytes:
    """Fold and encode some lines, and leave out those with no value."""
    with_values = (line.encode(errors="replace") for line in lines if not line.rstrip(";").endswith(":"))
    return b"".join(b"\r\n ".join(_UP_TO_A_FOLD.findall(line)) + b"\r\n" for line in with_values)


def _properties_in(data: bytes, charset: str | None) -> Iterator[Property]:
    """Yield each property. A line that is none belongs to the one before, whose writer failed to escape a line end."""
    heads: list[tuple[re.Match[bytes], list[bytes]]] = []
    for line in unfolded(with_lf(data)).split(b"\n"):
        head = _HEAD.match(line)
        if head:
            heads.append((head, [line[head.end() :]]))
        elif heads and line:
            heads[-1][1].append(line)
    for head, lines in heads:
        parameters = _parameters_in(_as_text(head[3], charset)) if head[3] else {}
        yield Property(
            head[2].decode().upper(), parameters, b"\n".join(lines), (head[1] or b"").decode().lower(), charset
        )


def _own(properties: Iterator[Property]) -> Iterator[Property]:
    """Keep the properties of what lies inside an entry from passing for the entry's own.

    A reminder is left out. The card of a contact's agent, in vCard 2.1, becomes one property.
    """
    previous = ""
    for each in properties:
        is_an_agent = each.name == "BEGIN" and previous == "AGENT"
        previous = each.name
        if is_an_agent or (each.name == "BEGIN" and each.raw.strip().upper() == b"VALARM"):
            inside = list(takewhile(lambda inner: inner.name != "END", properties))
            if is_an_agent:
                shown = [" ".join(inner.pieces(";")) for inner in inside if inner.name in _OF_AN_AGENT]
                yield Property("AGENT", {}, escaped(", ".join(shown)).encode(errors="replace"))
        else:
            yield each


def _parameters_in(listed: str) -> dict[str, str]:
    """Parse a property's parameters. The old versions give only their values, as in `TEL;HOME;VOICE`."""
    values: dict[str, list[str]] = {}
    for name, value in _PARAMETER.findall(listed):
        key = name.upper() or ("ENCODING" if value.upper() in _ENCODINGS else "TYPE")
        plain = re.sub(r"\^[n^']", lambda caret: _CARETS[caret[0]], value.replace('"', ""))
        values.setdefault(key, []).append(_unescaped(plain))
    return {key: ",".join(each) for key, each in values.items()}


def _as_text(data: bytes, charset: str | None) -> str:
    is_ascii = data.isascii() and b"\x1b" not in data  # ISO-2022-JP is written in ASCII's bytes, with escapes.
    return data.decode() if is_ascii else decode(data, charset)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], text).strip()


def _from_base64(data: bytes) -> bytes:
    with suppress(binascii.Error):
        return base64.b64decode(data + b"==")
    return b""
