"""One request to the resident process, and the wait for its answer."""

import json
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from hare_cli.system.disk import dumps
from hare_cli.system.home import Home
from hare_cli.system.job import Job, PathsNamed
from hare_cli.types import Event

from . import wire

_POLL_SECONDS = 0.05
SILENT_SECONDS = 5.0  # with no sign of life, before a process that does nothing is taken to be stuck
_LONGEST_SILENCE = 30.0  # the same, for one that is using the processor


class Stuck(Exception):
    """The resident process is there, but gives no sign of life."""


class Exchange:
    def __init__(self, connection: socket.socket, home: Home, job: Job) -> None:
        """Prepare for one request over a connection to the resident process, the background server of `home`."""
        self._connection = connection
        self._home = home
        self._job = job
        # Silence is added up from the waits, and not read off a clock, so that a laptop's sleep doesn't count.
        self._silence = 0.0
        self._next_look = SILENT_SECONDS  # the seconds of silence at which to check whether it is stuck
        connection.settimeout(_POLL_SECONDS)

    def ask(self, message: wire.Hello, hear: Callable[[Event | PathsNamed | wire.Alive], None]) -> wire.Ending | None:
        """Send the message, pass each event to `hear`, and return the final reply, or None if the process ended first.

        Raise Stuck if the process stays silent, or Cancelled if the job is cancelled. Closing the connection then
        cancels the work.
        """
        self._send(message)
        for line in self._lines():
            try:
                reply = msgspec.convert(json.loads(line), wire.Reply)
            except msgspec.ValidationError:  # Only a later version has this event.
                continue
            if isinstance(reply, wire.Ending):
                return reply
            hear(reply)
        return None

    def _send(self, message: wire.Hello) -> None:
        """Send one message as a line of JSON. While the process isn't reading, count that as silence."""
        unsent = memoryview(dumps(message).encode() + b"\n")
        with suppress(ConnectionError):  # Reading then finds that the process has gone.
            while unsent:
                self._job.check()
                try:
                    unsent = unsent[self._connection.send(unsent) :]
                except TimeoutError:
                    self._note_silence()

    def _lines(self) -> Iterator[bytearray]:
        """Yield each line that the process sends. Meanwhile, pass on the job's wish to finish."""
        data = bytearray()
        has_asked_to_finish = False
        while True:
            self._job.check()
            if self._job.finishing.is_set() and not has_asked_to_finish:
                has_asked_to_finish = True
                self._send(wire.Hello("finish"))
            try:
                more = self._connection.recv(1 << 16)
            except TimeoutError:
                self._note_silence()
                continue
            except ConnectionError:
                return
            if not more:
                return
            self._silence = 0.0
            self._next_look = SILENT_SECONDS
            data += more
            if b"\n" in more:
                *lines, data = data.split(b"\n")
                yield from lines

    def _note_silence(self) -> None:
        """Count one more poll without an answer, and raise Stuck if that has gone on too long.

        Every few seconds of silence, look at the resident process. If it is using the processor it gets longer, up to a
        limit, and the user is told once.
        """
        self._silence += _POLL_SECONDS
        if self._silence < self._next_look:
            return
        from .stuck import is_computing

        if self._silence >= _LONGEST_SILENCE or not is_computing(self._home):
            raise Stuck
        if self._next_look == SILENT_SECONDS:
            self._job.say("the resident process is slow to answer; waiting for it")
        self._next_look += SILENT_SECONDS
