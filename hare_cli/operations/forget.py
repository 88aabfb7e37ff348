"""Takes a path off the disk, in every index and cache.

What is to go is written down first, so that the next command can finish it after a kill or a full disk.
"""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from hare_cli.errors import HsearchError, explain
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.paths import is_under, moved, real, real_but_last, upwards
from hare_cli.files.pipes import not_being_written
from hare_cli.files.rotation import logs_behind
from hare_cli.store import upkeep
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.system.disk import dumps, loads, write_atomically
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.locks import is_taken, turn
from hare_cli.types import Erased

from .calls import ForgetCall
from .library import Library
from .saved_alerts import erase_text_from, has_text_from
from .transcripts import prune_transcripts


class _Erasure(Struct, frozen=True):
    """Lists what one `forget` has to erase."""

    scopes: tuple[str, ...]  # which stay out from now on
    # These are erased, but may come back: the same files under earlier names, a log's rotated files, and pipes.
    others: tuple[str, ...] = ()
    pipes: dict[str, Stamp | None] = {}  # to delete, unless they have been written to since


def forget(library: Library, call: ForgetCall, job: Job) -> Erased:
    """Erase a path's text from every index, keep it out from now on, and return what was erased.

    If the path is a kept pipe, which is hsearch's saved copy of piped input, that file is deleted too, and its name may
    be used again. What is to go is first written to a file in `home.forgetting`, so that if this fails or is killed,
    the next command finishes it.
    """
    home = library.home
    path = _path_meant_by(library, call)
    if path == str(home.streams):
        raise HsearchError(f"{path} holds the only copy of every kept pipe: forget each by its name")
    pipes = [pipe for pipe in home.streams.glob("*") if path == str(pipe)]  # It has one item at most.
    with ExitStack() as stack:
        for pipe in pipes:
            stack.enter_context(not_being_written(pipe))
        if pipes:
            erasure = _Erasure((), tuple(map(str, pipes)), {str(pipe): stamp_of(pipe) for pipe in pipes})
        else:
            if not (home.has_alerts() or home.transcripts.exists()):
                home.require_index()
            erasure = _erasure_of(library, path, job)
        covered = any(_covers_or_has_forgotten(store, scope) for store in library.stores() for scope in erasure.scopes)
        covered = covered or has_text_from(home, erasure.scopes)
        home.forgetting.mkdir(exist_ok=True)
        stack.enter_context(turn(home.forgetting / "lock", job.check))
        entry = home.forgetting / f"{os.urandom(8).hex()}.json"
        write_atomically(entry, dumps(erasure).encode())
        for pipe in pipes:
            pipe.unlink()
        try:
            files = _carry_out(library, entry, erasure, job)
        except (HsearchError, OSError) as error:
            raise HsearchError(
                f"{path} is not erased yet, and the next command will try again: {explain(error)}"
            ) from error
    for refusal in library.unusable():
        job.say(f"{refusal}, and forget it there too")
    return Erased(path=real(path), files=files, pipes=len(pipes), was_covered=covered or bool(pipes))


def being_forgotten(home: Home) -> list[str]:
    """Return the paths that must have no hits, though their text may still be in an index."""
    return [path for _, erasure in _unfinished(home) for path in (*erasure.scopes, *erasure.others)]


def finish_forgetting(library: Library, job: Job, wait: bool) -> None:
    """Finish each `hsearch forget` that was cut short, from the note that it wrote before it began.

    A note, or erasure, lists `scopes`, the paths to erase and keep out; `others`, paths to erase that may be indexed
    again; and `pipes`, files of saved piped input to delete unless they have been written to since.

    With `wait`, wait for the lock, and raise HsearchError on a failure. Without it, return at once if another process
    or thread holds the lock, since that one is erasing, and only tell the user of a failure.
    """
    lock = library.home.forgetting / "lock"
    if not _unfinished(library.home) or (not wait and is_taken(lock)):
        return
    try:
        with turn(lock, job.check):
            for entry, erasure in _unfinished(library.home):
                for pipe, stamp in erasure.pipes.items():
                    with suppress(FileNotFoundError, HsearchError), not_being_written(Path(pipe)):
                        if stamp_of(pipe) == stamp:
                            os.unlink(pipe)
                _carry_out(library, entry, erasure, job)
                job.say(f"finished forgetting {(*erasure.scopes, *erasure.others)[0]}")
    except (HsearchError, OSError) as error:
        unerased = being_forgotten(library.home)
        if not unerased:  # Another process has finished the work meanwhile.
            return
        message = f"{unerased[0]} is not erased yet: {explain(error)}"
        if wait:
            raise HsearchError(message) from error
        job.say(message)


def _path_meant_by(library: Library, call: ForgetCall) -> str:
    """Return the path to forget: the call's own, or the file of saved piped input that its bare name means.

    Such a file is called a kept pipe. Raise HsearchError if the name could mean either.
    """
    path = real_but_last(call.path)
    if call.name is None:
        return path
    pipe = library.home.streams / call.name
    if not pipe.is_file():
        return path
    if path != str(pipe) and (os.path.lexists(path) or any(_holds(store, path) for store in library.stores())):
        raise HsearchError(
            f"{call.name} is both a path and a kept pipe: write ./{call.name} for the path, or {pipe} for the pipe"
        )
    return real(str(pipe))


