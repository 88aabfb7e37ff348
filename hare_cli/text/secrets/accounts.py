"""Passwords that have no label, but stand where one does: after the name of an account."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .extents import trimmed
from .labels import PASSWORD
from .prose import has_function_word, is_a_remark
from .shapes import STRONG_HINT, is_a_jumble, is_a_strong_password, is_like_a_password, is_placeholder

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


def find_in_pairs(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of the password in each pair of an account and a password, such as `ana / sunflower7`."""
    for pattern in (_AFTER_LABEL, _AFTER_ADMIN, _AFTER_ADDRESS):
        for found in pattern.finditer(line):
            value = trimmed(found["value"])
            if _is_a_password(value, found):
                yield found.start("value"), found.start("value") + len(value)


def _is_a_password(value: str, pair: re.Match[str]) -> bool:
    """Say whether `value`, the second half of the matched pair, is a password.

    The clearer the form of the pair is, the more its password may look like an ordinary word.
    `pair.re` tells what came first: a label such as "Login:" and a user's name, "admin" or "root", or an e-mail
    address. The group `sign` is the separator between the account and the password.
    """
    if is_a_strong_password(value):
        return True
    separator = pair["sign"]
    if is_placeholder(value) or re.search(r"[/\\<>=\[\"]|\.[a-z]{2,4}\Z", value):
        return False
    if pair["value"].endswith(":"):  # A changelog names the parts that changed in this way.
        return False
    if pair.re is _AFTER_LABEL and _is_clearly_a_pair(pair):
        return not is_a_remark(value) and not re.fullmatch(rf"(?i){PASSWORD}|log-?out|sign-?up", value)
    if pair.re is _AFTER_ADDRESS and separator == " / " and value.islower() and "@" not in value:
        return not is_a_remark(value) and len(value) >= 6 and pair.end("value") == len(pair.string)
    if not is_like_a_password(value) or value.isdigit() or value.isupper():
        return False
    if separator in (":", "/", " / "):
        return pair.re is not _AFTER_ADMIN or separator == " / "  # With no spaces, that is more often a path.
    ends_line = not pair.string[pair.end("value") : pair.end("value") + 20].strip()
    if not ends_line:
        return False
    follows_a_dash = separator.strip() in ("-", "–", "—")
    # After a space, a comma or the like, only a generated-looking value can be told from a name or a room.
    return follows_a_dash or (is_a_jumble(value) and value.isalnum() and not value.islower())


def _is_clearly_a_pair(pair: re.Match[str]) -> bool:
    """Say whether text such as "Login: ana / sunflower" is surely an account and its password.

    `pair` matched a label, an account's name, a separator (the group `sign`) and the supposed password (`value`). If
    this returns true, the caller masks even an ordinary word.
    """
    separator = pair["sign"]
    if pair["both"] or separator == " / ":  # The group `both` is a label that names both halves, as "user/pass" does.
        return True
    if pair[0].lower().startswith(("cred", "zugang", "identifiants")):
        return separator in (":", "/")
    # After a weaker label, only the form "login: ana:sunflower" is sure, with nothing after it. With more text, or
    # with digits or symbols, it could be a changelog's entry or a host and its port.
    return separator == ":" and pair.end() == len(pair.string) and pair["value"].isalpha()


def find_in_list_entry(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of the last word of a short entry such as `Bank: ana Winter2026!`, if it is surely a password."""
    if len(line) > 150:
        return
    *names, last = line.rstrip().rstrip("|").split() or [""]
    if names and _REFERS.fullmatch(names[-1]) and re.fullmatch(r"[A-Za-z]+#\d+", last):
        return
    if (
        len(names) <= 7
        and is_a_strong_password(last)
        and all(map(_NAME.fullmatch, names))
        and not has_function_word(names)
    ):
        start = line.rindex(last)
        yield start, start + len(last)
