"""Tells a secret from what else can follow `password:`, such as a variable, a type, a placeholder or a sentence."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from hare_cli.types import Span

MASK = "[masked]"


class Finder(NamedTuple):
    hint: str  # An RE2 pattern that is cheap to look for. It matches once a secret's first character is there.
    find: Callable[[str, bool], Iterator[Span]]  # takes a line, and whether its writer may yet add to it


class Carry(Struct, frozen=True):
    """What the lines so far have opened."""

    # A key's heading or body; after a name with no value, or a mention of passwords; a table; a list of codes.
    inside: Literal["armour", "key", "value", "near", "table", "list"]
    left: int = 0  # how many other lines may come before it is given up
    separator: str = ""  # of a table
    columns: tuple[int, ...] = ()  # that hold secrets


# A hint that every word which `is_strong` has.
STRONG_SHAPE = r"[A-Z][a-z]{3,}\d|\d[A-Za-z0-9+?~-]*[!#$%^&*@]|[!#$%^&*@][A-Za-z+?~-]*\d"

_PLACEHOLDER = re.compile(
    r"""
    \$[({][\w{( ].* | \$[A-Z_][A-Z0-9_]* | \$[a-z_][A-Za-z_]* | \$\d | %\w+% | %(\(\w+\))?[a-z] | @@?[A-Za-z_]+@*
    | \{[{%].* | <%.* | [\#]?[(\[{<]+ [A-Za-z_ .:/'"!|()\[\]<>=-]* \d? [)\]}>]* | \[masked\].* | <[\w -]+>.*
    | [\W_]* | (?i: x+ | .*(xxxx|\*\*\*|\.\.\.|…).* | (your|my|the|some|insert|enter)[-_ ][a-z_ -]* )
    """,
    re.VERBOSE,
)
_NOT_VALUES = frozenset(
    """true false yes no on off none null nil undefined empty blank unset default auto any n/a tbd todo
    str string bytes bool boolean int integer number char text varchar object optional required value
    redacted masked hidden filtered removed omitted encrypted hashed plain md5 sha1 sha256 sha512 bcrypt
    scram-sha-256 ok set missing invalid incorrect wrong correct expired changed updated failed denied
    auth enabled disabled unknown new await async function lambda not require include write read""".split()  # noqa: SIM905
)
_NAMES_A_SECRET = re.compile(r"[A-Za-z_ .:'-]*(pass(word|wd|phrase)|pwd|secret|token|key|cred)[A-Za-z_ .:!?'-]*", re.I)
_CODE = re.compile(r"[&*!$]*[A-Za-z_]\w*((\.|->|::)[A-Za-z_]\w*)*([(\[<].*)?")
_PATH_OR_URL = re.compile(r"(~|\.\.?)?/([a-z_.][\w.@-]*|[A-Z][a-z]+)?(/.*)?|[a-z]+://.*|[A-Z]:\\.*")
_WORDS = re.compile(r"([A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]|[-_/.'’])++")
_NOT_IN_PASSPHRASES = (_NOT_VALUES - {"correct"}).union(
    """a an and are as at be by can do for from has if in is it must my no not of on or see should that the this to
    use used was when will with you your ask same""".split()  # noqa: SIM905
)


def is_placeholder(value: str) -> bool:
    return bool(value.lower() in _NOT_VALUES or _PLACEHOLDER.fullmatch(value) or _PATH_OR_URL.fullmatch(value))


def names_a_secret(value: str) -> bool:
    """Such as `db_password` or `Enter your password`, which speak of one and aren't one."""
    return bool(_NAMES_A_SECRET.fullmatch(value))


def is_code(value: str) -> bool:
    """Such as `getpass()`, `self.pw` or `Option<String>`."""
    if not _CODE.fullmatch(value):
        return False
    name = re.split(r"[(\[<]", value)[0]
    if name == value and name.isidentifier():
        return False
    is_named_in_words = _WORDS.fullmatch(re.sub(r"[&*!$:>]|(?<=[a-z]{2})\d{1,3}(?=\b|_|[a-z]{4})", "", name))
    return bool(is_named_in_words) and not re.search(r"[#^~@]|[a-z][A-Z]{2}[a-z][A-Z]", value[: len(name) + 16])


def is_a_jumble(value: str) -> bool:
    """As a password generator makes them. No word, name or expression changes case or kind this often."""
    if re.match(r"~?/[a-z]{3,}/", value):
        return False
    if re.match(
        r"(self|this|\$self)(\.|->)|\$?[a-z_]{3,}(\.|->)[a-z_]{3}|[A-Z\d]*+([A-Z]?[a-z]{2,}+\d*+){3,}\Z", value
    ):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^A-Za-z\d]", value[:64])
    cases = len(re.findall(r"[a-z\d][^A-Za-z\d_(.]?[A-Z]|[A-Z]{2}[a-z]|\d[a-z]", value[:64]))
    return (
        len(value) >= 10 and value.isascii() and len(value[:64]) < 2.7 * len(runs) and cases >= 2 and MASK not in value
    )


def is_like_a_password(value: str) -> bool:
    """Enough unlike a word to be masked even where it could have been the next word of a sentence."""
    if is_a_jumble(value):
        return True
    if len(value) < 6 or not value.isascii() or is_placeholder(value) or is_code(value):
        return False
    if value.isdigit():
        return True
    return any(map(str.isalpha, value)) and not _WORDS.fullmatch(value) and bool(re.search(r"[\d!@#$%^&*+~]", value))


def is_strong(word: str) -> bool:
    """So like a password that being near a word such as `login` is enough."""
    if not 8 <= len(word) <= 64 or not re.fullmatch(r"[A-Za-z0-9!@#$%^&*+?~-]+", word) or is_placeholder(word):
        return False
    if re.search("[0-9a-f]{16}", word):  # a hash, as in action@9fceb02d0ae598e9
        return False
    if re.fullmatch(r"[A-Z][a-z]{3,}(\d{2,}[a-z]*[!@#$%^&*?]*|\d[!@#$%^&*?]+)", word):
        return not re.fullmatch(r"[A-Za-z]+(16|32|64|128|256|512)[a-z]*[*&]*", word)  # as in Float128
    return bool(re.search(r"\d.*[!#$%^&*@]|[!#$%^&*@].*\d", word.strip("*&"))) and is_a_jumble(word)


def is_random(value: str) -> bool:
    """Like the output of a key generator, and unlike a name."""
    if len(value) < 16 or not value.isascii() or is_placeholder(value) or is_code(value):
        return False
    if not re.search("[A-Za-z]", start := value[:64]):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", start)
    return len(runs) >= 4 and (len(start) / len(runs) < 4 or len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", start)) >= 3)


def is_a_passphrase(words: list[str]) -> bool:
    return 2 <= len(words) <= 8 and _NOT_IN_PASSPHRASES.isdisjoint(map(str.lower, words))
