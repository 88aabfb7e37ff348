"""Where the resident process listens, and what crosses its socket: one JSON object a line."""

import hashlib
import json
import os
import socket
import stat
import sys
from pathlib import Path

import hare_cli
from hare_cli.engines.spec import ConsentNeeded
from hare_cli.errors import HsearchError, explain
from hare_cli.home import Home
from hare_cli.job import Message
from hare_cli.settings import settings_path

_LONGEST_ADDRESS = 100  # bytes; the system allows 104 or 108
_INHERITED = ("HF_", "TRANSFORMERS_", "CUDA_", "OMP_", "SSL_CERT", "XDG_CACHE_HOME")


def address(home: Home) -> Path:
    """In a folder that only its owner can enter."""
    own = home.path / "resident.sock"
    if len(os.fsencode(own)) <= _LONGEST_ADDRESS:
        return own
    folder = Path(f"/tmp/hsearch-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder / f"{hashlib.sha256(os.fsencode(home.path)).hexdigest()[:24]}.sock"


def signature() -> str:
    """Changes with the installed code, the settings, and the environment that loading a model depends on."""
    files = [str(settings_path())] if settings_path().exists() else []
    for folder, folders, names in os.walk(os.path.dirname(hare_cli.__file__), followlinks=True):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        files += [f"{folder}/{name}" for name in sorted(names)]
    times = [os.stat(file).st_mtime_ns for file in files]
    variables = sorted(
        item for item in os.environ.items() if item[0].startswith(_INHERITED) or "PROXY" in item[0].upper()
    )
    return hashlib.sha256(ascii((hare_cli.__version__, sys.prefix, times, variables)).encode()).hexdigest()[:16]


def send(connection: socket.socket, message: Message) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def failure(error: BaseException) -> Message:
    if isinstance(error, ConsentNeeded):
        return {"event": "consent", "model": error.model, "identity": error.identity}
    return {"event": "error", "text": explain(error)}


def raise_failure(message: Message) -> None:
    if message["event"] == "consent":
        raise ConsentNeeded(message["model"], message["identity"])
    if message["event"] == "error":
        raise HsearchError(message["text"])
