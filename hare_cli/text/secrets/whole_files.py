"""Recognises a file that is only credentials, by how it starts."""

import re
from functools import lru_cache

from hare_cli.files.secret_names import original_name

from . import tables
from .labels import PASSWORD
from .masks import has_a_hint, mask
from .shapes import is_a_jumble, is_a_strong_password, is_like_a_password, is_random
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
    """Say whether a file is nothing but credentials: a key, a password manager's export or a list of passwords.

    `head` is the start of the file's text, and `is_all` says that it is the whole text.
    """
    start = head.lstrip()
    name = original_name(path.rpartition("/")[2])
    # A name such as "passwords.txt" is telling. One such as "accounts.txt" is only suggestive.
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
    """Say whether the file is a private key, and not prose that starts by quoting one."""
    if _KEY.match(text):
        lines_of_prose = [line for line in lines if len(line.split()) > 6]
        return len(lines_of_prose) < 2
    # A .key file may hold a key with no armour.
    return name.endswith(".key") and bool(lines) and is_random(lines[0]) and " " not in text.strip()


def _is_an_export(text: str, lines: list[str]) -> bool:
    """Say whether the text is a password manager's export, or a known file of credentials such as a kubeconfig."""
    if any(text.startswith(first) and all(mark in text for mark in marks) for first, *marks in _EXPORTS):
        return True
    if re.match(r"(---\n)?apiVersion:", text) and set(re.findall(r"(?m)^kind: *(\w+)", text)) == {"Secret"}:
        return True
    return any(map(_is_export_header, lines[:3])) or (bool(lines) and all(map(_is_export_row, lines[:5])))


def _is_export_header(line: str) -> bool:
    """Say whether the line is the header of a password manager's CSV export, with a site, a user and a password.

    Such a file is skipped whole, because its notes can hold any secret in any form. Other tables have a column masked
    instead.
    """
    table = tables.opens(line) if re.search(f"(?i){PASSWORD}", line[:1000]) else None
    if not table or table.separator not in (",", ";", "\t"):
        return False
    return bool(re.search(r"(?i)(\b|_)(ur[li]|web ?site)\b", line) and re.search(r"(?i)user|login", line))


def _is_export_row(line: str) -> bool:
    """Say whether the line is a CSV row with a URL and a strong password, as in an export that has no header."""
    cells = [cell.strip('"') for cell in line[:1000].split(",")]
    return (
        len(cells) >= 4
        and any(cell.startswith(("http://", "https://")) for cell in cells)
        and any(map(is_a_strong_password, cells))
    )


def _is_a_list_of_passwords(lines: list[str], has_a_telling_name: bool) -> bool:
    """Say whether the lines are mostly short, and enough of them hold a password that has no label.

    A fifth is enough if the file's name speaks of passwords. Otherwise it takes half.
    """
    rows = [re.findall(r"[^\s|,;:]+", line) for line in lines if re.search(r"\w", line) and not line.startswith("#")]
    long_rows = [words for words in rows if len(words) > 9]
    if not rows or len(long_rows) > len(rows) / 4:
        return False
    if has_a_telling_name:
        entries = [words for words in rows if any(map(is_a_strong_password, words)) or _may_be_a_password(words[-1])]
        return len(entries) >= len(rows) / 5
    entries = [words for words in rows if _is_an_entry(words)]
    return len(entries) >= len(rows) / 2


def _may_be_a_password(word: str) -> bool:
    """Say whether a word looks like a key or a password, and isn't a sentence's last word or a name such as HTTP2."""
    return is_random(word) or (
        is_like_a_password(word) and bool(re.search("[a-z]{4}", word)) and not word.endswith(".")
    )


def _is_an_entry(words: list[str]) -> bool:
    """Say whether a line names something and then gives its password. A ledger's line has more numbers."""
    *names, last = words
    if any(map(is_a_strong_password, words)):
        return True
    if any(re.fullmatch(r"[\d./$€£-]+", name) for name in names):
        return False
    has_a_user = len(names) >= 2 and ("@" in names[-1] or "".join(names).islower())
    return is_random(last) or (is_a_jumble(last) and last.isalnum()) or (has_a_user and _may_be_a_password(last))


def _is_mostly_masked(text: str) -> bool:
    """Say whether the text is nothing but settings and bare words, of which a third or more are secrets."""
    words = text.split()[:50]
    # PostgreSQL's .pgpass has lines of "host:port:database:user:password", which count too.
    if words and all(map(_PGPASS_LINE.fullmatch, words)):
        return len(words) > 1 or text.count(":") == 4
    masked = mask(text)[0]
    if masked == text:
        return False
    lines = [line for line in masked.splitlines() if MASK in line or not _COMMENT_OR_BRACKET.fullmatch(line)]
    is_a_table = bool(lines) and tables.opens(lines[0]) is not None
    if is_a_table or not all(map(_SETTING.fullmatch, lines)):
        return False
    masked_lines = [line for line in lines if MASK in line]
    return len(masked_lines) >= len(lines) / 3
