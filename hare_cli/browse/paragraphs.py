"""Finds the paragraphs in a PDF's text, whose lines end wherever those of its page did."""

import re
from collections.abc import Sequence

_FULL = 0.8  # of the usual length. A line that would be shorter even with the next word was ended on purpose.
_FULL_AFTER_A_SENTENCE = 0.95
_SHORTEST_PROSE = 30  # characters in a line. A page of shorter ones is a form, a list or a diagram.
_NEARBY = 8  # lines on each side, which show how wide the column is

_LIST_ITEM = re.compile(r"\s*(?:[•◦▪‣●○■*–-]|\(?(?:\d{1,2}|[a-z])[.)]|\[\d+\]|\w+:)\s")  # A label starts one too.
_ENDS_A_SENTENCE = re.compile(r"[.!?:。][\"”’)]*$")
_ENDS_IN_A_FIGURE = re.compile(r"\d[%)]?$")


def is_a_list_item(line: str) -> bool:
    return bool(_LIST_ITEM.match(line))


def running_on(lines: Sequence[str]) -> list[bool]:
    """Say of each line whether its paragraph goes on in the next."""
    lines = [line.strip() for line in lines]
    return [_runs_on(lines, index) for index in range(len(lines))]


def _runs_on(lines: Sequence[str], index: int) -> bool:
    line = lines[index]
    following = lines[index + 1] if index + 1 < len(lines) else ""
    if not line or not following or is_a_list_item(following):
        return False
    if _ENDS_IN_A_FIGURE.search(line) and _ENDS_IN_A_FIGURE.search(following):  # They are rows of a table.
        return False
    lengths = sorted(len(near) for near in lines[max(0, index - _NEARBY) : index + _NEARBY + 1] if near)
    usual = lengths[len(lengths) * 3 // 4]
    if usual < _SHORTEST_PROSE:
        return False
    if _ENDS_A_SENTENCE.search(line):
        return len(f"{line} {following.split()[0]}") >= _FULL_AFTER_A_SENTENCE * usual
    if following[0].islower() and len(line) >= max(_SHORTEST_PROSE, usual / 2):
        return True
    return len(f"{line} {following.split()[0]}") >= _FULL * usual
