"""Runs standing queries beside the indexing of the same files.

They run in the caller's process, and ask the resident one only to run the models on what is new to them. So no
alert waits for indexing or ends with it, and none is lost or repeated when that process dies or is replaced.
"""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Literal, Protocol, TypeVar

from msgspec.structs import replace

from hare_cli.alerts.followed import Followed
from hare_cli.alerts.judge import Judge
from hare_cli.alerts.models import Models
from hare_cli.alerts.piped import Piped
from hare_cli.alerts.places import Bookmarks, Places
from hare_cli.alerts.service import Similarities, TextsInOrder
from hare_cli.alerts.spoken import Spoken
from hare_cli.alerts.standing import Together, best_of, matches_in
from hare_cli.engines.spec import EngineChoice
from hare_cli.errors import Cancelled, HsearchError, explain
from hare_cli.files.bookmarks import places_of
from hare_cli.files.pipes import Pipe
from hare_cli.logs.formats import compiled
from hare_cli.store.selection_file import unmasked_files
from hare_cli.system.endpoint import Endpoint
from hare_cli.system.home import Home
from hare_cli.system.job import Job, PathsNamed
from hare_cli.system.settings import Settings
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.recordings.hearing import Ears
from hare_cli.text.recordings.transcripts import Transcripts
from hare_cli.text.source import Access, access_to
from hare_cli.types import Event, Matching, Started, Tailed

from .calls import Call, CompareCall, Compared, EntailCall, Entailed, TailCall, TextRun
from .recordings import recordings_among

T = TypeVar("T")
Start = Literal["beginning", "last place", "now"]

# Matching starts at once. For small files, the watch says so only when they are indexed too, or after some seconds.
_SMALL_BYTES = 1 << 20
_CATCH_UP_SECONDS = 10.0
_SAVE_SECONDS = 2.0
_REFRESH_SECONDS = 600.0  # A place that hasn't moved is written again this often, to show that its watch still runs.
_SAVE_AFTER_MATCH_SECONDS = 0.1
_RETRY_SECONDS = 5.0, 120.0  # the first pause after indexing has failed, and the longest


class Caller(Protocol):
    def __call__(self, call: Call, returns: type[T], job: Job) -> T: ...


class Ask(Protocol):
    def __call__(self, call: Call, returns: type[T]) -> T: ...


