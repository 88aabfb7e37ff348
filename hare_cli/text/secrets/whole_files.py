"""Recognises a file that is only credentials, by how it starts."""

import re
from functools import lru_cache

from hare_cli.files.secret_names import original_name

from . import tables
from .labels import PASSWORD
from .masks import has_a_hint, mask
from .shapes import is_a_jumble, is_like_a_password, is_random, is_strong
from .values import MASK

_LIST = r"([ ._-]?(list|\d+))?(\.(txt|text|md|rtf|docx|odt|xlsx|ods|pdf|csv|tsv))?"
# A manual can have such a name too, so the content decides. Under an everyday name it must leave less doubt.
_TELLING_NAME = re.compile(rf"(.*[ ._-])?(({PASSWORD})s?|passwörter|pwd?s?|logins?|creds){_LIST}", re.DOTALL)
_EVERYDAY_NAME = re.compile(
    rf"(.*[ ._-])?(pass|accounts?|wi-?fi|credentials?|secrets?|tokens?|(api)?keys?){_LIST}", re.DOTALL
)
_KEY = re.compile(r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|(#.*\n)*AGE-SECRET-KEY-1")
# Each of these formats is known by having all of its marks.
_EXPORTS = [
    ("{", '"encrypted"', '"items"'),  # Bitwarden
    ("{", '"items"', '"login"', '"password"', '"uris"'),
    ("{", '"vaults"', '"items"'),  # Proton Pass and 1Password
    ("{", '"secureContents"'),
    ("{", '"AUTHENTIFIANT"'),  # Dashlane
    ("{", '"logins"', '"encryptedPassword"'),  # Firefox
    ("{", '"service_account"', '"private_key"'),
    ("{", '"auths"', '"auth"'),  # Docker
    ("<", "<KeePassFile"),
    ("otpauth://",),
    ("apiVersion:", "\nkind: Config", "\nclusters:"),
]
_OPENS_LIKE_DATA = re.compile(r"[{<#-]|PuTTY|apiVersion:|.*:\S")
_COMMENT_OR_BRACKET = re.compile(r"\s*+([#;].*|//.*|\[[^\[\]]*\]|[\[\]{},]*|---|[\w\"-]+: ?[{\[]?)\s*")
_SETTING = re.compile(
    r"""\s*+(export +|- )?["']?[\w.-]++["']? *+[=:] *+("[^"]*"|'[^']*'|\S*),?\s*|\S+|machine \S+ .*"""
)
_PGPASS_LINE = re.compile(r"(?!\d\d:|\d{4}-)[^\s:]+:(\d+|\*):[^\s:]+:[^\s:]+:\S+")


@lru_cache(maxsize=64)  # A followed file is asked about at each append.
def holds_only_secrets(path: str, head: str, is_all: bool) -> bool:
    """`head` is the start of the file's text, or all of it."""
    start = head.lstrip()
    name = original_name(path.rpartition("/")[2])
    is_telling = bool(_TELLING_NAME.fullmatch(name))
    is_suggestive = is_telling or bool(_EVERYDAY_NAME.fullmatch(name))
    if not (is_suggestive or _OPENS_LIKE_DATA.match(start) or has_a_hint(start if is_all else start[:2000])):
        return False  # Most files end here, and quickly.
    lines = start.splitlines()
    if _is_a_key(name, start, lines) or _is_an_export(start, lines):
        return True
    if is_suggestive and _is_a_list_of_passwords(lines, is_telling):
        return True
    return is_all and _is_mostly_masked(start)


def _is_a_key(name: str, text: str, lines: list[str]) -> bool:
    if _KEY.match(text):
        return sum(len(line.split()) > 6 for line in lines) < 2
    # A .key file may hold a key with no armour.
    return name.endswith(".key") and bool(lines) and is_random(lines[0]) and " " not in text.strip()


def _is_an_export(text: str, lines: list[str]) -> bool:
    if any(text.startswith(first) and all(mark in text for mark in marks) for first, *marks in _EXPORTS):
        return True
    if re.match(r"(---\n)?apiVersion:", text) and set(re.findall(r"(?m)^kind: *(\w+)", text)) == {"Secret"}:
        return True
    return any(map(_is_export_header, lines[:3])) or (bool(lines) and all(map(_is_export_row, lines[:5])))


def _is_export_header(line: str) -> bool:
    """A password manager's notes can hold any secret, in any form. Other tables have their column masked instead."""
    table = tables.opens(line) if re.search(f"(?i){PASSWORD}", line[:1000]) else None
    if not table or table.separator not in (",", ";", "\t"):
        return False
    return bool(re.search(r"(?i)(\b|_)(ur[li]|web ?site)\b", line) and re.search(r"(?i)user|login", line))


def _is_export_row(line: str) -> bool:
    """Some exports have no header."""
    cells = [cell.strip('"') for cell in line[:1000].split(",")]
    return (
        len(cells) >= 4
        and any(cell.startswith(("http://", "https://")) for cell in cells)
        and any(map(is_strong, cells))
    )


def _is_a_list_of_passwords(lines: list[str], has_a_telling_name: bool) -> bool:
    """Say whether short entries with passwords that have no label make up much of the text."""
    rows = [re.findall(r"[^\s|,;:]+", line) for line in lines if re.search(r"\w", line) and not line.startswith("#")]
    if not rows or 4 * sum(len(words) > 9 for words in rows) > len(rows):
        return False
    if has_a_telling_name:
        return 5 * sum(any(map(is_strong, words)) or _may_be_a_password(words[-1]) for words in rows) >= len(rows)
    return 2 * sum(_is_an_entry(words) for words in rows) >= len(rows)


def _may_be_a_password(word: str) -> bool:
    """A word that ends a sentence isn't one, nor is a name such as HTTP2."""
    return is_random(word) or (
        is_like_a_password(word) and bool(re.search("[a-z]{4}", word)) and not word.endswith(".")
    )


def _is_an_entry(words: list[str]) -> bool:
    """Say whether a line names something and then gives its password. A ledger's line has more numbers."""
    *names, last = words
    if any(map(is_strong, words)):
        return True
    if any(re.fullmatch(r"[\d./$€£-]+", name) for name in names):
        return False
    has_a_user = len(names) >= 2 and ("@" in names[-1] or "".join(names).islower())
    return is_random(last) or (is_a_jumble(last) and last.isalnum()) or (has_a_user and _may_be_a_password(last))


def _is_mostly_masked(text: str) -> bool:
    """Say whether the text is nothing but settings and bare words, of which a third or more are secrets."""
    words = text.split()[:50]
    if words and all(map(_PGPASS_LINE.fullmatch, words)):
        return len(words) > 1 or text.count(":") == 4
    masked = mask(text)[0]
    if masked == text:
        return False
    lines = [line for line in masked.splitlines() if MASK in line or not _COMMENT_OR_BRACKET.fullmatch(line)]
    is_a_table = bool(lines) and tables.opens(lines[0]) is not None
    return (
        not is_a_table and all(map(_SETTING.fullmatch, lines)) and 3 * sum(MASK in line for line in lines) >= len(lines)
    )
