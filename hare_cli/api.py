"""hsearch from Python. docs/api.md has examples.

Importing this is quick: torch and LanceDB are loaded only by work that needs them in this process.
"""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, get_args

from msgspec.structs import replace

from .engines.models import model_named, shipped_folder
from .engines.spec import ConsentNeeded, Device, EngineChoice, EngineName
from .errors import HsearchError, Missing
from .files.bookmarks import at_end_of
from .files.globs import Globs
from .files.paths import real
from .files.pipes import Pipe, is_a_name
from .operations.calls import (
    AroundCall,
    Call,
    CompareCall,
    FacetsCall,
    ForgetCall,
    IndexCall,
    PulseCall,
    QueryCall,
    ReadCall,
    StatusCall,
    TailCall,
)
from .operations.streaming import EncodedPassage, StreamingEncoder
from .queries.times import clean_query, parse_since, parse_until
from .resident.client import Client
from .system.home import Home
from .system.job import Job, PathsNamed
from .system.running import Running
from .system.settings import load_settings, settings_path
from .types import (
    Answer,
    Erased,
    Event,
    Excerpt,
    Facets,
    Hit,
    Indexed,
    JudgeName,
    Like,
    Location,
    Match,
    Matching,
    Mode,
    Note,
    Order,
    PathStatus,
    Pulse,
    Request,
    Rewrite,
    Status,
    Summary,
    Tailed,
)

if TYPE_CHECKING:
    from .operations.standing import Start, Tailing

__all__ = [
    "Answer",
    "ConsentNeeded",
    "Erased",
    "Event",
    "Excerpt",
    "Facets",
    "Globs",
    "Hit",
    "Hsearch",
    "HsearchError",
    "Like",
    "Location",
    "Match",
    "Passage",
    "PathStatus",
    "Pipe",
    "Pulse",
    "Running",
    "Standing",
    "Status",
    "StreamingEncoder",
    "Summary",
    "Tailed",
]

Passage = EncodedPassage  # This is its name in the documented API.

T = TypeVar("T")
Item = TypeVar("Item")
PathLike = str | os.PathLike[str]
Words = str | Iterable[str]  # one, or several


class Standing(TypedDict, total=False):
    """Standing queries, and the options of `hsearch tail` that go with them."""

    queries: Words
    like: Words
    unlike: Words
    threshold: float | None
    mode: Mode
    judge: JudgeName
    context: int


