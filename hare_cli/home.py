"""The private folder that holds everything hsearch stores."""

import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from .errors import HsearchError


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        chosen = path or os.environ.get("HSEARCH_HOME") or platformdirs.user_data_dir("hsearch")
        self.path = Path(os.path.realpath(os.path.expanduser(chosen)))
        self.indexes = self.path / "indexes"
        self.streams = self.path / "streams"
        self.rewrites = self.path / "rewrites"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        self.indexes.mkdir(exist_ok=True)

    def index_folders(self) -> list[Path]:
        """Most recently built first."""
        found = self.indexes.glob("*/index.json")
        return [path.parent for path in sorted(found, key=lambda path: -read_json(path).get("built", 0))]

    def require_index(self) -> None:
        if not self.index_folders():
            raise HsearchError("no index yet: run `hsearch index FOLDER` first")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise HsearchError(f"{path} is damaged: restore it, or remove {path.parent} and index again") from error


def write_atomically(path: Path, data: bytes, durable: bool = True) -> None:
    """A reader, or a crash, finds the old content or the new."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise HsearchError(f"can't write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1).encode())
