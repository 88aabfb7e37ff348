"""The text around a hit, as rows: wrapped and numbered, with its words marked and its code highlighted."""

import os
import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer
from rich._wrap import divide_line
from rich.syntax import Syntax
from rich.text import Text

from hare_cli.screen.terminal import safe_text
from hare_cli.types import Excerpt, Hit

MARK = "bold reverse yellow"


class PreviewRows(NamedTuple):
    rows: list[Text]
    focus: int  # the row that has the hit's best words


class _StyledText(NamedTuple):
    """The text of a preview, and where the hit is in it."""

    text: Text
    hit_start: int
    hit_end: int
    focus: int


def lay_out(hit: Hit, around: Excerpt | None, width: int) -> PreviewRows:
    """Make a preview's rows. Without `around`, or if the file has changed under the hit, they show the hit alone.

    `around` is the file's text around the hit. Lines are wrapped to `width` and numbered, except in a document's
    extracted text, and a bar in the margin marks the hit. The result also says which row has the hit's best words.
    """
    if hit.unread:
        return PreviewRows([Text(f" Found by its name ({hit.unread}).", "dim")], 0)
    at = hit.location
    text, first_line, hit_start = _text_around(hit, around)
    is_numbered = not at.extracted or at.member_line is not None
    name = os.path.basename(at.member or at.path) if is_numbered else ""
    styled = _styled(hit, text, hit_start, name)

    # A file inside an archive shows its own line numbers.
    lines_before_member = at.line - at.member_line if at.member_line else 0
    last_number = first_line + text.count("\n") - lines_before_member
    digits = len(str(last_number)) + 1 if is_numbered else 0
    rows: list[Text] = []
    focus_row = 0
    offset = 0
    for number, line in enumerate(styled.text.split("\n", allow_blank=True), first_line):
        next_line_start = offset + len(line) + 1
        label = str(number - lines_before_member) if is_numbered else ""
        label_style = "green" if number == at.line else "dim"
        for index, part in enumerate(_wrapped(line, max(8, width - digits - 2))):
            if offset <= styled.focus:
                focus_row = len(rows)
            end = offset + len(part)
            # A line's first row may be empty, so it counts even if it only ends where the hit starts.
            reaches_hit = end >= styled.hit_start if index == 0 else end > styled.hit_start
            edge = "▏" if reaches_hit and offset < styled.hit_end else " "
            rows.append(Text.assemble((label.rjust(digits), label_style), (edge, "cyan"), " ", part))
            label = ""
            offset = end
        offset = next_line_start
    return PreviewRows(rows, focus_row)


def _text_around(hit: Hit, around: Excerpt | None) -> tuple[str, int, int]:
    """Return the text to show, the number of its first line, and the offset at which the hit starts in it.

    That is the excerpt `around` the hit, if the hit is still on its line there, and otherwise the hit's own text.
    """
    hit_line = hit.location.start_line
    if around and around.start_line <= hit_line <= around.end_line:
        from_hit_line = around.text.split("\n", hit_line - around.start_line)[-1]
        line_start = len(around.text) - len(from_hit_line)
        hit_start = around.text.find(hit.text, line_start)
        if hit_start >= 0 and "\n" not in around.text[line_start:hit_start]:
            return around.text, around.start_line, hit_start
    return hit.text, hit_line, 0


def _styled(hit: Hit, text: str, hit_start: int, name: str) -> _StyledText:
    """Make the text safe, highlight it as a file of that name, and mark the query's words wherever they are in it.

    Safe text has its control characters escaped. Return it with the hit's start, its end and its best words, as offsets
    into the new text.
    """
    hit_end = hit_start + len(hit.text)
    focus = hit_start + hit.focus
    marks = [(hit_start + start, hit_start + end) for start, end in hit.marks]

    # Making text safe changes its length, so it is done piece by piece, between the offsets that matter.
    cuts = sorted({0, len(text), hit_start, focus, hit_end, *(cut for mark in marks for cut in mark)})
    pieces = [_safe_lines(text[start:end]) for start, end in pairwise(cuts)]
    new_offset = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))

    styled = _highlighted("".join(pieces), name)
    for start, end in marks:
        styled.stylize(MARK, new_offset[start], new_offset[end])
    words = sorted({re.escape(hit.text[start:end]) for start, end in hit.marks}, key=len, reverse=True)
    if words:
        whole_words = re.compile(rf"(?<![^\W_])(?:{'|'.join(words)})(?![^\W_])", re.IGNORECASE)
        styled.highlight_regex(whole_words, MARK)
    return _StyledText(styled, new_offset[hit_start], new_offset[hit_end], new_offset[focus])


def _safe_lines(text: str) -> str:
    return "\n".join(safe_text(line) for line in text.replace("\t", "    ").split("\n"))


def _wrapped(line: Text, width: int) -> list[Text]:
    """Break a line into rows. Every character is kept, so that offsets stay true."""
    return [line] if line.cell_len <= width else list(line.divide(divide_line(line.plain, width)))


def _highlighted(text: str, name: str) -> Text:
    """Colour the text as the code of a file with this name. It stays plain if the language is unknown."""
    lexer = _lexer_for(name)
    if lexer:
        coloured = Syntax("", lexer, theme="ansi_dark", background_color="default").highlight(text)
        if coloured.plain.startswith(text):  # If the lexer changed the text, its offsets wouldn't fit.
            return Text(text, spans=coloured[: len(text)].spans)
    return Text(text)


@lru_cache(maxsize=1000)
def _lexer_for(name: str) -> Any:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind and kind is not TextLexer else None
