"""Runs a call: in the resident process, which it starts if need be, or else here."""

import fcntl
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, cast

import msgspec

from hare_cli.engines.spec import ConsentNeeded
from hare_cli.errors import HsearchError
from hare_cli.operations.calls import Call, IndexCall, ModelCall, ReadingCall
from hare_cli.system.home import Home
from hare_cli.system.job import Job, PathsNamed
from hare_cli.system.settings import Settings
from hare_cli.types import Event

from . import wire
from .exchange import Exchange, Stuck

if TYPE_CHECKING:
    import subprocess

    from hare_cli.operations.library import Library

T = TypeVar("T")

_START_SECONDS = 20.0  # This allows for the last process to end.
_STOP_SECONDS = 10.0  # This allows for its work to wind down.
_SUCCESSOR_SECONDS = 3.0
_CRASHES = 2  # in quick succession, before giving up
_PATIENT_BEATS = 10  # signs of life and nothing else, before a query says that it is still waiting
_CONNECT_SECONDS = 1.0
_LOG_BYTES = 1 << 20


class Client:
    def __init__(self, home: Home, settings: Settings, resident: bool = True) -> None:
        """Prepare to run calls in the resident process, a background server, or without `resident` in this one."""
        self.home = home
        self.settings = settings
        self._resident = resident
        self._library: Library | None = None  # the indexes, opened only if a call has to run here
        self._starting: subprocess.Popen[bytes] | None = None  # a resident process that `warm_up` has started
        self._making_library = threading.Lock()
        self._signature: str | None = None  # a hash of the installed code, as it was at the first call
        # A watch makes these calls again and again. Once one is answered, any later process may answer the next.
        self._answered_model_calls: set[type[Call]] = set()

    @property
    def library(self) -> "Library":
        """Return the library for work in this process, making it at first use."""
        from hare_cli.operations.library import Library

        with self._making_library:
            self._library = self._library or Library(self.home, self.settings)
            return self._library

    def call(self, call: Call, returns: type[T], job: Job) -> T:
        """Run a call in the resident process, or in this one if that can't be used, and return its result.

        If the resident process dies, sticks or is replaced, the call resumes in the next one. `returns` is the result's
        type. The resident process is a background server that keeps the model loaded. The request carries hashes of
        this client's code and environment, so that a server which differs makes way or declines. Raise HsearchError if
        the call fails, or the server keeps dying or is stopped.
        """
        attempt = _Attempt(call, job)
        if isinstance(call, IndexCall) and call.ray is not None:  # Ray takes its token from this process's variables.
            return cast(T, self._run_locally(attempt, job))
        crashes = 0
        last_stop = self.home.last_stop()
        # Making a signature looks at every source file, which is slow while another thread holds the interpreter.
        takes_any_version = not self._resident or type(call) in self._answered_model_calls
        signature = (self._signature or "") if takes_any_version else wire.signature()
        # A client that has outlived its own version takes what it finds, and replaces nothing.
        is_current = self._signature in (None, signature)
        self._signature = self._signature or signature
        while self._resident and (connection := self._connect() or self._start(job)):
            started = time.monotonic()
            with connection:
                needs_same_version = is_current and not attempt.is_handed_over and not takes_any_version
                request = wire.CallRequest(
                    operation="call",
                    signature=signature if needs_same_version else None,
                    environment=wire.environment() if needs_same_version else None,
                    call=attempt.call,
                    settings=self.settings,
                )
                try:
                    ending = Exchange(connection, self.home, job).ask(request, attempt.hear)
                except Stuck:
                    if not self._end_by_force(job):
                        break
                    ending = None
            match ending:
                case wire.Result():
                    if isinstance(call, ModelCall):
                        self._answered_model_calls.add(type(call))
                    return msgspec.convert(ending.value, returns)
                case wire.Error():
                    raise HsearchError(ending.text)
                case wire.Consent():  # The model brings code of its own, which the user has to allow.
                    raise ConsentNeeded(ending.model, ending.identity)
                case wire.Declined():  # The server has another environment and is busy, so run it here.
                    break
                case wire.Replaced(by_another=True):  # Another client is starting the next server.
                    attempt.is_handed_over = True
                    self._await_successor(job)
                case wire.Replaced() if wire.signature() != signature:
                    attempt.is_handed_over = True  # The code has changed under this call, so no server would match.
                case None:  # The server died, or was killed as stuck.
                    crashes = crashes + 1 if time.monotonic() - started < 60 else 1
                    if crashes > _CRASHES:
                        raise HsearchError(f"the resident process keeps dying: see {self.home.path}/resident.log")
                    if wire.signature() != signature:
                        attempt.is_handed_over = True
                    job.check(0.1)  # A dying process can still take a connection.
            if attempt.call.resumed and self.home.last_stop() != last_stop:
                raise HsearchError("the resident process was stopped")
        return cast(T, self._run_locally(attempt, job))

    def stop(self, job: Job) -> bool:
        """End the resident process, wait until it has gone, and say whether there was one.

        One that doesn't end in time is killed. Raise HsearchError if even that fails.
        """
        self.home.note_stop()
        found = False
        try:
            deadline = time.monotonic() + _STOP_SECONDS
            while (connection := self._connect()) or self._is_alive():
                found = True
                if connection:
                    with connection:
                        Exchange(connection, self.home, job).ask(wire.Hello("stop"), _listener_with_deadline(deadline))
                    break
                if time.monotonic() > deadline:
                    raise Stuck
                time.sleep(0.02)  # One is starting, or on its way out.
        except Stuck:
            if not self._end_by_force(job):
                raise HsearchError("the resident process could not be ended") from None
        return found

    def _end_by_force(self, job: Job) -> bool:
        """Kill the resident process, and say whether it has gone.

        That fails for a process that waits for a lost disk, or that is in another container.
        """
        from .stuck import kill

        has_gone = kill(self.home) or not self._is_alive()  # Another client may have ended it just now.
        outcome = "so it was ended" if has_gone else "and can't be ended from here"
        job.say(f"the resident process doesn't answer, {outcome}")
        return has_gone

    def _run_locally(self, attempt: "_Attempt", job: Job) -> object:
        """Run the call in this process and return its result. Events, finishing and cancelling work as for `job`."""
        from hare_cli.operations.perform import perform

        local_job = Job(attempt.hear, job.finishing)
        local_job.cancelled = job.cancelled
        return perform(self.library, attempt.call, local_job)

    def _is_alive(self) -> bool:
        """Say whether a resident process holds the home's lock."""
        try:
            with open(self.home.path / "resident.lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _connect(self) -> socket.socket | None:
        """Connect to the resident process's socket, or return None if nothing takes the connection."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_CONNECT_SECONDS)  # A stuck process's queue of connections can be full.
        try:
            connection.connect(os.fsencode(wire.address(self.home)))
        except OSError:
            connection.close()
            return None
        return connection

    def _await_successor(self, job: Job) -> None:
        """Wait a little for the next resident process to listen, since another client is about to start it."""
        deadline = time.monotonic() + _SUCCESSOR_SECONDS
        while not wire.address(self.home).exists() and time.monotonic() < deadline:
            job.check(0.02)
            if self._is_alive():
                deadline = time.monotonic() + _SUCCESSOR_SECONDS

    def warm_up(self) -> None:
        """Start a resident process if there is none, and don't wait for it."""
        if self._resident and not self._is_alive():
            with suppress(OSError, HsearchError):  # The first call will meet the same failure, and deal with it.
                self.home.create()
                self._starting = self._spawn()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        import subprocess

        log = self.home.path / "resident.log"
        command = wire.server_command(self.home)
        with log.open("wb" if log.exists() and log.stat().st_size > _LOG_BYTES else "ab") as output:
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd="/", start_new_session=True
            )

    def _start(self, job: Job) -> socket.socket | None:
        """Start a resident process and connect to it, or return None if it can't run."""
        self.home.create()
        deadline = time.monotonic() + _START_SECONDS
        with suppress(OSError):
            process = self._starting if self._starting and self._starting.poll() is None else None
            while time.monotonic() < deadline:
                # Status 0 means that another process held the lock: it is starting, or on its way out.
                if process and process.poll():
                    break
                if (process is None or process.returncode == 0) and not self._is_alive():
                    process = self._spawn()
                job.check(0.01)
                connection = self._connect()
                if connection:
                    return connection
            else:
                if self._is_alive():  # It holds the lock, but has taken no connection in all this time.
                    self._end_by_force(job)
        return None


