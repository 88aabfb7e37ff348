"""What the API asks of the operations, in this process or in the resident one.

A watch outlives an upgrade by sending its call to the new version's process. So these records, and the events in
types.py, may gain fields that have defaults, and must keep those they have.
"""

from msgspec import Struct

from .engines.spec import Device, EngineName, Spec
from .files.bookmarks import Bookmark
from .types import Request


class Choice(Struct, frozen=True):
    """What the user said about the engine. Anything left out is as in the latest index that fits the rest."""

    engine: EngineName | None = None
    model: str | None = None
    dims: int | None = None
    device: Device = "auto"
    trust: str | None = None  # the identity of a checkpoint whose code may run

    @property
    def names_one(self) -> bool:
        return bool(self.engine or self.model or self.trust) or self.dims is not None

    def fits(self, spec: Spec) -> bool:
        pairs = ((self.engine, spec.engine), (self.model, spec.model), (self.dims, spec.dims))
        return all(wanted in (None, actual) for wanted, actual in pairs)


class _Call(Struct, frozen=True, kw_only=True, tag_field="operation", tag=lambda name: name[:-4].lower()):
    choice: Choice = Choice()
    resumed: bool = False  # an earlier try has named its paths, and a `forget` since then must not be undone


class IndexCall(_Call, frozen=True, kw_only=True):
    paths: tuple[str, ...] = ()
    watch: bool = False
    hidden: bool | None = None
    exclude: tuple[str, ...] = ()
    include_secrets: bool | None = None
    working_folder: str = "/"  # for an exclude that is spelled as a path
    settings_file: str | None = None
    git_environment: dict[str, str] = {}  # the caller's variables that say where git's settings are


class TailCall(_Call, frozen=True, kw_only=True):
    files: dict[str, str]  # real paths, by the names that were given
    follow: bool = False  # until the job is told to finish
    bookmarks: dict[str, tuple[Bookmark, ...]] = {}  # by name: what standing queries need not report
    queries: tuple[str, ...] = ()
    standing: bool = False  # report each new line that matches, not the best lines at the end
    threshold: float | None = None
    limit: int = 10
    include_secrets: bool | None = None


class QueryCall(_Call, frozen=True, kw_only=True):
    request: Request
    meaning: str | None = None  # what to embed in place of the request's text
    settings_file: str | None = None  # whose rules hold for the files that it takes in first


class ReadCall(_Call, frozen=True, kw_only=True):
    path: str
    start_line: int
    end_line: int


class StatusCall(_Call, frozen=True, kw_only=True):
    path: str | None = None


class ForgetCall(_Call, frozen=True, kw_only=True):
    path: str  # with its links as they were typed
    name: str | None = None  # the word that was typed, if it could also be a pipe's name


Call = IndexCall | TailCall | QueryCall | ReadCall | StatusCall | ForgetCall


class Checkpoint(Struct, frozen=True, tag_field="event", tag="checkpoint"):
    """Says how far a call has got, so that it can be resumed in another process. Its paths have been named."""

    bookmarks: dict[str, tuple[Bookmark, ...]] = {}
