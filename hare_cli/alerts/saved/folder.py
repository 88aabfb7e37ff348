"""One saved alert's folder in the home: what it is, how far it has got, and what it has raised."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import msgspec
from msgspec import Struct

from hare_cli.errors import HsearchError
from hare_cli.files.bookmarks import Bookmark
from hare_cli.system.disk import dumps, loads, read_either, write_atomically, write_twice
from hare_cli.system.home import Home
from hare_cli.system.locks import turn
from hare_cli.types import Firing, SavedAlert

_A_NAME = re.compile(r"\w[\w.-]{0,63}").fullmatch
_HISTORY_BYTES = 10**7  # Past this, the older half of a history is dropped.


class AlertProgress(Struct, kw_only=True):
    """All that an alert needs to go on after a stop. It is saved in one step, after each firing."""

    bookmarks: dict[str, tuple[Bookmark, ...]]  # by each followed name, with those of its rotated files first
    looked_at: int  # when its folders and globs were last listed, in nanoseconds since the epoch
    renamed: tuple[str, ...] = ()  # names under which a file turned up that was followed already
    firings: int = 0
    match_times: tuple[float, ...] = ()  # of the recent matches, for a rate
    rate_fired_at: float | None = None  # by the same clock as those
    heard_at: float = 0.0  # when it last had a match, in seconds since the epoch
    is_silent: bool = False  # It has fired for the present silence.


class AlertFolder:
    def __init__(self, home: Home, name: str) -> None:
        """Stand for the alert of this name, which need not exist. Raise HsearchError if no alert can have the name."""
        if not _A_NAME(name):
            raise HsearchError(f"{name}: an alert's name has up to 64 letters, digits, dots, dashes and underscores")
        self.name = name
        self.path = home.alerts / name
        self.definition = self.path / "alert.json"
        self.running_lock = home.alerts / f".{name}.running"  # Whoever runs the alert holds this.
        self._home = home
        self._history = self.path / "history.jsonl"

    @classmethod
    def all_in(cls, home: Home) -> list["AlertFolder"]:
        paths = sorted(home.alerts.glob("*/alert.json"))
        return [cls(home, path.parent.name) for path in paths if _A_NAME(path.parent.name)]

    def changing(self) -> AbstractContextManager[None]:
        """Hold the lock under which an alert is made, changed or removed, or its history is written."""
        return turn(self._home.alerts / ".lock")

    def create(self, alert: SavedAlert, progress: AlertProgress) -> None:
        self._home.create()
        self._home.alerts.mkdir(mode=0o700, exist_ok=True)
        with self.changing():
            if self.definition.exists():
                raise HsearchError(f"there is an alert named {self.name} already: remove it first, or use another name")
            shutil.rmtree(self.path, ignore_errors=True)  # An earlier one may have been half made or half removed.
            self.path.mkdir()
            self.save_progress(progress)
            write_twice(self.definition, alert)

    def remove(self) -> None:
        if not self.definition.exists():
            raise self._missing()
        with self.changing():
            self.definition.unlink()
            shutil.rmtree(self.path, ignore_errors=True)

    def alert(self) -> SavedAlert:
        """Read the alert. Raise HsearchError if it doesn't exist or is damaged."""
        if not self.definition.exists():
            raise self._missing()
        try:
            return msgspec.convert(read_either(self.definition), SavedAlert)
        except msgspec.ValidationError as error:
            raise HsearchError(f"the alert {self.name} is damaged: remove it, and add it again") from error

    def change(self, change: Callable[[SavedAlert], SavedAlert]) -> SavedAlert:
        with self.changing():
            before = self.alert()
            after = change(before)
            if after != before:
                write_twice(self.definition, after)
        return after

    def _missing(self) -> HsearchError:
        return HsearchError(f"there is no alert named {self.name}; `hsearch alert list` lists them")

    def progress(self) -> AlertProgress | None:
        """Read how far the alert has got, or return None if that is lost."""
        with suppress(OSError, ValueError):
            return loads((self.path / "progress.json").read_bytes(), AlertProgress)
        return None

    def save_progress(self, progress: AlertProgress) -> None:
        write_atomically(self.path / "progress.json", dumps(progress).encode())

    def remove_drafts(self) -> None:
        """Delete what a killed run left half written. Hold the running lock."""
        for draft in self.path.glob("progress.json.*.tmp"):
            draft.unlink(missing_ok=True)

    def history(self) -> list[Firing]:
        """Read the firings, oldest first. Of two lines with one id, as after a crash, the later stands."""
        firings = {}
        with suppress(FileNotFoundError):
            for line in self._history.read_bytes().split(b"\n"):
                with suppress(ValueError):  # A crash can cut a line short.
                    firing = loads(line, Firing)
                    firings[firing.id] = firing
        return list(firings.values())

    def last_number(self) -> int:
        """Return the number in the id of the history's last firing, or 0 if it has none."""
        return max((int(firing.id.rpartition("-")[2]) for firing in self.history()), default=0)

    def add_to_history(self, firing: Firing) -> None:
        with self.changing():
            with self._history.open("ab") as file:
                file.write(b"\n" + dumps(firing).encode())  # The line end comes first, in case the last line was cut.
            if os.path.getsize(self._history) > _HISTORY_BYTES:
                firings = self.history()
                self._write_history(firings[len(firings) // 2 :])

    def erase_from_history(self, is_erased: Callable[[Firing], bool]) -> None:
        with self.changing():
            firings = self.history()
            if any(map(is_erased, firings)):
                self._write_history([firing for firing in firings if not is_erased(firing)])

    def _write_history(self, firings: list[Firing]) -> None:
        write_atomically(self._history, "\n".join(map(dumps, firings)).encode())
