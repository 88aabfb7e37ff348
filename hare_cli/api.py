"""hsearch from Python. docs/api.md has examples.

Importing this is quick: torch and LanceDB are loaded only by work that needs them in this process.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypedDict, TypeVar, Unpack

from msgspec.structs import replace

from .engines.models import model_named, shipped_folder
from .engines.spec import ConsentNeeded, Device, EngineChoice, EngineName
from .errors import HsearchError
from .files.bookmarks import at_end_of
from .files.globs import Globs
from .files.named import (
    PathLike,
    existing_path,
    followable_path,
    path_or_kept_pipe,
    path_text,
    path_to_stand_over,
    real_path,
)
from .files.paths import real
from .files.pipes import Pipe, ToText, is_a_name
from .logs.timestamps import local_zone
from .operations.arguments import (
    Words,
    as_timestamp,
    as_tuple,
    check_one_of,
    check_search_options,
    checked_matching,
    checked_pattern,
    checked_text,
)
from .operations.calls import (
    AroundCall,
    Call,
    CompareCall,
    EventsCall,
    FacetsCall,
    ForgetCall,
    IndexCall,
    LineBatch,
    LinesCall,
    LinkCall,
    ListCall,
    OpenCall,
    PulseCall,
    QueryCall,
    ReadCall,
    SaveCall,
    Saved,
    StatusCall,
    TailCall,
)
from .operations.reachable import Reachable, is_plain_text, wanted_for
from .operations.streaming import EncodedPassage, StreamingEncoder
from .queries.syntax import clean_query
from .queries.times import parse_rate, parse_since, parse_span, parse_until
from .resident.client import Client
from .system.home import Home
from .system.job import Job, PathsNamed
from .system.running import Running
from .system.settings import load_settings, settings_path
from .types import (
    AlertStatus,
    Answer,
    Erased,
    Event,
    EventList,
    Excerpt,
    Facets,
    Firing,
    Hit,
    Indexed,
    Item,
    JudgeName,
    Like,
    Listing,
    Location,
    LogEvent,
    Match,
    Matching,
    MatchingLine,
    Mode,
    Note,
    Order,
    PathStatus,
    Pulse,
    Request,
    Rewrite,
    SavedAlert,
    Status,
    Summary,
    Tailed,
    Thumbnail,
)

if TYPE_CHECKING:
    from .operations.standing import Start, Tailing
    from .text.recordings.hearing import Ears

__all__ = [
    "AlertStatus",
    "Answer",
    "ConsentNeeded",
    "Erased",
    "Event",
    "EventList",
    "Excerpt",
    "Facets",
    "Firing",
    "Globs",
    "Hit",
    "Hsearch",
    "HsearchError",
    "Item",
    "Like",
    "Listing",
    "Location",
    "LogEvent",
    "Match",
    "MatchingLine",
    "Narrowing",
    "Passage",
    "PathStatus",
    "Pipe",
    "Pulse",
    "Records",
    "Running",
    "Saved",
    "SavedAlert",
    "Standing",
    "Status",
    "StreamingEncoder",
    "Summary",
    "Tailed",
    "Thumbnail",
]

Passage = EncodedPassage  # This is its name in the documented API.

_FIRST_LINES = 2000  # in a batch
_MOST_LINES = 100_000

T = TypeVar("T")
Picked = TypeVar("Picked")


class Standing(TypedDict, total=False):
    """Standing queries, and the options of `hsearch tail` that go with them."""

    queries: Words
    like: Words
    unlike: Words
    threshold: float | None
    mode: Mode
    judge: JudgeName
    context: int


class Narrowing(TypedDict, total=False):
    """The options that choose files, as `search` has them."""

    globs: Words
    bounds: Words
    types: Words
    since: str | datetime | None
    until: str | datetime | None


class Records(TypedDict, total=False):
    """The options of `hsearch events` that choose records."""

    query: str | None  # the words and fields that a record must have
    since: str | datetime | None
    until: str | datetime | None
    limit: int | None
    only_indexed: bool  # Read no file that isn't an indexed log, even if it is named.
    bounds: Words  # globs that each log must pass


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
        """Open a home, with the options that the commands have. `resident=False` is --no-daemon.

        `trust_remote_code` can be a function that is asked about each model. `on_event` gets notes and progress.
        """
        self.home = Home(home)
        self._on_event = on_event
        self._trust = trust_remote_code
        check_one_of(engine, EngineName)
        check_one_of(device, Device)
        self._choice = EngineChoice(engine, model_named(model), dims, device)
        settings = load_settings()
        if settings.log_formats:
            from .logs.samples import checked_formats

            checked_formats(settings.log_formats)
        self._client = Client(self.home, settings, resident)

    def index(
        self,
        *paths: PathLike,
        exclude: Words = (),
        hidden: bool | None = None,
        include_secrets: bool | None = None,
        pictures: bool | None = None,
        ray: str | None = None,
    ) -> Summary:
        """Add folders and files, and bring them up to date; with no path, all that are known.

        `pictures` says whether their pictures are found by what they show, and is remembered. `ray` is the address of
        a Ray cluster, which is sent text, sound and pictures, and runs the models on them.
        """
        call = self._index_call(paths, False, exclude, hidden, include_secrets, pictures)
        return self._call(replace(call, ray=ray), Summary)

    def watch(
        self,
        *paths: PathLike,
        exclude: Words = (),
        hidden: bool | None = None,
        include_secrets: bool | None = None,
        pictures: bool | None = None,
    ) -> Running[Summary, Summary]:
        """Index, and then keep up. Yields a summary of the first walk, and one of each batch of changes."""
        call = self._index_call(paths, True, exclude, hidden, include_secrets, pictures)
        return self._run(lambda job: self._call(call, Summary, job), _summary_in)

    def search(
        self,
        text: str | Like,
        *paths: PathLike,
        regex: str | None = None,
        ignore_case: bool = False,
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
        rerank: bool | None = None,
        rewrite: Rewrite | None = None,
        typing: bool = False,
        fresh: bool = True,
    ) -> Answer:
        """Find passages, best first, within `paths` if any are given. `since` and `until` can be ages, such as "3d".

        While `typing`, the last word is also a prefix. Unless `fresh`, changed files aren't taken in first.
        By default the best passages are read closely where that can change the answer; `rerank` says always or never.
        A hit must pass both `globs` and `bounds`, which is a second list of them.
        With a `regex`, a line of each hit must match it, and the text may be empty. Only it can tell case apart.
        """
        check_search_options(limit, per_file, context, mode, sort)
        narrowed = self._request(paths, Narrowing(globs=globs, bounds=bounds, types=types, since=since, until=until))
        request = replace(
            narrowed,
            text="" if isinstance(text, Like) else checked_text(text, regex),
            regex=checked_pattern(regex, ignore_case),
            like=self._checked_like(text) if isinstance(text, Like) else None,
            typing=typing and isinstance(text, str) and not text[-1:].isspace(),
            limit=limit,
            per_file=per_file,
            mode=mode,
            context=context,
            sort=sort,
            explain=explain,
            rerank=rerank,
        )
        self.home.require_index()
        meaning = self._rewritten(request, rewrite) if rewrite else None
        call = QueryCall(request=request, meaning=meaning, settings_file=str(settings_path()), fresh=fresh)
        return self._call(call, Answer)

    def items(
        self,
        *paths: PathLike,
        query: str = "",
        by_name: bool = False,
        limit: int | None = None,
        fresh: bool = True,
        **options: Unpack[Narrowing],
    ) -> Listing:
        """List the files, messages and attachments that pass a query's filters, newest first.

        With `by_name`, the query's other words are scattered letters of a name, and the best names come first.
        """
        if limit is not None and limit < 1:
            raise HsearchError("limit must be 1 or more")
        text = clean_query(query) if query.strip() else ""
        request = replace(self._request(paths, options), text=text, mode="keyword", limit=limit or sys.maxsize)
        self.home.require_index()
        call = ListCall(request=request, by_name=by_name, settings_file=str(settings_path()), fresh=fresh)
        return self._call(call, Listing)

    def lines(
        self,
        text: str,
        *paths: PathLike,
        regex: str | None = None,
        ignore_case: bool = False,
        fresh: bool = True,
        **options: Unpack[Narrowing],
    ) -> Iterator[MatchingLine]:
        """Yield every line that has all of a query's phrases and words and matches `regex`, in the order of the files.

        Whatever may have kept a line out, such as a file that can't be read, comes to `on_event` as a note.
        """
        request = replace(
            self._request(paths, options),
            text=checked_text(text, regex),
            regex=checked_pattern(regex, ignore_case),
            mode="keyword",
            limit=_FIRST_LINES,
        )
        self.home.require_index()
        return self._lines_from(LinesCall(request=request, settings_file=str(settings_path()), fresh=fresh))

    def events(self, *paths: PathLike, new: bool = False, **options: Unpack[Records]) -> EventList:
        """List the kinds of event in some logs or folders, or in all the indexed logs. The most severe come first.

        With `new`, keep those that first came after `since`, or that come far more often since.
        """
        if new and not options.get("since"):
            raise HsearchError("--new compares with what came before, so say since when: --since 18:05, or --since 2h")
        return self._call(replace(self._events_call(paths, options), new=new), EventList)

    def timeline(self, *paths: PathLike, around: str | datetime | None = None, **options: Unpack[Records]) -> EventList:
        """List the records of some logs in one order of time, with each run of one event folded into its first."""
        centre = as_timestamp(around, partial(parse_since, option="--around"))
        return self._call(replace(self._events_call(paths, options), timeline=True, around=centre), EventList)

    def pulse(self) -> Pulse:
        """Take in changed files, as a search does, and say how the index stands. It is quick enough to poll."""
        self.home.require_index()
        return self._call(PulseCall(settings_file=str(settings_path())), Pulse)

    def around(self, hit: Hit | Item) -> Excerpt:
        """Return a hit with a few passages on each side, or an item's first few. It has no text if those changed."""
        at = hit.location
        call = AroundCall(path=at.path, passage=hit.passage or 0, line=at.start_line, member=at.member)
        return self._call(call, Excerpt)

    def items_of(self, hits: Iterable[Hit]) -> tuple[Item, ...]:
        """Return the files, messages, attachments and members that some hits are in, each once and in no order."""
        locations = tuple(hit.location for hit in hits)
        if not locations:
            return ()
        call = ListCall(request=Request(text="", mode="keyword"), holding=locations, fresh=False)
        return self._call(call, Listing).items

    def facets(self) -> Facets:
        """List the types and folders of the indexed files."""
        self.home.require_index()
        return self._call(FacetsCall(), Facets)

    def locate(self, path: PathLike) -> str:
        """Return the absolute path, with links resolved, of a file, a folder or a kept pipe that exists."""
        return existing_path(path_or_kept_pipe(path, self.home))

    def read(
        self,
        path: PathLike,
        start_line: int = 1,
        end_line: int | None = None,
        *,
        page: int | None = None,
        member: str | None = None,
        start_column: int = 1,
    ) -> Excerpt:
        """Read lines of an indexed file, numbered and masked as in a hit: 100 by default, and 500 at most.

        `page` keeps to one page, slide, sheet or cell, and `member` to one message, attachment or archive's member. By
        default all of that is read, up to the limit. Its lines have the numbers that they have in the whole file.
        """
        self.home.require_index()
        if end_line is None:
            end_line = start_line + 99 if page is None and member is None else sys.maxsize
        call = ReadCall(
            path=self._resolved(path),
            start_line=start_line,
            end_line=end_line,
            page=page,
            member=member,
            start_column=start_column,
        )
        return self._call(call, Excerpt)

    def text(self, path: PathLike, *, include_secrets: bool = False) -> Iterator[str]:
        """Yield all the text of any file, in pieces. A scan or a recording that no index has read is read now."""
        from .operations.extracting import text_of

        return text_of(self._file(path), self.home, self._ears(include_secrets))

    def subtitles(self, path: PathLike, *, include_secrets: bool = False) -> Iterator[str]:
        """Yield a recording's transcript as the lines of a WebVTT file."""
        from .operations.extracting import subtitles_of

        return subtitles_of(self._file(path), self.home, self._ears(include_secrets))

    def thumbnail(self, path: PathLike, width: int, height: int) -> Thumbnail | None:
        """Shrink a picture to fit so many pixels. Return None if the file is no picture, or can't be decoded."""
        from .operations.extracting import thumbnail

        return thumbnail(real_path(path), max(1, width), max(1, height))

    def save(self, thing: Reachable, folder: PathLike) -> Path:
        """Write the file, message, attachment or member that a hit, an item or a location is in. Return its path."""
        [saved] = self.save_all([thing], folder)
        if saved.path is None:
            raise HsearchError(saved.failure)
        return Path(saved.path)

    def save_all(self, things: Iterable[Reachable], folder: PathLike) -> list[Saved]:
        """Save several, and return each one's path or failure. Hits in one thing share a file."""
        self.home.require_index()
        return self._call(SaveCall(wanted=tuple(map(wanted_for, things)), folder=real_path(folder)), list[Saved])

    def openable(self, thing: Reachable) -> Path:
        """Return a file that holds just this thing: its own, or else a private, temporary copy."""
        wanted = wanted_for(thing)
        if is_plain_text(wanted.location):
            return Path(wanted.location.path)
        return Path(self._call(OpenCall(wanted=wanted), str))

    def links(self, locations: Iterable[Location]) -> dict[Location, str | None]:
        """Return the path that a link to each location should lead to, if any. A copy appears there a moment later."""
        paths: dict[Location, str | None] = {at: at.path for at in locations}
        unknown = [at for at in paths if not is_plain_text(at)]
        if unknown:
            found = self._call(LinkCall(wanted=tuple(map(wanted_for, unknown))), list[str | None])
            paths.update(zip(unknown, found, strict=True))
        return paths

    def tail(
        self, *files: PathLike | Pipe, limit: int = 10, include_secrets: bool | None = None, **options: Unpack[Standing]
    ) -> Tailed:
        """Index what is new in growing files, and a pipe to its end. With queries, also find their best matches."""
        tailing = self._tailing(options, will_index=True)
        call, pipe = self._tail_call(files, False, include_secrets)
        job = Job(self._hear, pipe.ended if pipe else None)
        tailed = tailing.best(call, limit, pipe, job) if tailing else self._call(call, Tailed, job)
        if pipe:
            pipe.wait()  # This raises if its text couldn't be kept.
        return tailed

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
        tailing = self._tailing(options, will_index=True)
        call, pipe = self._tail_call(files, True, include_secrets, passes_on_unkept=tailing is not None)
        start: Start = "now"
        if from_start:
            start = "beginning"
        elif resume:
            start = "last place"

        def work(job: Job) -> Tailed:
            tailed = tailing.follow(call, start, pipe, job) if tailing else self._call(call, Tailed, job)
            if pipe:
                pipe.wait()  # This raises if its text couldn't be kept.
            return tailed

        return self._run(work, _match_in, pipe.ended if pipe else None)

    def filter(
        self, source: int | IO[bytes] | IO[str] = 0, *, include_secrets: bool = False, **options: Unpack[Standing]
    ) -> Running[Match, None]:
        """Yield each record or sentence that comes from `source` and matches a query. Nothing is kept or indexed."""
        from .alerts.piped import Piped

        tailing = self._tailing(options)
        if tailing is None:
            raise HsearchError("a filter needs a query")
        ended = threading.Event()
        to_text = self._hearing_any_sound(include_secrets)
        lines = Piped(
            _descriptor_of(source), options.get("context", 0), not include_secrets, ended, tailing.formats, to_text
        )
        return self._run(lambda job: tailing.filter(lines, job), _match_in, ended)

    def add_alert(
        self,
        name: str,
        *paths: PathLike,
        command: str | None = None,
        notify: bool = False,
        at_least: str | None = None,
        silent: str | None = None,
        from_start: bool = False,
        include_secrets: bool = False,
        **options: Unpack[Standing],
    ) -> AlertStatus:
        """Save standing queries over files, folders and globs. They cover all that is written from now on.

        `at_least` is a rate such as "5/1m", and `silent` a span such as "10m". `hsearch index --watch` runs the alert.
        """
        from .operations import saved_alerts

        self._tailing(options)  # This refuses options that are invalid.
        matching = checked_matching(options)
        if not paths or not (matching or (silent and not at_least)):
            raise HsearchError("an alert needs a path and a query, as in: hsearch alert add db app.log -q 'it failed'")
        alert = SavedAlert(
            name=name,
            paths=tuple(path_to_stand_over(path_or_kept_pipe(path, self.home)) for path in paths),
            matching=matching or Matching(),
            at_least=None if at_least is None else parse_rate(at_least),
            silent=None if silent is None else parse_span(silent, "--silent"),
            command=command or None,
            folder=real("."),
            notify=notify,
            include_secrets=include_secrets,
            created=time.time(),
        )
        return saved_alerts.add(self.home, alert, from_start)

    def alerts(self) -> list[AlertStatus]:
        """List the saved alerts, each with whether some process is running it."""
        from .operations import saved_alerts

        return saved_alerts.statuses(self.home, lambda text: self._on_event(Note(text)))

    def remove_alert(self, name: str) -> None:
        """Delete a saved alert and its history."""
        from .operations import saved_alerts

        saved_alerts.remove(self.home, name)

    def alert_history(self, name: str | None = None) -> list[Firing]:
        """List what one saved alert has raised, or all of them, oldest first."""
        from .operations import saved_alerts

        return saved_alerts.history(self.home, name)

    def mark_wrong(self, firing_id: str) -> Firing:
        """Teach a saved alert that the match with this id was wrong. Return that firing."""
        from .operations import saved_alerts

        return saved_alerts.mark_wrong(self.home, firing_id)

    def run_alerts(self, act: Callable[[SavedAlert, Firing], str | None]) -> Running[None, None]:
        """Run the saved alerts that no other process runs. This runs no command and shows no notification.

        `act` is called for each firing, on its alert's thread, and returns what went wrong, if anything did. The
        alert's place is saved once it has returned.
        """
        from .operations import saved_alerts

        run_all = partial(saved_alerts.run_all, self._call, self.home, self._choice, self._client.settings, act)
        return self._run(run_all, lambda event: None)

    def keep(self, name: str, source: int | IO[bytes] | IO[str] = 0) -> Pipe:
        """Make a pipe to give to `tail` or `follow`. What `source` gives is kept in the home, under this name.

        `source` is a file descriptor, or an unread file that has one, such as a subprocess's stdout.
        """
        return Pipe(self.home, name, _descriptor_of(source), lambda text: self._on_event(Note(text)))

    def status(self) -> Status:
        """Say what is indexed, what waits, and how much was skipped."""
        self.home.require_index()
        return self._call(StatusCall(), Status)

    def status_of(self, path: PathLike) -> PathStatus:
        """Return a path's progress, or say why it was skipped."""
        self.home.require_index()
        status = self._call(StatusCall(path=self._resolved(path)), PathStatus)
        if status.state == "not indexed":
            self.locate(path)  # This raises if the path doesn't exist either.
        return status

    def forget(self, target: PathLike) -> Erased:
        """Erase a path from every index and keep it out, or delete a kept pipe. Only a plain string can name a pipe."""
        path = path_text(target)
        if not os.path.isabs(path):
            path = os.path.join(os.getcwd(), path)
        name = target if isinstance(target, str) and is_a_name(target) else None
        if not (self.home.streams.exists() or self.home.transcripts.exists() or self.home.has_alerts()):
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
        """Make a recurrent encoder, in this process. Return its folder. `start` is --from; `steps` is by stage."""
        from .engines.training.recipe import recipe_for
        from .text.pairs import read_pairs

        origin = None if start is None else str(shipped_folder(os.fspath(start)) or real_path(start))
        recipe = recipe_for(model_named(base), layers, origin, model_named(teacher), steps or {}, batch, seed)
        text_folder = existing_path(folder)
        out_folder = Path(real_path(out))
        given_pairs = read_pairs(existing_path(pairs)) if pairs else []

        from .operations.train import train  # This loads torch, so it comes after the checks.

        library = self._client.library
        job = Job(self._hear)
        train(library, text_folder, as_tuple(exclude), given_pairs, out_folder, recipe, self._choice.device, job)
        return out_folder

    def stop(self) -> bool:
        """End the resident process, and with it every watch. Say whether there was one."""
        return self._client.stop(Job(self._hear))

    def _resolved(self, path: PathLike) -> str:
        """Return the absolute path, with links resolved, of a file, a folder or a kept pipe. It need not exist."""
        return real_path(path_or_kept_pipe(path, self.home))

    def _file(self, path: PathLike) -> str:
        located = self.locate(path)
        if os.path.isdir(located):
            raise HsearchError(f"{os.fspath(path)} is a folder: give a file")
        return located

    def _ears(self, include_secrets: bool) -> "Ears":
        from .text.recordings.hearing import Ears
        from .text.recordings.transcripts import Transcripts

        transcripts = Transcripts(self.home.transcripts, masked=not include_secrets)
        return Ears(transcripts, self._client.settings.whisper, self._choice.device, Job(self._hear))

    def _hearing_any_sound(self, include_secrets: bool) -> ToText:
        from .text.recordings.piped import with_sound_heard

        return partial(with_sound_heard, ears=self._ears(include_secrets))

    def _request(self, paths: Iterable[PathLike], options: Narrowing) -> Request:
        """Check the paths and the options that choose files, and build a request that has no query as yet."""
        return Request(
            text="",
            paths=tuple(map(self.locate, paths)),
            globs=as_tuple(options.get("globs", ())),
            bounds=as_tuple(options.get("bounds", ())),
            types=as_tuple(options.get("types", ())),
            since=as_timestamp(options.get("since"), parse_since),
            until=as_timestamp(options.get("until"), parse_until),
            zone=local_zone(),
        )

    def _lines_from(self, call: LinesCall) -> Iterator[MatchingLine]:
        """Ask for lines in ever larger batches, so that the first come soon and the rest come cheaply."""
        told: set[str] = set()
        while True:
            batch = self._call(call, LineBatch)
            for note in batch.notes:
                if note not in told:
                    told.add(note)
                    self._on_event(Note(note))
            yield from batch.lines
            if batch.is_last:
                return
            last = batch.lines[-1].location
            request = replace(call.request, limit=min(8 * call.request.limit, _MOST_LINES))
            call = replace(call, request=request, after=(last.path, last.line), fresh=False)

    def _checked_like(self, like: Like) -> Like:
        """Return the example with its path made absolute.

        Raise HsearchError if it is no file, or its line is below 1.
        """
        if like.line is not None and like.line < 1:
            raise HsearchError(f"--like {like.path}:{like.line}: lines count from 1")
        path = self.locate(like.path)
        if not os.path.isfile(path):
            raise HsearchError(f"--like {like.path}: give a file, or FILE:LINE")
        return Like(path, like.line)

    def _index_call(
        self,
        paths: Iterable[PathLike],
        watch: bool,
        exclude: Words,
        hidden: bool | None,
        secrets: bool | None,
        pictures: bool | None,
    ) -> IndexCall:
        """Check the paths and the options, and build the call that indexes them."""
        from .files.git import git_environment

        named = tuple(map(self.locate, paths))
        if not named and not self.home.index_folders():
            raise HsearchError("nothing to index yet: name a folder, as in `hsearch index ~/docs`")
        if secrets and (not named or any(map(os.path.isdir, named))):
            raise HsearchError("--include-secrets takes files: name each one whose secrets are to be indexed")
        return IndexCall(
            paths=named,
            watch=watch,
            hidden=hidden,
            pictures=pictures,
            exclude=as_tuple(exclude),
            include_secrets=secrets,
            working_folder=real(".") if exclude else "/",
            settings_file=str(settings_path()),
            git_environment=git_environment(),
        )

    def _events_call(self, paths: Iterable[PathLike], options: Records) -> EventsCall:
        """Check the options that `events` and `timeline` share, and build their call."""
        query = options.get("query")
        limit = options.get("limit")
        if limit is not None and limit < 1:
            raise HsearchError("limit must be 1 or more")
        named = tuple(map(self.locate, paths))
        if not named and not self.home.index_folders():
            raise HsearchError("name a log or a folder, as in `hsearch events app.log`")
        return EventsCall(
            paths=named,
            query=clean_query(query) if query else None,
            since=as_timestamp(options.get("since"), parse_since),
            until=as_timestamp(options.get("until"), parse_until),
            limit=limit,
            zone=local_zone(),
            only_indexed=options.get("only_indexed", False),
            bounds=as_tuple(options.get("bounds", ())),
            settings_file=str(settings_path()),
        )

    def _tail_call(
        self,
        files: Iterable[PathLike | Pipe],
        watch: bool,
        secrets: bool | None,
        passes_on_unkept: bool = False,
    ) -> tuple[TailCall, Pipe | None]:
        """Make the call that indexes these files, and start copying the pipe if one of them is a pipe."""
        pipes = []
        names = []
        for file in files:
            if isinstance(file, Pipe):
                pipes.append(file)
                names.append(str(file.path))
            else:
                names.append(followable_path(path_or_kept_pipe(file, self.home), may_be_absent=watch))
        if not names or len(pipes) > 1:
            raise HsearchError("name at least one file, and at most one pipe")
        pipe = pipes[0] if pipes else None
        follows = watch or pipe is not None
        call = TailCall(
            files={name: real(name) for name in names},
            follow=follows,
            # The bookmarks are taken now, so that lines written while the model loads count as new.
            bookmarks={name: at_end_of(name) for name in names} if follows else {},
            include_secrets=secrets,
        )
        if pipe:
            pipe.start(passes_on_unkept, self._hearing_any_sound(bool(secrets)))
        return call, pipe

    def _tailing(self, options: Standing, will_index: bool = False) -> "Tailing | None":
        """Prepare to match the standing queries in these options, or return None if there are none."""
        matching = checked_matching(options)
        if matching is None:
            return None
        if will_index:
            self._client.warm_up()  # The resident process starts while this one imports.

        from .operations.standing import Tailing

        return Tailing(self._call, self.home, self._choice, matching, self._client.settings)

    def _rewritten(self, request: Request, how: Rewrite) -> str:
        """Return the text to embed for a query, once the user's language model has expanded it."""
        from .operations.rewrite import rewritten

        if request.like:
            raise HsearchError("--rewrite expands a query's words, and --like has none")
        if request.mode == "keyword":
            raise HsearchError("--rewrite changes what is embedded, and --mode keyword embeds nothing")
        expanded = rewritten(request.text, self._client.settings, self.home)
        self._on_event(Note(f"rewritten as: {expanded}"))
        return expanded if how == "replace" else f"{request.text}\n{expanded}"

    def _call(self, call: Call, returns: type[T], job: Job | None = None) -> T:
        """Make a call. If its model brings code that the user then agrees to run, make it again with that consent."""
        job = job or Job(self._hear)
        try:
            return self._client.call(replace(call, choice=self._choice), returns, job)
        except ConsentNeeded as needed:
            may_load_a_new_model = isinstance(call, IndexCall | TailCall | CompareCall)
            if not may_load_a_new_model or not self._is_trusted(needed):
                raise
            choice = replace(self._choice, trust=needed.identity)
            if isinstance(call, CompareCall):  # A filter has no index that would remember it.
                self._choice = choice
            return self._client.call(replace(call, choice=choice), returns, job)

    def _is_trusted(self, needed: ConsentNeeded) -> bool:
        return self._trust(needed) if callable(self._trust) else self._trust

    def _run(
        self, work: Callable[[Job], T], pick: Callable[[Event], Picked | None], ended: threading.Event | None = None
    ) -> Running[Picked, T]:
        """Start `work` on a thread. The result yields what `pick` finds in its events, and finishes at `ended`."""

        def hear_and_pick(event: Event) -> Picked | None:
            self._on_event(event)
            return pick(event)

        return Running(work, hear_and_pick, ended)

    def _hear(self, event: Event | PathsNamed) -> None:
        if not isinstance(event, PathsNamed):
            self._on_event(event)


def _summary_in(event: Event) -> Summary | None:
    return event.summary if isinstance(event, Indexed) else None


def _match_in(event: Event) -> Match | None:
    return event if isinstance(event, Match) else None


def _descriptor_of(source: int | IO[bytes] | IO[str]) -> int:
    return source if isinstance(source, int) else source.fileno()
