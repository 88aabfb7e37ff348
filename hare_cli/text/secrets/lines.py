"""Finds the secrets that lie within one line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hare_cli.types import Span

from .values import is_a_jumble, is_a_passphrase, is_code, is_like_a_password, is_placeholder, is_random, names_a_secret


class Finder(NamedTuple):
    hint: str  # An RE2 pattern that is cheap to look for. It matches once a secret's first character is there.
    find: Callable[[str, bool], Iterator[Span]]  # takes a line, and whether its writer may yet add to it


# Tokens that their issuers mark with a prefix.

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt|sa|c)[-_] xox[abceprs]- xapp-\d- sk- [sr]k_(?:live|test)_ whsec_ AIza
    ya29\. GOCSPX- hf_ npm_ pypi-Ag SG\. do[opr]_v1_ shp(?:at|ca|pa|ss)_ hv[sb]\. tskey- dckr_pat_ gsk_ xai- pplx-
    lin_api_ ntn_ sq0(?:atp|csp)- ATATT PMAK- sbp_ dapi xkeysib- AGE-SECRET-KEY-1 eyJ \d{8,10}:AA
    """.split()  # noqa: SIM905
_PREFIX = "|".join(_PREFIXES)
_AWS = "A[KS]IA"
_HOOK = r"hooks\.slack\.com/(?:services|workflows)/|discord(?:app)?\.com/api/webhooks/"
_HASH = r"\$(?:1|2[abxy]|5|6|y|apr1|argon2i?d?|scrypt)\$"
_TOKEN = re.compile(
    rf"""(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=\dm)|(?<=%3D)|(?<=%20)|(?<=/bot))
    (?: (?:{_PREFIX})(?P<rest>[\w-]++(?:[.+/=][\w-]++)*+=*+\.?\Z|[\w-]++(?:[.+=][\w-]++)*+=*+)
      | {_AWS}(?P<aws>[A-Z0-9]{{1,16}}+)(?![A-Za-z0-9])
      | (?:{_HOOK})(?P<hook>[\w/-]++)
      | {_HASH}(?P<hash>[\w./$=,+]++) )""",
    re.VERBOSE | re.ASCII,
)


def _tokens(line: str, growing: bool) -> Iterator[Span]:
    for found in _TOKEN.finditer(line):
        kind = str(found.lastgroup)
        rest, cut_short = found[kind], growing and found.end() == len(line)
        if kind == "aws":
            secret = len(rest) == 16 or (cut_short and len(rest) > 1)
        elif len(rest) < 20:
            secret = cut_short and not re.fullmatch(r"[a-z_.-]*", rest)
        else:  # not a name such as hf_hub_download_and_extract
            secret = not re.fullmatch(r"([a-z]+\d*[_.-]+)+[a-z]*\d*|[xX_.-]+|[A-Z_]+_[A-Z_]+", rest)
        if secret:
            start = found.start("hook") if kind == "hook" else found.start()
            yield start, found.end() - found[0].endswith(".")


# Passwords in addresses.

_URL = re.compile(
    r"""://[^\s:/@"'<>]{0,100}+(?:@[\w.-]{1,100}+)?:(?!\d{1,5}(?:[/?#,"'\s]|\Z))
        (?: (?P<whole>@?[^\s"'<>@]{1,500}+(?:@[^\s"'<>@/,;]{0,99}+
                (?:(?<!\.[a-z]{2})(?<![a-z]{3})/[^\s"'<>@/.]{1,9}+)?(?=@)){0,3}+)
            @[\w\[${<] | (?P<cut>[^\s"'<>]{1,500}+)\Z )
    | ://(?P<token>[\w-]{20,500}+)@
    | \w:(?P<dsn>[^\s:"']{1,200})@(?:tcp|unix)\(""",
    re.VERBOSE,
)


def _urls(line: str, growing: bool) -> Iterator[Span]:
    for found in _URL.finditer(line):
        kind = str(found.lastgroup)
        value = found[kind]
        if is_placeholder(value) or value.lower() in ("pass", "pw", "pwd", "passwd", "password"):
            continue
        if is_random(value) if kind == "token" else growing or kind != "cut":
            yield found.span(kind)


# Values that follow a name such as `password`.

