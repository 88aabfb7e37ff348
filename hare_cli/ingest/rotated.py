"""Adds the rotated copies of a named log to the selection, since no indexed folder would bring them in."""

import os
from collections.abc import Iterable

from hare_cli.files.identity import stamp_of
from hare_cli.files.paths import inside
from hare_cli.files.rotation import has_a_rotated_name, is_a_backup, is_rotated_from, neighbours, stem_of
from hare_cli.files.walk import renames_above
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store

from .sweep import is_still_in


def adopt_rotated(store: Store, scopes: Iterable[str]) -> set[str]:
    """Add to the index the rotated copies of the logs in `scopes`, and return the further paths to read.

    This concerns files that the user named one by one, since no indexed folder would bring their copies in. The paths
    are the copies, and the named files that have changed. Call this before the files are read again: the copies are
    recognised by the text that the old records describe.
    """
    selection = store.selection()
    files = store.files
    scopes = set(scopes)
    folders = tuple(map(inside, scopes))
    log_stems = tuple(map(stem_of, scopes & selection.files))
    origins: dict[str, str] = {}  # for each rotated copy, the log that it came from
    changed: set[str] = set()
    for path in selection.files:
        is_in_scope = path in scopes or path.startswith(folders)
        may_be_a_copy = path.startswith(log_stems)  # of a log in scope, and named by an earlier rotation
        if not (is_in_scope or may_be_a_copy):
            continue
        record = files.at(path)
        if not record or stamp_of(path) == record.stamp:
            continue
        if is_in_scope or any(is_rotated_from(path, log) for log in scopes):
            changed.add(path)
            if not record.skipped:
                origins |= dict.fromkeys(_rotated_from(record), path)
    return changed | name_rotated(store, origins)


def name_rotated(store: Store, origins: dict[str, str]) -> set[str]:
    """Add each rotated copy of a log to the index's named files, and return the copies that are among them now.

    `origins` has, for each copy, the log that it came from. A copy stays out if the user had it or its log forgotten.
    If a log is indexed with its secrets, so is its copy.
    """
    selection = store.selection()
    unnamed = origins.keys() - selection.files
    if not unnamed:
        return set(origins)
    # A forgotten file may be among them under its next name, or may have left one of these names free.
    folders = {os.path.dirname(path) for path in unnamed & selection.forgotten}
    beside = [entry.path for folder in folders for entry in os.scandir(folder) if has_a_rotated_name(entry.name)]
    renames = renames_above(selection, [*unnamed, *beside], store.home)
    if renames or not all(map(selection.is_forgotten, unnamed)):
        with store.changing_selection() as selection:
            for old, new in renames:
                selection.carry_rules(old, new)
            wanted = [path for path in unnamed if not any(map(selection.is_forgotten, (path, origins[path])))]
            selection.files.update(wanted)
            selection.with_secrets |= {path for path in wanted if origins[path] in selection.with_secrets}
    return origins.keys() & selection.files


def _rotated_from(record: FileRecord) -> list[str]:
    """Return the files beside a log that rotation has made of it since it was read."""
    stamp = stamp_of(record.path)
    if not os.path.isdir(os.path.dirname(record.path)):
        return []
    was_replaced = stamp is None or stamp.inode != record.stamp.inode or stamp.size < record.stamp.size
    holders: list[str] = []  # They start with what was read.
    later: list[str] = []  # They don't, and may hold what was written since.
    for file in neighbours(record.path, record.stamp.mtime, record.stamp.inode):
        with file:
            if is_a_backup(file.path):
                continue
            # Every file starts with an empty log's text, so only its name can show that it is a copy.
            if not record.size and not is_rotated_from(file.path, record.path):
                continue
            if file.starts_with(record.size, record.digest):
                holders.append(file.path)
            else:
                later.append(file.path)
    # A copy that was made by hand, of a file that still has its text, is no rotation.
    if holders and (was_replaced or not record.size or not is_still_in(record, record.path)):
        return holders + [path for path in later if is_rotated_from(path, record.path)]
    return []
