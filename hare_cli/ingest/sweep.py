"""Takes out of an index the text that its files no longer have, and that of files which are now left out."""

import os
from collections.abc import Iterable
from functools import cache

from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import upwards
from hare_cli.files.skip import Skip
from hare_cli.files.walk import Survey, survey
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.system.job import Job


def sweep(store: Store, missing: list[FileRecord], files: Survey, job: Job) -> int:
    """Remove the `missing` files that are really gone, and return their number. Remove rewritten files' old text too.

    A file on a disk that seems to be unmounted stays, and its folder is added to `files.unreachable`.
    """

    @cache
    def device_if_empty(folder: str) -> int | None:
        """Return the device of the nearest folder that exists, if that is empty, as an unmounted disk leaves it."""
        for above in upwards(folder):
            try:
                with os.scandir(above) as entries:
                    return None if next(entries, None) else os.stat(above).st_dev
            except OSError:
                continue
        return None

    gone = []
    for record in missing:
        if files.keeps(record.path):
            continue
        if device_if_empty(os.path.dirname(record.path)) in (None, record.device):
            gone.append(record)
        else:
            files.unreachable[os.path.dirname(record.path)] = "its disk seems to be unmounted"

    if gone or any(record.path in files.found for record in store.files.retired()):
        with store.writing(job.check) as writer:
            gone = [record for record in gone if _is_still_current(record, writer.files)]
            replaced = [record for record in writer.files.retired() if record.path in files.found]
            writer.remove([*gone, *replaced])
    return len([record for record in gone if not record.skipped])


def _is_still_current(record: FileRecord, files: Catalogue) -> bool:
    """Say whether no other writer has read the file since this record was taken."""
    current = files.of(record.doc)
    return current is not None and current.stamp == record.stamp


def sweep_without_reading(store: Store, scopes: Iterable[str], job: Job) -> None:
    """Sweep an index whose engine isn't in use. A rewritten file leaves it, until its next run reads that again."""
    scopes = list(scopes)
    selection = store.selection()
    records = store.files.under(scopes)
    if not records:
        return
    files = survey(selection, scopes, store.home, job.check)

    def is_stale(record: FileRecord) -> bool:
        """Say whether the index holds text of this file that it shouldn't any longer.

        That is so if the walk didn't find the file, its secrets are no longer wanted, the ignore rules for its members
        have changed, or it was rewritten and not just appended to.
        """
        path = record.path
        if path not in files.found:
            return True
        if record.access == "with secrets" and path not in selection.with_secrets:
            return True
        if record.rules and record.rules != files.around(path).digest:
            return True
        return record.passages > 0 and record.stamp != files.found[path] and not is_still_in(record, path)

    sweep(store, [record for record in records if is_stale(record)], files, job)


def is_still_in(record: FileRecord, path: str) -> bool:
    """Say whether a file starts with the bytes that were read. Assume so if we lack the permission to read it."""
    try:
        with OpenFile(path) as file:
            if record.format.can_grow:
                file.expand()
            return file.starts_with(record.size, record.digest)
    except (OSError, Skip) as error:
        return isinstance(error, PermissionError)
