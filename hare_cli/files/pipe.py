"""Keeps what comes down a pipe in a plain file, which can then be followed like any other."""

import os
import threading
from pathlib import Path

from hare_cli.errors import HsearchError
from hare_cli.home import Home


def stream_path(home: Home, name: str) -> Path:
    if name in ("", ".", "..") or "/" in name:
        raise HsearchError(f"--name {name}: it must be a file's name, with no slash")
    return home.streams / name


class Keeper:
    """Copies standard input on a thread of its own, so that a slow or failing index loses none of it."""

    def __init__(self, home: Home, path: Path) -> None:
        home.create()
        home.streams.mkdir(exist_ok=True)
        self.ended = threading.Event()
        self._path = path
        self._error: OSError | None = None
        with path.open("ab+") as file:  # An earlier run may have ended in mid-line.
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) not in (b"\n", b"\0"):
                file.write(b"\n")

    def start(self) -> None:
        threading.Thread(target=self._copy, daemon=True).start()

    def wait(self) -> None:
        self.ended.wait()
        if self._error:
            raise HsearchError(f"can't keep the pipe's text in {self._path}: {self._error.strerror}")

    def _copy(self) -> None:
        try:
            with self._path.open("ab") as file:
                while data := os.read(0, 1 << 16):
                    file.write(data)
                    file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self._error = error
        finally:
            self.ended.set()
