"""Finds the surroundings in which a file is read. With the same ones, it gives the same extracted text again."""

import os

from hare_cli.files.members import OuterRules
from hare_cli.files.selection import Selection
from hare_cli.files.walk import Survey, survey
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.system.sidecars import subtitles_beside
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.formats import format_of


def surroundings_of(store: Store, record: FileRecord) -> Surroundings:
    """Return a file's surroundings as they are now. If it has members, that reads the ignore files above it."""
    rules = OuterRules()
    if record.rules:
        rules = survey(store.selection(), [record.path], store.home).around(record.path)
    heard_as = (record.stamp, record.progress.transcript) if record.progress.transcript else None
    return Surroundings(store.scans.folder, rules, record.unscanned, str(store.home.transcripts), heard_as)


def surroundings_for_reading(store: Store, selection: Selection, files: Survey, path: str) -> Surroundings:
    """Return the surroundings in which to read a file that a walk has found."""
    return Surroundings(
        store.scans.folder,
        files.around(path),
        transcripts=str(store.home.transcripts),
        is_named=path in selection.files,
        subtitled_by=indexed_subtitles_of(path, store, files) if format_of(path).kind == "recording" else "",
    )


def indexed_subtitles_of(recording: str, store: Store, files: Survey) -> str:
    """Return the name of the subtitles beside a recording, if they are in the index or about to be."""
    for path in subtitles_beside(recording):
        record = store.files.at(path)
        stamp = files.found.get(path) or (record.stamp if record and path not in files.skipped else None)
        if stamp and stamp.size > 0:
            return os.path.basename(path)
    return ""
