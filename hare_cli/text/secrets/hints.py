"""Picks the few lines that may hold a secret, so that Python's patterns need not see the rest.

RE2 is quick while its automaton has few states, and all the hints in one pattern would have far too many. So one pass
finds which rules' cues a text has, and each of those rules then looks for its hint by itself.
"""

from collections import defaultdict

import re2

from .rules import RULES

_OPTIONS = re2.Options()
_OPTIONS.max_mem = 16 << 20
_OPTIONS.never_nl = True
_OPTIONS.never_capture = True
_WINDOW = 1 << 12  # bytes, and on to the end of that line


def _multiline(pattern: str) -> bytes:
    return f"(?m:{pattern})".encode()


_HINTS = [re2.compile(_multiline(rule.hint), _OPTIONS) for rule in RULES]
_CUES = re2.Set.SearchSet(_OPTIONS)
_UNCUED = [number for number, rule in enumerate(RULES) if not rule.cues]
_CUED: list[list[int]] = []  # for each cue, the rules that have it
for _cue in dict.fromkeys(cue for rule in RULES for cue in rule.cues):
    _CUES.Add(_multiline(_cue))
    _CUED.append([number for number, rule in enumerate(RULES) if _cue in rule.cues])
_CUES.Compile()


def hinted_lines(data: bytes) -> dict[int, list[int]]:
    """Map the byte offset of each line that may hold a secret to the indexes in RULES of the rules to try on it.

    A rule is tried on a line that matches its hint. Most hints are looked for only in the windows of text that have one
    of the rule's cues, which are cheaper to find.
    A rule finds one kind of secret. Its hint is a quick pattern that picks likely lines, and a cue is a still
    simpler one, such as the word "password". A window is about 4 KB of whole lines.
    """
    lines: dict[int, list[int]] = defaultdict(list)
    for rule_index in _UNCUED:
        for line in _lines_matching(rule_index, data):
            lines[line].append(rule_index)
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _WINDOW) + 1 or len(data)
        window = data[start:end]
        for rule_index in {rule_index for cue in _CUES.Match(window) or () for rule_index in _CUED[cue]}:
            for line in _lines_matching(rule_index, window):
                lines[start + line].append(rule_index)
        start = end
    return lines


def has_a_cue(data: bytes) -> bool:
    """Say whether the text has any rule's cue, such as the word "password", so that a secret may yet follow."""
    return bool(_CUES.Match(data))


def _lines_matching(rule_index: int, data: bytes) -> list[int]:
    """Return the byte offset of the start of each line that matches the hint of this rule.

    The rule, `RULES[rule_index]`, finds one kind of secret. Its hint is a quick pattern for lines that may hold one.
    """
    starts: list[int] = []
    at = 0
    while at < len(data) and (found := _HINTS[rule_index].search(data, at)):
        starts.append(data.rfind(b"\n", 0, found.start()) + 1)
        at = data.find(b"\n", found.end()) + 1 or len(data)
    return starts
