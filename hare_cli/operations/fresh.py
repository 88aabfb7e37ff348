"""Before a query, takes in the files that have changed, for as long as the query can wait.

The resident process keeps a watch, and so looks only at what it has heard of. Any other process scans.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from hare_cli.engines.runner import Embedder
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.files.paths import upwards
from hare_cli.files.watch import Watcher
from hare_cli.ingest.reading import Reader
from hare_cli.ingest.rotated import adopt_rotated
from hare_cli.ingest.scan import Changes, find_changes, take_in
from hare_cli.ingest.vectors import Filler
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.system.locks import is_taken

from . import naming
from .calls import PulseCall, QueryCall
from .library import Library

_LONGEST_SECONDS = 60.0  # that the resident process goes on for after the answer. More than that is for `index`.
_REST_SECONDS = 3.0  # without another query, before upkeep
_MOST_DEFERRED = 1000


def catch_up_briefly(
    library: Library, store: Store, embedder: Embedder, call: QueryCall | PulseCall, job: Job
) -> list[str]:
    """Gives the files that are still behind, or the folders that it had no time to look through."""
    if not library.settings.fresh_seconds:
        return []
    with _lock:
        notes = _notes[store] = _notes.get(store) or _Notes()
        if isinstance(call, PulseCall) and notes.is_in_hand():  # Several come each second, and would never let it end.
            return sorted(notes.unseen.copy())
        round = _Round(library, store, embedder, call, notes)
    return round.wait(job, needs_model=isinstance(call, PulseCall) or call.request.mode != "keyword")


class _Notes:
    """What one query leaves for the next. Only the round that is running touches it."""

    def __init__(self) -> None:
        self.watcher: Watcher | None = None
        self.unseen: set[str] = set()  # paths that may have changed, and have yet to be looked at
        self.unencoded: set[str] = set()  # files that were taken in, and may lack vectors
        self.latest: _Turn | None = None
        self.is_untidy = False

    def is_in_hand(self) -> bool:
        """A round is under way, and nothing has changed since it began."""
        return bool(self.latest and not self.latest.over.is_set() and self.watcher and not self.watcher.is_due())


_notes: WeakKeyDictionary[Store, _Notes] = WeakKeyDictionary()
_lock = threading.Lock()


class _Turn(Job):
    """A round's hold on the notes. The next round cancels it, but not before its own query has stopped waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.answered, self.over = threading.Event(), threading.Event()
        self._ends = time.monotonic() + _LONGEST_SECONDS

    def check(self, wait: float = 0) -> None:
        if time.monotonic() > self._ends:
            self.cancelled.set()
        super().check(wait)


