"""Keeps what OCR has read, masked: a file for each page, named by a hash of what the page shows."""

import glob
import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from hare_cli.files.skip import Refusal
from hare_cli.system.disk import dumps, loads, write_atomically

_VERSION = 1  # Raise it, with those of the readers that use it, when OCR improves.
_ABANDONED_SECONDS = 10  # A draft that is this old was left by a process that was killed.


class ScannedPage(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    refusal: Refusal | None = None
    is_blank: bool = False

    @property
    def is_settled(self) -> bool:
        """Say whether it needs no second look. Format 2 kept an illegible page with no text, as it did a blank one."""
        return bool(self.text or self.refusal or self.is_blank)


# This takes a page's key, and returns what OCR has read of that page, or None if OCR has yet to read it.
PageLookup = Callable[[int], ScannedPage | None]


def key_of(fingerprint: bytes, masked: bool) -> int:
    """Return the key of a page, given a hash of what it shows. Equal keys mean equal text, in any file."""
    return int.from_bytes(hashlib.blake2b(fingerprint + bytes([_VERSION, masked]), digest_size=8).digest())


class Scans:
    def __init__(self, folder: str) -> None:
        """Use the pages in this folder. If `folder` is the empty string, no page is ever found."""
        self.folder = folder

    def get(self, key: int) -> ScannedPage | None:
        return _load(f"{self.folder}/{key:016x}") if self.folder else None

    def from_another_index(self, key: int) -> ScannedPage | None:
        """Look for the page in all the indexes of the same home."""
        index, name = os.path.split(self.folder)
        paths = glob.glob(f"{glob.escape(os.path.dirname(index))}/*/{name}/{key:016x}")
        return next((page for page in map(_load, paths) if page is not None), None)

    def put(self, key: int, page: ScannedPage) -> None:
        Path(self.folder).mkdir(exist_ok=True)
        write_atomically(Path(self.folder, f"{key:016x}"), dumps(page).encode(), durable=bool(page.text))

    def keep_only(self, keys: Iterable[int]) -> None:
        """Delete every page but these.

        A page is a file with the text that OCR read, named by its key. A draft is a temporary file from writing one.
        """
        with suppress(FileNotFoundError):
            for name in set(os.listdir(self.folder)).difference(f"{key:016x}" for key in keys):
                # Another process may be writing a draft just now, and it removes that itself.
                if not name.endswith(".tmp") or _is_abandoned(f"{self.folder}/{name}"):
                    Path(self.folder, name).unlink(missing_ok=True)


def _is_abandoned(draft: str) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - os.stat(draft).st_mtime > _ABANDONED_SECONDS
    return False


def _load(path: str) -> ScannedPage | None:
    with suppress(FileNotFoundError, ValueError):
        return loads(Path(path).read_bytes(), ScannedPage)
    return None
