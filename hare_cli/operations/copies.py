"""Gives other programs a file to open: a thing's own, or else a private copy of it in the home.

Each copy is read-only, and lies in a folder of its own, which is named for the thing and for the state of its file.
"""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hare_cli.errors import Cancelled, HsearchError
from hare_cli.files.identity import stamp_of
from hare_cli.store.store import Store
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.new_files import draft_in
from hare_cli.system.passive import has_a_passive_name, head_of, is_passive

from .calls import Call, IndexCall, LinkCall, OpenCall, SearchingCall
from .library import Library
from .things import Thing, Things

_KEPT_SECONDS = 24 * 3600
_DISGUISED = ".bin"  # This is added to a name that promises a passive kind, if the bytes are of another.
# Most links are never followed, so one query's copies are held to these limits.
_MOST_LINKS = 50
_LINKED_BYTES = 50 * 10**6  # for each
_LINKING_SECONDS = 10.0
_WAITING_SECONDS = 1.0  # for them, with no resident process


def openable(library: Library, call: OpenCall, job: Job) -> str:
    """Return the path of a file that holds just this thing, and make it if need be."""
    things = Things(library.find(call.choice, job), job)
    [thing] = things.find([call.wanted])
    if isinstance(thing, HsearchError):
        raise thing
    if not _needs_a_copy(thing):
        return thing.bundle or thing.record.path
    return str(_copy(things, thing, _path_for(thing, library.home)))


def links(library: Library, call: LinkCall, job: Job) -> list[str | None]:
    """Return the path that a link to each thing should lead to, or None for one that gets no link.

    Any copies are made afterwards, on a thread, so that the hits are shown at once. A click hands the path to the
    desktop, so only a copy of a passive kind is linked to.
    """
    store = library.find(call.choice, job)
    paths: list[str | None] = []
    to_copy: dict[Path, Thing] = {}
    for thing in Things(store, job).find(call.wanted):
        if isinstance(thing, HsearchError):
            paths.append(None)
        elif not _needs_a_copy(thing):
            paths.append(thing.bundle or thing.record.path)
        elif library.settings.link_copies and len(to_copy) < _MOST_LINKS and has_a_passive_name(thing.name(True)):
            path = _path_for(thing, library.home)
            to_copy[path] = thing
            paths.append(str(path))
        else:
            paths.append(thing.record.path if thing.place.member is None else None)
    copying = threading.Thread(target=_copy_for_links, args=(store, list(to_copy.items())), daemon=True)
    copying.start()
    if not library.is_resident:  # This process may end as soon as the hits are shown.
        copying.join(_WAITING_SECONDS)
    return paths


def tidy(home: Home, call: Call) -> None:
    """Before a search, remove the copies that nobody has asked for in a day. Before indexing, remove them all.

    What the user has deleted must be off the disk once `index` has run.
    """
    if isinstance(call, IndexCall):
        shutil.rmtree(home.copies, ignore_errors=True)
    if not isinstance(call, SearchingCall):
        return
    for folder in home.copies.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime >= _KEPT_SECONDS:
                shutil.rmtree(folder)


def _needs_a_copy(thing: Thing) -> bool:
    if thing.place.member is not None or thing.form(to_open=True) != "stored":
        return True
    return thing.place.format == "pdf" and not has_a_passive_name(thing.record.path)


def _path_for(thing: Thing, home: Home) -> Path:
    state = ascii((thing.identity, thing.record.path, stamp_of(thing.record.path)))
    return home.copies / hashlib.sha256(state.encode()).hexdigest()[:16] / thing.name(to_open=True)


def _copy(things: Things, thing: Thing, path: Path, check: Callable[[int], None] = lambda size: None) -> Path:
    """Copy a thing to this path, unless it is there already. Return that path, or the one that a disguised file got."""
    folder = path.parent
    disguised = path.with_name(path.name + _DISGUISED)
    for earlier in (path, disguised):
        if earlier.exists():
            os.utime(folder)
            return earlier
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    with draft_in(folder, 0o400) as (draft, file):
        things.write(thing, thing.form(to_open=True), file, check)
        things.require_unforgotten(thing)  # A `forget` that starts after this check removes the draft with its folder.
        is_disguised = has_a_passive_name(path.name) and not is_passive(path.name, head_of(draft))
        return draft.replace(disguised if is_disguised else path)


def _copy_for_links(store: Store, to_copy: Sequence[tuple[Path, Thing]]) -> None:
    """Make the copies that links lead to. A link whose copy fails leads nowhere, and `--open` would say why."""
    job = Job()
    things = Things(store, job)
    timer = threading.Timer(_LINKING_SECONDS, job.cancelled.set)
    timer.daemon = True
    timer.start()

    def check_size(size: int) -> None:
        if size > _LINKED_BYTES:
            raise Cancelled

    for path, thing in to_copy:
        with suppress(Cancelled, HsearchError, OSError):
            job.check()
            _copy(things, thing, path, check_size)
    timer.cancel()