def _listener_with_deadline(deadline: float) -> Callable[[object], None]:
    """Make a listener that raises Stuck after the deadline, since a process may give signs of life and never stop."""

    def hear(event: object) -> None:
        if time.monotonic() > deadline:
            raise Stuck

    return hear


class _Attempt:
    """Keeps a call up to date while it runs, so that the next process can resume it."""

    def __init__(self, call: Call, job: Job) -> None:
        """Track a call across the resident processes that may run it in turn."""
        self.call = call
        self.is_handed_over = False  # set once the server or the code was replaced: any version may then answer
        self._job = job
        self._quiet_beats = 0  # heartbeats since the process last had anything to tell

    def hear(self, event: Event | PathsNamed | wire.Alive) -> None:
        """Pass an event from the running call on to the job, unless it is only the server's heartbeat, Alive.

        After many heartbeats in a row, tell a user who waits for an answer that the work goes on. PathsNamed says that
        the call's paths are stored in the index, so the call is marked `resumed`, and a retry won't store them again.
        """
        if isinstance(event, wire.Alive):
            self._quiet_beats += 1
            if self._quiet_beats == _PATIENT_BEATS and isinstance(self.call, ReadingCall):
                self._job.say("the resident process is still at work on this; if it is stuck, `hsearch stop` ends it")
            return
        self._quiet_beats = 0
        if isinstance(event, PathsNamed):
            self.call = msgspec.structs.replace(self.call, resumed=True)
        self._job.emit(event)
