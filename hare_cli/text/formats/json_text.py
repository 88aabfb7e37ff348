r"""Reads JSON as the words that its strings stand for. Each line stays in its place, and stays JSON.

`\u00fc`, a surrogate pair and `\/` become their characters, and `\n` a space, so lines keep their numbers. `\"` and
`\\` stay. A string whose escapes are the bytes of UTF-8, as in Facebook's exports, is read as that. A field that
`journalctl -o json` wrote as an array of bytes is its text, in a search, in `events` and in a standing query, unless
the array runs over several lines. `--lines` searches the file as it is written.
"""

import json
import re

from hare_cli.logs.journal import with_bytes_as_text
from hare_cli.words.folding import without_codes

from ..generated import without_base64
from ..secrets.masks import mask_field
from .results import ReadLines, Within

# Only a string has backslashes, so this needn't know which quotes open one. A very long line is read in parts.
_WITH_ESCAPES = re.compile(r'(?<![^"\n])[^"\\\n]*+(?:\\.[^"\\\n]*+)++')
_KEY_BEFORE = re.compile(r'"([^"\\\n]*)"[ \t]*:[ \t]*"\Z')
_LONGEST_KEY = 100
_BREAK = re.compile(r"[\0-\x1f\x85\u2028\u2029]+")
# "É" or "ß" before a no-break space or a guillemet is valid UTF-8 by chance, for one of these rare letters.
_BY_CHANCE = re.compile(r"[\u0260\u026b\u027b\u07c0-\u07ff]")
DECODER = json.JSONDecoder(strict=False)


def lines(text: str, within: Within) -> ReadLines:
    return ReadLines(unescaped(with_bytes_as_text(text), within.masked), reshaped=True)


def unescaped(text: str, masked: bool) -> str:
    """Decode the escapes in some lines of JSON, but for those of a quote and a backslash, which hide no word."""

    def decoded(found: re.Match[str]) -> str:
        try:
            value = DECODER.decode(f'"{found[0]}"')
        except ValueError:
            return found[0]
        key = _KEY_BEFORE.search(text, max(0, found.start() - _LONGEST_KEY), found.start())
        return json.dumps(as_one_line(value, key[1] if key else "", masked), ensure_ascii=False)[1:-1]

    return _WITH_ESCAPES.sub(decoded, text) if "\\" in text else text


def as_one_line(value: str, key: str, masked: bool) -> str:
    """Put a decoded string on one line. Secrets and base64 are taken out first, while their line ends show them."""
    value = without_codes(_repaired(value)).replace("\r\n", "\n")
    if masked and ("\n" in value or '"' in value):  # Any other is masked as well with the rest of its line.
        value = mask_field(key, value)
    if "\n" in value:
        value = without_base64(value, follows_base64=False)[0]
    return _BREAK.sub(" ", value)


def _repaired(value: str) -> str:
    """Undo Facebook's escaping of each byte of UTF-8 as a character, and replace any half of a surrogate pair."""
    if value.isascii():
        return value
    try:
        repaired = value.encode("latin-1").decode()
    except UnicodeError:
        return value.encode(errors="replace").decode()
    return value if _BY_CHANCE.search(repaired) else repaired
