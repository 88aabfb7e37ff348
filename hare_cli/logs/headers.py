"""Guesses where the header of a log's line ends, and what it holds, when the line is in no known format."""

import re
from itertools import islice
from typing import NamedTuple

from hare_cli.types import Level

from .levels import level_named
from .outcomes import NO_FAILURE, starts_with_a_count
from .traces import EXCEPTION

_EVERYDAY_LEVELS = ("note", "log", "alert", "fine", "failure")  # These are levels only in a line that has a time.

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ZONE = "UTC|GMT|[CEW]ES?T|A?[CEMP][SD]T|[BIJK]ST|AE[SD]T"
_CLOCK = rf"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M\b)?(?:Z| ?[+-]\d\d:?\d\d\b| (?:{_ZONE})\b)?"
_DATE = (
    r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?(?:[-/.]\d{2,4})?|\d{8}"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}|(?:[A-Z][a-z]{{2}},? )?{_MONTH} +\d\d?(?:, \d{{4}})?"
)
_TIME = re.compile(
    rf"[A-Z][a-z]{{2}} {_MONTH} +\d\d? {_CLOCK} (?:19|20)\d\d\b"  # as C's ctime writes it
    rf"|(?<![\d:.])(?:(?:{_DATE})(?:[T_:-]|,? +))?{_CLOCK}(?: \d{{4}}(?=\]))?"
    rf"|\d{{4}}-\d\d-\d\d[T -]\d\d[.:]\d\d(?:\.[\d.]+)?"
    r"|(?<=\A\[) *\d+\.\d{3,}(?=\])|\A\d{6} \d{6}\b|(?<![^\s\[])1\d{9}(?:\d{3}|\.\d+)?(?![^\s\]:])"
)
_BEFORE_A_COLUMN = re.compile(r"""\A("?[\d/. T-]+\d:\d\d:\d\d(?:\.\d+)?Z?"?)[,;](?!\d{3}\b)""")  # as in a CSV
_FIELD = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]:?|\([^()]*\):?(?!\S)|[^\s|]+|\|")
_CALENDAR = re.compile(rf"(?:{_MONTH}|Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_ZONE}|[AP]M),?").fullmatch
_PROGRAM = re.compile(r"([A-Za-z/][\w./@()-]*?)(?:\[\d+\])?:").fullmatch
_LOGGER = re.compile(r"[A-Za-z_]\w*(?:\.[\w$]+)+:?").fullmatch
_OF_A_MESSAGE = re.compile(r'"|.*=|[a-z_]{3,}\(').match
_TAG = re.compile(r"\[(?!(?i:main))[A-Za-z][A-Za-z._-]+\]:?").fullmatch
_HEADER_CHARACTERS = 160
_HEADER_FIELDS = 12


class Header(NamedTuple):
    """What a line's header holds, and the message after it. A line with no time or level is all message."""

    message: str
    time: str | None = None
    level: Level | None = None
    source: str = ""


def guess_header(line: str) -> Header:
    """Take a plain log line apart into its time, level, source and message.

    The line is cut into fields at spaces and brackets, and its header is the fields before the message. If the header
    has no level, the message's first word may give one.
    """
    # In a CSV, a comma and no space follows the time.
    line = _BEFORE_A_COLUMN.sub(r"\1 ", line, 1)
    fields = list(islice(_FIELD.finditer(line), 2 * _HEADER_FIELDS))
    times = [found for found in _TIME.finditer(line, 0, _HEADER_CHARACTERS) if not _is_in_the_message(found, fields)]
    level, start = _level_among(fields, bool(times))
    # If a time comes before the level, one after the level belongs to the message.
    before_the_level = [found for found in times if level and found.end() <= fields[start - 1].start()]
    time = max(before_the_level or times, key=lambda found: len(found[0]), default=None)
    if not (time or level):
        return Header(line)
    time_end = times[-1].end() if times else 0
    source, end = _source_among(fields, start, time_end)
    message = line[fields[end].start() :] if end < len(fields) else line[fields[-1].end() :].strip()
    if not any(map(str.isalpha, message)):  # Its only words have digits in them, and were taken for the header's.
        message = line[max(time_end, fields[start - 1].end() if start else 0) :].strip("]: ")
    if not level and end < len(fields):
        level = level_opening(message)
    return Header(message, time[0].strip() if time else None, level, source)


def level_opening(message: str) -> Level | None:
    """Return the level that a message's first word names, if any. An exception counts as an error."""
    first = _FIELD.search(message)
    level = _level_in(first[0], has_time=False, is_first=True) if first else None
    if not level and EXCEPTION.match(message) and not NO_FAILURE.match(message):
        return "error"
    return level


