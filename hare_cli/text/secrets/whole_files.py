"""Recognises a file that is only credentials, by how it starts."""

import re
from functools import lru_cache

from hare_cli.files.secret_names import original_name

from .assignments import PASSWORD
from .masks import has_a_hint, mask
from .phrases import strong_words
from .tables import table_under
from .values import MASK, is_like_a_password, is_random

# A manual can have such a name too, so here the content decides.
_SUGGESTIVE = re.compile(
    rf"(.*[ ._-])?(({PASSWORD})s?|passwörter|pass|pwd?s?|logins?|accounts?|wi-?fi"
    r"|cred(ential)?s?|secrets?|tokens?|(api)?keys?)"
    r"([ ._-]?(list|\d+))?(\.(txt|text|md|rtf|docx|odt|xlsx|ods|pdf|csv|tsv))?",
    re.DOTALL,
)
_KEY = re.compile(r"\s*(-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|(#.*\n)*AGE-SECRET-KEY-1)")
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
_COMMENT_OR_BRACKET = re.compile(r"\s*([#;].*|//.*|\[[^\[\]]*\]|[\[\]{},]*|---|[\w\"-]+: ?[{\[]?)\s*")
_SETTING = re.compile(r"""\s*(export +|- )?["']?[\w.-]+["']? *[=:] *("[^"]*"|'[^']*'|\S*),?\s*|\S+|machine \S+ .*""")
_ACCOUNT_LINE = re.compile(r"[^\s:]+:(\d+|\*):[^\s:]+:[^\s:]+:\S+|[\w.+-]+@[\w.-]+\.\w+:\S{6,}")


@lru_cache(maxsize=64)  # A followed file is asked about at each append.
def holds_only_secrets(path: str, head: str, is_all: bool) -> bool:
    """`head` is the start of the file's text, or all of it."""
    start, is_suggestive = head.lstrip(), _SUGGESTIVE.fullmatch(original_name(path.rpartition("/")[2]))
    if not (is_suggestive or _OPENS_LIKE_DATA.match(start) or has_a_hint(start[: None if is_all else 2000])):
        return False  # as most files are, and quickly
    if any(start.startswith(first) and all(mark in start for mark in marks) for first, *marks in _EXPORTS):
        return True
    if re.match(r"(---\n)?apiVersion:", start) and set(re.findall(r"(?m)^kind: *(\w+)", start)) == {"Secret"}:
        return True
    lines = start.splitlines()
    if _KEY.match(start) and sum(len(line.split()) > 6 for line in lines) < 2:
        return True
    if any(_is_export_header(line) for line in lines[:3]) or (lines and all(map(_is_export_row, lines[:5]))):
        return True
    if is_suggestive and _is_a_list_of_passwords(lines):
        return True
    return is_all and _is_mostly_masked(start)


def _is_export_header(line: str) -> bool:
    """Its notes can hold any secret, in any form. A table with other columns, such as a list of staff, is masked."""
    if not re.search(f"(?i){PASSWORD}", line[:1000]) or not (table := table_under(line)) or table.separator == "|":
        return False
    return bool(re.search(r"(?i)(\b|_)(ur[li]|web ?site|site)\b", line)) or line.count(table.separator) <= 2


def _is_export_row(line: str) -> bool:
    """Some exports have no header."""
    return bool(line.count(",") >= 3 and re.search(r',"?https?://', line) and any(strong_words(line[:1000])))


def _is_a_list_of_passwords(lines: list[str]) -> bool:
    rows = [words for line in lines if (words := re.findall(r"[^\s|,;:]+", line))]
    with_one = sum(any(strong_words(" ".join(words))) or _ends_in_a_password(words) for words in rows)
    return 0 < len(rows) <= 5 * with_one and 4 * sum(len(words) > 9 for words in rows) <= len(rows)


def _ends_in_a_password(words: list[str]) -> bool:
    """And not in a sentence's full stop, or in a name such as HTTP2."""
    return is_random(words[-1]) or (
        is_like_a_password(words[-1]) and bool(re.fullmatch(r".*[a-z]{4}.*[^.]", words[-1]))
    )


def _is_mostly_masked(text: str) -> bool:
    """Nothing but settings and bare words, of which a third or more are secrets."""
    if all(_ACCOUNT_LINE.fullmatch(line) and not line[:2].isdigit() for line in text.split()[:50]) and text:
        return "\n" in text.strip() or text.count(":") == 4
    if (masked := mask(text)[0]) == text:
        return False
    lines = [line for line in masked.splitlines() if MASK in line or not _COMMENT_OR_BRACKET.fullmatch(line)]
    return all(map(_SETTING.fullmatch, lines)) and 3 * sum(MASK in line for line in lines) >= len(lines)
