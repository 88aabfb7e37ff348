"""Before a query, takes in the files that have changed, for as long as the query can wait.

The resident process keeps a watch, and so looks only at what it has heard of. Any other process walks.
"""

import math
import threading
import time
from contextlib import suppress
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.files.paths import upwards
from hare_cli.files.watch import Watcher
from hare_cli.ingest.changes import Changes
from hare_cli.ingest.indexer import Hooks, Indexer
from hare_cli.ingest.tasks.handler import BULK, URGENT, Priority
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job

from . import naming
from .calls import PulseCall, SearchingCall
from .library import Library

_LONGEST_SECONDS = 60.0  # that the resident process goes on for after the answer. More than that is for `index`.
_REST_SECONDS = 3.0  # without another query, before upkeep
_COMMIT_SECONDS = 0.5  # The query can see only what is committed by the time it stops waiting.
_MOST_DEFERRED = 1000  # paths; past this many, the folders that are followed stand for them


def catch_up_briefly(
    library: Library, store: Store, embedder: Embedder, call: SearchingCall | PulseCall, job: Job
) -> list[str]:
    """Index the files that have changed, for as long as a query may wait, and return the paths still behind.

    Those are files, or folders if the walk hasn't ended. With the setting `fresh_seconds` at 0, do nothing. A pulse,
    which is a search screen's regular poll, starts no new catch-up while one is under way.
    """
    if not library.settings.fresh_seconds:
        return []
    with _lock:
        notes = _notes.setdefault(store, _Notes())
        # Several pulses come each second, and would never let a catch-up end.
        if isinstance(call, PulseCall) and notes.is_catching_up():
            return sorted(notes.unseen.copy())
        catch_up = _CatchUp(library, store, embedder, call, notes)
    return catch_up.wait(job, needs_model=isinstance(call, PulseCall) or call.request.mode != "keyword")


class _Notes:
    """Holds what one query leaves for the next. Only the catch-up that is running touches it."""

    def __init__(self) -> None:
        """Start the notes that one query's indexing of changed files, its catch-up, leaves for the next query's."""
        self.watcher: Watcher | None = None  # Only the resident process has one.
        self.unseen: set[str] = set()  # paths that may have changed, and have yet to be looked at
        self.unencoded: set[str] = set()  # files that were taken in, and may lack vectors
        self.latest: _CatchUpJob | None = None  # the job of the newest catch-up
        self.is_untidy = False  # whether a catch-up has committed anything since the last upkeep

    def is_catching_up(self) -> bool:
        """Say whether a catch-up is under way, and nothing has changed since it began."""
        return bool(self.latest and not self.latest.over.is_set() and self.watcher and not self.watcher.is_due())


_notes: WeakKeyDictionary[Store, _Notes] = WeakKeyDictionary()
_lock = threading.Lock()


