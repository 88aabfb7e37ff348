"""Values that stand on the line after their label."""

import re

from hare_cli.types import Span

from .extents import field_at, quoted_at
from .labels import PIN, SURE, is_a_columns_name
from .prose import has_function_word, is_a_remark
from .sentences import IS
from .shapes import is_a_secrets_variable, is_like_a_password, is_placeholder, is_plainly_code, is_random, may_be_code
from .values import MASK, Followed, State

_LABEL = rf"{SURE}|\bpwd?|secret|token|_pass|\b(?:{PIN})"
HINT = rf"""(?i:(?:{_LABEL})(?:.*(?:[:：=(?？]|\b(?:{IS}|now|below\.?|follows\.?)|[|>][+-]?))?["'*_,]*\s*$)"""

_END = r"""["'*_]{0,3}\s*\Z"""
_BLOCK = re.compile(rf"""(?i)(?:{_LABEL})["']?: *[|>][+-]?\s*\Z""")
_NAMED = re.compile(rf"""(?i)\b(?:name|key|title)"?: *"?[\w.-]{{0,60}}(?:{_LABEL})"?,?\s*\Z|(?:{_LABEL})</key>\s*\Z""")
_ELEMENT = re.compile(rf"(?i)\A\s*<[\w:.-]{{0,40}}(?:{SURE})>\s*\Z")
_ANNOUNCED = re.compile(
    rf"""(?i)(?P<label>{_LABEL})(?: ?\([^()]*\)| (?:for|to|of|on|für|pour|de)(?: \S+){{1,5}}?)?["'*_]{{0,3}}"""
    rf"(?: ?[:：=]| = \(| (?:{IS})(?: now| as follows| below)?:?){_END}"
)
_CAPTION = re.compile(rf"(?i)[\s>#*_-]*+(?:[\w-]{{1,20}} ){{0,2}}(?P<label>{_LABEL})(?:</\w+>)?{_END}")
_INTRODUCED = re.compile(rf"(?i)(?:{SURE}).{{0,100}}(?::|\b(?:below|follows)\.){_END}")
_STATEMENT = re.compile(r"\s*(?:if|elif|while|for|with|def|class|except|case|else)\b")
_PIN = re.compile(rf"(?i){PIN}")

_MARGIN = re.compile(r"[\s>]*+(?:[-*•] +)?(?:\*\*)?")
_FILLER = re.compile(r"[\s>]*+(?:```\w*|~~~\w*|[-=]{3,})?\s*")
_VALUE_FIELD = re.compile(r"""\s*+(?:"?value"?: *|<(?:string|value)\b[^<>]*>)""", re.IGNORECASE)
_BUTTONS = re.compile(r"(?i)log ?in|sign|submit|cancel|save|show|hide|copy|next|continue|confirm|remember|return|pass")
_BLANK_LINES = 4

# This is the date, the time and the sender before a chat's message.
_STAMP = re.compile(
    r"\W{0,3}\d{1,4}\W{1,3}\d\d?\W{1,3}\d{1,4}[^\d\[\]]{1,16}\d\d?(?:[:.]\d\d){1,2}[^\d\[\]:-]{0,20}?"
    r"(?:\]|\s[-–]|:)\s[^:]{0,100}:(?:\s+|\Z)"
)
_ASKED = re.compile(rf"(?i)(?:{SURE}|\bpwd?\b).{{0,60}}[?？]\s*\Z")
_LINES_OF_A_MESSAGE = 500  # In a chat's JSON, all but one of them are blank.


def opens(line: str) -> State | None:
    """Return the state that expects a secret on a later line if this line ends with a label, and otherwise None.

    The state's stage says what will count as the secret: an indented YAML "block", a "field" named value, a "number", a
    value with a password's "shape", also a plain "word", or "anything", which includes a phrase.
    The number in the state is how many blank lines may come first. A block's `width` is its label's indentation.
    """
    state = _announced_by(line)
    if not _STAMP.match(line):
        return state
    if state is None:
        return State("shape", _LINES_OF_A_MESSAGE) if _ASKED.search(line[-250:]) else None
    return state if state.stage == "block" else State(state.stage, _LINES_OF_A_MESSAGE)