class ServiceByCalls:
    """Serves standing queries as their `ModelService`. Each question is a call, which any process may answer."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def compare(self, queries: Sequence[str], examples: Sequence[str], runs: Sequence[TextsInOrder]) -> Similarities:
        """Have the model's process compute the cosine of each text with each query and each example.

        A run is consecutive texts, with the recurrent model's state before them. This only converts to and from the
        records that cross the socket.
        """
        readings = tuple(TextRun(run.texts, run.state, goes_on=run.wants_state) for run in runs)
        call = CompareCall(queries=tuple(queries), examples=tuple(examples), readings=readings)
        compared = self._ask(call, Compared)
        return Similarities(
            cosines=compared.cosines,
            states=compared.states,
            unrelated=compared.unrelated,
            fitted_on=compared.fitted_on,
            readable=compared.readable,
        )

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        entailed = self._ask(EntailCall(pairs=tuple(pairs)), Entailed)
        if entailed.failure:
            raise HsearchError(entailed.failure)
        return entailed.log_odds


class Tailing:
    """Runs standing queries in one of three ways: following files, ranking whole files, or filtering a pipe."""

    def __init__(self, call: Caller, home: Home, choice: EngineChoice, matching: Matching, settings: Settings) -> None:
        """Set up standing queries, which are matched against text as it arrives.

        `call` runs an operation, here or in the resident process. `choice` picks the embedding model, `matching` has
        the queries and their options, and `settings` the user's log formats and any language model that is to judge.
        """
        self._call = call
        self._home = home
        self._choice = choice
        self._matching = matching
        self._endpoint = Endpoint.named_in(settings, "--judge llm") if matching.judge == "llm" else None
        self._whisper = settings.whisper
        self.formats = compiled(settings.log_formats)

    def follow(self, call: TailCall, start: Start, pipe: Pipe | None, job: Job) -> Tailed:
        """Emit matches as the files grow, and index them meanwhile, until the job is told to finish.

        Reading begins at `start`: each file's beginning, where an earlier run of these queries stopped, or now. The
        place reached is saved as it goes. `pipe` is piped input that is being saved to one of the files, and what can't
        be saved is matched too. Return the result of the indexing.
        """
        places = Places(self._home, self._matching)
        if start == "beginning":
            starts: Bookmarks = dict.fromkeys(call.files, ())
        else:
            starts = places.starts(call.bookmarks, start == "last place", job.say)
        recordings = recordings_among(call.files)
        # What is said last must be heard before the index takes in what is there, and ends.
        finishing = threading.Event() if recordings else job.finishing
        with self._while_indexing(replace(call, caller_listens=True), job, finishing) as indexing:
            with ExitStack() as stack:
                texts = {name: marks for name, marks in starts.items() if name not in recordings}
                files = stack.enter_context(closing(self._open(call, texts, job)))
                spoken = [stack.enter_context(closing(self._listen(call, name, starts, job))) for name in recordings]
                unkept = [stack.enter_context(closing(self._unkept_text_of(pipe, call)))] if pipe else []
                judge = self.judge(job, indexing)
                size = sum(bookmark.offset for name in texts for bookmark in call.bookmarks.get(name, ()))
                # Small files get a moment to be indexed before the user is told that the watch has begun.
                patience = _CATCH_UP_SECONDS if size < _SMALL_BYTES else 0
                threading.Thread(target=indexing.announce, args=[patience], daemon=True).start()
                keeper = _PlaceKeeper(places, [files, *spoken], job)
                for event in matches_in(Together(files, *spoken, *unkept), judge, job, after_each_step=keeper.keep_up):
                    job.emit(event)
                    keeper.has_matched = True
                keeper.save()
            finishing.set()
            return indexing.result()

    def best(self, call: TailCall, limit: int, pipe: Pipe | None, job: Job) -> Tailed:
        """Find the best matches of whole files, and emit each as an event as soon as they are known.

        The files are indexed meanwhile, and piped input is first saved to its end. Return the result of the indexing,
        with at most `limit` matches and the number of further ones.
        """
        with self._while_indexing(call, job, job.finishing) as indexing:
            judge = self.judge(job, indexing, best=limit)
            if recordings_among(call.files):  # They have no text until the index has heard them.
                indexing.result()
            while pipe and not pipe.ended.is_set():
                job.check(0.02)
            with closing(self._open(call, dict.fromkeys(call.files, ()), job, once=True)) as lines:
                matches, more = best_of(matches_in(lines, judge, job, is_live=False), limit)
            for match in matches:
                job.emit(match)
            return replace(indexing.result(), matches=tuple(matches), more_matches=more)

    def filter(self, lines: Piped, job: Job) -> None:
        """Report the matches in a pipe, which is neither kept nor indexed."""
        with closing(lines):
            for event in matches_in(lines, self.judge(job), job, tells_of_lag=not lines.is_a_file):
                job.emit(event)

    def _unkept_text_of(self, pipe: Pipe, call: TailCall) -> Piped:
        """Open the piped input that can't be saved to its file, as on a full disk, so that it is still matched.

        Its secrets are masked unless the call includes them.
        """
        with pipe.unkept() as unkept:
            masked = not call.include_secrets
            return Piped(unkept.descriptor, self._matching.context, masked, unkept.was_read, self.formats)

    def judge(self, job: Job, indexing: "_IndexingThread | None" = None, best: int | None = None) -> Judge:
        """Make the judge, which decides what text matches the queries, with models that it reaches through calls.

        Its first call may wait for the `indexing` thread to choose an engine. `best` is how many matches are wanted, if
        whole files are ranked.
        """
        # Making an index settles which engine it has, and may ask for consent to that engine's code.
        may_make_an_index = self._choice.names_one or not self._home.index_folders()

        def ask(call: Call, returns: type[T]) -> T:
            """Run a call to a model and return its result, once any new index has settled which model that is."""
            while indexing and may_make_an_index and not indexing.has_chosen.wait(0.02):
                job.check()
            asking = Job(job.emit)  # It is cancelled with `job`, but a request to finish doesn't reach it.
            asking.cancelled = job.cancelled
            try:
                return self._call(call, returns, asking)
            except OSError as error:  # The home can't be made on a full disk, for one.
                raise HsearchError(explain(error)) from error

        models = Models(ServiceByCalls(ask), self._matching.judge, self._endpoint, job.say)
        return Judge(self._matching, models, job.say, best)

    def _open(self, call: TailCall, starts: Bookmarks, job: Job, once: bool = False) -> Followed:
        """Start reading the call's files at `starts`. With `once`, they are read to their ends and not followed."""
        unmasked = self._unmasked_in(call)

        def access(path: str) -> Access:
            return access_to(path, unmasked, self._home)

        heard = Surroundings(transcripts=str(self._home.transcripts))
        return Followed(starts, access, self._matching.context, job.say, once, self.formats, heard)

    def _listen(self, call: TailCall, name: str, starts: Bookmarks, job: Job) -> Spoken:
        transcripts = Transcripts(self._home.transcripts, masked=call.files[name] not in self._unmasked_in(call))
        ears = Ears(transcripts, self._whisper, self._choice.device, job)
        return Spoken(name, starts[name], ears, self._matching.context)

    def _unmasked_in(self, call: TailCall) -> frozenset[str]:
        """Return the files whose secrets are shown. If the call doesn't say, they are those that the index shows."""
        if call.include_secrets is None:
            return frozenset(unmasked_files(self._home, self._choice))
        return frozenset(call.files.values() if call.include_secrets else ())

    @contextmanager
    def _while_indexing(self, call: TailCall, job: Job, finishing: threading.Event) -> Iterator["_IndexingThread"]:
        """Index the same files for as long as the block runs, or until `finishing` is set.

        Yield the thread that does so. Leaving the block cancels the job. If `hsearch stop` was what cancelled it, raise
        HsearchError in place of Cancelled.
        """
        indexing = _IndexingThread(self._call, call, self._home, job, finishing)
        try:
            yield indexing
        except Cancelled:
            if indexing.was_stopped:
                raise HsearchError("the resident process was stopped") from None
            raise
        finally:
            job.cancelled.set()