class Hsearch:
    """The indexes in one home. Whatever a user can put right raises `HsearchError`."""

    def __init__(
        self,
        home: PathLike | None = None,
        *,
        resident: bool = True,
        engine: EngineName | None = None,
        model: str | None = None,
        dims: int | None = None,
        device: Device = "auto",
        trust_remote_code: bool | Callable[[ConsentNeeded], bool] = False,
        on_event: Callable[[Event], None] = lambda event: None,
    ) -> None:
        """The options are those of the commands. `resident=False` is --no-daemon.

        `trust_remote_code` can be a function that is asked about each model. `on_event` gets notes and progress.
        """
        self.home, self._on_event, self._trust = Home(home), on_event, trust_remote_code
        for value, kind in ((engine, EngineName), (device, Device)):
            if value not in (None, *get_args(kind)):
                raise HsearchError(f"{value}: give one of {', '.join(get_args(kind))}")
        self._choice = EngineChoice(engine, model_named(model), dims, device)
        self._client = Client(self.home, load_settings(), resident)

    def index(
        self, *paths: PathLike, exclude: Words = (), hidden: bool | None = None, include_secrets: bool | None = None
    ) -> Summary:
        """Add folders and files, and bring them up to date; with no path, all that are known."""
        return self._call(self._index_call(paths, False, exclude, hidden, include_secrets), Summary)

    def watch(
        self, *paths: PathLike, exclude: Words = (), hidden: bool | None = None, include_secrets: bool | None = None
    ) -> Running[Summary, Summary]:
        """As `index`, and then keep up. Yields a summary of the first scan, and one of each batch of changes."""
        call = self._index_call(paths, True, exclude, hidden, include_secrets)
        return self._run(
            lambda job: self._call(call, Summary, job),
            lambda event: event.summary if isinstance(event, Indexed) else None,
        )

    def search(
        self,
        text: str | Like,
        *paths: PathLike,
        limit: int = 10,
        per_file: int = 3,
        mode: Mode = "hybrid",
        globs: Words = (),
        bounds: Words = (),
        types: Words = (),
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        context: int = 0,
        sort: Order = "score",
        explain: bool = False,
        rerank: bool = False,
        rewrite: Rewrite | None = None,
        typing: bool = False,
        fresh: bool = True,
    ) -> Answer:
        """Find passages, best first, within `paths` if any are given. `since` and `until` can be ages, such as "3d".

        While `typing`, the last word is also a prefix. Unless `fresh`, changed files aren't taken in first.
        A hit must pass both `globs` and `bounds`, which is a second list of them.
        """
        if limit < 1 or per_file < 1 or context < 0:
            raise HsearchError("limit and per_file must be 1 or more, and context 0 or more")
        _check_mode(mode)
        if sort not in ("score", "date"):
            raise HsearchError(f"sort {sort}: give score or date")
        request = Request(
            text="" if isinstance(text, Like) else clean_query(text),
            like=self._like(text) if isinstance(text, Like) else None,
            typing=typing and isinstance(text, str) and not text[-1:].isspace(),
            paths=tuple(map(self.locate, paths)),
            limit=limit,
            per_file=per_file,
            mode=mode,
            globs=_listed(globs),
            bounds=_listed(bounds),
            types=_listed(types),
            since=since.timestamp() if isinstance(since, datetime) else parse_since(since) if since else None,
            until=until.timestamp() if isinstance(until, datetime) else parse_until(until) if until else None,
            context=context,
            sort=sort,
            explain=explain,
            rerank=rerank,
        )
        self.home.require_index()
        meaning = self._rewritten(request, rewrite) if rewrite else None
        call = QueryCall(request=request, meaning=meaning, settings_file=str(settings_path()), fresh=fresh)
        return self._call(call, Answer)

    def pulse(self) -> Pulse:
        """Take in changed files, as a search does, and say how the index stands. It is quick enough to poll."""
        self.home.require_index()
        return self._call(PulseCall(settings_file=str(settings_path())), Pulse)

    def around(self, hit: Hit) -> Excerpt:
        """A few passages on each side of a hit, and the hit itself. It has no text if those have changed."""
        at = hit.location
        call = AroundCall(path=at.path, passage=hit.passage or 0, line=at.start_line, member=at.member)
        return self._call(call, Excerpt)

    def facets(self) -> Facets:
        """The types and folders of the indexed files."""
        self.home.require_index()
        return self._call(FacetsCall(), Facets)

    def locate(self, path: PathLike) -> str:
        """The absolute path, with links resolved, of a file, a folder or a kept pipe that exists."""
        return _existing(self._or_pipe(path))

    def read(self, path: PathLike, start_line: int = 1, end_line: int | None = None) -> Excerpt:
        """Lines of an indexed file, numbered and masked as in a hit: 100 by default, and 500 at most."""
        self.home.require_index()
        last = start_line + 99 if end_line is None else end_line
        return self._call(ReadCall(path=_real(self._or_pipe(path)), start_line=start_line, end_line=last), Excerpt)

    def tail(
        self, *files: PathLike | Pipe, limit: int = 10, include_secrets: bool | None = None, **options: Unpack[Standing]
    ) -> Tailed:
        """Index what is new in growing files, and a pipe to its end. With queries, also find their best matches."""
        tailing, (call, pipe) = self._tailing(options), self._tail_call(files, False, include_secrets)
        job = Job(self._hear, pipe.ended if pipe else None)
        return _kept(tailing.best(call, limit, pipe, job) if tailing else self._call(call, Tailed, job), pipe)

    def follow(
        self,
        *files: PathLike | Pipe,
        from_start: bool = False,
        resume: bool = False,
        include_secrets: bool | None = None,
        **options: Unpack[Standing],
    ) -> Running[Match, Tailed]:
        """Follow files as `tail -F` does, indexing them. Yields each record or sentence that matches a query.

        That is each one written from now on, unless `from_start`. With `resume`, it goes on from where the same queries
        stopped in these files, if that was in the last day. With a pipe among the files, it ends with the pipe.
        """
        tailing = self._tailing(options)
        call, pipe = self._tail_call(files, True, include_secrets, passes_on_unkept=tailing is not None)
        start: Start = "beginning" if from_start else "last place" if resume else "now"

        def work(job: Job) -> Tailed:
            tailed = tailing.follow(call, start, pipe, job) if tailing else self._call(call, Tailed, job)
            return _kept(tailed, pipe)

        return self._run(
            work,
            _if_a_match,
            pipe.ended if pipe else None,
        )

    def filter(
        self, source: int | IO[bytes] | IO[str] = 0, *, include_secrets: bool = False, **options: Unpack[Standing]
    ) -> Running[Match, None]:
        """Yields each record or sentence that comes from `source` and matches a query. Nothing is kept or indexed."""
        from .alerts.piped import Piped

        if (tailing := self._tailing(options)) is None:
            raise HsearchError("a filter needs a query")
        ended = threading.Event()
        lines = Piped(_descriptor_of(source), options.get("context", 0), not include_secrets, ended)
        return self._run(lambda job: tailing.filter(lines, job), _if_a_match, ended)

    def keep(self, name: str, source: int | IO[bytes] | IO[str] = 0) -> Pipe:
        """A pipe to give to `tail` or `follow`. What `source` gives is kept in the home, under this name.

        It is a file descriptor, or an unread file that has one, such as a subprocess's stdout.
        """
        return Pipe(self.home, name, _descriptor_of(source), lambda text: self._on_event(Note(text)))

    def status(self) -> Status:
        """What is indexed, what waits, and how much was skipped."""
        self.home.require_index()
        return self._call(StatusCall(), Status)

    def status_of(self, path: PathLike) -> PathStatus:
        """A path's progress, or why it was skipped."""
        self.home.require_index()
        status = self._call(StatusCall(path=_real(self._or_pipe(path))), PathStatus)
        if status.state == "not indexed":
            self.locate(path)
        return status

    def forget(self, target: PathLike) -> Erased:
        """Erase a path from every index and keep it out, or delete a kept pipe. Only a plain string can name a pipe."""
        path = os.path.join(os.getcwd(), text) if not os.path.isabs(text := _text_of(target)) else text
        name = target if isinstance(target, str) and is_a_name(target) else None
        if not self.home.streams.exists():
            self.home.require_index()
        return self._call(ForgetCall(path=path, name=name), Erased)

    def train(
        self,
        folder: PathLike,
        out: PathLike,
        *,
        base: str | None = None,
        layers: Iterable[int] | None = None,
        start: PathLike | None = None,
        teacher: str | None = None,
        pairs: PathLike | None = None,
        exclude: Words = (),
        steps: Mapping[str, int] | None = None,
        batch: int = 8,
        seed: int = 0,
    ) -> Path:
        """Make a recurrent encoder, in this process. Returns its folder. `start` is --from; `steps` is by stage."""
        from .engines.training.recipe import recipe_for
        from .text.pairs import read_pairs

        origin = None if start is None else str(shipped_folder(os.fspath(start)) or _real(start))
        recipe = recipe_for(model_named(base), layers, origin, model_named(teacher), steps or {}, batch, seed)
        text, place, given = _existing(folder), Path(_real(out)), read_pairs(_existing(pairs)) if pairs else []

        from .operations.train import train

        train(self._client.library, text, _listed(exclude), given, place, recipe, self._choice.device, Job(self._hear))
        return place

    def stop(self) -> bool:
        """End the resident process, and with it every watch. Says whether there was one."""
        return self._client.stop(Job(self._hear))

    def _or_pipe(self, path: PathLike) -> PathLike:
        """A plain string that names no file here can name a kept pipe."""
        is_a_pipe = isinstance(path, str) and is_a_name(path) and os.path.isfile(self.home.streams / path)
        return self.home.streams / path if is_a_pipe and not os.path.lexists(path) else path

    def _like(self, like: Like) -> Like:
        if like.line is not None and like.line < 1:
            raise HsearchError(f"--like {like.path}:{like.line}: lines count from 1")
        if not os.path.isfile(path := self.locate(like.path)):
            raise HsearchError(f"--like {like.path}: give a file, or FILE:LINE")
        return Like(path, like.line)

    def _index_call(
        self, paths: Iterable[PathLike], watch: bool, exclude: Words, hidden: bool | None, secrets: bool | None
    ) -> IndexCall:
        from .files.git import git_environment

        if not (named := tuple(map(self.locate, paths))) and not self.home.index_folders():
            raise HsearchError("nothing to index yet: name a folder, as in `hsearch index ~/docs`")
        if secrets and (not named or any(map(os.path.isdir, named))):
            raise HsearchError("--include-secrets takes files: name each one whose secrets are to be indexed")
        return IndexCall(
            paths=named,
            watch=watch,
            hidden=hidden,
            exclude=_listed(exclude),
            include_secrets=secrets,
            working_folder=real(".") if exclude else "/",
            settings_file=str(settings_path()),
            git_environment=git_environment(),
        )

    def _tail_call(
        self,
        files: Iterable[PathLike | Pipe],
        watch: bool,
        secrets: bool | None,
        passes_on_unkept: bool = False,
    ) -> tuple[TailCall, Pipe | None]:
        pipes = [file for file in files if isinstance(file, Pipe)]
        names = [
            str(file.path) if isinstance(file, Pipe) else _followable(self._or_pipe(file), watch) for file in files
        ]
        if not names or len(pipes) > 1:
            raise HsearchError("name at least one file, and at most one pipe")
        call = TailCall(
            files={name: real(name) for name in names},
            follow=watch or bool(pipes),
            # Taken now, so that lines written while the model loads count as new.
            bookmarks={name: at_end_of(name) for name in names} if watch or pipes else {},
            include_secrets=secrets,
        )
        for pipe in pipes:
            pipe.start(passes_on_unkept)
        return call, pipes[0] if pipes else None

    def _tailing(self, options: Standing) -> "Tailing | None":
        """None if there is nothing to match."""
        texts = {
            "queries": options.get("queries", ()),
            "like": options.get("like", ()),
            "unlike": options.get("unlike", ()),
        }
        cleaned: dict[str, Any] = {name: tuple(map(clean_query, _listed(own))) for name, own in texts.items()}
        matching = Matching(**{**options, **cleaned})
        _check_mode(matching.mode)
        if matching.judge not in get_args(JudgeName) or matching.context < 0:
            raise HsearchError("judge must be local, llm or none, and context 0 or more")
        if not (matching.queries or matching.like):
            if matching.unlike:
                raise HsearchError("--unlike sharpens a query: give one with -q, or an example with --like")
            return None
        if matching.mode == "keyword" and (matching.like or matching.unlike or matching.judge == "llm"):
            raise HsearchError("--like, --unlike and --judge llm go by meaning, and --mode keyword by words alone")
        if matching.threshold is not None and matching.judge == "llm":
            raise HsearchError("--threshold lets the cosine decide, and --judge llm a language model: give one of them")

        from .operations.standing import Tailing
        from .system.endpoint import Endpoint

        endpoint = Endpoint.named_in(self._client.settings, "--judge llm") if matching.judge == "llm" else None
        if matching.mode == "keyword":
            matching = replace(matching, threshold=None)
        return Tailing(self._call, self.home, self._choice, matching, endpoint)

    def _rewritten(self, request: Request, how: Rewrite) -> str:
        from .operations.rewrite import rewritten

        if request.like:
            raise HsearchError("--rewrite expands a query's words, and --like has none")
        if request.mode == "keyword":
            raise HsearchError("--rewrite changes what is embedded, and --mode keyword embeds nothing")
        expanded = rewritten(request.text, self._client.settings, self.home)
        self._on_event(Note(f"rewritten as: {expanded}"))
        return expanded if how == "replace" else f"{request.text}\n{expanded}"

    def _call(self, call: Call, returns: type[T], job: Job | None = None) -> T:
        job = job or Job(self._hear)
        try:
            return self._client.call(replace(call, choice=self._choice), returns, job)
        except ConsentNeeded as needed:
            if not isinstance(call, IndexCall | TailCall | CompareCall) or not (
                self._trust(needed) if callable(self._trust) else self._trust
            ):
                raise
            choice = replace(self._choice, trust=needed.identity)
            if isinstance(call, CompareCall):  # A filter has no index that would remember it.
                self._choice = choice
            return self._client.call(replace(call, choice=choice), returns, job)

    def _run(
        self, work: Callable[[Job], T], pick: Callable[[Event], Item | None], ended: threading.Event | None = None
    ) -> Running[Item, T]:
        def hear_and_pick(event: Event) -> Item | None:
            self._on_event(event)
            return pick(event)

        return Running(work, hear_and_pick, ended)

    def _hear(self, event: Event | PathsNamed) -> None:
        if not isinstance(event, PathsNamed):
            self._on_event(event)


