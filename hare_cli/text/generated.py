"""Recognises text that a program wrote for programs. Base64 is taken out, and the rest is searched only by keyword."""

import re
import string

import re2

ELIDED = "…"
_ALPHABET = string.ascii_letters + string.digits + "+/="
_HINT = re2.compile(rb"[A-Za-z0-9+/]{60}|;base64,")
# Base64 within a line is in a URI, or is too long to be a hash or a token.
# JSON can escape its slashes and its line ends.
_INLINE = re.compile(r"(?<=;base64,)[\w+/=%\\-]{24,}+|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{256,}+={0,2}", re.ASCII)
_WRAPPED = re.compile(r"[ \t]*[A-Za-z0-9+/]{60,100}={0,2}[ \t]*").fullmatch
_LAST_PADDED = re.compile(r"(?:[A-Za-z0-9+/]{4}){0,24}[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=").fullmatch
_LAST_UNPADDED = re.compile(r"(?=.*[a-z][A-Z0-9+/].{8})[A-Za-z0-9+/]{10,99}").fullmatch

# Paths, URLs and long identifiers can be written in base64's alphabet too. Their words tell them apart.
_LETTERS = re.compile(r"[A-Z]?[a-z]{2,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z])")
_IS_SPOKEN = re.compile(r"(?i)(?=.*[aeiouy])(?=.*[^aeiouy])(?!.*(.)\1\1)(?!.*[^aeiouy]{6})").match
_PLAIN_NAME = re.compile(r"\d*(?:[a-z]{2,}|[A-Z][a-z]{2,}|[A-Z]{3,})(?:[A-Z][a-z]{2,})*\d*|\d{2,}").fullmatch
_RUN_OF_BYTES = re.compile("//|AAA").search  # Base64 makes these of 255s and of zeros.
_HASH = re.compile(r"(?<![A-Za-z0-9])(?:[0-9a-f]{16,}|[0-9A-F]{16,})(?![A-Za-z0-9])")
_BASES = frozenset("ACGTUNacgtun")
_JUDGED = 1000  # characters of a long run, at each of its ends
_LEAST_NAMES = 3  # in each hundred characters of a path
_LEAST_IN_WORDS = 0.8  # the share of the letters. In random base64 it is about a quarter.

_NAME = re.compile(
    r"(?i)(?:.*[.-]min\.(?:[cm]?js|css)|.*\.(?:[cm]?js|css|ts)\.map|.*\.lock(?:file)?|.*[.-]lock\.(?:json|ya?ml|hcl)"
    r"|npm-shrinkwrap\.json|go(?:\.work)?\.sum|package\.resolved|pylock(?:\..*)?\.toml)"
).fullmatch
_SOURCE_MAP = re.compile(r'\s*\{\s*"version" ?: ?3\s*,\s*"(?:file|sources|sourceRoot|names|mappings)"').match
MAY_BE_MINIFIED = ("js", "mjs", "cjs", "css", "map")
_MINIFIED_LINE = 1000  # characters

_COLUMNS_NAME = re.compile(r"(?:^|(?<=\| ))([^|\n]*?): |(?<=\| )[^|\n]*\Z", re.MULTILINE)
_WORD = re.compile(r"(?<![^\W\d_])(?!(?i:nan?|null|none|inf|true|false|[ap]m|utc)\b)(?:[^\W\d_]{2,}|[^\W\d_a-zA-Z])")
_NUMBER = re.compile(r"\d[\d.,:/-]*")
_LEAST_NUMBERS = 12


def without_base64(text: str, follows_base64: bool) -> tuple[str, bool]:
    """Take base64 out of the text. Return the rest, and whether its last line was a full line of base64.

    `follows_base64` says the same of the line before the text. Lines keep their numbers. Of base64 that is wrapped over
    several lines, the first line stays, since alone it could be a hash that someone wants.
    """
    if not follows_base64 and not _HINT.search(text.encode(errors="replace")):
        return text, False
    lines = _INLINE.sub(lambda found: ELIDED if _is_base64(found) else found[0], text).split("\n")
    for number, line in enumerate(lines[:-1] if text.endswith("\n") else lines):
        is_wrapped = _is_a_full_base64_line(line, follows_base64)
        if follows_base64 and (is_wrapped or _is_a_last_base64_line(line)):
            lines[number] = ""
        follows_base64 = is_wrapped
    return "\n".join(lines), follows_base64


