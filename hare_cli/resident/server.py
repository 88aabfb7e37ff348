"""The resident process: one for each home, holding the model and the tables between commands."""

import fcntl
import json
import os
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from hare_cli.engines.spec import ConsentNeeded
from hare_cli.errors import Cancelled, HsearchError, explain
from hare_cli.operations.calls import Call, ModelCall
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.process import prepare_process
from hare_cli.system.settings import Settings

from . import wire

if TYPE_CHECKING:
    from hare_cli.operations.library import Library

_TICK_SECONDS = 0.5
_BEAT_SECONDS = 1.0
# A query takes the interpreter back from a reading thread hundreds of times, and the judge thousands.
_SWITCH_SECONDS = 0.001
_ALERT_SWITCH_SECONDS = 0.00005
_GRACE_SECONDS = 5.0  # for work to stop; the index survives being killed in any case


class _WrongEnvironment(Exception):
    """A call needs a model loaded, and this process has other variables for that than the client."""


class Server:
    def __init__(self, home: Home) -> None:
        """Start listening on the socket of this home, hsearch's data folder. The caller holds the server's lock."""
        self._home = home
        self._settings = Settings()  # Each client brings its settings.
        self._signature = wire.signature()  # a hash of the installed code, to compare with each client's
        self._environment = wire.environment()  # the same, of the variables that loading a model depends on
        self._jobs: dict[Job, socket.socket | None] = {}  # each with its client
        self._last_used = time.monotonic()
        self._library: Library | None = None  # the indexes and the models, opened at the first call
        self._loading = threading.Lock()
        self._doing_chores = threading.Lock()  # held while the work that an upgrade left is being done
        self._ending: wire.Error | wire.Replaced | None = None  # what unfinished calls are told
        self._address = wire.address(home)
        self._address.unlink(missing_ok=True)  # Any socket that is there is stale, since we hold the lock.
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.fsencode(self._address))
        self._listener.listen(128)
        self._listener.settimeout(_TICK_SECONDS)
        self._inode = self._address.stat().st_ino  # to notice if the socket is deleted or replaced

    def serve(self) -> None:
        """Accept clients until the process is stopped, replaced or idle. Then wait briefly for their work to end.

        It also ends if the index is removed. `_ending` is set when it should end, and is the reply that unfinished
        calls get.
        """
        threading.Thread(target=self._import_ahead, daemon=True).start()
        had_index = False
        while not self._ending:
            with suppress(OSError):
                connection, _ = self._listener.accept()
                self._last_used = time.monotonic()
                threading.Thread(target=self._attend, args=[connection], daemon=True).start()
                continue
            has_index = bool(self._home.index_folders())
            if (had_index and not has_index) or not self._home.path.exists():
                self.end(wire.Error("the index was removed"))
            elif not self._owns_address() or self._is_idle():  # A cleaner of temporary files can take the socket.
                self.end(wire.Replaced())
            had_index = has_index
            if self._library:
                self._library.let_go_of_idle_models(is_watching=bool(self._jobs))
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._jobs and time.monotonic() < deadline:
            time.sleep(0.02)
        for connection in filter(None, list(self._jobs.values())):  # Their work is stuck, as in a download.
            with suppress(OSError):
                connection.setblocking(False)
                wire.send(connection, self._ending)

    def _import_ahead(self) -> None:
        """Import what every call needs, while the client that started this process may still be getting ready."""
        with self._loading, suppress(Exception):  # A call will meet the same failure, and report it.
            import_module("hare_cli.operations.perform")

    def end(self, ending: wire.Error | wire.Replaced) -> None:
        """Stop listening and cancel all work. The lock is held until the process is gone, so `stop` misses none.

        `ending` is the reply for unfinished calls: an Error fails them, and Replaced has them ask the next process. An
        Error overrides an earlier ending.
        """
        if not self._ending or isinstance(ending, wire.Error):
            self._ending = ending
        with suppress(OSError):
            if self._owns_address():
                self._address.unlink()
            self._listener.shutdown(socket.SHUT_RDWR)
        for job in list(self._jobs):
            job.cancelled.set()

    def _is_idle(self) -> bool:
        return not self._jobs and time.monotonic() - self._last_used > max(1, 60 * self._settings.idle_minutes)

    def _owns_address(self) -> bool:
        """Say whether the socket's path still leads to this process's socket."""
        with suppress(OSError):
            return self._address.stat().st_ino == self._inode
        return False

    def _attend(self, connection: socket.socket) -> None:
        """Serve one client: run its request, and send signs of life until that is answered."""
        sending = threading.Lock()

        def send(message: wire.Reply) -> None:
            with sending, suppress(OSError):  # `_listen` notices that the client has gone.
                wire.send(connection, message)

        is_over = threading.Event()

        def give_signs_of_life() -> None:
            while not is_over.wait(_BEAT_SECONDS):
                send(wire.Alive())

        job = Job(send)
        self._jobs[job] = connection
        threading.Thread(target=give_signs_of_life, daemon=True).start()
        try:
            ending = self._answer(connection.makefile("rb"), job)
            if ending:
                send(ending)
        finally:
            is_over.set()
            self._last_used = time.monotonic()
            self._jobs.pop(job, None)
            with suppress(OSError), connection:
                connection.shutdown(socket.SHUT_RDWR)

    def _answer(self, requests: BinaryIO, job: Job) -> wire.Ending | None:
        """Read one request and carry it out. Return the final reply, or None if the client has cancelled.

        A request to stop ends this process, and never returns. A client with other code, by its `signature`, ends it
        too, and is told to ask the next. So does one that needs a model loaded with other environment variables, unless
        other clients are being served: it is then declined. A failure becomes an Error, or a request for Consent to run
        a model's code.
        """
        try:
            message = json.loads(requests.readline())
            hello = msgspec.convert(message, wire.Hello)
            if hello.operation == "stop":
                self.end(wire.Error("the resident process was stopped"))
                del self._jobs[job]
                threading.Event().wait()  # The connection closes when the process ends, which tells the client.
            if hello.operation != "call":
                return wire.Error("a newer hsearch now uses this home: upgrade this program, or start it again")
            if hello.signature not in (None, self._signature):
                self.end(wire.Replaced(by_another=True))
            if self._ending:
                return wire.Replaced()
            threading.Thread(target=_listen, args=[requests, job], daemon=True).start()
            return wire.Result(self._perform(msgspec.convert(message, wire.CallRequest), job))
        except _WrongEnvironment:
            if any(client and other is not job for other, client in list(self._jobs.items())):
                return wire.Declined()
            self.end(wire.Replaced(by_another=True))
            return wire.Replaced()
        except BaseException as error:
            if self._ending or isinstance(error, Cancelled):
                return self._ending
            if isinstance(error, ConsentNeeded):
                return wire.Consent(error.model, error.identity)
            if not isinstance(error, HsearchError):
                with suppress(OSError):  # The disk may be full.
                    traceback.print_exc()
            return wire.Error(explain(error))

    def _perform(self, request: wire.CallRequest, job: Job) -> object:
        """Run a call and return its result. Any chores that it leaves are then done on a separate thread.

        Chores are the reading and encoding that an upgrade of the index still needs. If a model has to be loaded and
        the client's environment differs from ours, raise _WrongEnvironment.
        """

        def check_environment() -> None:
            if request.environment not in (None, self._environment):
                raise _WrongEnvironment

        self._settings = request.settings
        job.before_loading = check_environment
        with self._loading:  # The heavy imports wait until here, so that clients can connect at once.
            from hare_cli.operations.library import Library
            from hare_cli.operations.perform import has_chores, perform

            if self._library is None:
                self._library = Library(self._home, request.settings, is_resident=True)
            library = self._library
        library.settings = request.settings
        # A live match waits on such a call, so threads switch faster meanwhile, to let it past any indexing.
        is_for_an_alert = isinstance(request.call, ModelCall)
        if is_for_an_alert:
            sys.setswitchinterval(_ALERT_SWITCH_SECONDS)
        try:
            result = perform(library, request.call, job)
        finally:
            if is_for_an_alert:
                sys.setswitchinterval(_SWITCH_SECONDS)
        if has_chores(library, request.call) and not self._ending and self._doing_chores.acquire(blocking=False):
            chores = Job()
            self._jobs[chores] = None
            threading.Thread(target=self._do_chores, args=[library, request.call, chores], daemon=True).start()
        return result

    def _do_chores(self, library: "Library", call: Call, job: Job) -> None:
        """Do the work that a call left for later, as a job with no client, and then allow the next chores to start."""
        from hare_cli.operations.perform import do_chores

        try:
            with suppress(Cancelled, HsearchError):  # The next `index` does the same work, and shows any failure.
                do_chores(library, call, job)
        finally:
            self._last_used = time.monotonic()
            del self._jobs[job]
            self._doing_chores.release()


def _listen(requests: BinaryIO, job: Job) -> None:
    """Wait on the client's connection. Any further message asks the job to finish, and hanging up cancels it."""
    with suppress(OSError), requests:
        for _ in requests:
            job.finishing.set()
    job.cancelled.set()


def main() -> None:
    """Serve the home that is named on the command line, unless another resident process holds its lock."""
    prepare_process()
    os.umask(0o077)
    sys.setswitchinterval(_SWITCH_SECONDS)
    home = Home(sys.argv[1])
    try:
        fcntl.flock(os.open(home.path / "resident.lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    server = Server(home)
    signal.signal(signal.SIGTERM, lambda *_: server.end(wire.Error("the resident process was stopped")))
    server.serve()
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(0)  # This doesn't wait for the model's thread.


if __name__ == "__main__":
    main()