class _PlaceKeeper:
    """Saves how far a watch has come: soon after each match, and otherwise now and then."""

    def __init__(self, places: Places, files: Sequence[Followed | Spoken], job: Job) -> None:
        """Prepare to save how far the followed `files` have been read, in `places`, so that a later run can resume."""
        self.has_matched = False  # since the last save
        self._places = places
        self._files = files
        self._job = job
        self._saved_at = -math.inf  # when `save` last ran, even if it had nothing new to write
        self._written_at = -math.inf  # when it last wrote
        self._saved_places: object = None  # what it wrote then

    def keep_up(self) -> None:
        pause = _SAVE_AFTER_MATCH_SECONDS if self.has_matched else _SAVE_SECONDS
        if time.monotonic() >= self._saved_at + pause:
            self.save()

    def save(self) -> None:
        """Save how far each followed file has been read, so that a later run can resume there.

        Places that haven't moved are written only now and then, to show that the watch still runs. The write waits
        until the caller has taken all the matches so far, so that none is lost if the process dies.
        """
        self.has_matched = False
        self._saved_at = time.monotonic()
        bookmarks = {name: marks for files in self._files for name, marks in files.bookmarks().items()}
        places = places_of(bookmarks)
        if places != self._saved_places or self._saved_at > self._written_at + _REFRESH_SECONDS:
            self._saved_places = places
            self._written_at = self._saved_at
            self._job.once_heard(partial(self._places.save, bookmarks))


