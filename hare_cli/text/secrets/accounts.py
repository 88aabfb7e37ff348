"""Passwords that have no label, but stand where one does: after the name of an account."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .extents import trimmed
from .labels import PASSWORD
from .prose import has_grammar, is_a_remark
from .shapes import STRONG_HINT, is_a_jumble, is_like_a_password, is_placeholder, is_strong

_LOGIN = r"log-?in|logon|wi-?fi|cred(?:ential)?s|zugang(?:sdaten)?|identifiants"
_BOTH = rf"(?:user(?: ?name)?|login|e-?mail) ?(?:/|&|and) ?(?:{PASSWORD}|pass|pwd?)|\bu/p"
PAIR_HINT = (
    rf"(?i:(?:{_LOGIN}|{_BOTH}).*[:/]|(?:admin|root) ?/ ?\S)|@[\w-]+\.[\w.]+(?::|\s*\)?[-–—/|,;:]? +|[\t,;])\S{{6}}"
)
PAIR_CUE = rf"(?i:{_LOGIN}|u/p|(?:admin|root) ?/)|@[\w-]+\.\w"
_VALUE = r"(?P<value>\S{4,100}+)"
_AFTER_LABEL = re.compile(
    rf"(?i)(?:(?P<both>{_BOTH})|\b(?:{_LOGIN}))\b(?: (?:for|to) (?:\w{{1,20}} ?){{1,3}}?)?\**(?: ?[:=]| is"
    rf"| are| with| as| -)\** +"
    rf"[\w.@+\\-]{{2,60}}+(?P<sign> ?/ ?|:| [-–|:] |, | and ){_VALUE}"
)
_AFTER_ADMIN = re.compile(rf"(?<![\w/.-])(?:admin|root)(?P<sign> ?/ ?){_VALUE}")
_AFTER_ADDRESS = re.compile(
    rf"(?<![\w.+/:@-])(?!git@)[\w.+-]{{1,64}}+@[\w-]{{1,64}}+(?:\.[A-Za-z]{{2,20}}+){{1,4}}+"
    rf"(?P<sign>\)?: |:| {{1,3}}[-–—/|:] {{1,3}}|[,;]? {{1,20}}|[\t,;])(?={_VALUE})"
)

LISTED_HINT = rf"(?:{STRONG_HINT})[^\s(){{}}\[\]<>,.;:'\"/=_]*[\s|]*$"
_REFERS = re.compile(r"(?i)(?:closes|fixes|resolves|refs?|see):?")
_NAME = re.compile(r"[^\W\d][\w.@'+-]*:?|[-–—*•>/|:]|\d{1,2}[.)]")


def pairs(line: str, growing: bool) -> Iterator[Span]:
    """Give the second half of a pair such as `ana / sunflower7`."""
    for pattern in (_AFTER_LABEL, _AFTER_ADMIN, _AFTER_ADDRESS):
        for found in pattern.finditer(line):
            value = trimmed(found["value"])
            if _is_a_password(value, found):
                yield found.start("value"), found.start("value") + len(value)


def _is_a_password(value: str, found: re.Match[str]) -> bool:
    """Say whether the value is one. The clearer the form of the pair is, the plainer its password may be."""
    if is_strong(value):
        return True
    sign = found["sign"]
    if is_placeholder(value) or re.search(r"[/\\<>=\[\"]|\.[a-z]{2,4}\Z", value):
        return False
    if found["value"].endswith(":"):  # A changelog names the parts that changed in this way.
        return False
    if found.re is _AFTER_LABEL and _is_clearly_a_pair(found):
        return not is_a_remark(value) and not re.fullmatch(rf"(?i){PASSWORD}|log-?out|sign-?up", value)
    if found.re is _AFTER_ADDRESS and sign == " / " and value.islower() and "@" not in value:
        return not is_a_remark(value) and len(value) >= 6 and found.end("value") == len(found.string)
    if not is_like_a_password(value) or value.isdigit() or value.isupper():
        return False
    if sign in (":", "/", " / "):
        return found.re is not _AFTER_ADMIN or sign == " / "  # With no spaces, that is more often a path.
    is_last = not found.string[found.end("value") : found.end("value") + 20].strip()
    return is_last and (
        sign.strip() in ("-", "–", "—") or (is_a_jumble(value) and value.isalnum() and not value.islower())
    )


def _is_clearly_a_pair(found: re.Match[str]) -> bool:
    """Say whether the label and the sign leave no doubt that an account and its password follow."""
    sign = found["sign"]
    if found["both"] or sign == " / ":
        return True
    if found[0].lower().startswith(("cred", "zugang", "identifiants")):
        return sign in (":", "/")
    return sign == ":" and found.end() == len(found.string) and found["value"].isalpha()


def listed(line: str, growing: bool) -> Iterator[Span]:
    """Give the last word of a short entry such as `Bank: ana Winter2026!`, if it could be nothing but a password."""
    if len(line) > 150:
        return
    *names, last = line.rstrip().rstrip("|").split() or [""]
    if names and _REFERS.fullmatch(names[-1]) and re.fullmatch(r"[A-Za-z]+#\d+", last):
        return
    if len(names) <= 7 and is_strong(last) and all(map(_NAME.fullmatch, names)) and not has_grammar(names):
        start = line.rindex(last)
        yield start, start + len(last)