def settled_before_base64(unended: str) -> int:
    """Return the length of an unfinished line without the characters at its end that could grow into base64."""
    return len(unended.rstrip(" \t").rstrip(_ALPHABET + ELIDED))


def _is_base64(found: re.Match[str]) -> bool:
    """Say whether a matched run of base64's characters really is base64, and not a path, words or a hash."""
    if found.string.endswith(";base64,", 0, found.start()):
        return True
    run = found[0]
    return _has_both_cases(run) and not (_reads_as_text(run[:_JUDGED]) and _reads_as_text(run[-_JUDGED:]))


def _is_a_full_base64_line(line: str, follows_base64: bool) -> bool:
    """Say whether the line is a full line of wrapped base64.

    `follows_base64` says whether the line before it was one.
    """
    if not _WRAPPED(line):
        return False
    # A line in one case is base64 only if it continues some, and isn't hexadecimal.
    may_be_base64 = _has_both_cases(line) or (follows_base64 and not _is_hex(line))
    return may_be_base64 and not _reads_as_text(line.strip())


def _is_a_last_base64_line(line: str) -> bool:
    """Say whether the line could be the short last line of wrapped base64."""
    run = line.strip(" \t")
    return bool(_LAST_PADDED(run)) or (bool(_LAST_UNPADDED(run)) and not _reads_as_text(run))


def _reads_as_text(run: str) -> bool:
    """Say whether a run of base64's alphabet is a path, words that are joined, or a gene."""
    if _BASES.issuperset(run):
        return len(set(run.upper())) >= len("ACGT") and run.count("A") < 0.6 * len(run)  # Zeros become A's.
    return _is_a_path(run) or _is_mostly_words(run)


def _is_a_path(run: str) -> bool:
    """Say whether the run has a few plain folder names. That is enough, since a path's other names may be random."""
    # Base64 makes "//" and "AAA" of repeated bytes, and paths seldom have them.
    if _RUN_OF_BYTES(run.lstrip("/")):
        return False
    names = set(filter(_PLAIN_NAME, run.split("/")[:-1]))
    return len(names) >= _LEAST_NAMES * max(1, len(run) // 100)


def _is_mostly_words(run: str) -> bool:
    """Say whether most of the run's letters, outside any hash, form words that can be pronounced."""
    unhashed = _HASH.sub("", run)
    letters_needed = _LEAST_IN_WORDS * len(list(filter(str.isalpha, unhashed)))
    words = _LETTERS.findall(unhashed)
    if len("".join(words)) < letters_needed:  # Nearly all base64 ends here, before the slower test.
        return False
    pronounceable = list(filter(_IS_SPOKEN, words))
    return len(set(pronounceable)) > 1 and len("".join(pronounceable)) >= letters_needed


def _has_both_cases(run: str) -> bool:
    """Say whether the run has capitals and small letters. A hash in hexadecimal doesn't, nor does a gene."""
    return run != run.lower() and run != run.upper()


def _is_hex(line: str) -> bool:
    return not line.strip(string.hexdigits + " \t") and not line.strip().isalpha()


def has_a_generated_name(name: str) -> bool:
    """Say whether the file's name is that of a minified script, a source map or a lock file."""
    return bool(_NAME(name))


def is_minified(head: str) -> bool:
    """Say whether the start of a script or a style sheet is mostly very long lines, or is a source map's."""
    if _SOURCE_MAP(head):
        return True
    text, _ = without_base64(head, follows_base64=False)
    lengths = [len(line) for line in text.split("\n")]
    characters_in_long_lines = sum(length for length in lengths if length > _MINIFIED_LINE)
    return characters_in_long_lines > sum(lengths) / 2


def is_bare_numbers(text: str, in_table: bool) -> bool:
    """Say whether a passage has many numbers, and no word but the names of its columns.

    If it is `in_table`, its rows are written as "name: value | name: value".
    """
    if not in_table:
        return not _WORD.search(text) and len(_NUMBER.findall(text)) >= _LEAST_NUMBERS
    values = _COLUMNS_NAME.sub("", text)
    if _WORD.search(values, values.find("\n") + 1):  # The first line may be the header.
        return False
    names = set(_WORD.findall(" ".join(_COLUMNS_NAME.findall(text))))
    return names.issuperset(_WORD.findall(values)) and len(_NUMBER.findall(values)) >= _LEAST_NUMBERS
