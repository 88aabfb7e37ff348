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
from typing import NamedTuple

from hare_cli.errors import HsearchError
from hare_cli.system.disk import sync
from hare_cli.system.home import Home

_DRAIN_SECONDS = 5.0
_LONGEST_LINE = 1 << 16  # bytes of an unfinished line that are held, in case the rest of it can't be written


class Unkept(NamedTuple):
    """Where the text comes out that a full disk has kept out of a pipe's file."""

    descriptor: int
    was_read: threading.Event  # Its reader sets this at its end.


# This takes the bytes that a pipe gives, and yields its text. It can raise HsearchError.
ToText = Callable[[Iterator[bytes]], Iterator[bytes]]


def chunks_of(descriptor: int) -> Iterator[bytes]:
    while data := os.read(descriptor, 1 << 16):
        yield data


def is_a_name(word: str) -> bool:
    """Say whether a word could name a pipe. Anything else is spelled as a path."""
    return word not in ("", ".", "..") and "/" not in word


@contextmanager
def not_being_written(path: Path) -> Iterator[None]:
    """Lock a file of saved piped input for the length of the block, or raise HsearchError if a writer has it."""
    with path.open("rb") as file:
        if not _lock(file.fileno()):
            raise HsearchError(f"the pipe {path.name} is still being written: stop its `hsearch tail` first")
        yield