class _Round:
    """One query's catching up. It has a thread of its own, so that the query can stop waiting at any point."""

    def __init__(
        self, library: Library, store: Store, embedder: Embedder, call: QueryCall | PulseCall, notes: _Notes
    ) -> None:
        self._library, self._store, self._embedder, self._call, self._notes = library, store, embedder, call, notes
        self._job, self._ready = _Turn(), threading.Event()
        self._deadline = time.monotonic() + library.settings.fresh_seconds
        self._changes: Changes | None = None
        self._is_scanned = False
        self._error: Exception | None = None
        earlier, notes.latest = notes.latest, self._job
        threading.Thread(target=self._run, args=[earlier], name="fresh").start()

    def wait(self, job: Job, needs_model: bool) -> list[str]:
        try:
            if needs_model:
                self._off_the_clock(self._embedder.has_model)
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
        if not self._is_scanned:
            return sorted(self._notes.unseen.copy()) or self._store.selection().paths()
        if not (changes := self._changes):
            return []
        files, found = self._store.files, changes.files.found

        def is_in(path: str) -> bool:
            record, stamp = files.at(path), found.get(path)
            is_read = record and stamp and record.complete and record.stamp.ctime >= stamp.ctime
            return bool(is_read) or not stamp or path in changes.report.skipped

        return [path for path in changes.changed if not is_in(path)]

    def _off_the_clock(self, load: Callable[[], object]) -> None:
        """Loading the model takes seconds, and new text is cut into passages by its tokens."""
        self._deadline = math.inf
        try:
            load()
        finally:
            self._deadline = time.monotonic() + self._library.settings.fresh_seconds

    def _run(self, earlier: _Turn | None) -> None:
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
        store, notes, job = self._store, self._notes, self._job
        self._listen()
        self._take_in()
        self._encode()
        if not notes.watcher and notes.is_untidy:  # This process may end with its answer.
            notes.is_untidy = False
            upkeep.while_busy(store, job)
        self._ready.set()
        if notes.watcher and notes.is_untidy:  # If a file keeps growing, the rest below never comes.
            upkeep.while_busy(store, job)
        if notes.watcher and (notes.is_untidy or notes.watcher.is_scan_due()):
            job.check(_REST_SECONDS)
            if notes.watcher.is_scan_due():  # Events are only hints.
                notes.unseen |= set(store.selection().paths())
                self._take_in()
                self._encode()
            notes.is_untidy = False
            job.over.set()  # A query needn't wait for upkeep.
            upkeep.at_rest(store, job)

    def _listen(self) -> None:
        notes, selection = self._notes, self._store.selection()
        if self._library.is_resident:
            watcher = notes.watcher = notes.watcher or Watcher(str(self._store.home.path), lambda text: None)
            followed = self._library.followed_in(self._store)  # The system allows only so many watches.
            folders = [path for path in selection.folders if followed.isdisjoint(upwards(path))]
            files = [path for path in selection.files if followed.isdisjoint(upwards(path))]
            watcher.watch(folders, files, selection=selection)
            watcher.expect_writes(lambda: {record.path: record.stamp for record in self._store.files.all()})
            notes.unseen |= watcher.take_now()
        else:
            notes.unseen = set(selection.paths())

    def _take_in(self) -> None:
        store, notes, job = self._store, self._notes, self._job
        followed = self._library.followed_in(store)
        deferred = {path for path in notes.unseen if not followed.isdisjoint(upwards(path))}
        if len(deferred) > _MOST_DEFERRED:
            notes.unseen, deferred = notes.unseen - deferred | followed, set(followed)
        if not (scopes := notes.unseen - deferred):
            self._is_scanned = True
            return
        started = time.thread_time()
        self._take_up_settings()
        changes = find_changes(store, scopes | adopt_rotated(store, scopes), job, urgent=True)
        if notes.watcher:
            notes.watcher.scanned(scopes, time.thread_time() - started, changes.files.skipped)
        deferred |= {path for path in changes.changed if not followed.isdisjoint(upwards(path))}
        changes = changes._replace(
            changed=[path for path in changes.changed if path not in deferred and _is_touched(store, changes, path)],
            missing=[record for record in changes.missing if followed.isdisjoint(upwards(record.path))],
        )
        self._changes, self._is_scanned = changes, True
        if changes.changed or changes.missing:
            self._read(changes)
        notes.unseen = deferred

    def _read(self, changes: Changes) -> None:
        store, embedder, job = self._store, self._embedder, self._job
        if any(
            not (record := store.files.at(path)) or record.stamp != changes.files.found.get(path)
            for path in changes.changed
        ):
            self._off_the_clock(embedder.has_model)
        self._notes.is_untidy = True
        self._notes.unencoded |= set(changes.changed)
        take_in(store, Reader(embedder, job), changes, job, urgent=True, commit_seconds=0.5)

    def _encode(self) -> None:
        """Only the files that queries took in. The rest of what waits is for `index`."""
        store, notes = self._store, self._notes
        for urgent in (True, False) if notes.unencoded else ():
            filler = Filler(store, self._embedder, self._job, notes.unencoded, urgent)
            if not urgent and is_taken(store.folder / "encode.lock"):  # Other work has the encoder for now.
                self._ready.set()
            while filler.step():
                pass
        notes.unencoded = set()

    def _take_up_settings(self) -> None:
        """What the user has excluded since the last `index` must stay out."""
        known = self._store.selection().general
        if self._call.settings_file:
            general = naming.general_rules(self._call.settings_file, known.git_environment)
            # A query may have been given other settings, so it only ever narrows.
            excluded = tuple(glob for glob in general.exclude if glob not in known.exclude and glob[0] != "!")
            if excluded:
                with self._store.changing_selection() as selection:
                    selection.general = replace(selection.general, exclude=(*selection.general.exclude, *excluded))


def _is_touched(store: Store, changes: Changes, path: str) -> bool:
    """Reading a file again for any other reason, such as a better reader, is for `index`."""
    record = store.files.at(path)
    return not (record and record.trusted and record.stamp == changes.files.found.get(path))