PASSWORD = (
    "pass(?:word|wd|phrase|code|wort)|kennwort|wachtwoord|lösenord|hasło|heslo|mot de passe|contraseña|senha|şifre"
    "|пароль|密码|密碼|パスワード|비밀번호"
)
_KEYS = "(?:api|access|secret|private|master|encryption|signing|licen[cs]e|account|shared|auth|app|client)[_ .-]?key"
STRONG = rf"{PASSWORD}|{_KEYS}(?:[_-]?(?:base|data))?|secret(?:[_-]?id)?|requirepass|pwd|psk|pass|pw|[_-]pin"
_WEAK = r"token|auth|key|credentials?|sig|signature|sess(?:ion)?[_-]?id|session|sid|cookie|dsn|salt|totp"
_AMBIGUOUS = {"pass", "pw", "secret", "_pin", "-pin"}  # Alone, they are everyday words.

_DRESSING = r"""(?:\x1b\[[\d;]*m|\\*["']|[\]*`_]){0,6}"""  # around a name: colours, quotes, Markdown
_SIGN = r"(?::=|=>|[:=：]|%3D)"
_LOOKED_AT = 200  # characters of a value without quotes, to decide whether it is a secret
_REST_OF_VALUE = re.compile(r"""[^\s"'&,;<]*+""")
_VALUE = rf"""(?: (?:[bru@]?(?P<quote>\\*["'`“‘„]))(?P<quoted>(?:\\\\|\\(?!["'])|.){{0,4000}}?)
                 (?:(?<!\\)(?P=quote)|[”’“]|(?P<unclosed>\Z))
               | (?P<bare>[^\s\x1b]{{1,{_LOOKED_AT}}}+) )"""
_ASSIGNED = re.compile(
    rf"""(?:(?P<strong>(?-x:{STRONG}))|{_WEAK})\d?{_DRESSING}
    (?:[ \t]*+:[ ]?&?(?:str|string)(?=[ ]=))? (?P<gap>[ \t]*+) (?P<sign>{_SIGN})(?![=:])
    (?:\*\*[ ]|\x1b\[[\d;]*m|[ \t])*+ (?={_VALUE})""",
    re.VERBOSE | re.IGNORECASE,
)
_NEXT_FIELD = re.compile(r"""[&;,] ?[A-Za-z][\w.-]+=|\\[nr]|\\*["'`][,;)\]}>]|</|%26""")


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
    if name in ("pass", "pw") and before[-1:].isalpha() and found[0][0].islower():  # as in bypass
        name = ""
    if found[0].startswith("PASS:") and not before.endswith("_"):  # a test's result
        return None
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
    """Several words count as one value only where they are all that follows a label."""
    if found["sign"] != ":" or before.strip(" \t-*>") or len(line) > found.end() + 100:
        return None
    words = line[found.start("bare") :].split()
    return len(line.rstrip()) if is_a_passphrase(words) and all(map(str.isalnum, words)) else None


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


# Other places where a name comes before its value. Each pattern's last group is the value.

