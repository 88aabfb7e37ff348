"""Finds the recording that a transcript was made of."""

import os
import re
from contextlib import suppress

from hare_cli.system.passive import RECORDINGS, suffix_of

_LANGUAGE = re.compile(r"(?:\.(?:[a-z]{2,3}(?:[-_]\w{2,4})?|forced|default|auto))+\Z", re.IGNORECASE)


def recording_beside(transcript: str) -> str | None:
    """Return the recording in the same folder that has the transcript's name, if there is one.

    talk.mp4 is that of talk.srt, of talk.en-GB.vtt and of talk.mp4.srt. One with pictures is preferred.
    """
    folder, name = os.path.split(transcript)
    stem = os.path.splitext(name)[0]
    recordings = []
    with suppress(OSError):
        recordings = [
            entry.name for entry in os.scandir(folder) if suffix_of(entry.name) in RECORDINGS and entry.is_file()
        ]
    recordings.sort(key=lambda recording: RECORDINGS.index(suffix_of(recording)))
    for wanted in (stem, _LANGUAGE.sub("", stem)):
        for recording in recordings:
            if wanted in (recording, os.path.splitext(recording)[0]):
                return os.path.join(folder, recording)
    return None
