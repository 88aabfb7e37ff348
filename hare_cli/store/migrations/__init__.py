"""Brings an index of an earlier format to the present one. Nothing outside this folder knows an old schema.

Each old format has a module that reads it. One copy, through today's masks, builds the new table from any of them.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.locks import turn

from ..manifest import FORMAT, Manifest
from ..table import Damaged
from .copying import copy_index
from .draft import Draft, finish_swap, is_unswapped
from .format1 import Format1
from .format2 import Format2
from .old_index import OldIndex

OLD_FORMATS: dict[int, type[OldIndex]] = {1: Format1, 2: Format2}

CATCHING_UP = "catching-up"  # This file stays until the files have been read again, and every vector is back.
_LOCK = "migrate.lock"
_PROGRESS = "migrating"  # This file tells other processes how far the migration has come.


def is_due(folder: Path, manifest: Manifest) -> bool:
    """Say whether the index needs `migrate` before it can be used."""
    return manifest.format < FORMAT or is_unswapped(folder)


def migrate(home: Home, folder: Path, job: Job) -> None:
    """Bring an index to the present format. If this is stopped, the index is whole in one format or the other.

    The new table is built as a draft beside the old one, and then swapped in. A run that was stopped between the two
    only does the swap. While another process is migrating, this waits and shows its progress.
    """

    def show_progress_of_the_other_process() -> None:
        job.check()
        with suppress(OSError, ValueError):
            done, total = map(int, (folder / _PROGRESS).read_text().split())
            job.progress("upgrading", done, total)

    job.say("upgrading the index to this version's format, once; Ctrl-C loses nothing")
    with turn(folder / _LOCK, show_progress_of_the_other_process):
        manifest = Manifest.read(folder)
        if manifest.format < FORMAT:
            old = OLD_FORMATS[manifest.format](home, folder, manifest)
            with old.locked(job.check):
                _copy_what_is_sound(old, job)
        if is_unswapped(folder):
            _remove_what_old_formats_used(folder)
            finish_swap(folder)


def _copy_what_is_sound(old: OldIndex, job: Job) -> None:
    """Copy the old table's latest version or, if that turns out to be damaged, the latest one that is not."""
    try:
        has_lost_text = old.table() is None
        _build_draft(old, job)
    except Damaged:
        if not old.drop_damaged_versions():
            raise
        has_lost_text = True
        _build_draft(old, job)
    if has_lost_text:
        job.say("the index was damaged, so some of it will be read again from your files")


def _build_draft(old: OldIndex, job: Job) -> None:
    """Copy an old index into a draft, a new table of the present format, and make that the index's own.

    The caller then moves the draft to the old table's place. If this fails before the draft is published, it is
    removed.
    """

    def report(done: int, total: int) -> None:
        job.check()
        job.progress("upgrading", done, total)
        (old.folder / _PROGRESS).write_text(f"{done} {total}")

    manifest = replace(old.manifest, format=FORMAT, weights=old.present_weights())
    selection = old.selection()
    table = old.table()
    draft = Draft(old.folder, manifest)
    try:
        if table:
            copy_index(old, table, selection, draft, report)
        old.clear_caches(draft.records)
        (old.folder / CATCHING_UP).touch()  # It stays until the files have been read again.
        draft.publish(selection)
    finally:
        draft.discard()


def _remove_what_old_formats_used(folder: Path) -> None:
    """Remove the old formats' files, and put a folder where each kept its lock.

    An old version that is still running would take the new table for damage. It can't lock a folder, so it can't write.
    """
    for kind in OLD_FORMATS.values():
        lock = folder / kind.LOCK
        if not lock.is_dir():
            lock.unlink(missing_ok=True)
            lock.mkdir()
    shutil.rmtree(folder / Format2.DRAFT, ignore_errors=True)
    for name in (_PROGRESS, "renewing", "suspect", "unpurged"):
        (folder / name).unlink(missing_ok=True)
