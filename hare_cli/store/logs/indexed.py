"""Says which of an index's files are logs, and keeps their saved indexes up to date."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache

from hare_cli.errors import HsearchError
from hare_cli.files.skip import Skip
from hare_cli.logs.formats import Formats
from hare_cli.system.job import Job
from hare_cli.text.log_files import LOG_FORMATS, starts_in_a_format

from ..catalogue import Catalogue
from ..record import FileRecord
from ..store import Store
from .cache import LogFile
from .index import showing_progress

# A saved index may lag by this many bytes, or by this share of its log if that is more. A reader makes up the rest.
_LEAST_LAG = 1 << 18
_LAG_SHARE = 0.002


def log_file_of(record: FileRecord) -> LogFile:
    return LogFile(record.path, record.access, record.doc)


def is_a_log(record: FileRecord, formats: Formats) -> bool:
    """Say whether most of a file's passages are a log's, or it starts in one of the user's `formats`."""
    if not record.passages or record.format.name not in LOG_FORMATS:
        return False
    if 2 * record.tally.logged >= record.passages:
        return True
    return bool(formats) and _starts_in_a_format(log_file_of(record), formats)


@lru_cache(maxsize=100_000)
def _starts_in_a_format(file: LogFile, formats: Formats) -> bool:
    return starts_in_a_format(file.path, file.access, formats)


@lru_cache(maxsize=2)
def logs_in(files: Catalogue, formats: Formats) -> list[FileRecord]:
    return [record for record in files.all() if (formats or record.tally.logged) and is_a_log(record, formats)]


def save_log_indexes(store: Store, scopes: Collection[str], job: Job, give_way: Callable[[], None]) -> None:
    """Bring the saved index of each log under these paths up to date, unless it is nearly so.

    `give_way` is called between blocks, and may wait for more urgent work.
    """
    show = showing_progress(job)

    def on_progress(done: int, total: int) -> None:
        show(done, total)
        give_way()

    for record in _lagging(store, store.files.under(scopes)):
        file = log_file_of(record)
        with suppress(OSError, Skip, HsearchError):  # It can always be made again.
            log = store.logs.current(file, on_progress)
            with store.locked(job.check):
                if store.files.of(record.doc):  # It may have been forgotten meanwhile.
                    store.logs.save(file, log)


def _lagging(store: Store, records: Iterable[FileRecord]) -> list[FileRecord]:
    lagging = []
    for record in records:
        if is_a_log(record, store.logs.formats):
            saved = store.logs.saved_size(log_file_of(record))
            if saved is None or record.size - saved > max(_LEAST_LAG, _LAG_SHARE * saved):
                lagging.append(record)
    return lagging
