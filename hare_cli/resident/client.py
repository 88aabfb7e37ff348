"""Runs an operation: in the resident process, which it starts if need be, or else here."""

import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from hare_cli.errors import HsearchError
from hare_cli.home import Home
from hare_cli.job import Job, Message
from hare_cli.settings import Settings

from . import wire

if TYPE_CHECKING:
    from hare_cli.index.library import Library

Listener = Callable[[Message], None]

_START_SECONDS = 10.0
_CRASHES = 2  # in quick succession, before giving up
_LOG_BYTES = 1 << 20


class Client:
    def __init__(self, home: Home, settings: Settings, resident: bool = True) -> None:
        self.home, self.settings, self._resident = home, settings, resident
        self._library: Library | None = None

    def call(
        self, operation: str, arguments: Message, listener: Listener, finish: threading.Event | None = None
    ) -> Message:
        """Every operation is safe to repeat, so a crash is met by asking again, with `arguments` as they are then."""
        crashes = 0
        for _ in range(100) if self._resident else ():
            if (connection := self._connect() or self._start()) is None:
                break
            started = time.monotonic()
            with connection:
                answer = _exchange(connection, operation, arguments, listener, finish)
            if answer and answer["event"] != "replaced":
                wire.raise_failure(answer)
                return dict(answer["value"])
            if not answer:
                crashes = crashes + 1 if time.monotonic() - started < 60 else 1
                if crashes > _CRASHES:
                    raise HsearchError(f"the resident process keeps dying: see {self.home.path}/resident.log")
                time.sleep(0.1)  # A dying process can still take a connection.
        return self._here(operation, arguments, listener, finish)

    def stop(self) -> bool:
        """Whether there was a process to stop. Returns once it has ended."""
        if (connection := self._connect()) is None:
            return False
        with connection, suppress(OSError):
            wire.send(connection, {"operation": "stop"})
            connection.recv(1)
        return True

    def _here(self, operation: str, arguments: Message, listener: Listener, finish: threading.Event | None) -> Message:
        from hare_cli.index.library import Library

        from .operations import perform

        self._library = self._library or Library(self.home, self.settings)
        job = Job(listener)
        job.finishing = finish or job.finishing
        return perform(self._library, operation, arguments, job)

    def _connect(self) -> socket.socket | None:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(os.fsencode(wire.address(self.home)))
        except OSError:
            connection.close()
            return None
        return connection

    def _start(self) -> socket.socket | None:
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
                if process is None or process.poll() == 0:
                    process = subprocess.Popen(
                        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd="/", start_new_session=True
                    )
                elif process.returncode:
                    break
                time.sleep(0.01)
                if connection := self._connect():
                    return connection
        return None


def _exchange(
    connection: socket.socket, operation: str, arguments: Message, listener: Listener, finish: threading.Event | None
) -> Message | None:
    """The last message, or None if the process died first."""

    def pass_on(finish: threading.Event) -> None:
        finish.wait()
        with suppress(OSError):
            wire.send(connection, {"operation": "finish"})

    with suppress(ConnectionError):
        wire.send(connection, {"operation": operation, "arguments": arguments, "signature": wire.signature()})
    if finish:
        threading.Thread(target=pass_on, args=[finish], daemon=True).start()
    with connection.makefile("rb") as lines, suppress(ConnectionResetError):
        for line in lines:
            if not line.endswith(b"\n"):
                break
            message: Message = json.loads(line)
            if message["event"] in ("result", "error", "consent", "replaced"):
                return message
            listener(message)
    return None
