"""Secrets that stand one to a line: in a list under a heading, or in a settings file that has no signs."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .extents import field_at, quoted_at
from .labels import PASSWORD, is_a_columns_name
from .prose import has_function_word, is_a_remark, is_a_topic, is_inflected
from .shapes import is_a_secrets_variable, is_like_a_password, is_placeholder, is_plainly_code, may_be_code
from .values import MASK, Followed, State

_PLURAL = "pass(?:word|phrase|code)s|passwörter|kennwörter|mots de passe|contraseñas|senhas|wachtwoorden|пароли|pwd?s"
HEADING_CUE = f"(?i:{_PLURAL})"
HEADING_HINT = rf"{HEADING_CUE}(?: for .*)?[*_:\s]*$"
_HEADING = re.compile(
    rf"(?i)[\s>#*_-]*+(?P<kind>(?:[\w-]{{1,20}} ){{0,2}})(?:{_PLURAL})(?: for(?: [\w-]{{1,20}}){{1,3}})?[*_:\s]*+"
)
_ENTRY = re.compile(
    r"[\s>]*+(?P<bullet>[-*•+] +|\d{1,2}[.)] +)?"
    r"(?:(?P<name>[^\s:=]{1,40}(?: [^\s:=]{1,40}){0,3}?)(?::\**| =| [-–—]| ->| →)[ \t]++)?(?=\S)"
)
_RULER = re.compile(r"[\s>=-]*+")

_SETTING = rf"(?:[a-z]{{1,20}}[_.-])?(?:{PASSWORD})|pass|(?:auth|db|imap|smtp|pop|user)[_-]?pass|(?:root|bind)pw"
SETTING_CUE = "(?i:(?:root|bind)pw)"
SETTING_HINT = rf"""^[ \t]*(?i:{_SETTING})[ \t]+(?:\S+|".*")\s*$"""
# A line that starts with `passwd` is a command, and names a user.
_BARE_SETTING = re.compile(rf"""(?i)[ \t]*+(?!passwd )(?:{_SETTING})[ \t]++(?P<value>"[^"]*+"|\S++)\s*+""")


def opens(line: str) -> State | None:
    """Return the state that expects a list of passwords if the line is a heading such as "Passwords:", or else None."""
    heading = _HEADING.fullmatch(line) if len(line) < 150 else None
    if not heading:
        return None
    if re.fullmatch(r"[\s>]*[-*] [\w -]+", line):  # This is itself an entry, in a list of things.
        return None
    kind = set(heading["kind"].lower().split()) - {"my", "our", "new", "old", "shared", "saved"}
    if any(is_inflected(word) or is_a_remark(word) for word in kind):
        return None  # "Choosing passwords" and "Weak passwords" head advice.
    # Two blank lines or underlines may come before the first entry.
    return State("listed", 2)


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the span of the password in a list's entry, and the state for the next line.

    The state is None once the list has ended, which it does at the first line that is neither an entry, blank nor a
    ruler.
    The list stands under a heading such as "Passwords:". A ruler is a line of dashes or the like, and `state.left`
    is how many more blank lines or rulers may pass before the list counts as ended.
    """
    if len(line) > 300:
        return [], None
    if _RULER.fullmatch(line):
        return [], State("listed", state.left - 1) if state.left else None
    entry = _ENTRY.match(line)
    if not entry or not (entry["bullet"] or entry["name"]):
        return [], None
    span = _secret_of_entry(entry)
    return [span] if span else [], State("listed", 1 if entry["bullet"] else 0)


def _secret_of_entry(entry: re.Match[str]) -> Span | None:
    """Return the span of the password after a list entry's bullet and name, or None if the entry holds none.

    `entry` matched the start of a line such as "- bank: hunter22", under a heading such as "Passwords:". It has a
    `bullet`, a `name` or both.
    """
    line = entry.string
    names = (entry["name"] or "").split()
    if has_function_word(names[1:]) or any(map(is_a_topic, names)):
        return None  # This is a rule, such as "minimum length: twelve".
    quoted = quoted_at(line, entry.end())
    if quoted and quoted.is_closed:
        value = line[quoted.start : quoted.end]
        return None if is_placeholder(value) else (quoted.start, quoted.end)
    span = field_at(line, entry.end())
    if not span:
        return None
    words = line[span[0] : span[1]].split()
    if len(words) > 1:
        is_a_passphrase = names and entry["bullet"] and not has_function_word(words)
        return span if is_a_passphrase or is_like_a_password(words[0]) else None
    if names:
        return None if is_a_remark(words[0]) or len(words[0]) < 4 else span
    return span if _may_be_a_password(words[0]) else None


def find_in_bare_setting(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of the value on a line that is only a label and a value, as in msmtp's `password hunter22`."""
    found = _BARE_SETTING.fullmatch(line)
    if not found:
        return
    value = found["value"]
    start, end = found.span("value")
    if len(value) > 2 and value[0] == value[-1] == '"':
        if not is_placeholder(value[1:-1]):
            yield start + 1, end - 1
    elif _may_be_a_password(value):
        yield start, end


def _may_be_a_password(word: str) -> bool:
    """Say whether a lone word may be a password, and not the end of a heading or of a wrapped sentence."""
    if MASK in word or is_placeholder(word) or is_plainly_code(word):
        return False
    if is_like_a_password(word):
        return word[0] not in "([<" and word[-1] not in ",;"
    if len(word) < 5 or not re.fullmatch(r"[a-z][A-Za-z_-]+", word) or may_be_code(word):
        return False
    if is_a_columns_name(word) or is_a_secrets_variable(word):
        return False
    return not (is_a_remark(word) or is_inflected(word) or is_a_topic(word))