class Pipe:
    """Copies a file descriptor on a thread of its own, so that a slow or failing index loses none of it."""

    def __init__(self, home: Home, name: str, descriptor: int, say: Callable[[str], None]) -> None:
        """Prepare to save the input from `descriptor` in a file in the home, and lock that file.

        It is called `name`, or NAME-2 and so on if another running pipe has that. Text from an earlier run is appended
        to. `say` takes notices for the user. Nothing is copied until `start`.
        """
        if not is_a_name(name):
            raise HsearchError(f"--name {name}: it must be a file's name, with no slash")
        try:
            self._input = os.dup(descriptor)  # The caller may close its descriptor first.
        except OSError as error:
            raise HsearchError(f"can't read the pipe {name}: {error.strerror}") from error
        home.create()
        self._say = say
        self._error: OSError | HsearchError | None = None
        self._to_text: ToText = iter
        self.ended = threading.Event()
        self.path = home.streams / name
        others = _unused_paths(home.streams, name)
        while (output := self._open_and_lock()) is None:
            self.path = next(others)
        self._output = output
        if self.path.name != name:
            say(f"another pipe is being kept as {name}, so this one is {self.path.name}")
        size = os.fstat(output).st_size
        ending = os.pread(output, 2, max(0, size - 2))
        ends_a_line = ending.endswith(b"\n") or ending == b"\n\0"  # The second is a line end in UTF-16.
        self._lacks_a_line_end = size > 0 and not ends_a_line  # An earlier run may have stopped in mid-line.
        self._line = b""  # the last line that came, as far as it has
        self._is_losing_text = False  # set while writing fails, as on a full disk
        self._unkept: Unkept | None = None  # the reading end of an OS pipe for the text that can't be written
        self._unkept_output: int | None = None  # its writing end
        self._thread = threading.Thread(target=self._copy, daemon=True)

    @property
    def is_started(self) -> bool:
        return self._thread.ident is not None

    def start(self, passes_on_unkept: bool = False, to_text: ToText = iter) -> None:
        """Start the thread that copies the input to the file, unless it has started.

        A failure to write ends the copying. With `passes_on_unkept` it doesn't: the text that can't be written goes to
        the reader of `unkept`.
        """
        if self.is_started:
            return
        self._to_text = to_text
        if passes_on_unkept:
            descriptor, self._unkept_output = os.pipe()
            self._unkept = Unkept(descriptor, threading.Event())
        self._thread.start()

    @contextmanager
    def unkept(self) -> Iterator[Unkept]:
        """Lend the descriptor from which to read the text that couldn't be written to the file.

        It is closed after the block, so a reader must duplicate it.
        """
        if self._unkept is None:
            raise HsearchError(f"the pipe {self.path.name} is being read already")
        try:
            yield self._unkept
        finally:
            os.close(self._unkept.descriptor)

    def wait(self) -> None:
        """Wait for the end of the input. Raise if any of it couldn't be kept."""
        self.start()
        self.ended.wait()
        if isinstance(self._error, HsearchError):
            raise self._error
        if self._error:
            raise HsearchError(f"can't keep the pipe's text in {self.path}: {self._error.strerror}")

    def _open_and_lock(self) -> int | None:
        """Open and lock the file at `self.path`, and return its descriptor, or None if another writer has it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        output = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        if _lock(output):
            return output
        os.close(output)
        return None

    def _copy(self) -> None:
        """Copy the input to the file until it ends or fails, then close both and set `ended`.

        A failure is stored in `_error`. Text that couldn't be written may have gone down the OS pipe `_unkept` instead.
        That is closed too, and its reader gets a moment to finish.
        """
        try:
            for data in self._to_text(chunks_of(self._input)):
                if not os.fstat(self._output).st_nlink:
                    self._replace_deleted_file()
                self._keep(data)
            sync(self._output)
        except (OSError, HsearchError) as error:
            self._error = error
        finally:
            os.close(self._output)
            os.close(self._input)
            if self._unkept and self._unkept_output is not None:
                os.close(self._unkept_output)
                if self._error:
                    self._unkept.was_read.wait(_DRAIN_SECONDS)
            self.ended.set()

    def _replace_deleted_file(self) -> None:
        """Make the output file again after it was deleted, and tell the user, unless another writer has its name."""
        output = self._open_and_lock()
        if output is not None:
            os.close(self._output)
            self._output = output
            self._say(f"{self.path} was deleted, so it now holds only what comes from here on")

    def _keep(self, data: bytes) -> None:
        """Append piped input to the file that saves it.

        While writing fails, as on a full disk, pass whole lines on to the reader of `unkept`, which still matches them.
        If there is no such reader, raise the OSError. Tell the user when writing fails, and when it works again.
        `_line` is the last line so far, if it is unfinished.
        """
        if self._is_losing_text:
            if self._line:  # A line that began among the unkept text must end there too.
                rest_of_line, line_end, data = data.partition(b"\n")
                self._pass_on(rest_of_line + line_end)
            if not data:
                return
        unwritten = data
        try:
            if self._lacks_a_line_end:
                os.write(self._output, b"\n")
                self._lacks_a_line_end = False
            while unwritten:
                count = os.write(self._output, unwritten)
                self._note_line(unwritten[:count])
                unwritten = unwritten[count:]
        except OSError as error:
            if self._unkept_output is None:
                raise
            self._begin_losing_text(error)
            self._pass_on(unwritten)
            return
        if self._is_losing_text:
            self._is_losing_text = False
            self._say(f"keeping the pipe's text in {self.path} again")

    def _begin_losing_text(self, error: OSError) -> None:
        """Record that writing has failed, tell the user once, and pass on the start of any unfinished line.

        That start, `_line`, goes to the reader that matches the unsaved text against queries.
        """
        if not self._is_losing_text:
            self._say(f"can't keep the pipe's text: {error.strerror}. It is still matched, but it is lost afterwards")
        self._is_losing_text = True
        self._error = error
        if self._line:  # The start of this line is in the file, and matching needs all of it in one place.
            start_of_line = self._line
            self._line = b""
            self._lacks_a_line_end = True
            self._pass_on(start_of_line)

    def _pass_on(self, data: bytes) -> None:
        """Send text that couldn't be written to the file to the reader of `unkept`."""
        assert self._unkept_output is not None
        self._note_line(data)
        while data:
            data = data[os.write(self._unkept_output, data) :]

    def _note_line(self, data: bytes) -> None:
        """Update the remembered unfinished last line with the data that has just gone out."""
        _, line_end, last_line = data.rpartition(b"\n")
        self._line = last_line if line_end else (self._line + last_line)[-_LONGEST_LINE:]


def _unused_paths(folder: Path, name: str) -> Iterator[Path]:
    """Yield NAME-2, NAME-3 and so on, passing over those that exist."""
    for number in itertools.count(2):
        path = folder / f"{name}-{number}"
        if not path.exists():
            yield path


def _lock(descriptor: int) -> bool:
    """Try to lock the file exclusively without waiting, and say whether that worked."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
