"""Where the resident process listens, and what crosses its socket: one JSON object a line."""

import hashlib
import os
import socket
import stat
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

import hare_cli
from hare_cli.operations.calls import Call
from hare_cli.system.disk import dumps
from hare_cli.system.home import Home
from hare_cli.system.job import PathsNamed
from hare_cli.system.settings import Settings
from hare_cli.types import Event

_LONGEST_ADDRESS = 100  # bytes; the system allows 104 or 108
_READ_BY_LOADERS = (
    "HF_",
    "TRANSFORMERS_",
    "CUDA_",
    "OMP_",
    "NUMBA_",
    "HSEARCH_ARITHMETIC",
    "SSL_CERT",
    "XDG_CACHE_HOME",
)


class Hello(Struct, frozen=True):
    """The part of a client's message that every version understands."""

    operation: str  # call, finish or stop
    signature: str | None = None  # of the client's code; None if any version may answer


class CallRequest(Hello, frozen=True, kw_only=True):
    call: Call
    settings: Settings
    environment: str | None  # a hash of what loading a model depends on; None if any will do


class _Reply(Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Result(_Reply, frozen=True):
    value: Any


class Error(_Reply, frozen=True):
    text: str


class Consent(_Reply, frozen=True):
    model: str
    identity: str


class Replaced(_Reply, frozen=True):
    """Tells a client that this process is ending, so it should ask the next one."""

    by_another: bool = False  # Another client is starting that one.


class Declined(_Reply, frozen=True):
    """The call needs a model loaded in the client's environment, and this process is too busy to make way."""


class Alive(_Reply, frozen=True):
    """This is sent each second while a call runs, so that its client can tell long work from a stuck process."""


Ending = Result | Error | Consent | Replaced | Declined
Reply = Event | PathsNamed | Alive | Ending


def server_command(home: Home) -> list[str]:
    return [sys.executable, "-P", "-m", "hare_cli.resident.server", str(home.path)]


def address(home: Home) -> Path:
    """Return the socket's path. It is in the home, or if that path is too long, in a private folder under /tmp."""
    in_the_home = home.path / "resident.sock"
    if len(os.fsencode(in_the_home)) <= _LONGEST_ADDRESS:
        return in_the_home
    folder = Path(f"/tmp/hsearch-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder / f"{hashlib.sha256(os.fsencode(home.path)).hexdigest()[:24]}.sock"


def signature() -> str:
    """Return a hash that changes with the installed code. An installer writes every file, and an edit changes one.

    It covers the version, the Python environment, and the time of each file in the package.
    """
    times = []
    pending = [os.path.dirname(hare_cli.__file__)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if not entry.is_dir():
                    times.append(entry.stat().st_mtime_ns)
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return _hash((hare_cli.__version__, sys.prefix, sorted(times)))


def environment() -> str:
    """Return a hash of the variables that loading a model depends on."""
    variables = [
        (name, value)
        for name, value in os.environ.items()
        if name.startswith(_READ_BY_LOADERS) or "PROXY" in name.upper()
    ]
    return _hash(sorted(variables))


def send(connection: socket.socket, message: Reply) -> None:
    connection.sendall(dumps(message).encode() + b"\n")


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
