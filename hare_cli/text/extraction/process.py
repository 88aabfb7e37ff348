"""Starts a worker process, talks with it, and holds it to its limits of time and memory."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
import psutil

from hare_cli.files.skip import Skip
from hare_cli.system import limits
from hare_cli.system.delegation import Cluster
from hare_cli.system.disk import dumps

from .messages import RETRY_SECONDS, RETRY_TIMEOUT_SECONDS, AnyAnswer, AnyOrder, Errand, Message, StepAnswer, StepWanted

_CHECK_SECONDS = 0.1  # between two looks at a working worker's memory
_DECODER = msgspec.json.Decoder(Message)


class Lost(Skip):
    """The worker has crashed, hung or taken too much memory."""


class Worker:
    def __init__(self, with_side_pipe: bool = False) -> None:
        """Start a process that takes orders on its input, and answers on its output.

        One that hears live sound also gets a side pipe. That brings the sound, or else says by closing that a file is
        to be followed no longer. Such a worker is out of Ctrl-C's reach, so that the last words are heard.
        """
        command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
        self._side_pipe: int | None = None
        its_ends: list[int] = []
        if with_side_pipe:
            its_end, self._side_pipe = os.pipe()
            its_ends.append(its_end)
        self.process = subprocess.Popen(
            [*command, *map(str, its_ends)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=its_ends,
            start_new_session=with_side_pipe,
        )
        for descriptor in its_ends:
            os.close(descriptor)
        self._memory_checked_at = time.monotonic()
        self.cluster: Cluster | None = None  # If this is set, it does the worker's steps that need a model.

    def take_side_pipe(self) -> int:
        """Return the side pipe's writing end, which the caller must close."""
        assert self._side_pipe is not None
        descriptor = self._side_pipe
        self._side_pipe = None
        return descriptor

    def close_side_pipe(self) -> None:
        if self._side_pipe is not None:
            os.close(self.take_side_pipe())

    def tell(self, message: Errand | AnyAnswer) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # It has died, and the end of its output will say so.
            self.process.stdin.write(dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def ask(self, order: AnyOrder, check: Callable[[], None]) -> Iterator[Message]:
        """Send the order, and yield the worker's messages. They never end, so the caller stops at `Ended`.

        The order says which file to extract. `check` is called while the worker is silent, and can raise to stop the
        wait. Raise `Lost` if the worker dies, hangs or takes too much memory.
        """
        self.tell(Errand(order, has_a_cluster=self.cluster is not None))
        unended = bytearray()
        while True:
            data = self._read(check)
            if not data:
                detail = f"its reader crashed, or needed over {limits.size(limits.EXTRACTION_MEMORY)}"
                raise Lost("damaged", detail, RETRY_SECONDS)
            unended += data
            if b"\n" in data:
                *lines, unended = unended.split(b"\n")
                for message in map(_DECODER.decode, lines):
                    if isinstance(message, StepWanted) and self.cluster:
                        self.tell(StepAnswer(self.cluster.run([message.step])[0]))
                    else:
                        yield message

    def _read(self, check: Callable[[], None]) -> bytes:
        """Wait for more of the worker's output, and hold it to its limits meanwhile. A dead worker gives no bytes.

        Raise `Lost` if it is silent for too long or holds too much memory. `check` is called while waiting, and can
        raise to stop the wait.
        """
        assert self.process.stdout
        deadline = time.monotonic() + limits.EXTRACTION_SECONDS
        with selectors.DefaultSelector() as selector:  # `select.select` refuses a descriptor above 1023.
            selector.register(self.process.stdout, selectors.EVENT_READ)
            while not selector.select(_CHECK_SECONDS):
                check()
                self._check_memory()
                if time.monotonic() > deadline:
                    detail = f"its text took over {limits.EXTRACTION_SECONDS} s to extract"
                    raise Lost("too large", detail, RETRY_TIMEOUT_SECONDS)
        self._check_memory()
        return os.read(self.process.stdout.fileno(), 1 << 16)

    def _check_memory(self) -> None:
        """Give up on a worker that holds too much memory. macOS doesn't let a process limit its own.

        Raise `Lost` in that case. Do nothing if the last look was only a moment ago.
        """
        if time.monotonic() < self._memory_checked_at + _CHECK_SECONDS:
            return
        self._memory_checked_at = time.monotonic()
        try:
            memory = psutil.Process(self.process.pid).memory_info()
        except psutil.Error:  # It has died, and the end of its output will say so.
            return
        mapped_files = getattr(memory, "shared", 0)  # Only Linux counts these apart, and its limit leaves them out.
        if memory.rss - mapped_files > limits.EXTRACTION_MEMORY:
            raise Lost("too large", f"reading it needs over {limits.size(limits.EXTRACTION_MEMORY)}")

    def close(self) -> None:
        self.close_side_pipe()
        with suppress(BrokenPipeError), self.process:
            self.process.kill()
