"""Reports what an index holds, what waits, and why a path is left out."""

import os
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import is_under, upwards
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.store.store import Store
from hare_cli.store.tasks import HEAR, LOOK
from hare_cli.system.job import Job
from hare_cli.types import Built, Counts, PathStatus, Skipped, Status

from .calls import StatusCall
from .choosing import suggest
from .library import Library


def status(library: Library, call: StatusCall, job: Job) -> Status | PathStatus:
    """Report on the whole index or, if the call has a path, on whether that path is indexed.

    For the whole index, also tell the user of any index that can't be opened, and of a model that would suit better.
    """
    store = library.find(call.choice, job)
    pid = os.getpid() if library.is_resident else None
    if call.path:
        return _of_path(store, call.path, pid, job)
    for error in library.unusable():
        job.say(str(error))
    suggest(library, store, call.choice, job)
    selection = store.selection()
    return Status(
        home=str(library.home.path),
        index=_built(store),
        format=store.manifest.format,
        folders=tuple(sorted(selection.folders)),
        named_files=tuple(sorted(selection.files)),
        forgotten=tuple(sorted(selection.forgotten)),
        excludes=dict(sorted(selection.excludes.items())),
        with_secrets=tuple(sorted(selection.with_secrets)),
        counts=_count(store, selection.paths(), job)[0],
        state_bytes=_disk_bytes(store.states.folder),
        other_indexes=tuple(_built(other) for other in library.stores() if other.folder != store.folder),
        resident_pid=pid,
    )


def _of_path(store: Store, path: str, pid: int | None, job: Job) -> PathStatus:
    """Say whether a file, a folder or a member is indexed, and if it is not, why.

    A member is a file inside an archive or a mailbox. The state is the first that applies of skipped, unreachable,
    behind (changed since it was read), encoding, indexed and not indexed. `pid` is the resident process's, and is only
    passed on.
    """
    for above in upwards(os.path.dirname(path)):
        if store.files.at(above) and os.path.isfile(above):
            return _of_member(_of_path(store, above, pid, job), path)
    counts, skips = _count(store, [path], job)
    listed = tuple(Skipped(skipped, skip.reason, skip.detail) for skipped, skip in sorted(skips.items()))
    answer = partial(PathStatus, path=path, counts=counts, skipped_paths=listed, resident_pid=pid)
    selection = store.selection()
    record = store.files.at(path)
    for above in upwards(path):
        if above in skips:
            folder = f"it is in {above}: " if above != path else ""
            return answer(state="skipped", reason=skips[above].reason, detail=folder + skips[above].detail)
    forgotten = selection.why_forgotten(path)
    if forgotten:
        return answer(state="skipped", reason="forgotten", detail=forgotten.detail)
    for above in upwards(path):
        if above in counts.unreachable:
            return answer(state="unreachable", detail=counts.unreachable[above])
    if record:
        answer = partial(answer, bytes_indexed=record.size, lines=record.lines, encoding=record.encoding or None)
    if counts.files_behind:
        return answer(state="behind", detail="run `hsearch index` to catch up")
    if record and record.tally.generated:
        share = "it is" if record.tally.generated == record.passages else "some of it is"
        answer = partial(
            answer, detail=f"{share} generated or bare numbers, so found by name and keyword, and not encoded"
        )
    if counts.files or (selection.root_of(path) and os.path.isdir(path)):
        return answer(state="encoding" if counts.chunks_waiting else "indexed")
    detail = "it is in no indexed folder" if os.path.lexists(path) else "no such file or folder"
    return answer(state="not indexed", detail=detail)


def _of_member(whole: PathStatus, path: str) -> PathStatus:
    """Answer for a member from the status of its file, which lists only some of the members that are left out."""
    for skip in whole.skipped_paths:
        if is_under(path, skip.path):
            return replace(whole, path=path, state="skipped", reason=skip.reason, detail=skip.detail, skipped_paths=())
    return replace(whole, detail=f"this is the file that {path} would be in")


def _built(store: Store) -> Built:
    manifest = store.manifest
    size = _disk_bytes(store.folder)
    spec = manifest.spec
    return Built(engine=spec.engine, model=spec.model, dims=manifest.width, weights=manifest.weights, disk_bytes=size)


def _count(store: Store, scopes: list[str], job: Job) -> tuple[Counts, dict[str, Skip]]:
    """Walk these paths, and count their files against the index. Also return what is left out, by path.

    A file is behind if it is new, changed, partly read, or deleted but still in the index. Files that were skipped
    inside an archive count too, though only some examples of them are listed.
    """
    files = survey(store.selection(), scopes, store.home, job.check)
    records = {record.path: record for record in store.files.under(scopes)}
    skipped = files.skipped
    behind = 0
    for path, stamp in files.found.items():
        record = records.get(path)
        if record and record.complete and record.stamp == stamp:
            if record.skipped:
                skipped[path] = record.skipped.as_skip()
        elif os.access(path, os.R_OK):
            behind += 1
        else:
            skipped[path] = _why_unreadable(path)
    held = [record for record in records.values() if not record.skipped]
    behind += len([record for record in held if record.path not in files.found and not files.keeps(record.path)])
    reasons = Counter[str](skip.reason for skip in skipped.values())
    for record in records.values():
        if record.tally.skipped and record.path in files.found:
            reasons.update(record.tally.skipped)
            for example in record.tally.examples:
                skipped[f"{record.path}/{example.member}"] = example.refusal.as_skip()
    counts = Counts(
        files=len(held),
        text_bytes=sum(record.size for record in held if record.format.name not in ("picture", "recording")),
        chunks=sum(record.passages for record in held),
        chunks_waiting=sum(record.waiting_passages for record in held),
        files_behind=behind,
        files_skipped=reasons.total(),
        skipped=dict(reasons.most_common()),
        unreachable=files.unreachable,
        files_generated=len([record for record in held if record.tally.generated]),
        chunks_generated=sum(record.tally.generated for record in held),
        pages_waiting=sum(len(record.unscanned) for record in records.values()),
        recordings_waiting=len([record for record in records.values() if record.task(HEAR)]),
        seconds_waiting=int(sum(record.seconds_to_hear for record in records.values())),
        pictures_seen=len([record for record in records.values() if record.progress.is_seen]),
        pictures_waiting=len([record for record in records.values() if record.task(LOOK)]),
    )
    return counts, skipped


def _why_unreadable(path: str) -> Skip:
    """Learn why a file can't be read. Only opening it tells its permissions from macOS's privacy controls."""
    try:
        OpenFile(path).close()
    except OSError as error:
        return Skip.unreadable(error)
    except Skip as skip:
        return skip
    return Skip("unreadable", "Permission denied")


def _disk_bytes(folder: Path) -> int:
    """Add up the sizes of all the files under a folder."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # compacted away just now
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
