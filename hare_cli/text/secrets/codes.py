"""Recovery keys, backup codes and the keys that set up a second factor. They come in groups, and often in lists."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .labels import CODES
from .prose import FUNCTION_WORDS
from .values import MASK, Followed, State

HINT = f"(?i:{CODES})"
_LABEL = re.compile(HINT)
_LEAD = re.compile(
    r"""(?: ?\([^()]{1,40}\)| (?:for|of|from|für|pour|de)(?: [^\s:]{1,30}){1,4}?(?=:| is| are))?(?: is| are"""
    r"""| ist| sind)?"""
    r"""[\s:：="'*`\[\\>–—-]{1,20}+"""
)
_CODE = re.compile(
    rf"(?P<masked>{re.escape(MASK)})"
    r"|(?:\d{3,6}(?: \d{3,6}(?![\w.)-]))++"  # digits in groups
    r"|[A-Z0-9]{4,6}(?: [A-Z0-9]{4,6}(?![\w-])){2,}+|[a-z0-9]{4}(?: [a-z0-9]{4}(?![\w-])){3,}+"  # Base32 in groups
    r"|[A-Za-z0-9]{2,12}+(?: ?-[A-Za-z0-9]{3,12}+)++-?|[A-Za-z0-9]{6,64}+)(?![\w/(=@]|[.:]\w)"
)
_BETWEEN = re.compile(r"""(?:[\s,;|"'`*•☐□>\[\]\\]|- |\d{1,2}[.):](?!\d\d?\b)|\d{1,2} |and ){0,60}+""")
_NOT_A_CODE = re.compile(
    r"\d{4}-\d\d-\d\d|(?:19|20)\d\d-(?:19|20)\d\d|\w{8}(?:-\w{4}){3}-\w{12}|[A-Z]?[a-z]{4,}\d{1,4}"
)
_OTHER_LINES = 12  # of explanation, or blank, between a heading and its codes
_GAP_LINES = 2

_BITLOCKER = r"\d{6}(?:[- ]\d{6}){7}"
_ONE_PASSWORD = r"A3-[A-Z0-9]{6}-[A-Z0-9]{5,6}(?:-?[A-Z0-9]{5}){4}"
FORM_HINT = r"\d{6}-\d{6}-\d{6}|\d{6} \d{6} \d{6}|A3-[A-Z0-9]{6}-"
_FORM = re.compile(rf"(?<![\w-])(?:(?P<bitlocker>{_BITLOCKER})|{_ONE_PASSWORD})(?![\w-])")


def find_by_form(line: str, growing: bool) -> Iterator[Span]:
    """Yield the spans of BitLocker's recovery keys, whose groups are multiples of 11, and of 1Password's keys."""
    for found in _FORM.finditer(line):
        if not found["bitlocker"] or all(int(group) % 11 == 0 for group in re.split("[- ]", found[0])):
            yield found.span()


def find_after_label(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each account recovery code after a label such as "Backup codes:" on the same line."""
    at = 0
    while label := _LABEL.search(line, at):
        at = label.end()
        lead = _LEAD.match(line, at)
        if lead:
            spans, at = _codes_from(line, lead.end(), 0)
            yield from spans


def opens(line: str) -> State | None:
    """Return the state that expects account recovery codes below this line, or None if none are expected.

    The line has a label such as "Backup codes". The state says for how many lines to look for them. Manuals often
    mention a "secret key", so that label counts only on a short line or before a final colon.
    """
    labels = _LABEL.findall(line)
    if all(label.lower().startswith("secret") for label in labels) and len(line) > 30 and not line.endswith(":"):
        return None
    return State("expected", _OTHER_LINES)


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the spans of the recovery codes on a line of nothing but codes, and the state for the next line.

    An earlier line had a label such as "Backup codes". `state.left` is how many more lines without codes may pass,
    and when none is left the state returned is None. `state.width` is the length of the previous code, which helps
    to recognise the next. A line of other text resets it to 0.
    """
    if len(line) <= 300:
        spans, end = _codes_from(line, 0, state.width)
        # A short note may follow the codes, such as "(old)", "- spent" or "used".
        if spans and re.fullmatch(r"\.?\s*|\(.*\)\s*|[-–] \w+\s*|used\s*", line[end:]):
            width = spans[-1][1] - spans[-1][0]
            # The stage "listed" means that a code has been seen. After a code, a gap is always allowed.
            return spans, State("listed", max(_GAP_LINES, state.left - 1), width)
    if not state.left:
        return [], None
    return [], State(state.stage, state.left - 1, state.width if not line.strip() else 0)


def _codes_from(line: str, at: int, width: int) -> tuple[list[Span], int]:
    """Return the spans of the consecutive recovery codes from offset `at` on, and the offset at which they stop.

    These are an account's secret backup codes, such as "7hq2m4xz, b8n1w5kt". `width` is the length of the previous
    code, or 0 if there was none. Codes that are already masked are passed over.
    """
    spans: list[Span] = []
    while True:
        start = at
        between = _BETWEEN.match(line, at)
        if between:
            at = between.end()
        if at > start and line.startswith(MASK, at - 1):  # The mask's bracket was taken for a list's.
            at -= 1
        code = _CODE.match(line, at)
        if not code or not (code["masked"] or _is_a_code(code[0], width)):
            return spans, at
        if not code["masked"]:
            spans.append(code.span())
            width = len(code[0])
        at = code.end()


def _is_a_code(text: str, width: int) -> bool:
    """Say whether the text is a backup code, and not a word, a date or a UUID.

    `width` is the length of the previous code, or 0. A code with no digit is told from words by having that length, by
    its groups of equal length, or by letters that no word would have.
    """
    if len(text) == width and not text.istitle():
        return True
    if len(text) < 6 or not text.strip("xX- ") or _NOT_A_CODE.fullmatch(text):
        return False
    groups = re.split("[ -]+", text)
    if any(map(str.isdigit, text)):
        return not any(re.fullmatch(r"[A-Z]?[a-z]{6,}|bit|byte|digit", group) for group in groups)
    if len(groups) == 1:
        return (len(text) >= 16 and text.isupper()) or bool(re.search(r"(?i)[^aeiouy]{5}", text))
    is_even = len(set(map(len, groups))) == 1 and not any(group.lower() in FUNCTION_WORDS for group in groups)
    return is_even and (len(groups) > 2 or bool(re.search(r"(?i)[^aeiouy-]{3}|q[^u]|[jxz]", text)))