class _CatchUpJob(Job):
    """The next catch-up cancels this job, but not before its own query has stopped waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.answered = threading.Event()  # Its query has stopped waiting.
        self.over = threading.Event()  # It no longer touches the notes.
        self._ends = time.monotonic() + _LONGEST_SECONDS

    def check(self, wait: float = 0) -> None:
        if time.monotonic() > self._ends:
            self.cancelled.set()
        super().check(wait)


class _CatchUp:
    """Catches up for one query. It has a thread of its own, so that the query can stop waiting at any point."""

    def __init__(
        self, library: Library, store: Store, embedder: Embedder, call: SearchingCall | PulseCall, notes: _Notes
    ) -> None:
        """Start a thread that indexes changed files before a query, and takes over from the last such thread.

        `notes` has what earlier queries left undone.
        """
        self._library = library
        self._store = store
        self._embedder = embedder
        self._call = call
        self._notes = notes
        self._job = _CatchUpJob()
        self._ready = threading.Event()  # The query has nothing more to wait for.
        self._deadline = time.monotonic() + library.settings.fresh_seconds  # when the query stops waiting
        self._changes: Changes | None = None  # what the walk found
        self._has_walked = False
        self._error: Exception | None = None  # an unforeseen failure, for the query to raise
        earlier = notes.latest
        notes.latest = self._job
        threading.Thread(target=self._run, args=[earlier], name="fresh").start()

    def wait(self, job: Job, needs_model: bool) -> list[str]:
        """Wait until the changed files are indexed or the time is up, and return the paths that are still behind.

        Loading the model doesn't count against that time. Afterwards the resident process, which outlives the query,
        lets the work go on, and any other process cancels it. An unforeseen error in the work is raised here.
        """
        try:
            if needs_model:
                self._load_model()
            while not self._ready.wait(0.02) and time.monotonic() < self._deadline:
                job.check()
        finally:
            self._job.answered.set()
            if not self._library.is_resident:
                self._job.cancelled.set()
        if self._error:
            raise self._error
        return self._behind()

    def _behind(self) -> list[str]:
        """Return the changed files that aren't committed yet or, if the walk hasn't ended, all that it covers."""
        if not self._has_walked:
            return sorted(self._notes.unseen.copy()) or self._store.selection().paths()
        changes = self._changes
        if not changes:
            return []
        files = self._store.files

        def is_behind(path: str) -> bool:
            """Say whether the index lacks a full reading of this file that is as new as what the walk saw."""
            stamp = changes.files.found.get(path)
            if not stamp or path in changes.report.skipped:
                return False
            record = files.at(path)
            return not (record and record.complete and record.stamp.ctime >= stamp.ctime)

        return [path for path in changes.changed if is_behind(path)]

    def _load_model(self) -> None:
        """Load the model, and then start the query's time afresh. Loading takes seconds, and new text needs it."""
        self._deadline = math.inf
        try:
            self._embedder.has_model()
        finally:
            self._deadline = time.monotonic() + self._library.settings.fresh_seconds

    def _run(self, earlier: _CatchUpJob | None) -> None:
        """Take over from the `earlier` catch-up, once its query has been answered, and do the work.

        A catch-up is the thread that indexes changed files before a query. However this one ends, its query and the
        next catch-up are released. An unforeseen error is stored for the query to raise.
        """
        try:
            if earlier:
                earlier.answered.wait()
                earlier.cancelled.set()  # What it leaves undone is still in the notes.
                earlier.over.wait()
            # The next `index` does the same work, and shows any failure.
            with suppress(Cancelled, HsearchError, OSError):
                self._work()
        except Exception as error:
            self._error = error
        finally:
            self._ready.set()
            self._job.over.set()

    def _work(self) -> None:
        """Index the changed files, and then let the waiting query go on.

        Only the resident process has a watcher. After a pause it also does a full walk if one is due, and tidies the
        index, unless the next query cancels this job first.
        """
        store = self._store
        notes = self._notes
        job = self._job
        self._listen()
        self._update()
        self._ready.set()
        if not notes.watcher or not (notes.is_untidy or notes.watcher.is_scan_due()):
            return
        job.check(_REST_SECONDS)
        if notes.watcher.is_scan_due():  # Events are only hints.
            notes.unseen |= set(store.selection().paths())
            self._update()
        notes.is_untidy = False
        job.over.set()  # A query needn't wait for upkeep.
        upkeep.at_rest(store, job)

    def _listen(self) -> None:
        """Add the paths that may have changed to `notes.unseen`, for the next update to look at.

        The long-lived resident process keeps a file watcher, and adds what that has heard of. It leaves unwatched the
        paths that a running watch or `index` follows. Any other process has to look at all the indexed paths.
        """
        notes = self._notes
        selection = self._store.selection()
        if self._library.is_resident:
            watcher = notes.watcher or Watcher(str(self._store.home.path), lambda text: None)
            notes.watcher = watcher
            followed = self._library.followed_in(self._store)  # The system allows only so many watches.
            folders = [path for path in selection.folders if not _is_followed(path, followed)]
            files = [path for path in selection.files if not _is_followed(path, followed)]
            watcher.watch(folders, files, selection=selection)
            watcher.expect_writes(lambda: {record.path: record.stamp for record in self._store.files.all()})
            notes.unseen |= watcher.take_now()
        else:
            notes.unseen = set(selection.paths())

    def _update(self) -> None:
        """Read and encode the changes among the unseen paths, but defer those that a watch or `index` is following.

        `notes.unseen` has the paths that may have changed, and only the deferred ones stay in it once the text is
        committed. `notes.unencoded` has files that an earlier query read and that may still lack vectors.
        """
        notes = self._notes
        followed = self._library.followed_in(self._store)
        deferred = {path for path in notes.unseen if _is_followed(path, followed)}
        if len(deferred) > _MOST_DEFERRED:
            notes.unseen = (notes.unseen - deferred) | followed
            deferred = set(followed)
        scopes = notes.unseen - deferred
        if not scopes and not notes.unencoded:
            self._has_walked = True
            return
        started = time.thread_time()
        self._take_up_settings()

        def choose(changes: Changes) -> Changes:
            """Tell the watcher of the finished walk, and return the changes that no other running command follows."""
            if notes.watcher and scopes:
                notes.watcher.scanned(scopes, time.thread_time() - started, changes.files.skipped)
            deferred.update(path for path in changes.changed if _is_followed(path, followed))
            chosen = changes._replace(
                changed=[path for path in changes.changed if path not in deferred],
                missing=[record for record in changes.missing if not _is_followed(record.path, followed)],
            )
            self._prepare_to_read(chosen)
            return chosen

        def on_text() -> None:
            notes.unseen = deferred

        Indexer(self._store, self._embedder, self._job).update(
            scopes,
            (URGENT, BULK),
            also_finish=set(notes.unencoded),
            touched_only=True,
            commit_seconds=_COMMIT_SECONDS,
            hooks=Hooks(choose, on_text, self._before_tasks, self._after_tasks),
        )

    def _prepare_to_read(self, changes: Changes) -> None:
        """Note the changes that a walk found, and load the model if any file is new or has another stamp.

        The waiting query learns from them what is behind, and the next query which files may lack vectors and that the
        index needs tidying. The model's tokenizer is needed to cut text into passages.
        """
        self._changes = changes
        self._has_walked = True
        if changes.changed or changes.missing:
            self._notes.is_untidy = True
        self._notes.unencoded.update(changes.changed)
        files = self._store.files
        for path in changes.changed:
            record = files.at(path)
            if not record or record.stamp != changes.files.found.get(path):
                self._load_model()
                return

    def _before_tasks(self, priority: Priority) -> None:
        """Release the query if these tasks would have to queue behind other work."""
        if priority.is_busy_in(self._store):
            self._ready.set()

    def _after_tasks(self) -> None:
        """Release the query before any upkeep, unless this process may end with its answer."""
        self._notes.unencoded = set()
        if self._library.is_resident:
            self._ready.set()

    def _take_up_settings(self) -> None:
        """Add the excludes that the settings have gained since the last `index` to the index's rules."""
        known = self._store.selection().general
        if self._call.settings_file:
            general = naming.general_rules(self._call.settings_file, known.git_environment)
            # A query may have been given other settings, so it only ever narrows.
            excluded = tuple(glob for glob in general.exclude if glob not in known.exclude and glob[0] != "!")
            if excluded:
                with self._store.changing_selection() as selection:
                    selection.general = replace(selection.general, exclude=(*selection.general.exclude, *excluded))


def _is_followed(path: str, followed: set[str]) -> bool:
    return not followed.isdisjoint(upwards(path))
