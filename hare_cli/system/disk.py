"""Writing so that a crash or a power cut loses nothing, and the one way in which records become JSON."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hare_cli.errors import HsearchError

T = TypeVar("T")


def dumps(value: object) -> str:
    """Write a record as JSON. msgspec's encoder would refuse the surrogates in a name that isn't UTF-8."""
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))


def loads(text: str | bytes, kind: type[T]) -> T:
    """Read JSON as a record of this kind, or raise ValueError."""
    return msgspec.convert(json.loads(text), kind)


def sync(descriptor: int) -> None:
    """Flush a file to the disk itself.

    On macOS, fsync leaves the data in the drive's own cache. Some of its file systems can't do better.
    """
    with suppress(AttributeError, OSError):
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # type: ignore[attr-defined, unused-ignore]
        return
    os.fsync(descriptor)


def sync_paths(*paths: Path) -> None:
    """Flush these paths to the disk. Emptying the drive's cache is slow, and doing it for the last does it for all."""
    for number, path in enumerate(paths, 1):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            if number == len(paths):
                sync(descriptor)
            else:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomically(path: Path, data: bytes, durable: bool = True) -> None:
    """Replace a file so that a reader, or a crash, finds either the old content or the new.

    With `durable`, it is flushed to the disk, so that it survives a power cut. Raise HsearchError on a failure.
    """
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if durable:
            sync_paths(draft)
        draft.replace(path)
        if durable:
            sync_paths(path.parent)
    except OSError as error:
        raise HsearchError(f"can't write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_twice(path: Path, value: object) -> None:
    """Save a small file that can't be rebuilt, with a spare. The spare goes first, so it is never the older one."""
    data = json.dumps(msgspec.to_builtins(value), indent=1).encode()
    for copy in (spare_of(path), path):
        write_atomically(copy, data)


def read_either(path: Path) -> dict[str, Any] | None:
    """Read the JSON object that `write_twice` wrote, or return None if neither copy holds one."""
    for copy in (path, spare_of(path)):
        with suppress(FileNotFoundError, ValueError):
            data = json.loads(copy.read_bytes())
            if isinstance(data, dict) and data:
                return data
    return None


def copies_agree(path: Path) -> bool:
    """Say whether a file and its spare copy both exist and have the same bytes."""
    with suppress(FileNotFoundError):
        return path.read_bytes() == spare_of(path).read_bytes()
    return False


def spare_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.spare")
