"""Brings older indexes to the present format, by numbered steps. Until a step ends, its index is searched as it is."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hare_cli.errors import HsearchError, explain
from hare_cli.job import Job
from hare_cli.locks import is_taken, turn
from hare_cli.store.manifest import FORMAT
from hare_cli.store.store import Store

from .library import Library
from .to_format2 import to_format_2

Report = Callable[[int, int], None]  # takes the passages done, and their total

# By the format that each starts from. However a step ends, its index must be whole, in one format or the other.
MIGRATIONS: dict[int, Callable[[Store, Report, Job], None]] = {1: to_format_2}

_QUICK_CHUNKS = 3000  # A query waits for an index as small as this.
_LOCK, _PROGRESS = "migrate.lock", "migrating"


def upgrade(library: Library, job: Job, only_if_quick: bool = False) -> None:
    """A failure is reported, and leaves that index in its format: it blocks neither searches nor the other indexes."""
    for store in library.stores():
        if store.manifest.format == FORMAT:
            continue
        try:
            if only_if_quick and (is_taken(store.folder / _LOCK) or _can_wait(library, store)):
                done, total = _progress_in(store.folder)
                job.say(f"the index is being upgraded ({done * 100 // total}% done); search works meanwhile")
            else:
                _migrate(library, store.folder, job)
        except (HsearchError, OSError) as error:
            job.say(f"can't upgrade {store.folder} yet, and nothing of it is lost: {explain(error)}")


def _can_wait(library: Library, store: Store) -> bool:
    with suppress(HsearchError):  # Damage is repaired by the migration.
        return library.is_resident and store.files.chunks > _QUICK_CHUNKS
    return False


def _migrate(library: Library, folder: Path, job: Job) -> None:
    def report(done: int, total: int) -> None:
        job.progress("upgrading", done, total)
        (folder / _PROGRESS).write_text(f"{done} {total}")

    def while_waiting() -> None:
        job.check()
        job.progress("upgrading", *_progress_in(folder))

    job.say("upgrading the index to this version's format, once; search works meanwhile, and Ctrl-C loses nothing")
    with turn(folder / _LOCK, while_waiting):
        while (store := library.store_in(folder)).manifest.format < FORMAT:
            MIGRATIONS[store.manifest.format](store, report, job)
        (folder / _PROGRESS).unlink(missing_ok=True)


def _progress_in(folder: Path) -> tuple[int, int]:
    with suppress(OSError, ValueError):
        done, total = map(int, (folder / _PROGRESS).read_text().split())
        return done, max(total, 1)
    return 0, 1
