"""Adds, lists, teaches and runs the saved alerts. All of this happens in the caller's process, and needs no index."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hare_cli.alerts.saved.folder import AlertFolder
from hare_cli.alerts.saved.names import names_to_follow
from hare_cli.alerts.saved.run import Act, AlertRun, first_progress, matching_of
from hare_cli.engines.spec import EngineChoice
from hare_cli.errors import Cancelled, HsearchError, explain
from hare_cli.files.identity import stamp_of
from hare_cli.files.paths import is_under, real
from hare_cli.system.home import Home
from hare_cli.system.job import Job, PathsNamed
from hare_cli.system.locks import is_taken, turn
from hare_cli.system.settings import Settings
from hare_cli.types import AlertStatus, Event, Firing, Note, SavedAlert, WrongMatch

from .standing import Caller, Tailing

_LOOK_SECONDS = 0.25  # between two looks at which alerts there are
_RETRY_SECONDS = 2.0, 60.0  # the first pause after an alert has failed, and the longest


def add(home: Home, alert: SavedAlert, from_start: bool) -> AlertStatus:
    folder = AlertFolder(home, alert.name)
    folder.create(alert, first_progress(alert, home, from_start))
    return _status_of(folder, home)


def statuses(home: Home, say: Callable[[str], None]) -> list[AlertStatus]:
    """Describe each alert. Tell the user of any that is damaged."""
    described = []
    for folder in AlertFolder.all_in(home):
        try:
            described.append(_status_of(folder, home))
        except HsearchError as error:
            say(str(error))
    return described


def _status_of(folder: AlertFolder, home: Home) -> AlertStatus:
    alert = folder.alert()
    history = folder.history()
    progress = folder.progress()
    return AlertStatus(
        alert=alert,
        running=is_taken(folder.running_lock),
        files=len([name for name in names_to_follow(alert.paths, (), home) if os.path.exists(name)]),
        firings=progress.firings if progress else len(history),
        last_fired=history[-1].fired if history else None,
    )


def remove(home: Home, name: str) -> None:
    AlertFolder(home, name).remove()


def history(home: Home, name: str | None) -> list[Firing]:
    """Return what one alert has raised, or all of them, oldest first."""
    if name is not None:
        folder = AlertFolder(home, name)
        folder.alert()  # This raises if there is no such alert.
        return folder.history()
    firings = [firing for folder in AlertFolder.all_in(home) for firing in folder.history()]
    return sorted(firings, key=lambda firing: firing.fired.removesuffix("+00:00"))


def mark_wrong(home: Home, firing_id: str) -> Firing:
    """Teach an alert that one of its matches was wrong, and return that firing."""
    name, _, number = firing_id.rpartition("-")
    firings = history(home, name) if name and number.isdigit() else []
    firing = next((firing for firing in firings if firing.id == firing_id), None)
    if firing is None:
        raise HsearchError(f"no match has the id {firing_id}; `hsearch alert history` gives the ids")
    if firing.match is None:
        raise HsearchError(f"{firing_id} was raised for a silence, so there is no match to learn from")
    example = WrongMatch(firing.id, firing.match.location.path, firing.text)
    AlertFolder(home, name).change(
        lambda alert: alert if example in alert.wrong else replace(alert, wrong=(*alert.wrong, example))
    )
    return firing


def has_text_from(home: Home, scopes: Sequence[str]) -> bool:
    """Say whether some alert's history has a match from a file under these paths."""
    return any(firing.match and _is_in(firing.match.location.path, scopes) for firing in history(home, None))


def _is_in(path: str, scopes: Sequence[str]) -> bool:
    return any(is_under(form, scope) for scope in scopes for form in (path, real(path)))


def erase_text_from(home: Home, scopes: Sequence[str]) -> None:
    """Delete what the alerts have kept of the files under these paths: their matches, and their wrong ones."""

    def without_its_examples(alert: SavedAlert) -> SavedAlert:
        return replace(alert, wrong=tuple(example for example in alert.wrong if not _is_in(example.path, scopes)))

    for folder in AlertFolder.all_in(home):
        folder.erase_from_history(lambda firing: bool(firing.match and _is_in(firing.match.location.path, scopes)))
        with suppress(HsearchError):  # It is damaged, or has just been removed.
            folder.change(without_its_examples)


def run_all(call: Caller, home: Home, choice: EngineChoice, settings: Settings, act: Act, job: Job) -> None:
    """Run each saved alert on a thread of its own, and take up those that are added, changed or removed meanwhile."""

    def run_one(folder: AlertFolder, its_job: Job) -> None:
        alert = folder.alert()
        tailing = Tailing(call, home, choice, matching_of(alert), settings)
        AlertRun(folder, alert, home, tailing.formats, act, its_job).run(tailing.judge(its_job))

    threads: dict[str, _AlertThread] = {}
    try:
        while not job.finishing.is_set():
            folders = {folder.name: folder for folder in AlertFolder.all_in(home)}
            for name, thread in list(threads.items()):
                if name not in folders or thread.is_outdated:
                    threads.pop(name).cancel()
            for name in folders.keys() - threads.keys():
                threads[name] = _AlertThread(folders[name], run_one, job)
            job.check(_LOOK_SECONDS)
    finally:
        for thread in threads.values():
            thread.cancel()
        for thread in threads.values():
            thread.join()


class _AlertThread(threading.Thread):
    """Runs one alert, once no other process does. After any failure it says so, and starts the alert again."""

    def __init__(self, folder: AlertFolder, run_one: Callable[[AlertFolder, Job], None], parent: Job) -> None:
        super().__init__(name=f"alert {folder.name}", daemon=True)
        self._folder = folder
        self._run_one = run_one
        self._parent = parent
        self._job = Job(self._hear)
        self._stamp = stamp_of(folder.definition)
        self.start()

    @property
    def is_outdated(self) -> bool:
        return stamp_of(self._folder.definition) != self._stamp

    def cancel(self) -> None:
        self._job.cancelled.set()

    def run(self) -> None:
        pause, longest_pause = _RETRY_SECONDS
        last_failure = None
        with suppress(Cancelled):
            while True:
                try:
                    with turn(self._folder.running_lock, lambda: self._job.check(_LOOK_SECONDS)):
                        self._run_one(self._folder, self._job)
                except Cancelled:
                    raise
                except Exception as error:
                    if explain(error) != last_failure and self._folder.definition.exists():
                        last_failure = explain(error)
                        self._job.say(f"it has stopped, and will be tried again: {last_failure}")
                self._job.check(pause)
                pause = min(2 * pause, longest_pause)

    def _hear(self, event: Event | PathsNamed) -> None:
        if isinstance(event, Note):
            self._parent.say(f"alert {self._folder.name}: {event.text}")
