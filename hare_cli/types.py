"""The records that hsearch is asked with and answers in. All are frozen, and every path in them is absolute."""

from typing import Literal

from msgspec import Struct

Mode = Literal["hybrid", "semantic", "keyword"]
Rewrite = Literal["replace", "merged"]
Order = Literal["score", "date"]
Unit = Literal["page", "slide", "sheet", "cell"]
Level = Literal["debug", "info", "warning", "error", "fatal"]
JudgeName = Literal["local", "llm", "none"]
WhisperSize = Literal["tiny", "base", "small", "medium", "turbo"]
When = float | str  # seconds since the epoch, or a time with no day or no year, which the logs complete
Span = tuple[int, int]  # a start, and an end that isn't included


class LogSample(Struct, frozen=True, forbid_unknown_fields=True):
    """A record in some log format, and some of the fields that must be found in it."""

    line: str
    fields: dict[str, str] = {}


class LogFormat(Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    """How one program's log is read. docs/logs.md explains each field."""

    name: str
    program: str = ""
    pattern: str = ""
    keys: dict[str, tuple[str, ...]] = {}
    needs: tuple[str, ...] = ()
    time_format: str | tuple[str, ...] = ()
    level_field: str = "level"
    levels: dict[str, Level] = {}
    units: dict[str, Literal["ns", "us", "ms", "s"]] = {}
    message: str = ""
    wraps: bool = False
    second_line: str = ""
    continues: str = ""
    has_body: bool = False
    samples: tuple[str | LogSample, ...]
    not_samples: tuple[str, ...] = ()


class Like(Struct, frozen=True):
    """An example to search by: a whole file, or the passage that holds one of its lines."""

    path: str
    line: int | None = None


class Request(Struct, frozen=True, kw_only=True):
    """A query and its options."""

    text: str
    like: Like | None = None  # to search for in place of the text
    regex: str | None = None  # in RE2's syntax; a line of each hit must match it
    typing: bool = False  # the last word may be half typed
    paths: tuple[str, ...] = ()
    limit: int = 10
    per_file: int = 3
    mode: Mode = "hybrid"
    globs: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()  # further globs, which `globs` can't undo
    types: tuple[str, ...] = ()
    since: When | None = None
    until: When | None = None
    zone: str = "UTC"  # the asker's, in which a time that names no zone is read
    context: int = 0  # lines around each hit
    rerank: bool | None = None  # None reads the best passages closely where that can change the answer
    sort: Order = "score"
    explain: bool = False


class Matching(Struct, frozen=True, kw_only=True):
    """Standing queries and their options."""

    queries: tuple[str, ...] = ()
    like: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()
    threshold: float | None = None
    mode: Mode = "hybrid"
    judge: JudgeName = "local"
    context: int = 0  # lines around each match


class Location(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where some text is. Lines count from 1, and `end_line` is included."""

    path: str
    start_line: int
    end_line: int
    line: int  # the best of them
    member: str | None = None  # its name inside a file that holds several documents
    page: int | None = None
    unit: Unit | None = None  # what `page` counts
    printed_page: str | None = None  # the number that a PDF's page bears, such as "xii", if that isn't `page`
    sheet: str | None = None
    time: float | None = None  # seconds into a recording or subtitles
    extracted: bool = False  # the lines are those of a document's extracted text
    headings: tuple[str, ...] = ()  # above it, the outermost first
    member_line: int | None = None  # the best line's number in a member that is text
    subject: str | None = None  # this and the next two, of the message that it is in or attached to
    sender: str | None = None
    date: str | None = None  # of that message, or of a log's record: in ISO 8601, and in UTC


class Evidence(Struct, frozen=True):
    """One part of a hit's score."""

    feature: str
    value: float
    points: float


class Hit(Struct, frozen=True, kw_only=True):
    """A passage that answers a query. For a file with no text to show, its name stands in."""

    location: Location
    text: str
    score: float
    passage: int | None = None  # its number in its file, from 0
    focus: int = 0  # an offset into `text`, on its best line
    marks: tuple[Span, ...] = ()  # the query's words in `text`
    exact: tuple[Span, ...] | None = None  # where in `text` the query's phrase, code or regex is
    sentence: Span | None = None  # the sentence of `text` that answers best, if it was read closely
    before: tuple[str, ...] | None = None  # the lines around it, if they were asked for
    after: tuple[str, ...] | None = None
    weak: bool = False  # it is only among the closest, and probably no answer
    fits: bool | None = None  # if the query has preferences, whether it meets them all
    copies: tuple[str, ...] = ()  # other files with the same bytes
    modified: float | None = None  # its date in seconds since the epoch, if that bears on the order of the hits
    unread: str | None = None  # why it has no text
    seen: bool | None = None  # It is a picture that was found by what it shows.
    body: int | None = None  # where in `text` the front matter ends
    timestamp: str | None = None  # this and the next, of a log's record: its time as it is written
    level: Level | None = None
    repeats: int | None = None  # at least this many more records of its log have the same event
    more: int | None = None  # on a file's last hit: it has at least this many more, which the limits kept out
    why: tuple[Evidence, ...] | None = None  # if it was asked for


class Correction(Struct, frozen=True):
    typed: str
    searched: str


class Understood(Struct, frozen=True):
    """Some plain words of a query that were taken for a kind of file, a person, a folder or a time."""

    typed: str  # "last March"
    preferred: str  # as filters would say it: "after:2026-03-01 before:2026-04-01"
    is_met: bool = True  # by the item that fits the query's preferences best


class Answer(Struct, frozen=True, kw_only=True):
    hits: tuple[Hit, ...]
    behind: tuple[str, ...]  # files that have changed since they were indexed, and folders that weren't walked in time
    waiting: int  # passages with no vector yet, which match only by keyword
    chunks: int  # passages in the index
    weak: bool  # there are hits, and all are weak
    corrections: tuple[Correction, ...] = ()
    left_out: tuple[str, ...] = ()  # what -word kept out
    unknown: tuple[str, ...] = ()  # a sentence for each type, path or person that was asked for but isn't in the index
    understood: tuple[Understood, ...] = ()
    more: int = 0  # at least this many more hits answer, which the limits kept out


class Item(Struct, frozen=True, kw_only=True):
    """A file, a message, an attachment or a member of an archive."""

    location: Location  # of its start
    name: str  # without its folders; a message's is its subject
    type: str  # its extension, which is "eml" for any message
    modified: float  # when it was sent, the date that it gives itself, or else when its file changed
    size: int | None = None  # of a file, in bytes
    recipients: str | None = None  # of the message that it is, or is attached to
    attachments: tuple[str, ...] = ()  # the names of a message's
    tags: tuple[str, ...] = ()
    passage: int | None = None  # the number of its first passage in its file, if it has any
    unread: str | None = None  # why it has no text
    marks: tuple[Span, ...] = ()  # the letters of `name` that were asked for


class Listing(Struct, frozen=True, kw_only=True):
    items: tuple[Item, ...]
    more: int = 0  # items that the limit left out
    behind: tuple[str, ...] = ()  # this and the next are as in an `Answer`
    unknown: tuple[str, ...] = ()
    # What a query for names had besides filters. "letters" are no words that the index or English has.
    asked: Literal["filters", "words", "letters"] = "filters"
    close: int = 0  # so many of the first items have those letters as one would shorten their names


class MatchingLine(Struct, frozen=True):
    """A line that has what an exact query asks for."""

    location: Location
    text: str
    marks: tuple[Span, ...]  # what matched in `text`


class LogEvent(Struct, frozen=True, kw_only=True):
    """The records of one kind of event or, in a timeline, a run of them."""

    count: int
    first: str | None  # this and the next are in ISO 8601, and in UTC; a log with no times has neither
    last: str | None
    level: Level | None
    example: str  # a whole record: a kind's latest, or a run's first
    message: str  # the example's, without its time and level
    template: str  # what they all say, without their values
    path: str  # this and the next two, of the example
    line: int
    end_line: int
    bars: tuple[int, ...] | None = None  # a kind's count in each of 20 equal parts of the list's span
    earlier: int | None = None  # its count before the period, if only new kinds were asked for


class EventList(Struct, frozen=True, kw_only=True):
    """The kinds of event in some logs, or their timeline."""

    events: tuple[LogEvent, ...]
    logs: int  # how many files were read
    records: int = 0
    more: int = 0  # events that the limit left out
    start: str | None = None  # the times of the first and the last record that passed or, if none did, of all
    end: str | None = None
    around: str | None = None  # the moment that a timeline is centred on


class Pulse(Struct, frozen=True, kw_only=True):
    """A quick count of what an index holds, and of the work that it has left."""

    version: int  # changes whenever an answer could
    files: int
    chunks: int
    waiting: int  # passages with no vector yet
    is_encoding: bool  # some process is working on those
    behind: int  # changed files that are being taken in, and folders that are being walked


class Facets(Struct, frozen=True):
    """What a search can be narrowed to, each with its number of files, the largest first."""

    types: dict[str, int]
    folders: dict[str, int]


class PageStart(Struct, frozen=True, kw_only=True):
    """The line of a document's extracted text on which a page, a slide, a sheet or a cell starts."""

    line: int
    page: int
    unit: Unit
    member: str | None = None
    sheet: str | None = None


class MemberStart(Struct, frozen=True, kw_only=True):
    """The line of a file's extracted text on which a message, an attachment or an archive's member starts."""

    line: int
    member: str


class Excerpt(Struct, frozen=True, kw_only=True):
    """Lines of an indexed file, as search sees them."""

    path: str
    start_line: int
    end_line: int
    text: str
    truncated: bool
    pages: tuple[PageStart, ...] = ()  # each page that some of the text is on
    members: tuple[MemberStart, ...] = ()  # each member that some of the text is in
    last_page: int | None = None  # the last that has text, in the document in which the excerpt ends
    attachments: tuple[str, ...] = ()  # the members inside the message or the document that was read
    more_characters: int = 0  # of the last line, if that was cut
    more_lines: int = 0  # at least this many follow in the file, or in the page or the member that was asked for


class Thumbnail(Struct, frozen=True):
    width: int
    height: int
    pixels: bytes  # red, green and blue, a row at a time from the top


class Summary(Struct, frozen=True, kw_only=True):
    """What an indexing run did."""

    files_added: int
    files_updated: int
    files_resumed: int
    files_removed: int
    files_unchanged: int
    files_skipped: int  # with members of archives, and attachments
    skipped: dict[str, int]  # by reason
    unreachable: dict[str, str]  # folders that were kept as they are, each with why
    tokens_encoded: int
    chunks_encoded: int


class Growth(Struct, frozen=True, kw_only=True):
    """What was new in a file that `tail` was given."""

    path: str
    exists: bool
    skipped: str | None  # why
    rewritten: bool
    resumed_bytes: int
    new_bytes: int
    lines: int


class Skipped(Struct, frozen=True):
    path: str
    reason: str
    detail: str


class Counts(Struct, frozen=True, kw_only=True):
    files: int
    text_bytes: int
    chunks: int
    chunks_waiting: int
    files_behind: int
    files_skipped: int  # with members of archives, and attachments
    skipped: dict[str, int]
    unreachable: dict[str, str]
    files_generated: int = 0  # that have passages which are found by keyword, and never encoded
    chunks_generated: int = 0
    pages_waiting: int = 0  # for OCR; a picture is one
    recordings_waiting: int = 0  # to be transcribed
    seconds_waiting: int = 0  # the length of those
    pictures_seen: int = 0  # that can be found by what they show
    pictures_waiting: int = 0  # that are to be


class Built(Struct, frozen=True, kw_only=True):
    """An index that has been built, and the encoder that built it."""

    engine: str
    model: str | None
    dims: int
    weights: str
    disk_bytes: int


class Status(Struct, frozen=True, kw_only=True):
    home: str
    index: Built
    format: int
    folders: tuple[str, ...]
    named_files: tuple[str, ...]
    forgotten: tuple[str, ...]
    excludes: dict[str, tuple[str, ...]]  # what each folder remembers
    with_secrets: tuple[str, ...]  # files that are indexed unmasked
    counts: Counts
    state_bytes: int
    other_indexes: tuple[Built, ...]
    resident_pid: int | None = None


State = Literal["indexed", "encoding", "behind", "skipped", "unreachable", "not indexed"]


class PathStatus(Struct, frozen=True, kw_only=True):
    path: str
    state: State
    counts: Counts
    skipped_paths: tuple[Skipped, ...]
    reason: str | None = None
    detail: str | None = None
    bytes_indexed: int | None = None  # this and the next two, for a file
    lines: int | None = None
    encoding: str | None = None
    resident_pid: int | None = None


class Erased(Struct, frozen=True, kw_only=True):
    """What `forget` did."""

    path: str
    files: int  # whose text left an index
    pipes: int  # whose kept text was deleted
    was_covered: bool  # an index would have taken it in, or had been told to forget it before


# Events: what an operation reports while it runs.


class _Event(Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Note(_Event, frozen=True):
    """A line for a person to read."""

    text: str


class Progress(_Event, frozen=True):
    phase: str
    done: int
    total: int
    unit: str = "passages"


class Indexed(_Event, frozen=True):
    """A watch has caught up for the first time, or has taken in changes."""

    summary: Summary
    first: bool


class Started(_Event, frozen=True):
    """The followed files have been caught up with."""


class Grew(_Event, frozen=True):
    file: Growth
    first: bool


class Match(_Event, frozen=True, kw_only=True):
    """A log's record, or a spoken sentence, that matches a standing query."""

    location: Location
    text: str
    score: float  # from 0.5 to 1; or the cosine, if a threshold was given
    query: str  # the one that fits best
    queries: tuple[str, ...] = ()  # every one that matched, the best first
    scores: tuple[float, ...] = ()  # for each of those
    marks: tuple[Span, ...] = ()
    timestamp: str | None = None  # as it is written
    level: Level | None = None
    speaker: str | None = None
    message: str | None = None  # without the time, the level and the like
    template: str | None = None  # of a record; its repeats have the same
    before: tuple[str, ...] | None = None  # the lines around it, if they were asked for
    after: tuple[str, ...] | None = None  # those that had been written by then
    is_rest: bool | None = None  # more of the last match, which was written after a pause
    is_repeat: bool | None = None  # its text was given before, for other queries that were quicker to decide


class Neighbour(_Event, frozen=True):
    """A line that follows a match, if such lines were asked for."""

    path: str
    line: int
    text: str


class Stage(_Event, frozen=True, kw_only=True):
    """A stage of training has ended. The one named `start` has no steps or losses."""

    stage: str
    steps: int | None = None
    first_loss: float | None = None
    last_loss: float | None = None
    ndcg: float
    teacher_cosine: float


Event = Note | Progress | Indexed | Started | Grew | Match | Neighbour | Stage


class Rate(Struct, frozen=True):
    """So many matches within so many seconds."""

    count: int
    seconds: float


class WrongMatch(Struct, frozen=True):
    """A match that the user has called wrong."""

    id: str
    path: str
    text: str


class SavedAlert(Struct, frozen=True, kw_only=True):
    """Standing queries that are kept by name, with the files that they stand over and what they do."""

    name: str
    paths: tuple[str, ...]  # files, folders and globs
    matching: Matching
    at_least: Rate | None = None
    silent: float | None = None  # seconds
    command: str | None = None
    folder: str = "/"  # in which the command runs
    notify: bool = False
    include_secrets: bool = False
    wrong: tuple[WrongMatch, ...] = ()
    created: float = 0.0  # seconds since the epoch


class AlertStatus(Struct, frozen=True, kw_only=True):
    alert: SavedAlert
    running: bool
    files: int  # that it follows now
    firings: int
    last_fired: str | None


class Firing(Struct, frozen=True, kw_only=True):
    """One time that a saved alert was raised."""

    id: str
    alert: str
    fired: str  # in ISO 8601, and in UTC
    kind: Literal["match", "rate", "silence"] = "match"
    count: int = 1  # of the matches that it was raised for
    text: str  # the last of those, or what has been silent
    match: Match | None = None
    failure: str | None = None  # of its command or its notification


class Tailed(Struct, frozen=True, kw_only=True):
    summary: Summary
    files: tuple[Growth, ...]
    matches: tuple[Match, ...] = ()  # the best, where queries were given and the files weren't followed
    more_matches: int = 0  # The limit left out at least this many.
