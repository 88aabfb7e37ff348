"""Takes a log's line apart into its time, level, source and message, whatever program wrote it."""

import json
import re
from itertools import islice
from typing import Any, NamedTuple

from hare_cli.types import Level
from hare_cli.words.folding import without_codes

from .outcomes import NO_FAILURE, starts_with_a_count

_NAMES: dict[Level, str] = {
    "debug": "debug dbg trace trc verbose fine finer finest d v",
    "info": "info inf information informational notice note log i",
    "warning": "warn warning wrn w",
    "error": "error err severe failure e",
    "fatal": "fatal ftl crit critical emerg emergency alert panic f",
}
_LEVELS = {name: level for level, names in _NAMES.items() for name in names.split()}
_EVERYDAY_LEVELS = ("note", "log", "alert", "fine", "failure")  # These are levels only in a line that has a time.
# pino writes its levels as numbers.
_BY_NUMBER: dict[Any, Level] = {10: "debug", 20: "debug", 30: "info", 40: "warning", 50: "error", 60: "fatal"}

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ZONE = "UTC|GMT|[CEW]ES?T|A?[CEMP][SD]T|[BIJK]ST|AE[SD]T"
_CLOCK = rf"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M\b)?(?:Z| ?[+-]\d\d:?\d\d\b| (?:{_ZONE})\b)?"
_DATE = (
    r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?(?:[-/.]\d{2,4})?|\d{8}|(?<=\A[IWEF])\d{4}"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}|(?:[A-Z][a-z]{{2}},? )?{_MONTH} +\d\d?(?:, \d{{4}})?"
)
_TIME = re.compile(
    rf"(?<![\d:.])(?:(?:{_DATE})(?:[T_:-]|,? +))?{_CLOCK}(?: \d{{4}}(?=\]))?"
    rf"|\d{{4}}-\d\d-\d\d[T -]\d\d[.:]\d\d(?:\.[\d.]+)?"
    r"|(?<=\A\[) *\d+\.\d{3,}(?=\])|\A\d{6} \d{6}\b|(?<![^\s\[])1\d{9}(?:\d{3}|\.\d+)?(?![^\s\]])"
)
_BEFORE_A_COLUMN = re.compile(r"""\A("?[\d/. T-]+\d:\d\d:\d\d(?:\.\d+)?Z?"?)[,;](?!\d{3}\b)""")  # as in a CSV
_FIELD = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]:?|\([^()]*\):?(?!\S)|[^\s|]+|\|")
_CALENDAR = re.compile(rf"(?:{_MONTH}|Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_ZONE}|[AP]M),?").fullmatch
_PROGRAM = re.compile(r"([A-Za-z/][\w./@()-]*?)(?:\[\d+\])?:").fullmatch
_LOGGER = re.compile(r"[A-Za-z_]\w*(?:\.[\w$]+)+:?").fullmatch
_OF_A_MESSAGE = re.compile(r'"|.*=|[a-z_]{3,}\(').match
_TAG = re.compile(r"\[(?!(?i:main))[A-Za-z][A-Za-z._-]+\]:?").fullmatch
_EXCEPTION = re.compile(r"(?:[\w$]+\.)*[\w$]*(?:Error|Exception|Throwable)\b|(?:[a-z_]\w*\.){2,}[A-Z][\w$]*\Z")
# Python's logging library starts a line in the first way, and Google's in the second.
_PREFIXED = re.compile(r"(?P<level>[A-Z]{4,8}):(?P<logger>[\w.-]+):|(?P<initial>[IWEF])\d{4} ")
_PAIR = re.compile(r'\s*([A-Za-z_@][\w.@/-]*)=("(?:[^"\\]|\\.)*"|\S*)')
_HEADER_CHARACTERS = 160
_HEADER_FIELDS = 12
_LONGEST_READ = 4000  # characters of a line that isn't an object

