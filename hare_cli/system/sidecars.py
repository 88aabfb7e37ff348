"""Pairs recordings with the subtitles that lie beside them.

talk.mp4 goes with talk.srt, with talk.en-GB.vtt and with talk.mp4.srt.
"""

import os
import re
import time
from contextlib import suppress
from functools import lru_cache

from .passive import RECORDINGS, suffix_of

_LANGUAGE = re.compile(r"(?:\.(?:[a-z]{2,3}(?:[-_]\w{2,4})?|forced|default|auto))+\Z", re.IGNORECASE)
_SUBTITLES = ("srt", "vtt")
_CLOCKS_TICK = 2 * 10**9  # nanoseconds, on the coarsest file system


def recording_beside(subtitles: str) -> str | None:
    """Return the recording that these subtitles were made of, if it is there. One with pictures is preferred."""
    folder, name = os.path.split(subtitles)
    recordings = sorted(_files_in(folder, tuple(RECORDINGS)), key=lambda found: RECORDINGS.index(suffix_of(found)))
    for stem in _stems_of(name):
        for recording in recordings:
            if _is_called(recording, stem):
                return os.path.join(folder, recording)
    return None


def subtitles_beside(recording: str) -> list[str]:
    """Return the subtitles of all that is said in a recording. Forced ones have only its foreign lines."""
    folder, name = os.path.split(recording)
    return [
        os.path.join(folder, subtitles)
        for subtitles in sorted(_files_in(folder, _SUBTITLES))
        if ".forced." not in subtitles.lower() and any(_is_called(name, stem) for stem in _stems_of(subtitles))
    ]


def _stems_of(subtitles: str) -> tuple[str, str]:
    stem = os.path.splitext(subtitles)[0]
    return stem, _LANGUAGE.sub("", stem)


def _is_called(recording: str, stem: str) -> bool:
    return stem in (recording, os.path.splitext(recording)[0])


def _files_in(folder: str, suffixes: tuple[str, ...]) -> list[str]:
    with suppress(OSError):
        changed = os.stat(folder).st_mtime_ns
        is_settled = time.time_ns() - changed > _CLOCKS_TICK
        return _listed(folder, suffixes, changed) if is_settled else _listed.__wrapped__(folder, suffixes, changed)
    return []


@lru_cache(maxsize=64)  # A folder can have thousands of recordings, and is asked about for each.
def _listed(folder: str, suffixes: tuple[str, ...], changed: int) -> list[str]:
    return [entry.name for entry in os.scandir(folder) if suffix_of(entry.name) in suffixes and entry.is_file()]
