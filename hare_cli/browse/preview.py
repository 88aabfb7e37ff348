"""The text around a hit or at an item's start, as rows: wrapped and numbered, with words marked and code coloured."""

import os
import re
import time
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer
from rich._wrap import divide_line
from rich.cells import cell_len
from rich.filesize import decimal
from rich.syntax import Syntax
from rich.text import Text

from hare_cli.screen.terminal import safe, safe_text
from hare_cli.types import Excerpt, Hit, Item, PageStart

from .entries import Entry, is_mail
from .labels import SOFT_HYPHEN
from .paragraphs import is_a_list_item, running_on

MARK = "bold reverse yellow"
_NARROWEST = 8  # cells in a row


class PreviewRows(NamedTuple):
    rows: list[Text]
    focus: int  # the row that has the hit's best words


class _Line(NamedTuple):
    number: int
    offset: int  # into the preview's text
    text: Text


class _StyledText(NamedTuple):
    """The text of a preview, and where the hit is in it."""

    text: Text
    hit_start: int
    hit_end: int
    focus: int


def lay_out(entry: Entry, around: Excerpt | None, width: int, item: Entry | None = None) -> PreviewRows:
    """Make a preview's rows, and say which has the hit's best words.

    `around` is the text around a hit, or at an item's start. Without it, or if the file has changed under a hit, the
    hit is shown alone. `item` is the message or the attachment that a hit is in.
    """
    facts = [Text.assemble(" ", row) for line in _facts(entry, item or entry) for row in _wrapped(line, width - 2)]
    if entry.unread or (isinstance(entry, Item) and not (around and around.text)):
        return PreviewRows(facts, 0)
    # An item is laid out as a hit with no text, at its start.
    hit = entry if isinstance(entry, Hit) else Hit(location=entry.location, text="", score=0)
    rows, focus = _rows_of_text(hit, around, width)
    if facts:
        facts.append(Text())
    return PreviewRows([*facts, *rows], len(facts) + focus if entry is hit else 0)


def _facts(entry: Entry, item: Entry) -> list[Text]:
    """Return the lines that go above the text: what it is attached to, what is attached to it, or its size."""
    at = entry.location
    facts = []
    if isinstance(item, Item):
        if is_mail(item) and item.type != "eml" and item.name != at.subject and (at.subject or at.member):
            facts.append(Text(f"Attached to: {safe_text(at.subject or 'a message')}", "cyan"))
        elif item.size is not None and not is_mail(item):
            day = time.strftime("%Y-%m-%d %H:%M", time.localtime(item.modified))
            facts.append(Text(f"{day}  ·  {decimal(item.size)}", "dim"))
        facts += [Text(f"+ {safe(name)}", "yellow") for name in item.attachments]
    if isinstance(entry, Hit) and entry.seen:
        facts.append(Text("Found by what it shows.", "dim"))
    elif entry.unread:
        opening = "Found by its name" if isinstance(entry, Hit) else "It has no text to show"
        facts.append(Text(f"{opening} ({entry.unread}).", "dim"))
    return facts


def _rows_of_text(hit: Hit, around: Excerpt | None, width: int) -> PreviewRows:
    """Wrap the text to `width`, with a bar in the margin beside the hit.

    Lines are numbered, except in a document's extracted text. That has a rule above each page.
    """
    at = hit.location
    text, first_line, hit_start = _text_around(hit, around)
    pages = {page.line: page for page in around.pages} if around and text == around.text else {}
    is_numbered = not at.extracted or at.member_line is not None
    name = os.path.basename(at.member or at.path) if is_numbered else ""
    styled = _styled(hit, text, hit_start, name)
    has_page_lines = "page" in (at.unit, *(page.unit for page in pages.values()))
    lines = _lines_of(styled.text, first_line, pages, flows=has_page_lines)

    # A file inside an archive shows its own line numbers.
    lines_before_member = at.line - at.member_line if at.member_line else 0
    last_number = first_line + text.count("\n") - lines_before_member
    digits = len(str(last_number)) + 1 if is_numbered else 0
    rows: list[Text] = []
    focus_row = 0
    for number, offset, line in lines:
        if number in pages:
            rows.append(_rule_above(pages.pop(number), width))
        label = str(number - lines_before_member) if is_numbered else ""
        label_style = "green" if number == at.line and hit.text else "dim"
        for index, part in enumerate(_wrapped(line, width - digits - 2)):
            if offset <= styled.focus:
                focus_row = len(rows)
            end = offset + len(part)
            # A line's first row may be empty, so it counts even if it only ends where the hit starts.
            reaches_hit = end >= styled.hit_start if index == 0 else end > styled.hit_start
            edge = "▏" if reaches_hit and offset < styled.hit_end else " "
            rows.append(Text.assemble((label.rjust(digits), label_style), (edge, "cyan"), " ", part))
            label = ""
            offset = end
    return PreviewRows(rows, focus_row)


def _lines_of(text: Text, first_line: int, page_starts: Container[int], flows: bool) -> Iterator[_Line]:
    """Split a text into lines. If it `flows`, each paragraph becomes one line, with a blank one after it."""
    lines = list(text.split("\n", allow_blank=True))
    plain = [line.plain for line in lines]
    runs_on = running_on(plain) if flows else [False for _ in lines]
    offset = 0
    first = 0
    for index, following in enumerate([*plain[1:], ""]):
        if runs_on[index] and first_line + index + 1 not in page_starts:
            continue
        joined = Text(" ").join(lines[first : index + 1]) if index > first else lines[index]
        yield _Line(first_line + first, offset, joined)
        offset += len(joined) + 1  # A space takes the place of each line's end, so offsets stay true.
        if index > first and following.strip() and not is_a_list_item(following):
            yield _Line(first_line + index, offset - 1, Text())
        first = index + 1


def _rule_above(page: PageStart, width: int) -> Text:
    label = f" ── {page.unit} {safe(page.sheet or str(page.page))} "
    return Text(label + "─" * (width - cell_len(label) - 1), "dim")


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
    return "\n".join(safe_text(line) for line in text.replace("\t", "    ").replace(SOFT_HYPHEN, "").split("\n"))


def _wrapped(line: Text, width: int) -> list[Text]:
    """Break a line into rows. Every character is kept, so that offsets stay true."""
    width = max(width, _NARROWEST)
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
