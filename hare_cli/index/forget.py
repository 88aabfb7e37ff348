"""Takes a path off the disk, in every index and cache."""

import shutil
from pathlib import Path

from hare_cli.errors import HsearchError
from hare_cli.files.selection import is_under
from hare_cli.job import Job, Message

from . import upkeep
from .index import Index
from .library import Library


def forget(library: Library, path: str, job: Job) -> Message:
    home, indexes = library.home, library.all()
    if not Path(path).exists() and not any(_knows(index, path) for index in indexes):
        raise HsearchError(f"{path}: no such file or folder, on disk or in the index")
    files = set().union(*(_forget_in(index, path, job) for index in indexes))
    shutil.rmtree(home.rewrites, ignore_errors=True)
    # A piped stream is the user's only copy: naming a folder above the home doesn't delete it.
    streams = [stream for stream in home.streams.glob("*") if path in (str(stream), str(home.streams))]
    for stream in streams:
        stream.unlink()
    return {"files": len(files), "streams": len(streams)}


def _knows(index: Index, path: str) -> bool:
    selection = index.selection()
    named = any(is_under(other, path) for other in (*selection.paths(), *selection.forgotten))
    return named or selection.root_of(path) is not None


def _forget_in(index: Index, path: str, job: Job) -> set[str]:
    with index.changing_selection() as selection:
        selection.forget(path)

    def work(repaired: bool) -> set[str]:
        store = index.store
        with store.writing(job.check):
            records = [record for record in store.files.all() if is_under(record.path, path)]
            store.remove(records)
            upkeep.purge(index)  # even with no record: a deleted file's text lingers in old versions
        return {record.path for record in records if not record.skipped}

    return upkeep.repairing(index, job, work)
