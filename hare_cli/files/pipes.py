"""Keeps what comes down a pipe in a plain file, which can then be followed like any other.

That file may be the only copy. Its writer holds a lock on it, which keeps other writers and `forget` away.
"""

import fcntl
import itertools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hare_cli.disk import sync
from hare_cli.errors import HsearchError
from hare_cli.home import Home


def is_a_name(word: str) -> bool:
    """Whether it could name a pipe. Anything else is spelled as a path."""
    return word not in ("", ".", "..") and "/" not in word


@contextmanager
def not_being_written(path: Path) -> Iterator[None]:
    with path.open("rb") as file:
        if not _lock(file.fileno()):
            raise HsearchError(f"the pipe {path.name} is still being written: stop its `hsearch tail` first")
        yield


class Pipe:
    """Copies a file descriptor on a thread of its own, so that a slow or failing index loses none of it."""

    def __init__(self, home: Home, name: str, descriptor: int, say: Callable[[str], None]) -> None:
        if not is_a_name(name):
            raise HsearchError(f"--name {name}: it must be a file's name, with no slash")
        try:
            self._input = os.dup(descriptor)  # The caller may close its own first.
        except OSError as error:
            raise HsearchError(f"can't read the pipe {name}: {error.strerror}") from error
        home.create()
        self._say = say
        self._error: OSError | None = None
        self.ended = threading.Event()
        self.path = home.streams / name
        others = (path for n in itertools.count(2) if not (path := home.streams / f"{name}-{n}").exists())
        while (output := self._claim()) is None:
            self.path = next(others)
        self._output = output
        if self.path.name != name:
            say(f"another pipe is being kept as {name}, so this one is {self.path.name}")
        size = os.fstat(output).st_size
        if size and os.pread(output, 2, max(0, size - 2)) != b"\n\0" and os.pread(output, 1, size - 1) != b"\n":
            os.write(output, b"\n")  # An earlier run ended in mid-line.
        self._thread = threading.Thread(target=self._copy, daemon=True)

    @property
    def is_started(self) -> bool:
        return self._thread.ident is not None

    def start(self) -> None:
        """Begin copying, unless that has begun."""
        if not self.is_started:
            self._thread.start()

    def wait(self) -> None:
        """Until the end of the input."""
        self.start()
        self.ended.wait()
        if self._error:
            raise HsearchError(f"can't keep the pipe's text in {self.path}: {self._error.strerror}")

    def _claim(self) -> int | None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        output = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        if _lock(output):
            return output
        os.close(output)
        return None

    def _copy(self) -> None:
        try:
            while data := os.read(self._input, 1 << 16):
                if not os.fstat(self._output).st_nlink and (output := self._claim()) is not None:
                    os.close(self._output)
                    self._output = output
                    self._say(f"{self.path} was deleted, so it now holds only what comes from here on")
                while data:
                    data = data[os.write(self._output, data) :]
            sync(self._output)
        except OSError as error:
            self._error = error
        finally:
            os.close(self._output)
            os.close(self._input)
            self.ended.set()


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
