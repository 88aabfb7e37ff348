"""Keeps folders up to date until it is stopped."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from hare_cli.errors import HsearchError
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.paths import is_under, real
from hare_cli.files.watch import Watcher
from hare_cli.ingest.background import BackgroundQueue
from hare_cli.ingest.tasks.handler import slow_priorities
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings, read_settings
from hare_cli.types import Indexed

from . import naming
from .calls import IndexCall
from .index import tidy_others
from .library import Library
from .live import Live


def watch(library: Library, store: Store, call: IndexCall, job: Job) -> NoReturn:
    """Keep the call's paths indexed as they change, until the job is cancelled.

    With no paths, watch whatever the index covers at the time. If the index proves to be damaged, it is repaired and
    the watch starts again.
    """
    embedder = library.embedder(store, call.choice, job)
    settings = _SettingsFile(store, call, job, library.settings)

    def work(repaired: bool) -> NoReturn:
        """Read all the watched paths, and then loop for ever, indexing each change as the file watcher reports it.

        Between changes, `live` encodes what waits and tidies, and `background` does the slow tasks. New rules in the
        settings file have every path looked at again. Each round takes up paths that were added or forgotten.
        """
        upkeep.confirm_sound(store, job)
        live = Live(library, store, embedder, call.choice, job)
        background = BackgroundQueue(store, embedder, job)
        with closing(Watcher(str(store.home.path), job.say)) as watcher, closing(background):
            scopes = list(map(real, call.paths))
            relinked = naming.follow_relinked(store, job)
            paths = _watch_indexed_paths(watcher, store, scopes)
            watcher.take(0)  # Watching starts before the walk, so that nothing falls between them.
            embedder.has_model()  # It is loaded now, so that the first change doesn't wait for it.
            report = live.start({*paths, *relinked})
            tidy_others(library, store, paths, job)
            job.emit(Indexed(report.summary(), first=True))
            live.find_backlog(paths)
            while True:
                job.check()
                watcher.expect_writes(lambda: {record.path: record.stamp for record in store.files.all()})
                dirty = watcher.take(0 if live.has_backlog else 0.25)
                if settings.has_new_rules():
                    dirty.update(paths)
                if dirty:
                    started = time.thread_time()
                    if not dirty.isdisjoint(paths):
                        dirty |= naming.follow_relinked(store, job)
                        scopes = list(map(real, scopes))
                    report = live.take_in(dirty, paths)
                    watcher.scanned(dirty, time.thread_time() - started, report.skipped)
                    if report.changed_anything:
                        job.emit(Indexed(report.summary(), first=False))
                live.use_spare_time(watcher.is_due)
                background.go_on(paths, settings.slow_priorities, may_start=not live.has_backlog)
                paths = _watch_indexed_paths(watcher, store, scopes)

    with library.following(store, call.paths or ["/"]):
        upkeep.repairing(store, job, work)


def _watch_indexed_paths(watcher: Watcher, store: Store, scopes: Sequence[str]) -> list[str]:
    """Watch the named paths that lie under `scopes`, or all of them if there are no scopes. Return those paths."""
    selection = store.selection()
    paths = [path for path in selection.paths() if not scopes or any(is_under(path, scope) for scope in scopes)]
    folders = [path for path in paths if path in selection.folders]
    watcher.watch(folders, selection.files.intersection(paths), selection=selection)
    return paths


class _SettingsFile:
    """A running watch takes up what is added to the file. A file that is half written or wrong changes nothing."""

    def __init__(self, store: Store, call: IndexCall, job: Job, settings: Settings) -> None:
        """Prepare to notice edits to the settings file while a watch runs. `settings` are those in force."""
        self._store = store
        self._call = call
        self._job = job
        self.slow_priorities = slow_priorities(settings)
        # This is the stamp of the file as it was last applied. A resumed watch may have missed an edit.
        self._applied = None if call.resumed else self._stamp()
        self._seen = self._applied  # its stamp at the last look

    def _stamp(self) -> Stamp | None:
        return stamp_of(self._call.settings_file or "", follow=True)

    def has_new_rules(self) -> bool:
        """Apply the settings file if it has changed and come to rest, and say whether its rules for paths differ.

        Applying it stores its exclude and hidden rules in the index, and turns tasks on or off. A file that is missing
        or was written in the last second changes nothing. Nor does an invalid one, of which the user is told.
        """
        before = self._seen
        stamp = self._stamp()
        self._seen = stamp
        if stamp is None or stamp == self._applied:
            return False
        if stamp != before or abs(time.time_ns() - stamp.ctime) < 10**9:  # It may still be being written.
            return False
        self._applied = stamp
        try:
            general = naming.general_rules(self._call.settings_file, self._call.git_environment)
            settings = read_settings(Path(self._call.settings_file or ""))
        except (HsearchError, OSError) as error:
            self._job.say(f"{error}; going on with the settings as they were")
            return False
        self.slow_priorities = slow_priorities(settings)
        self._store.whisper = settings.whisper
        with self._store.changing_selection() as selection:
            changed = selection.general != general
            selection.general = general
        return changed
