"""The `read` tool, which gives some lines, a page or a member of an indexed file."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Annotated

from mcp.types import CallToolResult
from msgspec.structs import replace

from hare_cli.screen.as_json import as_json
from hare_cli.types import Excerpt, MemberStart, PageStart

from .parameters import WHERE
from .replies import PAGE_TOKENS, Fields, cost_of, reply, shortened, start_that_fits
from .results import ReadResult, about
from .served import Served

_FIRST_WORDS = 40  # characters
_FIRST_LINES = 3  # from which those are taken, since a page often starts with only its number
_MARK_TOKENS = 400
_ATTACHMENTS_TOKENS = 1000


def read_tool(served: Served) -> Callable[..., CallToolResult]:
    def read(
        path: Annotated[str, about(f"An indexed file: {WHERE}.")],
        start_line: Annotated[int, about("From the file's start, as in a hit, even with a page or member.", ge=1)] = 1,
        end_line: Annotated[
            int | None, about("Included. By default 100 lines are given, or all of a page or member. At most 500.")
        ] = None,
        page: Annotated[int | None, about("Only this page, slide, sheet or notebook cell, from 1.", ge=1)] = None,
        member: Annotated[
            str | None, about('Only this message, attachment or member, as in a hit: "message 7/invoice.pdf".')
        ] = None,
        start_column: Annotated[int, about("The character of start_line at which to start.", ge=1)] = 1,
    ) -> Annotated[CallToolResult, ReadResult]:
        """Read an indexed file: some lines, a page, a message, an attachment or an archive's member.

        For a PDF or the like, the lines are those of its extracted text, and `pages` says where each page starts.
        """
        real_path = served.paths.file(path)
        whole = served.hsearch.read(
            real_path, start_line, end_line, page=page, member=member, start_column=start_column
        )
        excerpt = _part_that_fits(whole)
        continuation = _continuation(excerpt, start_column, is_of_a_part=page is not None or member is not None)
        return reply(_content_of(excerpt, start_column), _notes_of(excerpt) | continuation)

    return read


def _content_of(excerpt: Excerpt, start_column: int = 1) -> Fields:
    """Return the fields that must not be cut: the text, and where its pages and members start."""
    lines = dict(enumerate(excerpt.text.split("\n"), excerpt.start_line))
    if start_column > 1:
        del lines[excerpt.start_line]
    content: Fields = {"path": excerpt.path, "text": excerpt.text}
    if excerpt.pages:
        content["pages"] = _marks(excerpt.pages, lines)
    if excerpt.members:
        content["members"] = _marks(excerpt.members, lines)
    return content


def _notes_of(excerpt: Excerpt) -> Fields:
    """Return the fields that say where an excerpt is, and what else its document has."""
    fields = as_json(excerpt)
    notes = {name: fields[name] for name in ("start_line", "end_line", "truncated", "more_lines")}
    notes |= {name: fields[name] for name in ("more_characters", "last_page") if fields.get(name)}
    if excerpt.attachments:
        notes |= shortened({"attachments": fields["attachments"]}, _ATTACHMENTS_TOKENS)
        if len(notes["attachments"]) < len(excerpt.attachments):
            notes["more_attachments"] = len(excerpt.attachments) - len(notes["attachments"])
    return notes


def _marks(starts: Iterable[PageStart | MemberStart], lines: dict[int, str]) -> list[Fields]:
    """Give each start its first words too, since a model finds those in a text more surely than it counts lines."""
    marks = []
    for start in starts:
        mark = as_json(start)
        if start.line in lines:
            numbers = range(start.line, start.line + _FIRST_LINES)
            opening = "\n".join(lines[number][:_FIRST_WORDS] for number in numbers if number in lines)
            mark["first_words"] = opening[:_FIRST_WORDS]
        marks.append(shortened(mark, _MARK_TOKENS))
    return marks


def _part_that_fits(excerpt: Excerpt) -> Excerpt:
    """Keep as many whole lines as fit on a page or, if even the first doesn't, the start of that line."""
    if cost_of(_content_of(excerpt)) <= PAGE_TOKENS:
        return excerpt
    ends = [offset for offset, character in enumerate(excerpt.text) if character == "\n"]
    fitting = bisect_right(ends, PAGE_TOKENS, key=lambda end: cost_of(_content_of(_up_to(excerpt, end))))
    if fitting:
        return _up_to(excerpt, ends[fitting - 1])
    room = PAGE_TOKENS - cost_of(_content_of(_up_to(excerpt, 0)))
    first_line = excerpt.text.partition("\n")[0]
    return _up_to(excerpt, max(1, len(start_that_fits(first_line, room))))


def _up_to(excerpt: Excerpt, end: int) -> Excerpt:
    """Cut an excerpt at an offset in its text."""
    text = excerpt.text[:end]
    end_line = excerpt.start_line + text.count("\n")
    more_characters = len(excerpt.text[end:].partition("\n")[0])
    if end_line == excerpt.end_line:
        more_characters += excerpt.more_characters
    pages = tuple(start for start in excerpt.pages if start.line <= end_line)
    members = tuple(start for start in excerpt.members if start.line <= end_line)
    return replace(
        excerpt,
        text=text,
        end_line=end_line,
        truncated=True,
        pages=pages,
        members=members,
        last_page=excerpt.last_page if members == excerpt.members else None,
        more_characters=more_characters,
        more_lines=excerpt.more_lines + excerpt.end_line - end_line,
    )


def _continuation(excerpt: Excerpt, start_column: int, is_of_a_part: bool) -> Fields:
    """Say how much follows an excerpt, and how to read on."""
    same = "the same page and member, and " if is_of_a_part else ""
    if excerpt.more_characters:
        last_line = excerpt.text.rpartition("\n")[2]
        column = len(last_line) + (start_column if excerpt.end_line == excerpt.start_line else 1)
        advice = (
            f"Line {excerpt.end_line} has {excerpt.more_characters:,} more characters: "
            f"call again with {same}start_line={excerpt.end_line}, start_column={column}."
        )
        return {"next_line": excerpt.end_line, "next_column": column, "to_continue": advice}
    if excerpt.more_lines:
        line = excerpt.end_line + 1
        advice = f"At least {excerpt.more_lines:,} more lines: call again with {same}start_line={line}."
        return {"next_line": line, "to_continue": advice}
    return {}
