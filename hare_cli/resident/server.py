"""The resident process: one for each home, holding the model and the tables between commands."""

import gc
import json
import os
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from filelock import FileLock, Timeout

from hare_cli.engines.spec import EngineError
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.home import Home
from hare_cli.job import Job, Message
from hare_cli.settings import load_settings

from . import wire

if TYPE_CHECKING:
    from hare_cli.index.library import Library

_TICK_SECONDS = 0.5
_GRACE_SECONDS = 5.0  # for work to stop; the index survives being killed in any case


class Server:
    def __init__(self, home: Home, lock: FileLock) -> None:
        self._home, self._lock, self._settings = home, lock, load_settings()
        self._signature = wire.signature()
        self._jobs: set[Job] = set()
        self._last_used = time.monotonic()
        self._library: Library | None = None
        self._loading, self._retiring, self._renewing = threading.Lock(), threading.Lock(), threading.Lock()
        self._listening, self._stopping = True, ""
        self._address = wire.address(home)
        self._address.unlink(missing_ok=True)  # stale, since we hold the lock
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.fsencode(self._address))
        self._listener.listen(128)
        self._listener.settimeout(_TICK_SECONDS)
        self._inode = self._address.stat().st_ino

    def serve(self) -> None:
        had_index = False
        while self._listening:
            with suppress(OSError):
                connection, _ = self._listener.accept()
                self._last_used = time.monotonic()
                threading.Thread(target=self._attend, args=[connection], daemon=True).start()
                continue
            has_index = any(self._home.indexes.glob("*/index.json"))
            if had_index > has_index or not self._owns_address():
                self.stop("the index was removed")
            elif not self._jobs and time.monotonic() - self._last_used > max(1, 60 * self._settings.idle_minutes):
                self._retire()
            had_index = has_index
        # A replaced process finishes its work: the locks keep it and its successor in step.
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._jobs and not (self._stopping and time.monotonic() > deadline):
            time.sleep(0.02)
            if not self._stopping:
                deadline = time.monotonic() + _GRACE_SECONDS

    def stop(self, why: str = "the resident process was stopped") -> None:
        self._stopping = why
        for job in list(self._jobs):
            job.cancelled.set()
        self._retire()

    def _owns_address(self) -> bool:
        with suppress(OSError):
            return self._address.stat().st_ino == self._inode
        return False

    def _retire(self) -> None:
        if self._retiring.acquire(blocking=False):
            if self._owns_address():
                self._address.unlink()
            self._lock.release()
            self._listening = False
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)

    def _attend(self, connection: socket.socket) -> None:
        sending = threading.Lock()

        def send(message: Message) -> None:
            with sending, suppress(OSError):  # `_listen` notices that the client has gone.
                wire.send(connection, message)

        job = Job(send)
        self._jobs.add(job)
        try:
            requests = connection.makefile("rb")
            request = json.loads(requests.readline())
            if request["operation"] == "stop":
                self.stop()
                self._jobs.discard(job)
                threading.Event().wait()  # The connection closes when the process ends, which tells the client.
            elif request["signature"] != self._signature or not self._listening:
                self._retire()
                send({"event": "replaced"})
            else:
                threading.Thread(target=_listen, args=[requests, job], daemon=True).start()
                send({"event": "result", "value": self._perform(request, job)})
        except BaseException as error:
            if self._stopping:
                send({"event": "error", "text": self._stopping})
            elif not isinstance(error, Cancelled):
                send(wire.failure(error))
                if not isinstance(error, HsearchError | EngineError):
                    traceback.print_exc()
        finally:
            self._last_used = time.monotonic()
            self._jobs.discard(job)
            with suppress(OSError), connection:
                connection.shutdown(socket.SHUT_RDWR)

    def _perform(self, request: Message, job: Job) -> Message:
        with self._loading:  # The heavy imports wait until here, so that clients can connect at once.
            from hare_cli.index.library import Library

            from .operations import perform

            self._library = self._library or Library(self._home, self._settings)
        result = perform(self._library, request["operation"], request["arguments"], job)
        if request["operation"] == "query":
            self._renew(self._library)
        return {**result, "resident_pid": os.getpid()} if request["operation"] == "status" else result

    def _renew(self, library: "Library") -> None:
        """After an upgrade to new weights, encode the indexes in use again, without waiting to be asked."""
        from hare_cli.index import renewal

        def work() -> None:
            try:
                with suppress(Cancelled):
                    for index in due:
                        renewal.finish(index, job)
            finally:
                self._last_used = time.monotonic()
                self._jobs.discard(job)
                self._renewing.release()

        due, job = list(filter(renewal.is_unfinished, library.opened())), Job()
        if due and not self._stopping and self._renewing.acquire(blocking=False):
            self._jobs.add(job)
            threading.Thread(target=work, daemon=True).start()


def _listen(requests: BinaryIO, job: Job) -> None:
    """A client's only later message is to finish. Hanging up cancels its work."""
    with suppress(OSError), requests:
        for _ in requests:
            job.finishing.set()
    job.cancelled.set()


def main() -> None:
    os.umask(0o077)
    gc.set_threshold(50_000)  # A catalogue is millions of objects that are never garbage.
    sys.setswitchinterval(0.001)  # A query takes the interpreter back from a reading thread many times.
    home = Home(sys.argv[1])
    lock = FileLock(home.path / "resident.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return
    server = Server(home, lock)
    signal.signal(signal.SIGTERM, lambda *_: server.stop())
    server.serve()
    sys.stderr.flush()
    os._exit(0)  # without waiting for the model's thread


if __name__ == "__main__":
    main()
