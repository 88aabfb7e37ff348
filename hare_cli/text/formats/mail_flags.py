"""Finds whether a mail program has marked a message as deleted. It then stays in its file until that is compacted."""

import csv
import email.errors
import email.header
import re
from contextlib import suppress

from hare_cli.files.mail_trash import is_trash_name

EMLX = re.compile(rb"(\d+) *\n")  # Apple Mail's files start with the message's length.

_HEADER_BYTES = 1 << 18
_END_OF_HEADERS = re.compile(rb"\n\r?\n|\r\r")
_FLAG_HEADER = re.compile(
    rb"(?i)(?<![^\r\n])(x-status|x-mozilla-status2?|x-evolution|x-gmail-labels):((?:[^\r\n]|\r?\n[ \t])*)"
)
# Each of these headers has flags in hexadecimal. The number is the flag that means deleted.
_BITS = {
    "x-mozilla-status": (re.compile(r"([0-9a-fA-F]{4})\Z"), 0x8),  # Thunderbird's "expunged"
    "x-mozilla-status2": (re.compile(r"([0-9a-fA-F]{8})\Z"), 0x200000),  # Thunderbird's "deleted on the IMAP server"
    "x-evolution": (re.compile(r"[0-9a-fA-F]{8}-([0-9a-fA-F]{4})\b"), 0x2),
}
_LETTERS = re.compile(r"[ADFT$ ]+")  # They stand for answered, deleted, flagged and draft.
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")
_EMLX_DELETED = 0x2


def why_flagged(data: bytes) -> str | None:
    """Return a phrase that says what marks this message as deleted, or None if nothing does."""
    start = 0
    length = EMLX.match(data)
    if length:
        start = length.end()
        flags = _EMLX_FLAGS.search(data, min(len(data), start + int(length[1][:20])))
        if flags and int(flags[1]) & _EMLX_DELETED:
            return "Apple Mail has marked it as deleted"
    head = data[start : start + _HEADER_BYTES].lstrip(b"\r\n")
    headers = _END_OF_HEADERS.split(head, maxsplit=1)[0]
    for name, value in _FLAG_HEADER.findall(headers):
        if _says_deleted(name.decode().lower(), " ".join(value.decode(errors="replace").split())):
            return f"its {name.decode()} header marks it as deleted"
    return None


def _says_deleted(name: str, value: str) -> bool:
    """Say whether a header of flags or labels, whose `name` is in lower case, marks its message as deleted."""
    if name == "x-status":
        return "D" in value and bool(_LETTERS.fullmatch(value))
    if name == "x-gmail-labels":
        return any(is_trash_name(label.strip()) for label in _labels(value))
    pattern, bit = _BITS[name]
    flags = pattern.match(value)
    return flags is not None and bool(int(flags[1], 16) & bit)


def _labels(value: str) -> list[str]:
    """Split Gmail's list of labels. Gmail encodes the list if it isn't ASCII, and quotes a label that has a comma."""
    with suppress(email.errors.MessageError, LookupError, ValueError):
        value = str(email.header.make_header(email.header.decode_header(value)))
    try:
        return next(csv.reader([value]), [])
    except csv.Error:
        return []
