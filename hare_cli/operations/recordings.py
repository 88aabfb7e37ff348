"""Follows the recordings among the files of `tail --watch`."""

import os
from collections.abc import Iterable
from contextlib import suppress

from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.paths import real
from hare_cli.text.formats import format_of
from hare_cli.text.recordings.transcripts import Transcripts


def recordings_among(names: Iterable[str]) -> list[str]:
    """Return the names of recordings. Only a name can tell, since the file may not be there yet."""
    return [name for name in names if format_of(real(name)).kind == "recording"]


class GrowingTranscript:
    """Notices when more of a recording has been heard. Its own bytes change all the time, and say nothing of that."""

    def __init__(self, name: str, transcripts: Transcripts) -> None:
        self.name = name
        self._transcripts = transcripts
        self._seen: tuple[str, Stamp | None] | None = None

    def poll(self) -> list[str]:
        """Return the recording's path if its draft has changed since the last call."""
        now = self._look()
        has_changed = now != self._seen
        self._seen = now
        return [real(self.name)] if has_changed else []

    def has_changed(self) -> bool:
        return self._look() != self._seen

    def _look(self) -> tuple[str, Stamp | None]:
        with suppress(OSError):
            draft = self._transcripts.draft_name(os.stat(self.name))
            return draft, stamp_of(self._transcripts.folder / draft)
        return "", None