def _erasure_of(library: Library, path: str, job: Job) -> _Erasure:
    """List all that forgetting `path` must erase from the indexes.

    The first list has the paths that also stay out: this one, its link's target, and where an index knew it before a
    folder became a link. The second has those that are only erased: its rotated logs, and the same inodes under other
    names. Raise HsearchError if the path is unknown, or is inside a file such as an archive.
    """
    target = real(path)
    scopes = [target, path]
    stores = library.stores()
    for store in stores:
        for old, new in store.selection().relinked().items():
            if is_under(target, new):
                scopes.append(moved(target, new, old))
            elif is_under(new, target):
                scopes.append(old)
    holder = next(filter(os.path.isfile, upwards(os.path.dirname(path))), None)
    if holder:
        raise HsearchError(
            f"{path} is inside {holder}: forget all of that, or `hsearch index --exclude` the member's name"
        )
    rotated = _rotated_from(scopes, stores)
    is_held = any(_holds(store, scope) for store in stores for scope in scopes)
    if not (os.path.lexists(path) or is_held or rotated):
        raise HsearchError(f"{path}: no such file or folder, on disk or in the index")
    elsewhere = [record for store in stores for record in _records(store) if not is_under(record.path, target)]
    inodes = _inodes_under(target, job) if elsewhere else set()
    others = {record.path for record in elsewhere if (record.device, record.stamp.inode) in inodes}
    return _Erasure(tuple(dict.fromkeys(scopes)), tuple(sorted(others | rotated)))


def _rotated_from(logs: list[str], stores: list[Store]) -> set[str]:
    """Return the files that the indexes hold or name, and that rotation has made of these logs."""
    files = {log for log in logs if not os.path.isdir(log)}
    folders = set(map(os.path.dirname, files))
    known: set[str] = set()
    for store in stores:
        known |= store.selection().files
        known.update(record.path for record in _records(store))
    beside = [path for path in known if os.path.dirname(path) in folders]
    return {path for path in beside if not files.isdisjoint(logs_behind(path))}


def _inodes_under(top: str, job: Job) -> set[tuple[int, int]]:
    """Return the device and the inode of everything under a path."""
    found = set()
    pending = [top]
    while pending:
        job.check()
        with suppress(OSError):
            path = pending.pop()
            status = os.lstat(path)
            found.add((status.st_dev, status.st_ino))
            with os.scandir(path) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        found.add((status.st_dev, entry.inode()))
    return found


def _records(store: Store) -> list[FileRecord]:
    with suppress(HsearchError):  # Damage is repaired when the erasing starts.
        return store.files.all()
    return []


def _holds(store: Store, path: str) -> bool:
    """Say whether the index has this very path, or something under it."""
    selection = store.selection()
    known = (*selection.paths(), *selection.forgotten, *(record.path for record in _records(store)))
    return any(is_under(other, path) for other in known)


def _covers_or_has_forgotten(store: Store, path: str) -> bool:
    return store.selection().covers(path) or store.selection().is_forgotten(path)


def _unfinished(home: Home) -> list[tuple[Path, _Erasure]]:
    """Return each `hsearch forget` that has yet to finish, as its note's file and the paths that it lists."""
    found = []
    for entry in sorted(home.forgetting.glob("*.json")):
        with suppress(FileNotFoundError, ValueError):
            found.append((entry, loads(entry.read_bytes(), _Erasure)))
    return found


def _carry_out(library: Library, entry: Path, erasure: _Erasure, job: Job) -> int:
    """Erase the listed paths in every index, and return the number of files whose text left.

    `entry` is the file that notes this erasure as unfinished, and it is deleted last. If an index in an old format
    couldn't be opened, raise and leave the note, so that a later command tries again.
    """
    shutil.rmtree(library.home.rewrites, ignore_errors=True)  # the cache of queries that a language model expanded
    shutil.rmtree(library.home.copies, ignore_errors=True)
    if library.home.has_alerts():
        erase_text_from(library.home, (*erasure.scopes, *erasure.others))
    files: set[str] = set()
    for store in library.stores():
        files |= _erase_in(store, erasure, job)
    prune_transcripts(library, forgotten=(*erasure.scopes, *erasure.others))
    if library.not_upgraded():
        raise library.not_upgraded()[0]
    entry.unlink()
    return len(files)


def _erase_in(store: Store, erasure: _Erasure, job: Job) -> set[str]:
    """Erase paths from one index and from its old versions, and return those of the files that had text in it.

    `erasure.scopes` are kept out from now on, while `erasure.others` may be indexed again. Files of saved piped input
    ("kept pipes") are spared when a folder above them is forgotten.
    """
    with store.changing_selection() as selection:
        for path in erasure.others:
            selection.drop(path)
        kept_pipes = set(filter(store.home.is_pipe, selection.files))  # They are no part of a folder above the home.
        for scope in erasure.scopes:
            selection.forget(scope)
        selection.files |= kept_pipes

    def work(repaired: bool) -> set[str]:
        """Remove the files' rows and purge them from the disk. It runs again if the index needs a repair."""
        with store.writing(job.check) as writer:
            records = writer.files.under([*erasure.scopes, *erasure.others])
            records = [record for record in records if record.path not in kept_pipes]
            writer.remove(records)
            writer.purge(vectors_too=True)  # even with no record: a deleted file's text lingers in old versions
        return {record.path for record in records if not record.skipped}

    return upkeep.repairing(store, job, work)
