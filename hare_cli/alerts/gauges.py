"""What the numbers in a template suggest about how things went. This is evidence for the fit, and is never shown."""

import re

from hare_cli.logs.outcomes import EXIT_CODE, NO_SUCCESS, lowest_in, statuses_in

_PERCENTAGES = re.compile(r"(?<![\w>-])(?:0|100|>100|0-1|1-10|10-50|50-80|80-90|90-100)%")
_OF_USE = re.compile(r"(?i)\b(?:usage|used?|utili[sz]ation|capacity|quota|full)\b")
_LEFT_AFTER = re.compile(r"(?i) (?:free|left|available|remaining)\b")
_LEFT_BEFORE = re.compile(r"(?i)\b(?:free|available|remaining)(?: space| memory)?:?[ =]$")
_NEARLY_FULL = 90  # per cent
_FILLING = 80


def has_a_failing_code(template: str) -> bool:
    """Say whether the template has an HTTP status of 400 or more, an exit code other than 0, or "success=false"."""
    if NO_SUCCESS.search(template):
        return True
    return any(status >= 400 for status in _statuses(template)) or any(code != 0 for code in _exit_codes(template))


def has_a_passing_code(template: str) -> bool:
    """Say whether the template has an HTTP status in the 200s, or an exit code of 0."""
    return any(200 <= status < 300 for status in _statuses(template)) or 0 in _exit_codes(template)


def fullness(template: str) -> float | None:
    """Return 1 if a log message's percentage shows something nearly used up, 0.5 if it is filling, and otherwise 0.

    A percentage of what is left, as in "1-10% free", gives only 1 or 0. Return None if there is no percentage of
    something used or left. In a `template`, percentages have been replaced by ranges, and a range's low end counts.
    """
    found = _PERCENTAGES.search(template)
    if not found:
        return None
    percentage = lowest_in(found[0])
    if _LEFT_AFTER.match(template, found.end()) or _LEFT_BEFORE.search(template, 0, found.start()):
        return 1.0 if percentage < 100 - _NEARLY_FULL else 0.0
    if not _OF_USE.search(template):
        return None
    if percentage >= _NEARLY_FULL:
        return 1.0
    return 0.5 if percentage >= _FILLING else 0.0


def _statuses(template: str) -> list[int]:
    return [int(found[0]) for found in statuses_in(template)]


def _exit_codes(template: str) -> list[int]:
    return [int(found["value"]) for found in EXIT_CODE.finditer(template)]
