"""What an index holds, what waits, and why a path is left out."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hare_cli.files.selection import upwards
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.job import Job, Message

from .index import Index
from .library import Library
from .renewal import is_outdated


def overview(library: Library, index: Index, job: Job) -> Message:
    selection = index.selection()
    counts = _counts(index, selection.paths(), job)
    del counts["skipped_paths"]
    return {
        "home": str(library.home.path),
        **_engine(index),
        "format": index.manifest.format,
        "folders": sorted(selection.folders),
        "named_files": sorted(selection.files),
        "forgotten": sorted(selection.forgotten),
        **counts,
        "disk_bytes": _disk_bytes(index.folder),
        "state_bytes": _disk_bytes(index.states.folder),
        "other_indexes": [
            {**_engine(other), "disk_bytes": _disk_bytes(other.folder)} for other in library.all() if other is not index
        ],
    }


def of_path(index: Index, path: str, job: Job) -> Message:
    counts = _counts(index, [path], job)
    selection, record = index.selection(), index.store.files.by_path.get(path)
    skips = {skip["path"]: skip for skip in counts["skipped_paths"]}
    answer = {"path": path, **counts}
    if above := next((above for above in upwards(path) if above in skips), None):
        folder = f"it is in {above}: " if above != path else ""
        return {
            **answer,
            "state": "skipped",
            "reason": skips[above]["reason"],
            "detail": folder + skips[above]["detail"],
        }
    if selection.is_forgotten(path):
        return {
            **answer,
            "state": "skipped",
            "reason": "forgotten",
            "detail": "name it to `hsearch index` to bring it back",
        }
    if above := next((above for above in upwards(path) if above in counts["unreachable"]), None):
        return {**answer, "state": "unreachable", "detail": counts["unreachable"][above]}
    if record:
        answer |= {"bytes_indexed": record.size, "lines": record.lines, "encoding": record.encoding or None}
    if counts["files_behind"]:
        return {**answer, "state": "behind", "detail": "run `hsearch index` to catch up"}
    if counts["files"] or (selection.root_of(path) and os.path.isdir(path)):
        return {**answer, "state": "encoding" if counts["chunks_waiting"] else "indexed"}
    detail = "it is in no indexed folder" if os.path.lexists(path) else "no such file or folder"
    return {**answer, "state": "not indexed", "detail": detail}


def _engine(index: Index) -> Message:
    spec = index.manifest.spec
    return {"engine": spec.engine, "model": spec.model, "dims": index.manifest.width, "weights": index.manifest.weights}


def _counts(index: Index, scopes: list[str], job: Job) -> Message:
    index.store.sync()
    files = survey(index.selection(), scopes, str(index.home.path), job.check)
    records = {record.path: record for record in index.store.files.under(scopes)}
    skipped, behind = files.skipped, 0
    for path, stamp in files.found.items():
        record = records.get(path)
        if record and record.complete and record.stamp == stamp:
            if record.skipped:
                skipped[path] = Skip(*record.skipped)
        elif os.access(path, os.R_OK):
            behind += 1
        else:
            skipped[path] = Skip("unreadable", "Permission denied")
    behind += sum(path not in files.found and files.unreachable.keys().isdisjoint(upwards(path)) for path in records)
    held = [record for record in records.values() if not record.skipped]
    outdated = is_outdated(index.manifest)
    return {
        "files": len(held),
        "text_bytes": sum(record.size for record in held),
        "chunks": sum(record.chunks for record in held),
        "chunks_waiting": sum(record.chunks if outdated else record.waiting_chunks for record in held),
        "files_behind": behind,
        "files_skipped": len(skipped),
        "skipped": dict(Counter(skip.reason for skip in skipped.values()).most_common()),
        "skipped_paths": [{"path": p, "reason": s.reason, "detail": s.detail} for p, s in sorted(skipped.items())],
        "unreachable": files.unreachable,
    }


def _disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # compacted away just now
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
