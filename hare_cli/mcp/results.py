"""What the tools return. These become their output schemas, and any other field of a record is dropped."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from hare_cli.types import Level, State, Unit


def about(description: str, **limits: Any) -> Any:
    """Describe a field in a tool's schema, with any limits on its value, such as `ge=1`."""
    return Field(description=description, **limits)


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
    unit: NotRequired[Annotated[Unit, about("What `page` counts.")]]
    sheet: NotRequired[str]
    time: NotRequired[Annotated[float, about("Seconds into subtitles.")]]
    member: NotRequired[Annotated[str, about("Its place in an archive, a mailbox or a message.")]]
    subject: NotRequired[str]
    sender: NotRequired[str]
    date: NotRequired[Annotated[str, about("When its message was sent or its record logged, in ISO 8601.")]]
    timestamp: NotRequired[Annotated[str, about("A log record's time, as it is written.")]]
    level: NotRequired[Level]
    unread: NotRequired[Annotated[str, about("Why it has no text. It was found by its name.")]]
    repeats: NotRequired[Annotated[int, about("At least this many more records of its log have the same event.")]]
    more: NotRequired[Annotated[int, about("Its file has at least this many more hits than were asked for.")]]
    sentence: NotRequired[Annotated[list[int], about("The start and end in `text` of the sentence that answers best.")]]


class Corrected(TypedDict):
    typed: str
    searched: str


class SearchResult(TypedDict):
    hits: list[Found]
    next_offset: NotRequired[Annotated[int, about("The offset of the next page, if there is one.")]]
    weak: Annotated[bool, about("All of these hits are weak.")]
    corrections: Annotated[list[Corrected], about("Words that no file has, and what was searched for instead.")]
    left_out: Annotated[list[str], about("What -word kept out.")]
    behind: Annotated[list[str], about("Files whose latest changes weren't searched.")]
    chunks: Annotated[int, about("Passages in the index.")]
    waiting: Annotated[int, about("Passages that aren't encoded yet, and match only by keyword.")]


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


class EventsResult(TypedDict):
    events: list[Happening]
    logs: Annotated[int, about("How many files were read.")]
    records: int
    more: Annotated[int, about("Events that the limit left out.")]
    start: NotRequired[Annotated[str, about("The time of the first record that passed or, if none did, of all.")]]
    end: NotRequired[str]
    around: NotRequired[str]


class Lines(TypedDict):
    path: str
    start_line: int
    end_line: int
    text: str
    truncated: Annotated[bool, about("It stops short of what was asked for: read on after end_line.")]


class LeftOut(TypedDict):
    path: str
    reason: str
    detail: str


class StatusResult(TypedDict):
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
    skipped_paths: NotRequired[Annotated[list[LeftOut], about("The first of those under the path.")]]
