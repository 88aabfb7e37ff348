"""Sees a pipe through to its end, whatever else goes wrong, since what is kept of it may be the only copy."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import typer

from hare_cli.api import Pipe
from hare_cli.errors import explain
from hare_cli.screen.terminal import say

_GRACE_SECONDS = 5  # for the writer to end, after a signal that is meant to end us without a second one


@contextmanager
def to_its_end(pipe: Pipe) -> Iterator[None]:
    """Keep reading the pipe until it ends, past a first signal or a failure inside the block.

    Ctrl-C reaches the pipe's writer too, and many writers print what they were holding only then.

    The pipe is our stdin, whose text is being saved to a file that may be its only copy. A failure is told at once, and
    ends in exit status 2. A signal is raised as KeyboardInterrupt once the pipe has ended.
    """
    signals: list[int] = []

    def on_signal(number: int, frame: object) -> None:
        """Let reading go on after a first signal. Stop at a repeat of it, or once the time of grace is over.

        Ctrl-C sets no time limit. Any other signal starts an alarm, whose SIGALRM ends the grace.
        """
        if number == signal.SIGALRM or number in signals:
            raise KeyboardInterrupt
        signals.append(number)
        if number != signal.SIGINT:
            signal.alarm(_GRACE_SECONDS)
        else:
            with suppress(OSError):  # Python's own stderr may be in the middle of a write.
                os.write(2, b"hsearch: reading the pipe to its end; Ctrl-C again stops at once\n")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, on_signal)
    sys.stdout = _lenient(sys.stdout)
    sys.stderr = _lenient(sys.stderr)
    say(f"keeping the pipe's text in {pipe.path}")
    try:
        yield
    except Exception as error:
        if not pipe.is_started or pipe.ended.is_set():  # The command itself was wrong, or there is no more to keep.
            raise
        say(f"{explain(error)}; still keeping the pipe's text")
        pipe.wait()
        raise typer.Exit(2) from error
    pipe.wait()
    if signals:
        raise KeyboardInterrupt


class _LenientFile(io.FileIO):
    """Drops what can't be written, as after `| head -1` or once the terminal has gone."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or 0
        except OSError:
            return len(data)


def _lenient(stream: TextIO) -> TextIO:
    """Return a stream to the same descriptor that drops what can't be written, and raises no error."""
    raw = io.BufferedWriter(_LenientFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(raw, stream.encoding, "backslashreplace", line_buffering=True)
