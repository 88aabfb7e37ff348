"""Finds the values in a log's line that tell how something ended, such as a status or an exit code.

Whether such a value is good or bad is not decided here.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from http import HTTPStatus
from typing import Literal, NamedTuple

from .quantities import DURATION, NUMBER, TIME_UNIT, seconds_in, with_its_unit

_STATUS_NAMES = {str(status.value): status.phrase for status in HTTPStatus}
_STATUS_CLASSES = {"4": "a client error", "5": "a server error"}
_STATUSES = {*_STATUS_NAMES, "444", "499", *map(str, range(520, 528))}  # with those of nginx and Cloudflare

# Percentages are told apart only by their range, or one kind of line would have a hundred wordings.
_RANGE_STARTS = (0, 1, 10, 50, 80, 90, 100, 101)
_RANGES = ("0-1%", "1-10%", "10-50%", "50-80%", "80-90%", "90-100%", "100%", ">100%")

_QUOTE = r"""(?:\\?["'])?"""  # A line may be JSON, or lie in a JSON string.
_BEFORE_A_VALUE = rf"{_QUOTE}[ :=]+[\[(]?{_QUOTE}"
_STATUS = re.compile(
    r"(?:HTTP(?:/[\d.]+)?|(?i:status(?:[_ ]?code)?)|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) \S++(?: ->)?)"
    rf"{_BEFORE_A_VALUE}(?P<value>\d\d\d)(?!\w|\.\d| ?%| ms\b)"
)
EXIT_CODE = re.compile(
    rf"(?i)(?:(?:exit(?:ed)?|return)[ _-]?(?:with )?(?:code|status)|\bexit|\brc){_BEFORE_A_VALUE}"
    r"(?P<value>-?\d{1,3})(?!\w|\.\d| ?%)"
)
_PERCENTAGE = re.compile(r"(?:(?<![\w.%])|(?<=\\[nt]))(?P<value>\d{1,4}(?:\.\d+)?) ?%(?!\w)", re.ASCII)
_TIME_TAKEN = re.compile(
    rf"""(?P<name>(?i:duration|took|elapsed|latency|(?:query|request|response|execution)[_\ ]?time)(?:_?{TIME_UNIT})?)
        {_BEFORE_A_VALUE}(?P<labelled>{DURATION})(?![\w.:])
    |(?:(?:ed|done|OK)\ in|\ [1-5]\d\d(?:\ [\d.]+\w?B?)?)\ (?P<bare>{NUMBER}\ ?{TIME_UNIT})""",
    re.VERBOSE,
)
# A wording has one of these in place of the time that something took.
SLOW = ">1s"
_QUICK = "<1s"

_TROUBLES = r"errors|error\(s\)|failures|faults|warnings|timeouts|problems|exceptions|crashes|bad[ _]?[a-z]{1,20}s"
_TROUBLED = r"failed|failing|dropped|lost|rejected|denied|missing|corrupted|invalid"
_TROUBLE = r"err|error|fail|failure|exception|critical"
_NOTHING = rf"""{_QUOTE}<?(?P<nothing>0|nil|null|none|false|""|\[\])(?!\w|\.\d|[ ]?%)"""
NO_FAILURE = re.compile(
    rf"""(?:(?<![\w.:/=-])|(?<=\\[nt]))(?P<zero>0)\ (?:[a-z]+\ )?
        (?:{_TROUBLES}|(?P<participle>{_TROUBLED}))(?!\w|[=:]\ ?\d)
    |(?:(?<![a-z])|(?=(?-i:[A-Z])))  # It may be a part of a name, as in numErrors.
        (?:(?P<counted>{_TROUBLES}|(?:{_TROUBLES}|{_TROUBLED}|{_TROUBLE})[_\ ]?(?:count|total|code))
            |{_TROUBLED}|{_TROUBLE})
        {_QUOTE}(?:(?P<equals>=)|:)\ ?{_NOTHING}
        (?(counted)|(?(equals)|(?!\ [a-z]+\b(?![=:]))))  # "error: 0 bytes were read" does tell of an error.
    """,
    re.IGNORECASE | re.VERBOSE,
)
NO_SUCCESS = re.compile(rf"(?i)\b(?:success(?:ful)?|succeeded|ok|healthy){_QUOTE}[=:] ?{_QUOTE}(?P<value>false)\b")
_BEFORE_A_COUNT = re.compile(r"(?i)(?:^|[^\w\s]|\b(?:with|and|ok|\w+ed))\s*$")
_LOOK_BACK = 40  # characters

_HINT = re.compile(
    r"(?i)%|http|status|exit|return|err|fa[iu]l|false|warning|timeouts|problems|exception|crashes|bad|critical"
    rf"|duration|took|elapsed|latency|(?:query|request|response|execution).?time|(?:ed|done|ok) in"
    rf"|{_TROUBLED}|\b(?:rc|get|post|put|patch|delete|head|options)\b"
)
_THREE_DIGITS = re.compile(r"""[ :=\[("'][1-5]\d\d(?!\w|\.\d)""")
_OF_TIME_TAKEN = re.compile(r"duration|took|elapsed|latency|time|\d ?m?s\b")
_RC = re.compile(r"rc\W(?<!\wrc\W)")
_ZERO_BEFORE_A_WORD = re.compile(r"0 [a-z](?<![\d.:/=-]0 [a-z])")
_EMPTY_VALUE = re.compile(r"""[=:] ?[\\"'<]{0,3}(?:0(?!\w|\.\d)|nil|null|none|false|""|\[\])""")
_LONGEST_CACHED = 1000  # characters
_BARE_STATUS = re.compile(r"(?<![\w>-])[1-5]\d\d(?![\w%-])")


class Outcome(NamedTuple):
    """A value that tells how something ended, and its place in a text.

    A "name" only looks like one, as the 0 of "order 0 lost" does. It is given because a line's header can hide that.
    So is a short duration with no label, as after a request.
    """

    start: int
    end: int
    value: str  # as a wording has it
    kind: Literal["status", "exit code", "percentage", "absence", "duration", "name"]


class TimeTaken(NamedTuple):
    """A duration that says how long something took, and its place in a text."""

    start: int
    end: int
    written: str  # with its unit, if its name gives that
    has_a_label: bool


def outcomes_in(text: str) -> list[Outcome]:
    """Return the text's outcomes in the order in which they are written."""
    # Of two in one place the later stands, so "exit status 200" is no HTTP status.
    outcomes = [*_statuses(text), *_exit_codes(text), *_absences(text), *_percentages(text), *_slowness(text)]
    return sorted({outcome.start: outcome for outcome in outcomes}.values())


def http_statuses_in(text: str) -> list[str]:
    """Return the HTTP statuses among a text's outcomes. Most texts have none, which is quick to tell."""
    if not any(_statuses(text)):
        return []
    return [outcome.value for outcome in outcomes_in(text) if outcome.kind == "status"]


def may_have_an_outcome(text: str) -> bool:
    """Say quickly whether a line has any word that an outcome needs.

    The answer is cached, so this is quickest for a line whose numbers have been taken out.
    """
    return len(text) > _LONGEST_CACHED or _has_a_hint(text)


def may_be_a_name(denial: re.Match[str]) -> bool:
    """Say whether the 0 in a match of NO_FAILURE may name the thing before it, as in "disk 0 failed".

    Otherwise it is a count, as in "3 passed, 0 failed". Only a 0 just before a word such as "failed" is in doubt.
    """
    if not denial["participle"] or denial[0].count(" ") > 1:
        return False
    before = denial.string[max(0, denial.start() - _LOOK_BACK) : denial.start()]
    return not _BEFORE_A_COUNT.search(before)


def starts_with_a_count(text: str) -> bool:
    """Say whether the text starts with a number that is an outcome, as "0 errors" and "97% used" do."""
    return text[:1].isdigit() and bool(NO_FAILURE.match(text) or _PERCENTAGE.match(text))


def lowest_in(percentages: str) -> int:
    """Return the percentage at which a range starts, such as 80 for "80-90%"."""
    return 0 if percentages == "0%" else _RANGE_STARTS[_RANGES.index(percentages)]


def statuses_in(wording: str) -> list[re.Match[str]]:
    """Find the HTTP statuses in a wording, where no other number has three digits unless it is an exit code."""
    exit_code_ends = {found.end() for found in EXIT_CODE.finditer(wording)}
    return [found for found in _BARE_STATUS.finditer(wording) if found.end() not in exit_code_ends]


def spelt_out(wording: str) -> str:
    """Put in words what a wording's statuses and durations say. This is for the models, which know few codes.

    A `wording` is a log message without its varying values. In one, "404" becomes "404 (Not Found, a client error)".
    """
    for status in reversed(statuses_in(wording)):
        name = _STATUS_NAMES.get(status[0], "")
        named = re.compile(rf"[:, ]*{re.escape(name)}", re.IGNORECASE).match(wording, status.end()) if name else None
        end = named.end() if named else status.end()
        note = ", ".join(filter(None, ("" if named else name, _STATUS_CLASSES.get(status[0][0]))))
        if note:
            wording = f"{wording[:end]} ({note}){wording[end:]}"
    return wording.replace(SLOW, f"{SLOW} (slow)")


@lru_cache(maxsize=20_000)
def _has_a_hint(text: str) -> bool:
    return bool(_HINT.search(text))


# Every line of a busy log may come here, so each of these takes a quick look before it tries its pattern.


def _statuses(text: str) -> Iterator[Outcome]:
    """Yield the HTTP statuses in a text."""
    if _THREE_DIGITS.search(text):
        for found in _STATUS.finditer(text):
            if found["value"] in _STATUSES:
                yield Outcome(*found.span("value"), found["value"], "status")


def _exit_codes(text: str) -> Iterator[Outcome]:
    """Yield the exit codes in a text, as in "exit status 1" and "rc=0"."""
    lowered = text.lower()
    if "exit" in lowered or "return" in lowered or _RC.search(lowered):
        for found in EXIT_CODE.finditer(text):
            yield Outcome(*found.span("value"), found["value"], "exit code")


def _absences(text: str) -> Iterator[Outcome]:
    """Yield the values that say something didn't happen, as in "0 errors", "err=nil" and "success=false".

    A 0 that may only be something's number, as in "order 0 lost", is yielded with the kind "name".
    """
    lowered = text.lower()
    if _ZERO_BEFORE_A_WORD.search(lowered) or _EMPTY_VALUE.search(lowered):
        for found in NO_FAILURE.finditer(text):
            group = "zero" if found["zero"] else "nothing"
            # "tests 0 failed" is so often a count that it must be told from "tests 3 failed".
            is_a_name = may_be_a_name(found) and not found["participle"].lower().startswith("fail")
            yield Outcome(*found.span(group), found[group], "name" if is_a_name else "absence")
    if "false" in lowered:
        for found in NO_SUCCESS.finditer(text):
            yield Outcome(*found.span("value"), found["value"], "absence")


def durations_in(text: str) -> Iterator[TimeTaken]:
    """Yield the durations that say how long something took, as in "took 2 s". One such as a timeout's is left out."""
    if _OF_TIME_TAKEN.search(text.lower()):
        for found in _TIME_TAKEN.finditer(text):
            group = "labelled" if found["labelled"] else "bare"
            yield TimeTaken(*found.span(group), with_its_unit(found[group], found["name"] or ""), bool(found["name"]))


def _slowness(text: str) -> Iterator[Outcome]:
    for start, end, written, has_a_label in durations_in(text):
        if (seconds_in(written) or 0) >= 1:
            yield Outcome(start, end, SLOW, "duration")
        else:
            yield Outcome(start, end, _QUICK, "duration") if has_a_label else Outcome(start, end, "", "name")


def _percentages(text: str) -> Iterator[Outcome]:
    if "%" in text:
        for found in _PERCENTAGE.finditer(text):
            yield Outcome(*found.span(), _range_of(float(found["value"])), "percentage")


def _range_of(percentage: float) -> str:
    """Return the name of the range that a percentage is in, such as "80-90%"."""
    if percentage == 0:
        return "0%"
    return _RANGES[bisect_right(_RANGE_STARTS, percentage) - 1]
