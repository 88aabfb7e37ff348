"""Keeps track of where a chat's messages start in its text.

One message is too little to rank, so a passage holds several, and its place says who sent each of them and when.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from .formats.results import Envelope, Place, Sent

_START = attrgetter("start")


def moved(messages: Iterable[Sent], by: int) -> list[Sent]:
    return [replace(message, start=message.start + by) for message in messages]


def from_offset(messages: Sequence[Sent], offset: int) -> list[Sent]:
    """Return the messages of what is left of a text from an offset on. The first may start before that, below 0."""
    return moved(messages[max(0, bisect_right(messages, offset, key=_START) - 1) :], -offset)


def messages_within(messages: Sequence[Sent], start: int, text: str) -> tuple[Sent, ...]:
    """Return the messages of a piece that lies at `start` in a longer text, with their offsets and lines in it."""
    first = max(0, bisect_right(messages, start, key=_START) - 1)
    found = []
    offset = 0
    line = 0
    for message in messages[first : bisect_left(messages, start + len(text), key=_START)]:
        begins = max(0, message.start - start)
        line += text.count("\n", offset, begins)
        offset = begins
        stamp = max(0, message.start + message.stamp - start - begins)
        found.append(Sent(begins, stamp, message.sender, message.time, line))
    return tuple(found)


def envelope_at(place: Place, offset: int) -> Envelope | None:
    """Return the envelope of the message at an offset in a passage, whether that is in a chat or in mail."""
    before = bisect_right(place.messages, offset, key=_START)
    return envelope_of(place.messages[max(0, before - 1)]) if place.messages else place.mail


def envelope_of(message: Sent) -> Envelope:
    """Give a message an envelope as mail has. A time without a zone is taken to be in this machine's."""
    try:
        date = int(datetime.fromisoformat(message.time).timestamp())
    except (ValueError, OverflowError):
        date = None
    return Envelope(sender=message.sender, date=date)


def without_stamps(text: str, messages: Sequence[Sent]) -> str:
    """Take out the date and the time before each message, which would blur its meaning for a model."""
    if not messages:
        return text
    starts = [0, *(message.start + message.stamp for message in messages)]
    ends = [*(message.start for message in messages), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True)) or text
