"""Defines what the API asks of the operations, in this process or in the resident one.

A watch outlives an upgrade by sending its call to the new version's process. So these records, and the events in
types.py, may gain fields that have defaults, and must keep those they have.
"""

from msgspec import Struct

from hare_cli.engines.spec import EngineChoice, EngineName
from hare_cli.files.bookmarks import Bookmark
from hare_cli.types import Location, MatchingLine, Request, When


def _tag_of(class_name: str) -> str:
    return class_name.removesuffix("Call").lower()


class _Call(Struct, frozen=True, kw_only=True, tag_field="operation", tag=_tag_of):
    choice: EngineChoice = EngineChoice()
    resumed: bool = False  # An earlier try has named its paths, and a `forget` since then must not be undone.


class IndexCall(_Call, frozen=True, kw_only=True):
    """Index these paths, and with `watch`, keep them indexed."""

    paths: tuple[str, ...] = ()
    watch: bool = False
    hidden: bool | None = None
    pictures: bool | None = None
    ray: str | None = None  # the address of a cluster
    exclude: tuple[str, ...] = ()
    include_secrets: bool | None = None
    working_folder: str = "/"  # for an exclude that is spelled as a path
    settings_file: str | None = None
    git_environment: dict[str, str] = {}  # the caller's variables that say where git's settings are


class TailCall(_Call, frozen=True, kw_only=True):
    """Index the files that standing queries are reading."""

    files: dict[str, str]  # real paths, by the names that were given
    follow: bool = False  # until the job is told to finish
    bookmarks: dict[str, tuple[Bookmark, ...]] = {}  # by name: where following began, in case of a rotation since
    caller_listens: bool = False  # It hears the growing recordings itself, and this has only to index what it keeps.
    include_secrets: bool | None = None


class QueryCall(_Call, frozen=True, kw_only=True):
    request: Request
    meaning: str | None = None  # what to embed in place of the request's text
    settings_file: str | None = None  # whose rules hold for the files that it takes in first
    fresh: bool = True  # whether it takes any in


class ListCall(_Call, frozen=True, kw_only=True):
    """List the items that pass a request's filters."""

    request: Request
    by_name: bool = False  # The query's other words are scattered letters of an item's name.
    holding: tuple[Location, ...] = ()  # List the items that these are in, in place of those that pass.
    settings_file: str | None = None
    fresh: bool = True


class LinesCall(_Call, frozen=True, kw_only=True):
    """Give the next matching lines, up to the request's limit."""

    request: Request
    after: tuple[str, int] | None = None  # the file and the line with which the batch before ended
    settings_file: str | None = None
    fresh: bool = True


class LineBatch(Struct, frozen=True, kw_only=True):
    lines: tuple[MatchingLine, ...]
    is_last: bool
    notes: tuple[str, ...] = ()  # a sentence for each file that couldn't be read, and each filter that nothing passes


class Wanted(Struct, frozen=True):
    """Stands for the file, message, attachment or member that a location is in."""

    location: Location
    words: str = ""  # some that a hit had on its best line, which must still be there


class SaveCall(_Call, frozen=True, kw_only=True):
    wanted: tuple[Wanted, ...]
    folder: str


class Saved(Struct, frozen=True, kw_only=True):
    """Where a thing was saved, or else why it wasn't."""

    path: str | None = None
    failure: str | None = None


class OpenCall(_Call, frozen=True, kw_only=True):
    """Give a file that holds just one thing."""

    wanted: Wanted


class LinkCall(_Call, frozen=True, kw_only=True):
    """Give the paths that links to these things should lead to."""

    wanted: tuple[Wanted, ...]


class EventsCall(_Call, frozen=True, kw_only=True):
    """List the kinds of event in some logs, or their timeline."""

    paths: tuple[str, ...]  # With none, all the indexed logs are meant.
    query: str | None = None
    since: When | None = None
    until: When | None = None
    new: bool = False
    timeline: bool = False
    around: When | None = None
    limit: int | None = None
    zone: str = "UTC"
    only_indexed: bool = False
    bounds: tuple[str, ...] = ()  # globs that each log must pass
    settings_file: str | None = None


class PulseCall(_Call, frozen=True, kw_only=True):
    settings_file: str | None = None


class AroundCall(_Call, frozen=True, kw_only=True):
    path: str
    passage: int
    line: int
    member: str | None


class FacetsCall(_Call, frozen=True, kw_only=True):
    pass


class ReadCall(_Call, frozen=True, kw_only=True):
    path: str
    start_line: int
    end_line: int
    page: int | None = None  # Only the lines of this page are read.
    member: str | None = None  # Only the lines of this message, attachment or member are read.
    start_column: int = 1  # the character of the first line at which to start


class StatusCall(_Call, frozen=True, kw_only=True):
    path: str | None = None


class ForgetCall(_Call, frozen=True, kw_only=True):
    path: str  # with its links as they were typed
    name: str | None = None  # the word that was typed, if it could also be a pipe's name


class TextRun(Struct, frozen=True):
    """These texts follow one another, and are encoded in order."""

    texts: tuple[str, ...]
    state: bytes | None = None  # the encoder's, after the texts before these
    goes_on: bool = False  # whether the state after them is wanted


class CompareCall(_Call, frozen=True, kw_only=True):
    """Compare each text in `readings` with each query and example."""

    queries: tuple[str, ...]
    examples: tuple[str, ...] = ()
    readings: tuple[TextRun, ...] = ()


class Compared(Struct, frozen=True, kw_only=True):
    cosines: list[list[list[float]]]  # [reading, text, query and then example]
    states: list[bytes | None]
    unrelated: float  # the cosine of texts that have nothing in common
    fitted_on: EngineName  # whose weights suit these cosines
    readable: list[bool]  # for each query, whether the model knows its script


class EntailCall(_Call, frozen=True, kw_only=True):
    """Ask the judge whether the second text of each pair follows from the first."""

    pairs: tuple[tuple[str, str], ...]


class Entailed(Struct, frozen=True):
    log_odds: list[float]  # that the second of each pair follows from the first
    failure: str | None = None  # why there is no judge


ModelCall = CompareCall | EntailCall  # These touch no index.
SearchingCall = QueryCall | ListCall | LinesCall
ReachingCall = SaveCall | OpenCall | LinkCall
# Someone waits for these.
ReadingCall = SearchingCall | EventsCall | PulseCall | AroundCall | FacetsCall | ReadCall | ReachingCall | StatusCall
Call = IndexCall | TailCall | ForgetCall | ReadingCall | ModelCall
