"""What the tools return. These become their output schemas, and no other field of a record is sent."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from hare_cli.types import Level, State, Unit


def about(description: str, **limits: Any) -> Any:
    """Describe a field in a tool's schema, with any limits on its value, such as `ge=1`."""
    return Field(description=description, **limits)


Truncated = Annotated[bool, about("Some of its text or its lists was too long, and is cut short.")]
ToContinue = Annotated[str, about("How much more there is, and how to get it.")]
Behind = Annotated[list[str], about("Files whose latest changes weren't searched.")]
Member = Annotated[str, about("Its place in an archive, a mailbox or a message. Give it to `read`.")]
PageUnit = Annotated[Unit, about("What `page` counts.")]


class Paged(TypedDict):
    more: Annotated[int, about("At least this many more follow this page.")]
    next_offset: NotRequired[Annotated[int, about("The offset of the next page, if there is one.")]]
    to_continue: NotRequired[ToContinue]


class Found(TypedDict):
    path: str
    start_line: Annotated[int, about("From 1. Give it to `read` for the text around the passage.")]
    end_line: int
    line: Annotated[int, about("The passage's best line.")]
    text: str
    score: Annotated[float, about("Higher is better. It compares hits of one search only.")]
    weak: Annotated[bool, about("It is only among the closest, and probably no answer.")]
    headings: Annotated[list[str], about("Those above it, the outermost first.")]
    copies: Annotated[list[str], about("Other files with the same bytes.")]
    extracted: NotRequired[Annotated[bool, about("The lines are those of a document's extracted text.")]]
    page: NotRequired[int]
    unit: NotRequired[PageUnit]
    printed_page: NotRequired[Annotated[str, about("The number that the page bears. `read` takes `page`.")]]
    sheet: NotRequired[str]
    time: NotRequired[Annotated[float, about("Seconds into a recording or subtitles.")]]
    member: NotRequired[Member]
    subject: NotRequired[str]
    sender: NotRequired[str]
    date: NotRequired[Annotated[str, about("When its message was sent or its record logged, in ISO 8601.")]]
    timestamp: NotRequired[Annotated[str, about("A log record's time, as it is written.")]]
    level: NotRequired[Level]
    unread: NotRequired[Annotated[str, about("Why it has no text. It was found by its name, unless it was seen.")]]
    seen: NotRequired[Annotated[bool, about("It is a picture that was found by what it shows.")]]
    repeats: NotRequired[Annotated[int, about("At least this many more records of its log have the same event.")]]
    more: NotRequired[Annotated[int, about("Its file has at least this many more hits than were asked for.")]]
    truncated: NotRequired[Truncated]


class Corrected(TypedDict):
    typed: str
    searched: str


class Preference(TypedDict):
    typed: str
    preferred: Annotated[str, about("As filters would say it. Put those in the query to leave out all else.")]
    is_met: Annotated[bool, about("Whether the item that best fits all these preferences meets this one.")]


class SearchResult(Paged):
    hits: list[Found]
    understood: Annotated[list[Preference], about("Plain words that were taken for a kind, a person or a time.")]
    weak: Annotated[bool, about("All of these hits are weak.")]
    corrections: Annotated[list[Corrected], about("Words that no file has, and what was searched for instead.")]
    left_out: Annotated[list[str], about("What -word kept out.")]
    behind: Behind
    chunks: Annotated[int, about("Passages in the index.")]
    waiting: Annotated[int, about("Passages that aren't encoded yet, and match only by keyword.")]


class Listed(TypedDict):
    path: str
    member: NotRequired[Member]
    start_line: NotRequired[Annotated[int, about("Where a member starts. It tells two of one name apart.")]]
    name: Annotated[str, about("A message's is its subject.")]
    type: Annotated[str, about("Its extension, which is eml for any message.")]
    date: NotRequired[Annotated[str, about("When it was sent, written or else changed, in ISO 8601.")]]
    size: NotRequired[Annotated[int, about("A file's, in bytes.")]]
    subject: NotRequired[Annotated[str, about("That of the message that it is attached to.")]]
    sender: NotRequired[str]
    recipients: NotRequired[str]
    attachments: NotRequired[Annotated[list[str], about("Their names. Each is read as the member MEMBER/NAME.")]]
    tags: NotRequired[list[str]]
    unread: NotRequired[Annotated[str, about("Why it has no text.")]]
    truncated: NotRequired[Truncated]


class ListResult(Paged):
    items: list[Listed]
    behind: Behind


