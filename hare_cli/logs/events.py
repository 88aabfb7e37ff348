"""Tells a log's passage from other text, and gives the events in it.

This depends on nothing but the passage's own text, so that its vector is the same however its file arrived.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import re2

from hare_cli.words.folding import without_codes

from .outcomes import may_have_an_outcome, outcomes_in, spelt_out
from .records import fields_of
from .speech import speech_in
from .traces import is_a_frame, names_an_exception
from .wording import wording_of

_LOGGED_SHARE = 0.6  # of a passage's characters
_REPEATS = 3  # Lines with no header are a log's if they say the same this many times over, on average.
_SAME_DIGITS = str.maketrans("023456789", "1" * 9)
_SAME_DIGIT_BYTES = bytes.maketrans(b"023456789", b"1" * 9)
# Every passage is searched for this, and RE2 does that many times as fast as Python.
_HINT = re2.compile(rb"(?m)\d:\d\d:\d|\d{9}|\d\.\d{6}|\b(?:INFO|WARN|ERROR|DEBUG)|level=|^\s+at |^\s+File ")
# This finds the time of a JSON record that has been flattened.
_FLATTENED = re.compile(r'\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\b(?:ts|time|timestamp)=(?:1\d{9}|"?[\d/ -]*\d:\d\d:)')
ALL_WORDS = 300  # more than a passage holds


class LoggedEvent(NamedTuple):
    """One line of a log's passage, and what it says without its values."""

    start: int  # of its line, in the passage
    end: int
    wording: str  # with the names of its HTTP statuses


class _LineFacts(NamedTuple):
    is_logged: bool
    is_spoken: bool
    is_a_frame: bool
    wording: str


def events_in(text: str) -> list[LoggedEvent]:
    """Return the events of a log's passage, one for each line with words, or an empty list for any other text.

    The frames of a stack trace count only if there is nothing else. An event is a line's span and its wording, which is
    its text without the values that vary. A passage is a log's if most of it is in lines that look logged, or if it has
    no speech and keeps repeating the same wordings.
    """
    data = text.encode(errors="replace")
    if not _HINT.search(data) and not _may_repeat_itself(data):
        return []
    events: list[LoggedEvent] = []
    frames: list[LoggedEvent] = []
    start = 0
    logged_characters = 0
    has_speech = False
    for line in text.split("\n"):
        facts = _facts_of(_with_same_digits(without_codes(line)))
        if facts.is_logged:
            logged_characters += len(line)
        if facts.is_spoken:
            has_speech = True
        if facts.wording:
            event = LoggedEvent(start, start + len(line), facts.wording)
            if facts.is_a_frame:
                frames.append(event)
            else:
                events.append(event)
        start += len(line) + 1
    is_repetitive = not has_speech and len(events) >= _REPEATS * len({event.wording for event in events})
    if logged_characters >= _LOGGED_SHARE * len(text) or is_repetitive:
        return events or frames
    return []


def _with_same_digits(line: str) -> str:
    """Turn each digit into a 1 unless it is part of an outcome, so that a line's repeats share a cache entry.

    An outcome is a value that tells how something ended, such as an HTTP status or an exit code.
    """
    same = line.translate(_SAME_DIGITS)
    if not may_have_an_outcome(same):
        return same
    for outcome in outcomes_in(line):
        same = same[: outcome.start] + line[outcome.start : outcome.end] + same[outcome.end :]
    return same


def _may_repeat_itself(text: bytes) -> bool:
    """Say whether a text's lines recur several times each, apart from their digits."""
    lines = text.translate(_SAME_DIGIT_BYTES).split(b"\n")
    return len(lines) >= _REPEATS * len(set(lines))


@lru_cache(maxsize=20_000)
def _facts_of(line: str) -> _LineFacts:
    """Find whether a line looks logged, spoken or like a stack frame, and what it says without its varying values."""
    fields = fields_of(line)
    speech = speech_in(line, fields)
    is_frame = is_a_frame(fields.message if fields.time else line)
    # A record with only a day, or seconds from the start, is as likely a note or a transcript's line.
    has_header = bool(fields.level or (fields.time and not fields.is_object) or _FLATTENED.search(line))
    has_header = has_header or fields.is_in_a_text_format
    is_logged = (has_header and speech <= 0) or is_frame or names_an_exception(line)
    return _LineFacts(is_logged, speech > 0, is_frame, spelt_out(wording_of(fields, most=ALL_WORDS)))