def _announced_by(line: str) -> State | None:
    end = line[-250:]
    if _BLOCK.search(end):
        return State("block", width=len(line) - len(line.lstrip(" -")))
    if _ELEMENT.search(end):
        return State("anything", 1)
    if _NAMED.search(end):
        return State("field", 1)
    if _STATEMENT.match(line) and line.rstrip().endswith(":"):
        return None
    announced = _ANNOUNCED.search(end)
    found = announced or _CAPTION.fullmatch(end)
    if not found:
        return State("shape", _BLANK_LINES) if _INTRODUCED.search(end) else None
    label = found["label"]
    if _PIN.fullmatch(label):
        return State("number", _BLANK_LINES)
    if label.lower() in ("token", "secret"):
        return State("shape", _BLANK_LINES)
    if not announced and re.search(r"[a-z]\Z", end[: found.start("label")]) and label.islower():
        return None  # This is an entry in a list of options, such as sslpassword.
    if announced:
        return State("anything" if end.rstrip(" *_").endswith((":", "：")) else "word", _BLANK_LINES)
    return State("shape" if found[0].islower() and label.isascii() else "word", _BLANK_LINES)


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the span of the secret that an earlier line's label announced, and the state for the next line.

    `state.stage` says what kind of value is expected. Up to `state.left` blank lines and code fences are passed
    over. The first line with text ends the wait, so that the state returned is None, unless that line is in a YAML
    block.
    """
    if state.stage == "block":
        return _in_block(line, state)
    if len(line) < 100 and _FILLER.fullmatch(line):
        return [], State(state.stage, state.left - 1) if state.left else None
    if state.stage != "field" and (stamp := _STAMP.match(line)):
        # The next message is as often an answer, so a phrase doesn't count.
        said = _lone_value(line[stamp.end() :], "word" if state.stage == "anything" else state.stage)
        return [(stamp.end() + said[0], stamp.end() + said[1])] if said else [], None
    span = _value_field(line) if state.stage == "field" else _lone_value(line, state.stage)
    return [span] if span else [], None


def _in_block(line: str, state: State) -> Followed:
    """Return the span of a line's text in a YAML block of secrets, and the state, which is None after the block.

    The block lasts while its lines are indented further than its label, whose indentation is `state.width`.
    """
    start = len(line) - len(line.lstrip())
    if start == len(line):
        return [], state
    if start <= state.width:
        return [], None
    if is_placeholder(line[start : start + 200].strip()) or line.startswith("-----", start):
        return [], state
    return [(start, len(line.rstrip()))], state


def _value_field(line: str) -> Span | None:
    """Return the span of the secret on a line such as `value: hunter22` or `<string>hunter22</string>`, or None."""
    found = _VALUE_FIELD.match(line)
    if not found:
        return None
    quoted = quoted_at(line, found.end())
    if not quoted:
        return field_at(line, found.end())
    return None if is_placeholder(line[quoted.start : quoted.end]) else (quoted.start, quoted.end)


def _lone_value(line: str, stage: str) -> Span | None:
    """Return the span of a secret that stands alone on the line under its label, or None.

    `stage` says what counts: "number" takes only a PIN, "shape" only what looks like a password or a key, and the other
    stages take ordinary words too.
    """
    margin = _MARGIN.match(line)
    start = margin.end() if margin else 0
    quoted = quoted_at(line, start)
    if quoted and quoted.is_closed and len(line) < quoted.end + 9 and not line[quoted.end + 1 :].strip(" ,;.)"):
        start = quoted.start
        value = line[start : quoted.end]
    else:
        value = line[start:].rstrip().removesuffix("**")
    words = value[:400].split()
    if not words or MASK in words[0] or is_placeholder(value):
        return None
    if stage == "number":
        return (start, start + len(value)) if re.fullmatch(r"\d{3,8}", value) else None
    first = words[0].rstrip(".,")
    is_another_label = words[-1].endswith(":") or first.endswith(":")
    is_a_setting_or_markup = re.match(r"[A-Za-z_][\w.-]*=.|[-<#/]|\$\Z", first)
    if is_another_label or is_a_setting_or_markup or is_plainly_code(first):
        return None
    if is_like_a_password(first) or is_random(first):
        if len(words) == 1:
            return start, start + len(value.rstrip(".,"))
        return None if stage == "shape" or may_be_code(first) else field_at(line, start)
    if stage == "shape" or len(value) > 100 or not _is_made_of_words(words, stage):
        return None
    return start, start + len(value.rstrip(".,"))


def _is_made_of_words(words: list[str], stage: str) -> bool:
    """Say whether ordinary words under a label are a password, and not a form's next caption or more prose.

    `stage` is "anything" if the label left no doubt, as "Password:" does. Only then does a phrase or a capitalised
    word count.
    """
    first = words[0]
    if not all(re.fullmatch(r"[\w.'!-]+", word) for word in words):
        return False
    if len(words) > 1:
        return stage == "anything" and 3 <= len(words) <= 8 and first.islower() and not has_function_word(words)
    if len(first) < 4 or is_a_remark(first) or is_a_columns_name(first) or _BUTTONS.fullmatch(first):
        return False
    if is_a_secrets_variable(first) or may_be_code(first) or re.search(r"[\u0e00-\ud7ff]", first):
        return False
    return stage == "anything" or not first.istitle()
