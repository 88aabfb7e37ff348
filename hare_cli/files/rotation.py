"""Finds where a log's text went when the log was rotated."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from .compression import SUFFIX
from .identity import Stamp, stamp_of
from .opened import OpenFile
from .skip import Skip

_CLOCK_SLACK = 20 * 10**6  # nanoseconds by which a file's time can lag behind the clock
_BACKUP = re.compile(r"\..*|#.*|.*(~|\.(bak|orig|tmp|sw.))", re.DOTALL)
_SUFFIX = r"(?:[._-]\d[\d._:T-]*|\.old)"
_INFIX = r"(?:[._-]\d{4}[\d._:T-]{2,}|\.\d+)"  # app-2026-01-31.log or app.1.log. But worker-2.log is another log.

# These are stricter, since no content confirms them: `chapter-2` isn't `chapter`, nor `notes-2026-01.md` `notes.md`.
_NUMBER_OR_DATE = re.compile(r"\.\d[\d._:T-]*|[_-]\d{4}[\d._:T-]{2,}Z?|\.(?:old|bak)")
_PACKED = re.compile(rf"(?i)(?:{SUFFIX}|\.zip)\Z")
_LOG_EXTENSIONS = (".log", ".txt", ".out", ".err", ".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_FINGERPRINT_BYTES = 1 << 16


def is_a_backup(path: str) -> bool:
    """Say whether the name is one that editors rename a file to as they save it."""
    return bool(_BACKUP.fullmatch(os.path.basename(path)))


def has_a_rotated_name(path: str) -> bool:
    """Say whether the name is numbered, as app.log.1 is. Such a name passes from one file to the next."""
    return bool(re.search(rf"\.\d{{1,3}}({SUFFIX})?\Z", path))


def stem_of(log: str) -> str:
    """Return the prefix that the paths of a log and of its rotated files share: "/logs/app" for "/logs/app.log"."""
    folder, name = os.path.split(log)
    return os.path.join(folder, name[:1] + name[1:].partition(".")[0])


def is_rotated_from(path: str, log: str) -> bool:
    """Say whether `path` has a name that rotating `log` could give. For app.log.1 that includes app.log.2.gz."""
    name = re.sub(rf"(\.\d{{1,3}})?({SUFFIX})?\Z", "", os.path.basename(log), count=1)
    stem, suffix = map(re.escape, os.path.splitext(name))
    pattern = rf"({stem}{suffix}{_SUFFIX}|{stem}{_INFIX}{suffix})({SUFFIX})?|{stem}{suffix}{SUFFIX}"
    return path != log and bool(re.fullmatch(pattern, os.path.basename(path)))


def logs_behind(path: str) -> list[str]:
    """Return the paths that rotation could have turned into this one: app.log and app.log.2, for app.log.2.gz."""
    folder, slash, name = path.rpartition("/")
    unpacked = _PACKED.sub("", name)
    names = [unpacked] if unpacked != name else []
    names += _without_number_or_date(unpacked)
    stem, extension = os.path.splitext(unpacked)
    if extension.lower() in _LOG_EXTENSIONS:
        names += [shorter + extension for shorter in _without_number_or_date(stem)]
    return [folder + slash + log for log in names if log]


def first_name_of(path: str) -> str:
    """Return the path that a log had before any rotation: app.log, for app.log.2.gz and for app.log itself."""
    return min(logs_behind(path), key=len, default=path)


def _without_number_or_date(name: str) -> list[str]:
    """Return each way to cut a rotation's number or date off the end of a name: "app.log.2" gives ["app.log"]."""
    marks = [mark.start() for mark in re.finditer(r"[._-]", name)]
    return [name[:at] for at in marks if at and _NUMBER_OR_DATE.fullmatch(name, at)]


def fingerprint_of(path: str) -> str | None:
    """Return a hash of how a file's text starts, which compressing it doesn't change. An empty file has none."""
    stamp = stamp_of(path)
    return _fingerprint(path, stamp) if stamp else None


@lru_cache(maxsize=1024)
def _fingerprint(path: str, version: Stamp) -> str | None:
    """Hash the start of a file's expanded text, or return None if it has none. `version` only keys the cache."""
    try:
        with OpenFile(path) as file:
            file.expand(head_only=True)
            start = file.read(0, min(file.size, _FINGERPRINT_BYTES))
    except (OSError, Skip):
        return None
    return hashlib.sha256(start).hexdigest()[:32] if start else None


def neighbours(log: str, since: int, inode: int, copies: bool = False) -> Iterator[OpenFile]:
    """Open the files beside a log that can hold its text from `since` on, oldest first. The caller closes each.

    They are the file with that inode, whatever it is called now, and recent ones with a rotated log's name.
    `copies` adds any whose name starts as the log's does, for a caller that goes on to compare their content.
    """
    found = []
    stem = stem_of(log)
    with suppress(OSError), os.scandir(os.path.dirname(log)) as entries:
        for entry in entries:
            rotated = entry.path.startswith(stem) and (copies or is_rotated_from(entry.path, log))
            if entry.path != log and (rotated or entry.inode() == inode):
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISREG(status.st_mode):
                        found.append((Stamp.of(status), entry.path))
    # Where two times are equal, the higher number is the older file.
    found.sort(key=lambda pair: pair[1], reverse=True)
    found.sort(key=lambda pair: pair[0].mtime)
    for stamp, path in found:
        is_candidate = stamp.inode == inode or stamp.mtime >= since - _CLOCK_SLACK
        file = open_expanded(path) if is_candidate else None
        if file:
            if file.damage:  # It is probably still being compressed, and half a copy would pass for new text.
                file.size = 0
            yield file


def open_expanded(path: str) -> OpenFile | None:
    """Open a file so that it reads decompressed, or return None if it can't be opened."""
    try:
        file = OpenFile(path)
    except (OSError, Skip):
        return None
    with suppress(Skip):  # It is then empty.
        file.expand()
    return file