class _IndexingThread:
    """Indexes on a thread of its own. After a failure it says so and tries again, and matching is none the worse.

    Only `hsearch stop`, which is meant to end every watch, ends the matching too.
    """

    def __init__(self, caller: Caller, call: TailCall, home: Home, job: Job, finishing: threading.Event) -> None:
        """Start a thread that indexes the call's files through `caller`, while this one matches queries in them."""
        self.has_chosen = threading.Event()  # It is set once there is an index, or once making one has failed.
        self.was_stopped = False  # whether `hsearch stop` ended it
        self._caller = caller
        self._call = call
        self._home = home
        self._job = job
        self._finishing = finishing
        self._last_stop = home.last_stop()  # A different time later on means that `hsearch stop` has run.
        self._has_caught_up = threading.Event()  # set once the existing text is indexed, or a try has failed
        self._failure: Exception | None = None  # the last try's error, until indexing resumes
        self._tailed: Tailed | None = None  # the result
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def announce(self, patience: float) -> None:
        """Say that the watch has begun, once the index has caught up or that many seconds have passed."""
        self._has_caught_up.wait(patience)
        with suppress(Cancelled):
            self._job.emit(Started())

    def result(self) -> Tailed:
        """Wait for the indexing thread to end, and return its result.

        If it has none, raise Cancelled if the job was cancelled, and otherwise the last try's error.
        """
        self._thread.join()
        if self._tailed:
            return self._tailed
        self._job.check()
        raise self._failure or Cancelled

    def _run(self) -> None:
        """Run the indexing call and store its result. After a failure, try again with ever longer pauses.

        A call that doesn't follow its files gets one try, and a job that is finishing gets one last try. Cancelling
        ends it quietly. If the index was deleted, only wait for the job to finish.
        """
        job = Job(self._hear, self._finishing)
        job.cancelled = self._job.cancelled
        pause, longest_pause = _RETRY_SECONDS
        with suppress(Cancelled):
            while True:
                is_the_last_try = not self._call.follow or job.finishing.is_set()
                try:
                    self._tailed = self._caller(self._call, Tailed, job)
                    return
                except Cancelled:
                    raise
                except Exception as error:
                    self._note_failure(error, will_retry=not is_the_last_try)
                if is_the_last_try:
                    return
                self._wait(pause)
                if self._was_removed():  # The user deleted it, and another try would bring it back.
                    self._wait(math.inf)
                    return
                pause = min(2 * pause, longest_pause)

    def _note_failure(self, error: Exception, will_retry: bool) -> None:
        """Record that a try at indexing failed, and release the threads that wait for its progress.

        If it will be tried again, tell the user, once for each spell of failures. Raise Cancelled instead if `hsearch
        stop` has been run.
        """
        self._check_for_stop()
        if will_retry and self._failure is None:
            self._job.say(f"indexing has stopped, and matching goes on: {explain(error)}")
        self._failure = error
        self.has_chosen.set()
        self._has_caught_up.set()

    def _wait(self, seconds: float) -> None:
        """Wait this long, or until the watch is told to finish."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._finishing.is_set():
            self._job.check(0.1)
            self._check_for_stop()

    def _check_for_stop(self) -> None:
        """End the whole watch if `hsearch stop` has been run since it began."""
        if self._home.last_stop() not in (None, self._last_stop):
            self.was_stopped = True
            self._job.cancelled.set()
            raise Cancelled

    def _was_removed(self) -> bool:
        """Say whether the index that an earlier try wrote to is gone."""
        return self._call.resumed and not self._home.index_folders()

    def _hear(self, event: Event | PathsNamed) -> None:
        """Note what an event says of the indexing's progress, and pass on those that are for the user.

        PathsNamed says that the index exists and has the call's paths, so a retry mustn't add them again. Started says
        that the files' existing text is indexed.
        """
        if isinstance(event, PathsNamed):
            self._call = replace(self._call, resumed=True)
            self.has_chosen.set()
        elif isinstance(event, Started):
            self._has_caught_up.set()
            if self._failure:
                self._failure = None
                self._job.say("indexing has resumed")
        else:
            self._job.emit(event)
