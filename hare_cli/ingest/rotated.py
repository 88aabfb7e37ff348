"""A file that was named by itself has no folder to bring in its rotated copies, so they are named too."""

import os
from collections.abc import Iterable

from hare_cli.files.identity import stamp_of
from hare_cli.files.paths import is_under
from hare_cli.files.rotation import is_a_backup, is_rotated_from, neighbours
from hare_cli.store.record import Record
from hare_cli.store.store import Store

from .sweep import is_still_in


def adopt_rotated(store: Store, scopes: Iterable[str]) -> set[str]:
    """Call this before a scan forgets what the named files held. Returns the paths that it has named."""
    selection, files, scopes = store.selection(), store.files, list(scopes)
    adopted: dict[str, str] = {}
    for path in selection.files:
        if (record := files.at(path)) and not record.skipped and any(is_under(path, scope) for scope in scopes):
            adopted |= dict.fromkeys(_rotated_from(record), path)
    return name_rotated(store, adopted)


def name_rotated(store: Store, origins: dict[str, str]) -> set[str]:
    """Name each path, unless it or the log that it came from was forgotten. Returns those that are named now."""
    selection = store.selection()
    wanted = {
        path for path, log in origins.items() if not (selection.is_forgotten(path) or selection.is_forgotten(log))
    }
    if wanted - selection.files:
        with store.changing_selection() as current:
            current.files |= {path for path in wanted if not current.is_forgotten(origins[path])}
            current.with_secrets |= {path for path in wanted if origins[path] in current.with_secrets}
    return wanted


def _rotated_from(record: Record) -> list[str]:
    stamp = stamp_of(record.path)
    if stamp == record.stamp or not os.path.isdir(os.path.dirname(record.path)):
        return []
    was_replaced = stamp is None or stamp.inode != record.stamp.inode or stamp.size < record.stamp.size
    holders, later = list[str](), list[str]()
    for file in neighbours(record.path, record.stamp.mtime, record.stamp.inode):
        with file:
            if not is_a_backup(file.path) and (record.size or is_rotated_from(file.path, record.path)):
                (holders if file.starts_with(record.size, record.digest) else later).append(file.path)
    # A copy that was made by hand, of a file that still has its text, is no rotation.
    if holders and (was_replaced or not record.size or not is_still_in(record, record.path)):
        return holders + [path for path in later if is_rotated_from(path, record.path)]
    return []
