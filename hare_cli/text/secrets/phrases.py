"""Secrets that follow their name with no sign between: in markup, commands, headers and sentences."""

import re
from collections.abc import Callable, Iterator

from hare_cli.types import Span

from .assignments import DRESSING, KEYS, PASSWORD, STRONG
from .values import (
    STRONG_SHAPE,
    Finder,
    is_like_a_password,
    is_placeholder,
    is_random,
    is_strong,
    names_a_secret,
)

# In each pattern the one group is the value.
_QUOTED = r"""\\*["']([^"'\\]{1,500}+)(?:\\*["']|\Z)"""
_WORD = r"""["'`]?([^\s"'`]{1,500}+)"""
_WHOLE_WORD = r"""["'`]?(\S{1,500}?)["'`]?[,;.:)]*(?:\s|\Z|[，。])"""
_ARGUMENT = r"""["']?((?<=')[^']{1,500}+|(?<=")[^"]{1,500}+|[^\s"'-]\S{0,499}+)["']?"""
# Commands, each with the option that gives it a password.
_OPTIONS = {
    r"sshpass|mysql\w*|mariadb\w*": "-p",
    "sshpass|mongo|mongosh|mongodump|docker login|podman login|az login": "-p ",
    "sqlcmd|zip|unzip|mosquitto_pub|mosquitto_sub": "-P ",
    "redis-cli": "-a ",
    "ldapsearch|ldapadd|ldapmodify": "-w ",
    "keytool": "-(?:store|key)pass ",
    "smbclient": r"-U ?[^\s%]+%",
}
_SURE = [
    rf"(?i)<(?:[\w:.-]{{0,40}}(?:{PASSWORD}|{KEYS}|secret|token|keymaterial)|pass|pwd)"
    rf"(?: [^<>]{{0,200}})?>(?:<!\[CDATA\[)?"
    r"((?![.(\"'])[^<>\]]{1,500}+(?=\]\]|</)|\w[^<>\s]{0,499}+\Z)",
    rf"""(?i)(?:{PASSWORD}|{KEYS}|secret|token)\\*["'](?:,? \\*["']?value\\*["']? ?[:=] ?){_QUOTED}""",
    rf"""(?:PASSWORD|SECRET|_KEY|_TOKEN|_SALT)["'], *{_QUOTED}""",
    rf"(?:[a-z_]Password|set_password)\({_QUOTED}",
    rf"(?:(?:WITH|LOGIN|ENCRYPTED|with|login|encrypted) (?i:password)|PASSWORD"
    rf"|IDENTIFIED(?: WITH \w+)? BY|(?<=' )identified by) {_QUOTED}",
    rf"(?i)authorization{DRESSING}[ \t]*[:=][ \t]*[\[\\\"']*(?:bearer|basic|token|digest|apikey|bot) +([\w.~+/=:-]++)",
    *(rf"\b(?:{command})\b.{{0,200}}? {option}{_ARGUMENT}" for command, option in _OPTIONS.items()),
    rf"(?:^\s*(?:requirepass|masterauth)|snmp-server community|(?:password|secret) [0578]|ConvertTo-SecureString)"
    rf" +{_ARGUMENT}\s*(?:\Z|-|R[OW])",
    r"""\becho +["']?(?:\w+:)?([^\s"']{1,200}+)["']? *\| *"""
    rf"""(?:sudo -S|(?:sudo )?chpasswd|.{0, 99}--password-stdin)""",
    rf"""\bcurl\b.{{0,500}}? (?:-u|--user)[ =]?["']?[^\s:"']{{0,100}}+:{_WORD}""",
    rf"\blogin \S+ password {_WORD}",
    r"\bPIN(?: code| number)?(?: is|:| =) ?(\d{4,8})\b",
    r"(?i)(?:seed|recovery|mnemonic) (?:phrase|words)\W{1,4}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b",
]
_IF_LIKE_A_PASSWORD = [
    rf"(?i)(?:{PASSWORD}|{KEYS}|\btoken|\bsecret)(?: [^\s:=]{{1,40}}){{0,5}}?"
    rf"(?: is| was| ist| est| es|:|(?<=word) to):? +(?={_WHOLE_WORD})",
    rf"(?i)(?:{PASSWORD}|--?(?:[a-z]+-)*(?:token|secret|api-?key|pass))\**"
    rf"(?: +[-–|] +|[ \t]+|[是为は]\s*)(?={_WHOLE_WORD})",
]
_IF_RANDOM = [rf"""(?i)(?:bearer|basic|token|secret|{KEYS}|login\(key=)(?: +["']?|["'])([\w.~+/=-]++)"""]
_LOGIN = f"(?i:{PASSWORD}|secret|credential|log ?in|[^a-z]auth[^a-z]|/user:|sqlplus|htpasswd)"
_LONG_WORD = re.compile(r"""[^\s"'`,;:|=/<>()\[\]{}.\\]{8,}""")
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


def strong_words(line: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Those that start between these two offsets."""
    for found in _LONG_WORD.finditer(line, start, len(line) if end is None else end + 100):
        inner = re.fullmatch(r"(?:[a-z]+%)?(.+?)(?:@[a-z]+)?", found[0])  # as in ana%secret or secret@host
        if end is not None and found.start() > end:
            return
        if is_strong(found[0]) and (not inner or inner[1] == found[0] or not is_strong(inner[1])):
            yield found.span()
        elif inner and is_strong(inner[1]):
            yield found.start() + inner.start(1), found.start() + inner.end(1)


def _near_a_login(line: str, growing: bool) -> Iterator[Span]:
    """For any form that no pattern here foresees."""
    for found in re.finditer(_LOGIN, line):
        yield from strong_words(line, found.end(), found.end() + 100)


FINDERS = [
    Finder(f"{_LOGIN}.*(?:{STRONG_SHAPE})", _near_a_login),
    Finder(
        rf"""(?i:(?:{STRONG}|token|_key|_salt)(?:>|\\*["'][, ]|\(\\*["']| \\*["']| \w+=["'])"""
        r"""|identified (?:by|with)|authorization\W*[:=]"""
        r"|(?:seed|recovery|mnemonic) (?:phrase|words))|requirepass|masterauth|snmp-server|SecureString"
        rf"|(?:{'|'.join(_OPTIONS)}) (?:.* )?-|(?:password|secret) [0578] |echo "
        r"|curl.* -(?:u|-user)|login \S+ password|PIN[ :]",
        _matching(_SURE, _is_a_value),
    ),
    Finder(
        rf"(?i:(?:{PASSWORD}|{KEYS}|token|secret|-pass)\**"
        r"(?:(?: \S+){0,5}(?: is| was| ist| est?| to|:):?| +[-–|])?)"
        r"[ \t是为は]+[!-~]*(?:[\d!@#$%^&*+~]|[a-z][A-Z])",
        _matching(_IF_LIKE_A_PASSWORD, is_like_a_password),
    ),
    Finder(
        rf"""(?i:bearer|basic|token|secret|{KEYS}|login\(key=)[ "']+[\w.~+/=-]{{16}}""",
        _matching(_IF_RANDOM, is_random),
    ),
    Finder(r"(?i:cookie)\W{1,4}[\w.-]+=", _cookies),
]
