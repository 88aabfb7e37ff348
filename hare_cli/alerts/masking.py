"""Finds the secrets in a stream's lines, as the index would. Queries see a line as written, people see it masked."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

from hare_cli.text.formats.jsonl import flattened
from hare_cli.text.generated import without_base64
from hare_cli.text.secrets.masks import find_secrets, has_a_hint, mask, replace_with_masks, settled_length
from hare_cli.text.secrets.values import MASK, Carry
from hare_cli.types import Span

from .table import TableMasker

_LONGEST_OBJECT = 20_000  # characters. A longer one holds a picture or the like, and is shown as it is indexed.


class LineWithSecrets(str):
    """A line as it is written, which takes its masked form along wherever it goes. Other lines are plain strings."""

    masked: str
    _spans: Sequence[Span] | None

    def __new__(cls, line: str, masked: str, spans: Sequence[Span] | None = None) -> Self:
        """Make a line that knows its masked form, and the `spans` of its secrets.

        There are no spans if the line had to be written in another way to be masked.
        """
        self = super().__new__(cls, line)
        self.masked = masked
        self._spans = spans
        return self

    def masked_part(self, start: int, end: int) -> str:
        """Return self[start:end] without its secrets. If their spans aren't known, return all of the masked line."""
        if self._spans is None:
            return self.masked
        inside = [
            (max(secret_start, start) - start, min(secret_end, end) - start)
            for secret_start, secret_end in self._spans
            if secret_start < end and secret_end > start
        ]
        return replace_with_masks(self[start:end], inside)


def masked(line: str) -> str:
    """Return a line without its secrets."""
    return line.masked if isinstance(line, LineWithSecrets) else line


class Masker:
    """Finds a stream's secrets. It must be given all the lines in order, since one can say that the next is secret."""

    def __init__(self) -> None:
        self.table: TableMasker | None = None  # set if the stream is a table, or may be one
        self._carry: Carry | None = None

    def lines(self, first: int, text: str, growing: bool = False) -> list[str]:
        """Split a text that starts on line `first` into lines. Those with secrets become `LineWithSecrets`.

        That is a string as it was written, which carries its masked form. Secrets are looked for in the plain text, in
        the fields of JSON objects, and by column if the stream is a table. A line that is `growing` will be given
        again, so nothing is remembered of it.
        """
        lines = text.removesuffix("\n").split("\n")
        has_objects = "{" in text
        if has_objects and "\\u" in text:
            lines = [_spelt_out(line) for line in lines]
            text = "\n".join(lines) + ("\n" if text.endswith("\n") else "")
        # The carry is what earlier lines left open, such as a private key that hasn't ended.
        spans, carry = find_secrets(text, self._carry, growing)
        if not growing:
            self._carry = carry
        for row, found in _by_row(spans, lines).items():
            lines[row] = LineWithSecrets(lines[row], replace_with_masks(lines[row], found), found)
        if has_objects and (has_a_hint(text) or max(map(len, lines)) > _LONGEST_OBJECT):
            lines = [_with_masked_fields(line) if _is_an_object(line) else line for line in lines]
        if self.table:
            for row, indexed in self.table.masked_rows(first, text, list(map(masked, lines)), growing).items():
                lines[row] = LineWithSecrets(lines[row], indexed)
        return lines

    def is_partly_settled(self, growing_line: str) -> bool:
        """Say whether the line has a start that no later text can mask in another way."""
        return settled_length(masked(growing_line), self._carry) > 0


def _by_row(spans: Sequence[Span], lines: Sequence[str]) -> dict[int, list[Span]]:
    """Turn character spans of a whole text into spans within its `lines`, keyed by the line's index.

    A span that crosses lines is cut into one for each.
    """
    rows: dict[int, list[Span]] = defaultdict(list)
    if not spans:
        return rows
    starts = [0, *accumulate(len(line) + 1 for line in lines[:-1])]
    for start, end in spans:
        for row in range(bisect_right(starts, start) - 1, bisect_right(starts, max(start, end - 1))):
            rows[row].append((max(0, start - starts[row]), min(len(lines[row]), end - starts[row])))
    return rows


def _is_an_object(line: str) -> bool:
    return line.lstrip().startswith("{")


def _spelt_out(line: str) -> str:
    """Replace the Unicode escapes in a line that is a JSON object with the letters that they stand for.

    Any other line, or one that isn't valid JSON, is returned as it is.
    """
    if "\\u" not in line or not _is_an_object(line):
        return line
    try:
        return json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        return line


def _with_masked_fields(line: str) -> str:
    """Mask the secrets in a line that is a JSON object as the index would, which first flattens it to key=value.

    Usually the line is returned as it came. If parsing reveals a further secret, or its earlier masks broke its syntax,
    it is returned with the flattened, masked text attached as the form to show. A very long line is shown
    flattened, and without its base64.
    """
    is_long = len(line) > _LONGEST_OBJECT
    if not is_long and not has_a_hint(line):
        return line
    source = masked(line)
    flat = flattened(source, ("{",), False).text
    # Flattening leaves invalid JSON unchanged, so the masks may have broken it. Try the line as it was written.
    has_lost_its_syntax = flat == source and source != line
    if has_lost_its_syntax:
        source = line
        flat = flattened(source, ("{",), False).text
        if flat == source:
            return line
    indexed = mask(flattened(source, ("{",), True).text)[0]
    if indexed.replace(MASK, "") != flat.replace(MASK, "") or (is_long and source != line) or has_lost_its_syntax:
        return LineWithSecrets(line, without_base64(indexed, False)[0])
    return without_base64(flat, False)[0] if is_long else line
