"""Finds how the files under some paths differ from the index."""

import os
import time
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.files.selection import Selection
from hare_cli.files.skip import Refusal
from hare_cli.files.walk import Survey, survey
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.store.tasks import HEAR
from hare_cli.system.extras import has_media
from hare_cli.system.job import Job
from hare_cli.text.names import Namer

from .report import Report
from .surroundings import indexed_subtitles_of
from .update import NAMELESS

_LONG_FILE = 4 << 20


class Changes(NamedTuple):
    files: Survey
    changed: list[str]  # in the order in which to read them
    missing: list[FileRecord]
    report: Report  # of the rest


def find_changes(
    store: Store, scopes: Iterable[str], job: Job, urgent: bool, embedder: Embedder | None = None
) -> Changes:
    """Walk the paths, and compare each file with its record.

    An urgent walk doesn't hurry to try failed files again. Given an embedder whose model can be had, files that were
    read without the model count as changed.

    Return what the walk found, the paths to read, the records whose files are missing, and a report of the rest.
    """
    scopes = set(scopes)
    selection = store.selection()
    known = store.files
    files = survey(selection, scopes, store.home, job.check)
    _remember(store, selection, files)
    report = Report(scopes=scopes, skipped=files.skipped, unreachable=files.unreachable)
    name_start_in = Namer(selection.folders).start_in

    def is_as_it_would_be_read(record: FileRecord) -> bool:
        """Say whether reading the file again would give what its record has.

        It wouldn't if the file may have changed, going by its stamp (size, times and inode), or if the way to read it
        has: a better reader, a model to count tokens with, the masking of secrets, the ignore rules for its members, or
        the part of its path that is its name.
        """
        identity = record.identity
        progress = record.progress
        path = identity.path
        if not progress.trusted or identity.stamp != files.found[path] or known.is_outdated(record):
            return False
        if path in scopes and record.task(HEAR):  # A watch may have heard more of it, though its bytes are the same.
            return False
        if progress.roughly_cut and embedder and embedder.has_model():
            return False
        if (identity.access == "with secrets") != (path in selection.with_secrets):
            return False
        if record.shows_something and (identity.picture is not None) != selection.is_by_sight(path):
            return False
        if progress.rules and progress.rules != files.around(path).digest:
            return False
        if progress.skipped and progress.skipped.reason in NAMELESS:  # Such a file has no name in the index.
            return True
        return identity.name_start == name_start_in(path)

    has_media_now = cache(has_media)

    def is_no_longer_so(path: str, refusal: Refusal) -> bool:
        """Say whether the reason for which a recording or a picture was skipped has gone."""
        match refusal.reason:
            case "needs the media extra":
                return has_media_now()
            case "music" | "film":
                return path in selection.files
            case "subtitled":
                return not indexed_subtitles_of(path, store, files)
        return False

    changed = []
    unchanged = 0
    for path in files.found:
        record = known.at(path)
        if record is None:
            changed.append(path)
            continue
        progress = record.progress
        if progress.tally.skipped:
            report.members[path] = progress.tally.skipped
        if not is_as_it_would_be_read(record):
            changed.append(path)
        elif not progress.skipped:
            unchanged += 1
        elif is_no_longer_so(path, progress.skipped) or _is_worth_another_try(progress.skipped, path in scopes, urgent):
            changed.append(path)
        else:
            report.skipped[path] = progress.skipped.as_skip()
    report.outcomes["unchanged"] = unchanged

    # Short files come before long ones, and the newest first.
    changed.sort(key=lambda path: (files.found[path].size > _LONG_FILE, -files.found[path].mtime))
    in_the_cloud = [path for path, skip in files.skipped.items() if skip.reason == "in the cloud"]
    changed += [path for path in in_the_cloud if not known.at(path) and not os.path.isdir(path)]  # for their names
    missing = [record for record in known.under(scopes) if record.identity.path not in files.found]
    return Changes(files, changed, missing, report)


def touched_alone(changes: Changes, known: Catalogue) -> Changes:
    """Keep only the files that may have changed on the disk, and not those that would merely be read in a new way.

    A file is untouched if its stamp (size, times and inode) is as recorded, and was old enough then to be trusted.
    """

    def is_touched(path: str) -> bool:
        record = known.at(path)
        return not (record and record.trusted and record.stamp == changes.files.found.get(path))

    return changes._replace(changed=[path for path in changes.changed if is_touched(path)])


def _is_worth_another_try(refusal: Refusal, is_named: bool, urgent: bool) -> bool:
    """Say whether to read a skipped file again, though it hasn't changed.

    A `refusal` with a `retry_at` may be passing. It is tried again once that time has come, or sooner by work that
    isn't `urgent`. `is_named` means that the user gave this very path.
    """
    if refusal.retry_at is not None and time.time() > refusal.retry_at:
        return True
    if urgent:
        return False
    if refusal.reason == "too large":  # Another try is costly, so the user has to ask for it.
        return is_named
    return refusal.retry_at is not None


def _remember(store: Store, selection: Selection, files: Survey) -> None:
    """Save in the index's selection of paths what a walk, `files`, has learnt, if anything.

    That is which paths with rules were renamed, which forgotten files were saved anew, and which disk each folder is
    on.
    """
    has_other_disks = any(selection.folders[root].mounted != mounted for root, mounted in files.mounted.items())
    if not (files.renames or files.saved_anew or has_other_disks):
        return
    with store.changing_selection() as current:
        for old, new in files.renames:
            current.carry_rules(old, new)
        current.renew_landmarks(files.saved_anew)  # Note their new inodes, to know them after a rename.
        for root in files.mounted.keys() & current.folders.keys():
            current.folders[root] = replace(current.folders[root], mounted=files.mounted[root])
