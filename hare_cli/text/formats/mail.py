"""One message: its headers with people's names, its body, and its attachments as members."""

import email
import email.errors
import email.header
import email.policy
import email.utils
import io
import mimetypes
import quopri
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.message import Message
from functools import partial
from typing import IO, cast

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from ..secrets.masks import mask
from .headings import Divider
from .mail_flags import EMLX
from .results import Envelope, Given, Member, Part, Place
from .webpage import text_of

_SHOWN = ("Subject", "From", "To", "Cc", "Bcc", "Date")
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}
_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_ENCODED_WORD = r"=\?[!->@-~]+\?[bBqQ]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")
_SAME_WORDS = 0.98  # An alternative body is left out if another has this share of its words.


class _Policy(email.policy.Compat32):
    """The newer policies take ten times as long over a header."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return (value if value.isascii() else decode(value.encode(errors="surrogateescape"))).strip()


POLICY = _Policy()


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    if length := EMLX.match(data):
        data = data[length.end() : length.end() + int(length[1])]
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data).encode()
    data = data if b"\n" in data.rstrip() else data.replace(b"\r", b"\n")  # as on old Macs
    return parts_of(
        email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"), policy=POLICY), given.masked
    )


def parts_of(message: Message, masked: bool) -> Iterator[Part | Member]:
    headers = {name: _words(", ".join(message.get_all(name, []))) for name in _SHOWN}
    envelope, members = Envelope(headers["Subject"], headers["From"], _date_of(message)), list[Member]()
    head = "\n".join(f"{name}: {value}" for name, value in headers.items() if value)
    text = "\n\n".join([head, *_bodies(message, members, masked)])
    yield from Divider(envelope.subject).parts(text, place=Place(mail=envelope))
    yield from members


def _words(header: str) -> str:
    return " ".join(_ENCODED_WORDS.sub(_decoded, header).encode(errors="replace").decode().split())


def _decoded(words: re.Match[str]) -> str:
    """Together, since some mailers part a character between two."""
    with suppress(email.errors.HeaderParseError):
        return "".join(
            decode(data, charset and charset.partition("*")[0])
            for data, charset in email.header.decode_header(words[0])
        )
    return words[0]


def _date_of(message: Message) -> int | None:
    """When it was sent; or else received, or put in its mailbox."""
    received, stored = message.get("Received", "").rpartition(";")[2], (message.get_unixfrom() or "").split(None, 2)
    for written in (message.get("Date", ""), received, *stored[2:]):
        with suppress(ValueError, OverflowError):
            date = email.utils.parsedate_to_datetime(written)
            return int((date if date.tzinfo else date.replace(tzinfo=UTC)).astimezone(UTC).timestamp())
    return None


def _bodies(part: Message, members: list[Member], masked: bool) -> list[str]:
    """Adds what is attached to `members`."""
    kind, name = part.get_content_type(), _words(part.get_filename() or "")
    inner = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if kind in _ENCRYPTED and part.get_param("smime-type") != "signed-data":
        members.append(Member(name or "body", 0, _encrypted))
    elif kind == "message/rfc822" and inner:
        # The subject is masked while it is whole: once it is a name, a secret in it may be parted or cut.
        subject = mask(_words(inner[0].get("Subject", "")))[0]
        name = name or f"{subject.replace('/', ' ')[:80] or 'message'}.eml"
        members.append(Member(name, 0, partial(io.BytesIO, _bytes_of(inner[0])), is_a_message=True))
    elif kind == "multipart/alternative" and inner:
        return _distinct(["\n\n".join(_bodies(own, members, masked)).strip() for own in inner])
    elif inner:
        return [body for own in inner for body in _bodies(own, members, masked)]
    elif kind not in _SIGNATURES:
        data, charset = _content_of(part), part.get_content_charset()
        is_attached = name or part.get_content_disposition() == "attachment"
        if not is_attached and (kind in ("text/plain", "text/html") or kind.startswith("multipart/")):
            text = decode(data, charset)
            return [text_of(text, masked=masked)[0] if kind == "text/html" else _unwrapped(text, part)]
        name = name.replace("\\", "/").rpartition("/")[2] or f"attachment {len(members) + 1}"
        name += mimetypes.guess_extension(kind) or "" if "." not in name else ""
        members.append(Member(name, len(data), partial(io.BytesIO, data), charset=charset))
    return []


def _distinct(texts: list[str]) -> list[str]:
    """Alternatives should say the same, but a plain one can be a stub, and can also be alone in having the links."""
    words = {text: set(re.findall(r"\w+", text.lower())) for text in texts}
    kept: list[str] = []
    for text in sorted(words, key=lambda text: -len(words[text])):
        if not any(len(words[text] & words[other]) >= _SAME_WORDS * len(words[text]) for other in kept):
            kept.append(text)
    return kept


def _content_of(part: Message) -> bytes:
    if part.get("Content-Transfer-Encoding", "").lower() != "quoted-printable":
        return cast(bytes, part.get_payload(decode=True)) or b""
    del part["Content-Transfer-Encoding"]  # A relay may pad lines with spaces, which Python's decoder would keep.
    return quopri.decodestring(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", cast(bytes, part.get_payload(decode=True))))


def _unwrapped(text: str, part: Message) -> str:
    """A flowed text's line that ends in a space goes on in the next, and may do so in mid-word."""
    is_flowed, loses_space = (str(part.get_param(name, "")).lower() for name in ("format", "delsp"))
    if is_flowed != "flowed":
        return text
    return re.sub(r"(?m)(?<!^--) \r?\n(?:>+ ?| )?", "" if loses_space == "yes" else " ", text)


def _bytes_of(message: Message) -> bytes:
    """An attached message should be in plain bytes, and some mailers put it in base64."""
    if not message.keys() and not message.is_multipart():
        message["Content-Transfer-Encoding"] = "base64"
        return cast(bytes, message.get_payload(decode=True))
    return message.as_bytes(policy=email.policy.compat32.clone(max_line_length=None, mangle_from_=False))


def _encrypted() -> IO[bytes]:
    raise Skip("encrypted", "it needs its recipient's key")
