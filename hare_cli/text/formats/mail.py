"""Reads one message: its subject, people and date, its body, and its attachments, which become members."""

import email
import email.errors
import email.header
import email.parser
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
_TAGGING = ("X-Gmail-Labels", "X-Keywords", "X-Label", "Keywords")  # These part their tags by commas.
MOST_TAGS = 20
LONGEST_RECIPIENTS = 4000  # characters. Each of a message's passages stores them.
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}
_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_MESSAGES = {"message/rfc822", "message/global", "message/news"}  # The second may have UTF-8 in its headers.
_BODIES = {"text/plain", "text/html", "text/enriched", "text/rfc822-headers"}
# `mimetypes` knows these only on some machines.
_EXTENSIONS = {
    **dict.fromkeys(("text/calendar", "text/x-vcalendar", "application/ics"), ".ics"),
    **dict.fromkeys(("text/vcard", "text/x-vcard", "text/directory"), ".vcf"),
}
_ENCODED_WORD = r"=\?[!->@-~]+\?[bBqQ]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")
_SAME_WORDS = 0.98  # An alternative body is left out if another has this share of its words.


class _Policy(email.policy.Compat32):
    """Decodes a header's raw bytes. The standard library's newer policies take ten times as long over a header."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return (value if value.isascii() else decode(value.encode(errors="surrogateescape"))).strip()


class _Message(Message):
    """Keeps the parser out of an attached message, whose bytes then stay as they were sent."""

    def get_content_maintype(self) -> str:
        maintype = super().get_content_maintype()
        return "application" if maintype == "message" else maintype

    def get_content_type(self) -> str:
        """Give a bounce's report as text. The parser would divide it into headers, which no body would show."""
        kind = super().get_content_type()
        return "text/plain" if kind == "message/delivery-status" else kind


POLICY = _Policy()


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Parse an .eml or .emlx file, and return its text followed by its attachments."""
    data = without_emlx_wrapping(data)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # The parser can't read UTF-16.
        data = decode(data).encode()
    if b"\n" not in data.rstrip():  # Lines end as on old Macs.
        data = data.replace(b"\r", b"\n")
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"), _Message, policy=POLICY)
    return parts_of(message, given.masked)


def without_emlx_wrapping(data: bytes) -> bytes:
    """Return the message alone. Apple Mail's .emlx starts with the message's length, and has its own data after it."""
    length = EMLX.match(data)
    return data[length.end() : length.end() + int(length[1])] if length else data


def serialised(message: Message) -> bytes:
    """Return the bytes of a message that was put together here, and not parsed."""
    return message.as_bytes(policy=email.policy.compat32.clone(max_line_length=None, mangle_from_=False))


def parts_of(message: Message, masked: bool) -> Iterator[Part | Member]:
    """Yield a message's main headers and its bodies as one part, and then each attachment as a member.

    A part is a piece of searchable text, and a member is a file that is read in its turn. If `masked`, the columns
    of secrets in an HTML body's tables are hidden.
    """
    headers = {name: _header_text(", ".join(message.get_all(name, []))) for name in _SHOWN}
    recipients = ", ".join(filter(None, (headers["To"], headers["Cc"], headers["Bcc"])))[:LONGEST_RECIPIENTS]
    envelope = Envelope(headers["Subject"], headers["From"], _date_of(message), recipients, _tags_of(message))
    members: list[Member] = []
    head = "\n".join(f"{name}: {value}" for name, value in headers.items() if value)
    text = "\n\n".join([head, *_bodies(message, members, masked)])
    yield from Divider(envelope.subject).parts(text, place=Place(mail=envelope))
    yield from members


def _header_text(header: str) -> str:
    """Return a header's text, decoded and on one line."""
    return " ".join(_ENCODED_WORDS.sub(_decode_encoded_words, header).encode(errors="replace").decode().split())


def _decode_encoded_words(words: re.Match[str]) -> str:
    """Decode a run of a header's encoded words, such as "=?utf-8?q?caf=C3=A9?=". Leave it as it is if it is malformed.

    The words are decoded together, since some mailers split a character between two.
    """
    with suppress(email.errors.HeaderParseError):
        return "".join(
            decode(data, charset and charset.partition("*")[0])
            for data, charset in email.header.decode_header(words[0])
        )
    return words[0]


def _tags_of(message: Message) -> tuple[str, ...]:
    """Return the labels that Gmail, Thunderbird and other mail programs have written into a message's headers."""
    tags = _header_text(",".join(message.get(name, "") for name in _TAGGING)).split(",")
    tags += _header_text(message.get("X-Mozilla-Keys", "")).split()
    return tuple(filter(None, dict.fromkeys(tag.strip(' "')[:80] for tag in tags)))[:MOST_TAGS]


