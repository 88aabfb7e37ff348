"""Hands a file to a worker, and goes on past any member that makes the worker crash or hang."""

import atexit
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress

import msgspec
import psutil
from msgspec.structs import replace

from hare_cli.files.skip import Refusal, Skip
from hare_cli.system import limits
from hare_cli.system.disk import dumps

from .messages import (
    RETRY_SECONDS,
    RETRY_TIMEOUT_SECONDS,
    DependsOnRules,
    Ended,
    Event,
    MemberBegins,
    Message,
    Order,
    PageRecognised,
    Working,
)
from .scans import ScannedPage, Scans

_MOST_FAILURES = 20  # in one file
_CHECK_SECONDS = 0.1  # between two looks at a working worker's memory
_DECODER = msgspec.json.Decoder(Message)


class _Lost(Skip):
    """The worker has crashed, hung or taken too much memory."""


class _Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._memory_checked_at = time.monotonic()

    def ask(self, order: Order, check: Callable[[], None]) -> Iterator[Message]:
        """Yield the worker's messages. They never end, so the caller stops at `Ended`."""
        assert self.process.stdin
        with suppress(BrokenPipeError):  # Then there will be no answer.
            self.process.stdin.write(dumps(order).encode() + b"\n")
            self.process.stdin.flush()
        unended = bytearray()
        while True:
            data = self._read(check)
            if not data:
                detail = f"its reader crashed, or needed over {limits.size(limits.EXTRACTION_MEMORY)}"
                raise _Lost("damaged", detail, RETRY_SECONDS)
            unended += data
            if b"\n" in data:
                *lines, unended = unended.split(b"\n")
                yield from map(_DECODER.decode, lines)

    def _read(self, check: Callable[[], None]) -> bytes:
        """Wait for more of the worker's output, and hold it to its limits meanwhile. A dead worker gives no bytes."""
        assert self.process.stdout
        deadline = time.monotonic() + limits.EXTRACTION_SECONDS
        with selectors.DefaultSelector() as selector:  # `select.select` refuses a descriptor above 1023.
            selector.register(self.process.stdout, selectors.EVENT_READ)
            while not selector.select(_CHECK_SECONDS):
                check()
                self._check_memory()
                if time.monotonic() > deadline:
                    detail = f"its text took over {limits.EXTRACTION_SECONDS} s to extract"
                    raise _Lost("too large", detail, RETRY_TIMEOUT_SECONDS)
        self._check_memory()
        return os.read(self.process.stdout.fileno(), 1 << 16)

    def _check_memory(self) -> None:
        """Give up on a worker that holds too much memory. macOS doesn't let a process limit its own."""
        if time.monotonic() < self._memory_checked_at + _CHECK_SECONDS:
            return
        self._memory_checked_at = time.monotonic()
        try:
            memory = psutil.Process(self.process.pid).memory_info()
        except psutil.Error:  # It has died, and the end of its output will say so.
            return
        mapped_files = getattr(memory, "shared", 0)  # Only Linux counts these apart, and its limit leaves them out.
        if memory.rss - mapped_files > limits.EXTRACTION_MEMORY:
            raise _Lost("too large", f"reading it needs over {limits.size(limits.EXTRACTION_MEMORY)}")

    def stop(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


_idle: dict[bool, _Worker] = {}  # by whether it does OCR, whose models are large


@contextmanager
def _borrowed(recognise: bool) -> Iterator[_Worker]:
    """A long file holds its worker for minutes, so a query that needs one meanwhile starts another."""
    worker = _idle.pop(recognise, None)
    if worker and worker.process.poll() is not None:
        worker.stop()
        worker = None
    worker = worker or _Worker()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    if _idle.setdefault(recognise, worker) is not worker:
        worker.stop()


def dismiss_ocr() -> None:
    """Stop the idle worker that does OCR, to give back the memory of its models."""
    worker = _idle.pop(True, None)
    if worker:
        worker.stop()


@atexit.register
def _dismiss_all() -> None:
    while _idle:
        _idle.popitem()[1].stop()


def extract(order: Order, check: Callable[[], None]) -> Generator[Event, None, None]:
    """Yield what a worker finds in a file. Raises Skip if the file as a whole can't be read.

    If the worker is lost, another starts again at the same member, and the events that it repeats are dropped.
    """
    member: MemberBegins | None = None  # the latest to begin
    given = 0  # events since then
    losses: list[Working] = []
    while True:
        to_drop = given
        doing = Working()
        try:
            with _borrowed(order.recognise) as worker:
                for message in worker.ask(order, check):
                    if isinstance(message, Ended):
                        break
                    if isinstance(message, Working):
                        doing = message
                        continue
                    doing = Working()
                    if isinstance(message, DependsOnRules | PageRecognised):  # Repeating these does no harm.
                        yield message
                        continue
                    if isinstance(message, MemberBegins) and (not member or message.origin != member.origin):
                        member = message
                        given = 0
                        to_drop = 0
                    if to_drop:
                        to_drop -= 1
                    else:
                        given += 1
                        yield message
        except _Lost as lost:
            if doing == Working() or len(losses) >= 2 * _MOST_FAILURES:
                raise
            if doing in losses or lost.reason == "too large":  # One crash may be the machine's fault.
                order = _without(order, doing, Refusal(lost.reason, lost.detail))
            losses.append(doing)
            if member:
                order = replace(order, start=member.origin)
            continue
        assert isinstance(message, Ended)
        if message.refusal:
            raise message.refusal.as_skip()
        return


def _without(order: Order, blamed: Working, refusal: Refusal) -> Order:
    """Have the next worker pass over the member or the page that is blamed for losing the last."""
    if blamed.scan is None:
        return replace(order, failed={**order.failed, blamed.member or "": refusal})
    Scans(order.surroundings.scans).put(blamed.scan, ScannedPage(refusal=refusal))
    return order
