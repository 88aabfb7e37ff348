"""Runs a call: in the resident process, which it starts if need be, or else here."""

import fcntl
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, cast

import msgspec

from hare_cli.calls import Call, Checkpoint, ModelCall
from hare_cli.engines.spec import ConsentNeeded
from hare_cli.errors import HsearchError
from hare_cli.files.identity import stamp_of
from hare_cli.home import Home
from hare_cli.job import Job
from hare_cli.settings import Settings
from hare_cli.types import Event

from . import wire

if TYPE_CHECKING:
    from hare_cli.operations.library import Library

T = TypeVar("T")

_START_SECONDS = 20.0  # which allows for the last process to end
_SUCCESSOR_SECONDS = 3.0
_CRASHES = 2  # in quick succession, before giving up
_LOG_BYTES = 1 << 20


class Client:
    def __init__(self, home: Home, settings: Settings, resident: bool = True) -> None:
        self.home, self.settings, self._resident = home, settings, resident
        self._library: Library | None = None
        self._making_library = threading.Lock()
        self._signature: str | None = None
        # A watch makes these calls again and again. Once one is answered, any later process may answer the next.
        self._under_way: set[type[Call]] = set()

    @property
    def library(self) -> "Library":
        """For work in this process."""
        from hare_cli.operations.library import Library

        with self._making_library:
            self._library = self._library or Library(self.home, self.settings)
            return self._library

    def call(self, call: Call, returns: type[T], job: Job) -> T:
        """If the resident process dies or is replaced, the call goes on in the next."""
        attempt, crashes, last_stop = _Attempt(call, job.emit), 0, stamp_of(self.home.path / "stopped")
        # A client that has outlived its own version takes what it finds, and replaces nothing.
        is_current = self._signature in (None, signature := wire.signature() if self._resident else "")
        self._signature = self._signature or signature
        while self._resident and (connection := self._connect() or self._start(job)):
            started = time.monotonic()
            with connection:
                insists = is_current and not attempt.is_handed_over and type(call) not in self._under_way
                own = (signature, wire.environment()) if insists else (None, None)
                asking = wire.Asking("call", own[0], call=attempt.call, settings=self.settings, environment=own[1])
                ending = _exchange(connection, asking, attempt.hear, job)
            match ending:
                case wire.Result():
                    if isinstance(call, ModelCall):
                        self._under_way.add(type(call))
                    return msgspec.convert(ending.value, returns)
                case wire.Error():
                    raise HsearchError(ending.text)
                case wire.Consent():
                    raise ConsentNeeded(ending.model, ending.identity)
                case wire.Declined():
                    break
                case wire.Replaced(by_another=True):
                    attempt.is_handed_over = True
                    self._await_successor(job)
                case None:
                    crashes = crashes + 1 if time.monotonic() - started < 60 else 1
                    if crashes > _CRASHES:
                        raise HsearchError(f"the resident process keeps dying: see {self.home.path}/resident.log")
                    attempt.is_handed_over |= wire.signature() != signature
                    job.check(0.1)  # A dying process can still take a connection.
            if attempt.call.resumed and stamp_of(self.home.path / "stopped") != last_stop:
                raise HsearchError("the resident process was stopped")
        return cast(T, self._here(attempt, job))

    def stop(self) -> bool:
        """Whether there was a process to stop. Returns once it has ended."""
        with suppress(OSError):  # for a watch that is between two processes just now
            (self.home.path / "stopped").write_text(str(time.time_ns()))
        found, deadline = False, time.monotonic() + _START_SECONDS
        while (connection := self._connect()) or (self._is_alive() and time.monotonic() < deadline):
            found = True
            if connection:
                with connection, suppress(OSError):
                    wire.send(connection, wire.Hello("stop"))
                    connection.recv(1)
                return True
            time.sleep(0.02)  # One is starting, or on its way out.
        return found

    def _here(self, attempt: "_Attempt", job: Job) -> object:
        from hare_cli.operations.perform import perform

        own = Job(attempt.hear, job.finishing)
        own.cancelled = job.cancelled
        return perform(self.library, attempt.call, own)

    def _is_alive(self) -> bool:
        try:
            with open(self.home.path / "resident.lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _connect(self) -> socket.socket | None:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(os.fsencode(wire.address(self.home)))
        except OSError:
            connection.close()
            return None
        return connection

    def _await_successor(self, job: Job) -> None:
        """The client that needs another process should be the one to start it."""
        deadline = time.monotonic() + _SUCCESSOR_SECONDS
        while not wire.address(self.home).exists() and time.monotonic() < deadline:
            job.check(0.02)
            deadline = time.monotonic() + _SUCCESSOR_SECONDS if self._is_alive() else deadline

    def _start(self, job: Job) -> socket.socket | None:
        """None where it can't run."""
        import subprocess

        self.home.create()
        log = self.home.path / "resident.log"
        command = [sys.executable, "-P", "-m", "hare_cli.resident.server", str(self.home.path)]
        deadline = time.monotonic() + _START_SECONDS
        with suppress(OSError), log.open("wb" if log.exists() and log.stat().st_size > _LOG_BYTES else "ab") as output:
            process = None
            while time.monotonic() < deadline:
                # Status 0 means that another process held the lock: it is starting, or on its way out.
                if process and process.poll():
                    break
                if (process is None or process.returncode == 0) and not self._is_alive():
                    process = subprocess.Popen(
                        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd="/", start_new_session=True
                    )
                job.check(0.01)
                if connection := self._connect():
                    return connection
        return None


class _Attempt:
    """A call, as the next process should get it."""

    def __init__(self, call: Call, emit: Callable[[Event | Checkpoint], None]) -> None:
        self.call, self._emit, self.is_handed_over = call, emit, False

    def hear(self, event: Event | Checkpoint) -> None:
        if isinstance(event, Checkpoint):
            self.call = msgspec.structs.replace(self.call, resumed=True)
        self._emit(event)


def _exchange(
    connection: socket.socket, asking: wire.Asking, hear: Callable[[Event | Checkpoint], None], job: Job
) -> wire.Ending | None:
    """None if the process died first."""
    with suppress(ConnectionError):
        wire.send(connection, asking)
    for line in _lines(connection, job):
        try:
            reply = msgspec.convert(json.loads(line), wire.Reply)
        except msgspec.ValidationError:  # an event that only a later version has
            continue
        if isinstance(reply, wire.Ending):
            return reply
        hear(reply)
    return None


def _lines(connection: socket.socket, job: Job) -> Iterator[bytearray]:
    """While it waits, it passes on the job's wish to finish. Raising `Cancelled` hangs up, which cancels the work."""
    connection.settimeout(0.05)
    data, has_asked = bytearray(), False
    while True:
        job.check()
        if job.finishing.is_set() and not has_asked:
            has_asked = True
            with suppress(OSError):
                wire.send(connection, wire.Hello("finish"))
        try:
            data += (more := connection.recv(1 << 16))
        except TimeoutError:
            continue
        except ConnectionError:
            return
        if not more:
            return
        if b"\n" in more:
            *lines, data = data.split(b"\n")
            yield from lines