_QUOTED = r"""\\*["']([^"'\\]{1,500}+)(?:\\*["']|\Z)"""
_WORD = r"""["'`]?([^\s"'`]{1,500}+)"""
_SURE = [
    rf"(?i)<[\w:.-]{{0,40}}(?:{STRONG}|token)(?: [^<>]{{0,200}})?>(?:<!\[CDATA\[)?"
    r"([^<>\s\].][^<>\]]{0,499}+)(?:\]\]|</|\Z)",
    rf"""(?i)(?:{PASSWORD}|{_KEYS}|secret|token)\\*["'](?:,? \\*["']?value\\*["']? ?[:=] ?){_QUOTED}""",
    rf"""(?:PASSWORD|SECRET|_KEY|_TOKEN|_SALT)["'], *{_QUOTED}""",
    rf"(?:[a-z_]Password|set_password)\({_QUOTED}",
    rf"(?:(?:WITH|LOGIN|ENCRYPTED|with|login|encrypted) (?i:password)|PASSWORD"
    rf"|IDENTIFIED(?: WITH \w+)? BY|identified by(?= ')) {_QUOTED}",
    rf"(?i)authorization{_DRESSING}[ \t]*[:=][ \t]*[\[\\\"']*(?:bearer|basic|token|digest|apikey|bot) +([\w.~+/=:-]++)",
    rf"(?:sshpass -p ?|redis-cli\b.{{0,200}}? -a |docker login\b.{{0,200}}? -p |^\s*requirepass +){_WORD}",
    rf"\b(?:mysql|mariadb)\w*\b.{{0,200}}? -p{_WORD}",
    rf"""\bcurl\b.{{0,500}}? (?:-u|--user)[ =]?["']?[^\s:"']{{0,100}}+:{_WORD}""",
    rf"\blogin \S+ password {_WORD}",
    r"\bPIN(?: code| number)?(?: is|:| =) ?(\d{4,8})\b",
    r"(?i)(?:seed|recovery|mnemonic) (?:phrase|words)\W{1,4}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b",
]
_IF_LIKE_A_PASSWORD = [
    rf"(?i)(?:{PASSWORD}|{_KEYS}|\btoken|\bsecret)(?: [^\s:=]{{1,40}}){{0,5}}?"
    rf"(?: is| was| to| ist| est| es|:):? +(?={_WORD})",
    rf"(?i)(?:{PASSWORD}|--?(?:[a-z]+-)*(?:token|secret|api-?key|pass))\**(?: +[-–|] +|[ \t]+|[是为は]\s*)(?={_WORD})",
]
_IF_RANDOM = [r"(?i)\b(?:bearer|token|api key|secret) +([\w.~+/=-]++)"]
_COOKIES = re.compile(r"(?i)\bcookie\W{1,4}(?=[\w.-]+=)")
_COOKIE = re.compile(r"""=([^\s;"']++)""")


def _matching(patterns: list[str], is_secret: Callable[[str], bool]) -> Callable[[str, bool], Iterator[Span]]:
    compiled = [re.compile(pattern) for pattern in patterns]

    def find(line: str, growing: bool) -> Iterator[Span]:
        for pattern in compiled:
            for found in pattern.finditer(line):
                value = found[1].rstrip(",;.:)") if not found[1].endswith("...") else found[1]
                if value and is_secret(value):
                    yield found.start(1), found.start(1) + len(value)

    return find


def _cookies(line: str, growing: bool) -> Iterator[Span]:
    if header := _COOKIES.search(line):
        yield from (found.span(1) for found in _COOKIE.finditer(line, header.end()) if is_random(found[1]))


def _is_a_value(value: str) -> bool:
    return not (is_placeholder(value) or names_a_secret(value))


FINDERS = [
    Finder(rf"(?:^|[^A-Za-z0-9]|\\n|\dm|%3D|%20|/bot)(?:(?:{_PREFIX})[\w-]|{_AWS}[A-Z0-9]|{_HOOK}|{_HASH})", _tokens),
    Finder(r"://[^\s:/]*:[^\s]*[^\s\d/]|://[\w-]{20,}@|@(?:tcp|unix)\(", _urls),
    Finder(rf"(?i:{STRONG}|{_WEAK})\d?{_DRESSING}[ \t]*{_SIGN}", _assignments),
    Finder(
        rf"""(?i:(?:{STRONG}|token|_key|_salt)(?:>|\\*["'][, ]|\(\\*["']| \\*["']| \w+=["'])"""
        r"""|identified (?:by|with)|authorization\W*[:=]"""
        r"|(?:seed|recovery|mnemonic) (?:phrase|words))|sshpass|redis-cli|docker login|requirepass"
        r"|(?:mysql|mariadb).* -p|curl.* -(?:u|-user)|login \S+ password|PIN[ :]",
        _matching(_SURE, _is_a_value),
    ),
    Finder(
        rf"(?i:{PASSWORD}|{_KEYS}|token|secret|-pass)\**(?:[ \t][^\s]+){{0,6}}[ \t是为は]+[!-~]*[\d!@#$%^&*+~]",
        _matching(_IF_LIKE_A_PASSWORD, is_like_a_password),
    ),
    Finder(r"(?i:bearer|token|api key|secret) +[\w.~+/=-]{16}", _matching(_IF_RANDOM, is_random)),
    Finder(r"(?i:cookie)\W{1,4}[\w.-]+=", _cookies),
]