def _check_mode(mode: str) -> None:
    if mode not in get_args(Mode):
        raise HsearchError(f"mode {mode}: give hybrid, semantic or keyword")


def _if_a_match(event: Event) -> Match | None:
    return event if isinstance(event, Match) else None


def _kept(tailed: Tailed, pipe: Pipe | None) -> Tailed:
    if pipe:
        pipe.wait()  # which raises if it couldn't be kept
    return tailed


def _descriptor_of(source: int | IO[bytes] | IO[str]) -> int:
    return source if isinstance(source, int) else source.fileno()


def _listed(words: Words) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _text_of(path: PathLike) -> str:
    """An unset variable in a script must not come to mean the working folder."""
    if not (text := os.fspath(path)):
        raise HsearchError("a path or a name can't be empty")
    return text


def _real(path: PathLike) -> str:
    return real(_text_of(path))


def _existing(path: PathLike) -> str:
    try:
        os.stat(_text_of(path))
    except OSError as error:
        raise Missing(os.fspath(path), error) from error
    return _real(path)


def _followable(path: PathLike, may_be_absent: bool) -> str:
    """Absolute, but with its links kept: they are looked up again at each poll."""
    if not may_be_absent:
        _existing(path)
    if os.path.exists(name := _text_of(path)) and not os.path.isfile(name):
        way = "use `hsearch index`" if os.path.isdir(name) else "pipe it to `hsearch tail - --name NAME`"
        raise HsearchError(f"{name} is not a regular file: {way}")
    return str(Path(name).absolute())