def _level_among(fields: list[re.Match[str]], has_time: bool) -> tuple[Level | None, int]:
    """Return the level in a line's header and the index of the field after it, or None and 0 if there is none.

    `fields` are the line's words and bracketed groups. The search ends at a program's name, as in "sshd:", or at the
    first ordinary word. A line that `has_time` may have three such words before its level.
    """
    words_allowed = 3 if has_time else 0
    for n, field in enumerate(fields[:_HEADER_FIELDS]):
        text = field[0]
        level = _level_in(text, has_time, is_first=n == 0)
        if level:
            return level, n + 1
        if text.isalpha() and not _CALENDAR(text):
            words_allowed -= 1
        names_a_program = n > 0 and text.endswith(":") and text[0].isalpha()
        if names_a_program or words_allowed < 0:
            break
    return None, 0


def _is_in_the_message(time: re.Match[str], fields: list[re.Match[str]]) -> bool:
    """Say whether a time follows too many words to be the header's. A header can have a few first, such as a host."""
    before = [field[0] for field in fields if field.end() <= time.start()]
    words = [text for text in before if text.rstrip(":,.").isalpha() and not (text.isupper() or _CALENDAR(text))]
    # Some headers start with a number, and have more words before a time in seconds since the epoch.
    is_all_numbers = time[0].isdigit() and bool(before) and before[0].isdigit()
    return len(words) > (3 if is_all_numbers else 1)


def _level_in(field: str, has_time: bool, is_first: bool) -> Level | None:
    """Return the log level that one field of a line names, or None.

    An ordinary word, such as "error", is a level only where it is set apart: by capitals, by brackets, or by a colon if
    it `is_first`. A single capital, or an everyday word such as "note", counts only in a line that `has_time`.
    """
    bare = field.strip("[]<>():, ")
    if field[0] == "[" and ":" in bare:  # Apache writes [core:error].
        bare = bare.rpartition(":")[2]
    elif "." in bare and bare.rpartition(".")[2].isupper():  # Laravel writes production.ERROR.
        bare = bare.rpartition(".")[2]
    elif field[0] == "[" and bare.rpartition("/")[2].isupper():  # Some layouts have [thread/WARN].
        bare = bare.rpartition("/")[2]
    level = level_named(bare)
    if len(bare) == 1:
        return level if has_time and bare.isupper() and field[-1] != ":" else None
    is_set_apart = (
        bare.isupper() or field[0] in "[<" or (is_first and field[-1] == ":") or (has_time and bare == "Info")
    )
    if not is_set_apart or (bare.lower() in _EVERYDAY_LEVELS and not has_time):
        return None
    return level


def _source_among(fields: list[re.Match[str]], start: int, time_end: int) -> tuple[str, int]:
    """Find the program or logger that a log line's header names, and where its message begins.

    `fields` are the line's words and bracketed groups, and the search begins at index `start`. `time_end` is the offset
    at which the line's time ends. Return the source, or "", and the index of the message's first field.
    """
    source = ""
    for n in range(start, len(fields)):
        field = fields[n]
        text = field[0]
        following = fields[n + 1][0] if n + 1 < len(fields) else ""
        if _starts_the_message(field, is_last=not following):
            return source, n
        program = _PROGRAM(text)
        if program:
            if NO_FAILURE.match(field.string, field.start()):  # "errors: 0" names no program.
                return source, n
            return program[1], n + 1
        if _LOGGER(text) or (following == "|" and text[0].isalpha()):
            source = text
        elif _TAG(text):
            source = text.strip("[]:")
        elif not _is_a_detail(field, time_end):
            # Syslog puts the host between the time and the program.
            is_a_host = start == 0 and n > 0 and fields[n - 1].end() == time_end and _PROGRAM(following)
            if not is_a_host:
                return source, n
    return source, len(fields)


def _starts_the_message(field: re.Match[str], is_last: bool) -> bool:
    """Say whether a word of a log's line must belong to its message, and not to its header.

    It must if it names an exception, is the line's last and has letters, or starts a count such as "0 errors".
    """
    text = field[0]
    if EXCEPTION.match(text) and re.search(r"(?:Error|Exception):", text):
        return True
    if is_last and any(map(str.isalpha, text)):
        return True
    return starts_with_a_count(field.string[field.start() :])


def _is_a_detail(field: re.Match[str], time_end: int) -> bool:
    """Say whether a field is a part of the header that names no source, such as a thread, an id or some of the time."""
    text = field[0]
    return bool(text[0] in "[(" or _CALENDAR(text) or _is_no_word(text) or (field.end() <= time_end and ":" in text))


def _is_no_word(field: str) -> bool:
    """Say whether a field has a digit or no letter, as an id does, and isn't a quotation, a pair or a call."""
    return not _OF_A_MESSAGE(field) and (any(map(str.isdigit, field)) or not any(map(str.isalpha, field)))
