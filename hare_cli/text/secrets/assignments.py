"""Values that are given to a name such as `password`, in settings, code, logs and notes."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .values import (
    Finder,
    is_a_jumble,
    is_a_passphrase,
    is_code,
    is_like_a_password,
    is_placeholder,
    is_random,
    names_a_secret,
)

PASSWORD = (
    "pass(?:word|wd|phrase|code|wort)|kennwort|wachtwoord|lösenord|hasło|heslo|mot de passe|contraseña|senha|şifre"
    "|пароль|密码|密碼|パスワード|비밀번호"
)
KEYS = "(?:api|access|secret|private|master|encryption|signing|licen[cs]e|account|shared|auth|app|client)[_ .-]?key"
STRONG = rf"{PASSWORD}|{KEYS}(?:[_-]?(?:base|data))?|secret(?:[_-]?id)?|requirepass|keymaterial|pwd|psk|pass|pw|[_-]pin"
_WEAK = r"token|auth|key|credentials?|sig|signature|sess(?:ion)?[_-]?id|session|sid|cookie|dsn|salt|totp"
_AMBIGUOUS = {"pass", "pw", "secret", "_pin", "-pin"}  # Alone, they are everyday words.

DRESSING = r"""(?:\x1b\[[\d;]*m|\\*["']|\[\d*\]|[\]*`_]){0,6}"""  # around a name: colours, quotes, Markdown
_SIGN = r"(?::=|=>|[:=：]|%3D)"
_LOOKED_AT = 200  # characters of a value without quotes, to decide whether it is a secret
_REST_OF_VALUE = re.compile(r"""[^\s"'&,;<]*+""")
_VALUE = rf"""(?: (?:[bru@]?(?P<quote>\\*["'`]))(?P<quoted>(?:\\\\|\\(?!["'])|.){{0,4000}}?)
                 (?:(?<!\\)(?P=quote)|(?P<unclosed>\Z))
               | (?P<bare>[^\s\x1b]{{1,{_LOOKED_AT}}}+) )"""
_ASSIGNED = re.compile(
    rf"""(?:(?P<strong>(?-x:{STRONG}))|{_WEAK})\d?{DRESSING}
    (?:[ \t]*+:[ ]?&?(?:str|string)(?=[ ]=))? (?P<gap>[ \t]*+) (?P<sign>{_SIGN})(?![=:])
    (?:\*\*[ ]|\x1b\[[\d;]*m|[ \t])*+ (?={_VALUE})""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_OWN = ("your", "self.", "settings.", "config.", "args.", "os.", "env.")
_NEXT_FIELD = re.compile(r"""[&;,][a-z][a-z_.-]*=|[&;,][A-Z][A-Za-z]{2,}=|\\[nr]|\\*["'`][,;)\]}>]|</|%26""")


def _bare_value(text: str) -> str:
    """Without the punctuation, or the other fields, that follow it."""
    if following := _NEXT_FIELD.search(text, 1):
        text = text[: following.start()]
    return text.rstrip(",;.:\"'`)}\\|") if not text.endswith("...") else text


def _assignments(line: str, growing: bool) -> Iterator[Span]:
    at = 0
    while found := _ASSIGNED.search(line, at):
        span = _assigned(line, found, growing)
        at = span[1] if span else found.end()
        yield from [span] if span else ()


def _assigned(line: str, found: re.Match[str], growing: bool) -> Span | None:
    name, before = (found["strong"] or "").lower(), line[max(0, found.start() - 40) : found.start()]
    if (
        name in ("pass", "pw") and found[0][0].islower() and re.search(r"([A-Za-z]|ing )\Z", before)
    ):  # bypass, boarding pass
        return None
    if (found[0].startswith("PASS:") and not before.endswith("_")) or (
        name == "pass" and found["gap"] and found["sign"] == ":"
    ):
        return None  # a test's result, or the verb
    is_sure = bool(name) and (name not in _AMBIGUOUS or _is_a_setting(name, before))
    is_named = bool(name) or "token" in found[0].lower()
    if found["quoted"] is not None:
        start, value = found.start("quoted"), found["quoted"]
        if found["unclosed"] is not None and not growing:  # The quote may have closed a string that ends in the name.
            value = value.partition(" ")[0]
        if is_named and " " not in value and is_a_jumble(value):
            return start, start + len(value)
        if value[:1] in (" ", ")", ",", ";") or is_placeholder(value) or names_a_secret(value):
            return None
        is_sure &= value.count(" ") < 2 or is_a_passphrase(value.split())
    else:
        start, value = found.start("bare"), _bare_value(found["bare"])
        if is_sure and (end := _end_of_passphrase(line, found, before)):
            return start, end
        if not (is_named and is_a_jumble(value)):
            if is_placeholder(value) or names_a_secret(value) or is_code(value):
                return None
            is_sure &= _stands_alone(found, value, line[start + len(value) : start + len(value) + 100])
        else:
            is_sure = True
    end = start + len(value)
    cut_short = growing and end == len(line) and not value.isalpha() and not value.isdigit()
    if not (is_sure or (is_like_a_password(value) if name else _is_a_token(found[0], before, value, cut_short))):
        return None
    rest = _REST_OF_VALUE.match(line, end) if len(value) > _LOOKED_AT - 9 else None
    return start, rest.end() if rest else end


def _end_of_passphrase(line: str, found: re.Match[str], before: str) -> int | None:
    """After a label or an environment variable's name, what elsewhere is a sentence or code is the password."""
    if len(line) > found.end() + 100 or not (words := line[found.start("bare") :].split()):
        return None
    is_a_label = (
        found["sign"] == ":" and found[0][:6].lower() != "passwd" and re.fullmatch(r"[\s*>-]*(\w+ ){0,3}", before)
    )
    if len(words) == 1:
        is_plain = (is_a_label and found[0][0].isupper()) or (found[0].isupper() and found[0].endswith("="))
        is_secret = is_plain and re.fullmatch(r"[a-z]\w*([._]\w+)+", words[0]) and not words[0].startswith(_NOT_OWN)
    else:
        is_secret = is_a_label and not is_like_a_password(words[0]) and is_a_passphrase(words)
        is_secret = is_secret and all(re.fullmatch(r"\w+[!?#*]*", word) for word in words)
        is_secret = is_secret and (len(words) > 2 or not before.strip(" \t*>-"))
    return len(line.rstrip()) if is_secret else None


def _is_a_setting(name: str, before: str) -> bool:
    if name == "secret":
        return not re.search(r"[^\W_] \Z", before)
    return name[-3:] != "pin" and bool(re.search(r"(db|sql|user|admin|root|smtp|mail|ftp|auth)[_.-]?\Z", before, re.I))


def _stands_alone(found: re.Match[str], value: str, rest: str) -> bool:
    """Whether a plain word after `password` and its sign is the value, not a variable or the start of a sentence."""
    if found["sign"] == "=" and not found["gap"] and found.end("sign") == found.start("bare"):
        return len(value) >= 3 and not (value.isidentifier() and rest[:1] in (",", ")"))
    return len(value) >= 4 and bool(re.fullmatch(r"\.?\s*(\s#.*)?", rest)) and (value.isascii() or len(value) < 24)


def _is_a_token(name: str, before: str, value: str, cut_short: bool) -> bool:
    if "(" in value:
        return False
    name = (before + name).lower()
    if re.search(r"(key|sig|signature|session|sid|salt|dsn)\W*\Z", name):  # These name much else too.
        private = re.search(r"([?&;](key|sig|sid)|signature|(?<!public)(?<!pub)(?<!host)_key|[a-z]key)\W*\Z", name)
        if not private or re.search(r"(pub|public|host|cache|primary|foreign|sort|row|gpg)\W?_?key\W*\Z", name):
            return False
    if "token" in name[-12:] and re.fullmatch(r"(?=.*\d)[\w.+/=-]{8,}", value) and not value.isdigit():
        return is_like_a_password(value) or is_random(value)
    return is_random(value) or (cut_short and len(value) >= 4)


FINDERS = [Finder(rf"(?i:{STRONG}|{_WEAK})\d?{DRESSING}[ \t]*{_SIGN}", _assignments)]
