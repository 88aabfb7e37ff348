"""The private folder that holds everything hsearch stores."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from hare_cli.errors import HsearchError


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """Locate hsearch's data folder: `path`, or else HSEARCH_HOME, or else the system's usual place."""
        chosen = path or os.environ.get("HSEARCH_HOME") or platformdirs.user_data_dir("hsearch")
        self.path = Path(os.path.realpath(os.path.expanduser(chosen)))
        self.indexes = self.path / "indexes"
        self.streams = self.path / "streams"  # piped input that `hsearch tail` has saved
        self.rewrites = self.path / "rewrites"  # a cache of queries that a language model has expanded
        self.copies = self.path / "copies"  # of attachments, messages and members that were opened or linked to
        self.transcripts = self.path / "transcripts"  # what has been heard of recordings
        self.alerts = self.path / "alerts"  # a folder for each saved alert
        self.forgetting = self.path / "forgetting"  # a note for each `hsearch forget` that has yet to finish

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        self.indexes.mkdir(exist_ok=True)

    def index_folders(self) -> list[Path]:
        """List the folder of each index in this home, known by its index.json or the spare copy of that."""
        return sorted({path.parent for name in ("json", "json.spare") for path in self.indexes.glob(f"*/index.{name}")})

    def has_alerts(self) -> bool:
        return any(self.alerts.glob("*/alert.json"))

    def require_index(self) -> None:
        if not self.index_folders():
            raise HsearchError("no index yet: run `hsearch index FOLDER` first")

    def note_stop(self) -> None:
        """Record the time of `hsearch stop`, so that a watch that is just now changing resident processes stops too."""
        with suppress(OSError):
            (self.path / "stopped").touch()  # An empty file can be made on a full disk too.

    def last_stop(self) -> int | None:
        """Return the time at which `hsearch stop` last ran, in nanoseconds since the epoch."""
        with suppress(OSError):
            return (self.path / "stopped").stat().st_mtime_ns
        return None

    def is_pipe(self, path: str) -> bool:
        """Say whether the path is a kept pipe: a regular file in which `hsearch tail` saves piped input."""
        return os.path.dirname(path) == str(self.streams)