class Matched(TypedDict):
    path: str
    line: int
    text: str
    start_column: NotRequired[Annotated[int, about("Where `text` starts in a line that is too long to give whole.")]]
    member: NotRequired[Member]
    page: NotRequired[int]
    unit: NotRequired[PageUnit]
    truncated: NotRequired[Truncated]


class LinesResult(Paged):
    lines: list[Matched]
    behind: Behind
    notes: Annotated[list[str], about("Whatever may have kept a line out, such as a file that can't be read.")]


class Happening(TypedDict):
    count: int
    first: Annotated[str | None, about("In ISO 8601. A log with no times has none.")]
    last: str | None
    level: Level | None
    example: Annotated[str, about("A whole record: a kind's latest, or in a timeline a run's first.")]
    message: Annotated[str, about("The example without its time and level.")]
    template: Annotated[str, about("What the records say without their values.")]
    path: str
    line: Annotated[int, about("Of the example. Give it to `read` for the lines around.")]
    end_line: int
    bars: NotRequired[Annotated[list[int], about("Its count in each of 20 equal parts of the time from start to end.")]]
    earlier: NotRequired[Annotated[int, about("With `new`: its count before `since`.")]]
    truncated: NotRequired[Truncated]


class EventsResult(Paged):
    events: list[Happening]
    logs: Annotated[int, about("How many files were read.")]
    records: int
    start: NotRequired[Annotated[str, about("The time of the first record that passed or, if none did, of all.")]]
    end: NotRequired[str]
    around: NotRequired[str]


class PageMark(TypedDict):
    page: int
    unit: PageUnit
    line: Annotated[int, about("On which it starts, which can be before start_line.")]
    first_words: NotRequired[Annotated[str, about("With which it starts in `text`.")]]
    sheet: NotRequired[str]
    member: NotRequired[Member]


class MemberMark(TypedDict):
    member: Member
    line: Annotated[int, about("On which it starts, which can be before start_line.")]
    first_words: NotRequired[Annotated[str, about("With which it starts in `text`.")]]


class ReadResult(TypedDict):
    path: str
    start_line: int
    end_line: int
    text: str
    truncated: Annotated[bool, about("It stops short of what was asked for: read on at next_line.")]
    pages: NotRequired[Annotated[list[PageMark], about("Each page, slide, sheet or cell that the text is on.")]]
    members: NotRequired[Annotated[list[MemberMark], about("Each message, attachment or member that it is in.")]]
    last_page: NotRequired[Annotated[int, about("The last page of the document that has text.")]]
    attachments: NotRequired[Annotated[list[str], about("The members inside the message or the document.")]]
    more_attachments: NotRequired[Annotated[int, about("Those that didn't fit. `list` gives them all.")]]
    more_lines: Annotated[int, about("At least this many follow in the file, or in the page or member asked for.")]
    more_characters: NotRequired[Annotated[int, about("Those of end_line that were left out.")]]
    next_line: NotRequired[Annotated[int, about("The start_line with which to read on.")]]
    next_column: NotRequired[Annotated[int, about("The start_column with which to read on, inside a long line.")]]
    to_continue: NotRequired[ToContinue]


class LeftOut(TypedDict):
    path: str
    reason: str
    detail: str


class StatusResult(Paged):
    files: int
    chunks: Annotated[int, about("Passages.")]
    text_bytes: int
    chunks_waiting: Annotated[int, about("Passages that aren't encoded yet, and match only by keyword.")]
    pages_waiting: Annotated[int, about("Scanned pages and pictures that haven't been read yet.")]
    files_behind: Annotated[int, about("Files that have changed since they were indexed.")]
    files_skipped: int
    skipped: Annotated[dict[str, int], about("Their numbers, by reason.")]
    unreachable: Annotated[dict[str, str], about("Folders that give no hits for now, each with why.")]
    engine: NotRequired[Annotated[str, about("Without a path: the model. hare-mini knows only English.")]]
    folders: NotRequired[Annotated[list[str], about("Without a path: those that are indexed.")]]
    named_files: NotRequired[Annotated[list[str], about("Without a path: single files that are indexed.")]]
    path: NotRequired[str]
    state: NotRequired[State]
    reason: NotRequired[Annotated[str, about("Why the path was skipped.")]]
    detail: NotRequired[str]
    lines: NotRequired[Annotated[int, about("How many a file has.")]]
    skipped_paths: NotRequired[Annotated[list[LeftOut], about("Those under the path, 20 to a page.")]]