def _date_of(message: Message) -> int | None:
    """Return when the message was sent, or else received, or else put in its mailbox, in seconds since the epoch."""
    received = message.get("Received", "").rpartition(";")[2]
    stored = (message.get_unixfrom() or "").split(None, 2)
    for written in (message.get("Date", ""), received, *stored[2:]):
        with suppress(ValueError, OverflowError):
            date = email.utils.parsedate_to_datetime(written)
            return int((date if date.tzinfo else date.replace(tzinfo=UTC)).astimezone(UTC).timestamp())
    return None


def _bodies(part: Message, members: list[Member], masked: bool) -> list[str]:
    """Return the texts of the bodies within a MIME part, and add its attachments to `members`.

    An attached message counts as an attachment. So does an encrypted part, which fails when it is opened so that it
    is reported. Signatures are dropped.
    """
    kind = part.get_content_type()
    name = _header_text(part.get_filename() or "")
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if kind in _ENCRYPTED and part.get_param("smime-type") != "signed-data":
        members.append(Member(name or "body", 0, _refuse_encrypted))
        return []
    if kind in _MESSAGES:
        members.append(_attached_message(serialised(children[0]) if children else _message_in(part), name))
        return []
    if kind == "multipart/alternative" and children:
        return distinct_bodies(["\n\n".join(_bodies(child, members, masked)).strip() for child in children])
    if children:
        return [body for child in children for body in _bodies(child, members, masked)]
    if kind in _SIGNATURES:
        return []

    data = _content_of(part)
    charset = part.get_content_charset()
    is_attached = name or part.get_content_disposition() == "attachment"
    if not is_attached and (kind in _BODIES or kind.startswith(("multipart/", "message/"))):
        text = decode(data, charset)
        return [text_of(text, masked=masked)[0] if kind == "text/html" else _unwrapped(text, part)]
    name = name.replace("\\", "/").rpartition("/")[2] or f"attachment {len(members) + 1}"
    if "." not in name:
        name += _EXTENSIONS.get(kind) or mimetypes.guess_extension(kind) or ""
    if _repeats_an_invitation(data, members):
        members.pop()
    members.append(Member(name, len(data), partial(io.BytesIO, data), charset=charset))
    return []


def _repeats_an_invitation(data: bytes, members: list[Member]) -> bool:
    """Say whether the last member is this calendar, with no name. Google sends it as a body, and then as a file."""
    if not members or members[-1].name != f"attachment {len(members)}.ics":
        return False
    return members[-1].open().read().split() == data.split()


def _attached_message(data: bytes, name: str) -> Member:
    """Make a member of an attached message. One that has no name is named after its subject."""
    message = email.parser.BytesHeaderParser(policy=POLICY).parsebytes(data)
    # The subject is masked while it is whole: once it is a name, a secret in it may be parted or cut.
    subject = mask(_header_text(message.get("Subject", "")))[0]
    name = name or f"{subject.replace('/', ' ')[:80] or 'message'}.eml"
    return Member(name, 0, partial(io.BytesIO, data), is_a_message=True)


def distinct_bodies(texts: list[str]) -> list[str]:
    """Keep each alternative body that has words which the others lack.

    Alternatives should say the same, but a plain one can be a stub, and can also be alone in having the links.
    """
    words = {text: set(re.findall(r"\w+", text.lower())) for text in texts}
    kept: list[str] = []
    for text in sorted(words, key=lambda text: -len(words[text])):
        if not any(len(words[text] & words[other]) >= _SAME_WORDS * len(words[text]) for other in kept):
            kept.append(text)
    return kept


def _content_of(part: Message) -> bytes:
    """Return a MIME part's bytes, decoded from their transfer encoding."""
    if part.get("Content-Transfer-Encoding", "").lower() != "quoted-printable":
        return cast(bytes, part.get_payload(decode=True)) or b""
    del part["Content-Transfer-Encoding"]  # A relay may pad lines with spaces, which Python's decoder would keep.
    return quopri.decodestring(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", cast(bytes, part.get_payload(decode=True))))


def _unwrapped(text: str, part: Message) -> str:
    """Join the lines of a flowed text. One that ends in a space goes on in the next, and may do so in mid-word."""
    if str(part.get_param("format", "")).lower() != "flowed":
        return text
    joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
    return re.sub(r"(?m)(?<!^--) \r?\n(?:>+ ?| )?", joint, text)


def _message_in(part: Message) -> bytes:
    """Return an attached message's bytes. Against the standard, some mailers put them in base64.

    The part's header can be wrong about that, so the bytes decide: base64 has no colon, and every header has one.
    """
    is_quoted = part.get("Content-Transfer-Encoding", "").lower() == "quoted-printable"
    if not is_quoted:
        del part["Content-Transfer-Encoding"]
        if b":" not in _content_of(part):
            part["Content-Transfer-Encoding"] = "base64"
    return _content_of(part)


def _refuse_encrypted() -> IO[bytes]:
    """Raise Skip. This stands in for the function that opens a member, when that member is encrypted."""
    raise Skip("encrypted", "it needs its recipient's key")