_KEYS = {
    "time": "time ts timestamp @timestamp @t t date datetime asctime created_at start",
    "level": "level lvl severity levelname loglevel log.level @l severity_text severitytext",
    "message": "msg message @m @mt log text event body content transcript",
    "source": "logger logger_name component service module syslog_identifier caller",
    "speaker": "speaker speaker_name speaker_label",
}
_AN_ID = re.compile(r"(?:.*[_.-])?(?:id|uuid|pid|tid)|.*[a-z]I[dD]").fullmatch
_A_CAUSE = re.compile(r"err|exc|reason|cause", re.IGNORECASE).match
_ROLES = {key: role for role, keys in _KEYS.items() for key in keys.split()}

_CONTINUES = re.compile(
    r"Traceback \(most recent|Caused by: |Suppressed: |During handling of the above|The above exception was"
    r"|goroutine \d+ \[|created by |(?:[Ss]tack (?:back)?trace|Backtrace|Call Trace):|#\d+ |--- End of |\.\.\. \d+ "
    r"|at \S+ ?\(.*\)\s*$|[\w./-]+\.[\w.()*\[\]]+\(.*\)$|[\])}]+[,;]?\s*$|(?:DETAIL|HINT|CONTEXT|LINE \d+): "
).match
_FRAME = re.compile(
    r"""\s*(?:at |File ["']|from \S+:\d|#\d+ |\d+: |\.\.\. \d+ |[~^]+\s*$|\S+\.go:\d|goroutine \d|created by |--- End"""
    r"|Traceback \(|During handling of|The above exception|[\w./-]+\.[\w.()*\[\]]+\(.*\)\s*$)"
).match


class Fields(NamedTuple):
    """The parts of a log's line. A line that has no header is all message."""

    message: str
    time: str | None = None  # as it is written
    level: Level | None = None
    source: str = ""  # the program or the class
    speaker: str | None = None  # which only an object can name
    is_object: bool = False
    extra: str = ""  # an object's other fields, as key=value

    @property
    def has_header(self) -> bool:
        return bool(self.time or self.level or self.is_object)


def fields_of(line: str) -> Fields:
    """Take a log's line apart into its time, level, source and message, whether it is JSON, logfmt or plain text.

    Terminal escapes are dropped first.
    """
    line = without_codes(line).strip()
    pairs = _json_pairs(line) if line.startswith("{") else _logfmt_pairs(line)
    if pairs is not None:
        return _of_object(pairs)
    return _of_text(line[:_LONGEST_READ])


def is_a_frame(line: str) -> bool:
    """Say whether a line is part of a stack trace, and tells where something happened rather than what."""
    return bool(_FRAME(line))


def is_of_a_trace(line: str) -> bool:
    """Say whether a line is part of a stack trace, and so belongs to the record above even if it isn't indented."""
    return bool(_CONTINUES(line))


def names_an_exception(line: str) -> bool:
    """Say whether a line starts with the name of an exception's class."""
    return bool(_EXCEPTION.match(line))


