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


class Laid(NamedTuple):
    rows: list[Text]
    focus: int  # the row that has the hit's best words


def lay_out(hit: Hit, around: Excerpt | None, width: int) -> Laid:
    """Without `around`, or if the file has changed under the hit, the hit's own text is shown."""
    at = hit.location
    if hit.unread:
        return Laid([Text(f" Found by its name ({hit.unread}).", "dim")], 0)
    text, first, start = hit.text, at.start_line, 0
    if around and around.start_line <= at.start_line <= around.end_line:
        line_start = len(around.text) - len(around.text.split("\n", at.start_line - around.start_line)[-1])
        if (found := around.text.find(hit.text, line_start)) >= 0 and "\n" not in around.text[line_start:found]:
            text, first, start = around.text, around.start_line, found

    # Making text safe changes its length, so it is done piece by piece, between the offsets that matter.
    marks, focus = [(start + a, start + b) for a, b in hit.marks], start + hit.focus
    cuts = sorted({0, len(text), start, focus, start + len(hit.text), *(cut for mark in marks for cut in mark)})
    pieces = ["\n".join(map(safe_text, text[a:b].replace("\t", "    ").split("\n"))) for a, b in pairwise(cuts)]
    moved = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    is_a_file = not at.extracted or at.member_line is not None
    whole = _highlighted("".join(pieces), os.path.basename(at.member or at.path) if is_a_file else "")
    for a, b in marks:
        whole.stylize(MARK, moved[a], moved[b])
    if words := sorted({re.escape(hit.text[a:b]) for a, b in hit.marks}, key=len, reverse=True):
        whole.highlight_regex(re.compile(rf"(?<![^\W_])(?:{'|'.join(words)})(?![^\W_])", re.IGNORECASE), MARK)

    shift = at.line - at.member_line if at.member_line else 0
    digits = len(str(first + text.count("\n") - shift)) + 1 if is_a_file else 0
    rows, focus_row, offset = list[Text](), 0, 0
    for number, line in enumerate(whole.split("\n", allow_blank=True), first):
        parts, end = _wrapped(line, max(8, width - digits - 2)), offset + len(line) + 1
        for n, part in enumerate(parts):
            focus_row = len(rows) if offset <= moved[focus] else focus_row
            is_the_hit = offset + len(part) >= moved[start] + bool(n) and offset < moved[start + len(hit.text)]
            label = f"{'' if n else number - shift:>{digits}}" if is_a_file else ""
            gutter = (label, "green" if number == at.line else "dim"), ("▏" if is_the_hit else " ", "cyan")
            rows.append(Text.assemble(*gutter, " ", part))
            offset += len(part)
        offset = end
    return Laid(rows, focus_row)


def _wrapped(line: Text, width: int) -> list[Text]:
    """Every character is kept, so that offsets can be counted on."""
    return [line] if line.cell_len <= width else list(line.divide(divide_line(line.plain, width)))


def _highlighted(text: str, name: str) -> Text:
    if lexer := _lexer_for(name):
        coloured = Syntax("", lexer, theme="ansi_dark", background_color="default").highlight(text)
        if coloured.plain.startswith(text):
            return Text(text, spans=coloured[: len(text)].spans)
    return Text(text)


@lru_cache(maxsize=1000)
def _lexer_for(name: str) -> Any:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind and kind is not TextLexer else None