def _of_text(line: str) -> Fields:
    """Take a plain log line apart into its time, level, source and message. With no time or level, it is all message.

    The line is cut into fields at spaces and brackets, and its header is the fields before the message. If the header
    has no level, the message's first word may give one, and an exception counts as an error. A message that is itself
    JSON or logfmt is taken apart too.
    """
    # Python's logging starts a line with "ERROR:root:", and Google's with an initial and a date, as in "E0131".
    prefixed = _PREFIXED.match(line)
    if prefixed and prefixed["level"] and prefixed["level"].lower() in _LEVELS:
        return Fields(line[prefixed.end() :].strip(), None, _LEVELS[prefixed["level"].lower()], prefixed["logger"])
    # In a CSV, a comma and no space follows the time.
    line = _BEFORE_A_COLUMN.sub(r"\1 ", line, 1)
    fields = list(islice(_FIELD.finditer(line), 2 * _HEADER_FIELDS))
    times = [found for found in _TIME.finditer(line, 0, _HEADER_CHARACTERS) if not _is_in_the_message(found, fields)]
    time = max(times, key=lambda found: len(found[0]), default=None)
    level: Level | None
    if prefixed and prefixed["initial"]:
        level = _LEVELS[prefixed["initial"].lower()]
        start = 0
    else:
        level, start = _level_among(fields, bool(time))
    if not (time or level):
        return Fields(line)
    time_end = times[-1].end() if times else 0
    source, end = _source_among(fields, start, time_end)
    message = line[fields[end].start() :] if end < len(fields) else line[fields[-1].end() :].strip()
    if not any(map(str.isalpha, message)):  # Its only words have digits in them, and were taken for the header's.
        message = line[max(time_end, fields[start - 1].end() if start else 0) :].strip("]: ")
    if not level and end < len(fields):
        level = _level_in(fields[end][0], has_time=False, is_first=True)
        if not level and _EXCEPTION.match(message) and not NO_FAILURE.match(message):
            level = "error"
    inner = _of_message(message)
    written_time = time[0].strip() if time else None
    return Fields(inner.message, written_time, level or inner.level, inner.source or source, extra=inner.extra)


def _of_message(message: str) -> Fields:
    """Take apart a message that is itself JSON or logfmt, as when syslog passes on a program's structured line."""
    pairs = None
    if message.startswith("{"):
        pairs = _json_pairs(message)
    elif "msg=" in message:
        pairs = _logfmt_pairs(message)
    return _of_object(pairs) if pairs else Fields(message)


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
    level = _LEVELS.get(bare.lower())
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
    if _EXCEPTION.match(text) and re.search(r"(?:Error|Exception):", text):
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


def _json_pairs(line: str) -> list[tuple[str, Any]] | None:
    """Return the keys and values in a line of JSON, or None if it isn't valid."""
    try:
        return _flat(json.loads(line, strict=False), "")
    except (ValueError, RecursionError):
        return None


def _flat(value: Any, key: str) -> list[tuple[str, Any]]:
    """Return a pair for each plain value within a JSON value: its innermost key, and the value."""
    if isinstance(value, dict):
        return [pair for name, member in value.items() for pair in _flat(member, name)]
    if isinstance(value, list):
        return [pair for member in value for pair in _flat(member, key)]
    return [(key, value)]


def _logfmt_pairs(line: str) -> list[tuple[str, Any]] | None:
    """Return a line's keys and values if it is nothing but two or more `key=value` pairs, and otherwise None."""
    pairs = []
    at = 0
    while pair := _PAIR.match(line, at):
        pairs.append((pair[1], pair[2].strip('"').replace('\\"', '"')))
        at = pair.end()
    return pairs if len(pairs) > 1 and at == len(line) else None


def _of_object(pairs: list[tuple[str, Any]]) -> Fields:
    """Sort an object's keys and values into its message, time, level, source and speaker.

    The other pairs become `extra`, with any cause of an error first, and ids left out.
    """
    by_role: dict[str, Any] = {}
    others: list[str] = []
    for key, value in pairs:
        if value is None or value == "":
            continue
        role = _ROLES.get(key.lower())
        if role and role not in by_role:
            by_role[role] = value
        elif not _AN_ID(key):
            position = 0 if _A_CAUSE(key) else len(others)
            others.insert(position, f"{key}={value}")
    texts = {role: str(value).encode(errors="replace").decode().strip() for role, value in by_role.items()}
    return Fields(
        message=texts.get("message", ""),
        time=texts.get("time"),
        level=_LEVELS.get(texts.get("level", "").lower()) or _BY_NUMBER.get(by_role.get("level")),
        source=texts.get("source", ""),
        speaker=texts.get("speaker"),
        is_object=True,
        extra=" ".join(others).encode(errors="replace").decode(),
    )
