"""Gives a search screen what it needs besides hits: news of changes, the text around a hit, and facets."""

from collections.abc import Iterator, Sequence
from functools import partial

from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.ingest.tasks.handler import BULK
from hare_cli.search.check import Checker
from hare_cli.search.facets import facets_of
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.text.passages import Passage, location_of
from hare_cli.text.secrets.stored import joined
from hare_cli.types import Excerpt, Facets, PageStart, Pulse

from .calls import AroundCall, FacetsCall, PulseCall
from .fresh import catch_up_briefly
from .library import Library
from .searching import files_being_forgotten

_NEIGHBOURS = 5  # passages on each side
_MOST_LINES = 1000  # on each side


def pulse(library: Library, call: PulseCall, job: Job) -> Pulse:
    """Answer a search screen's regular poll: index what has just changed, and return the index's counts.

    `version` changes with each commit, `waiting` counts passages with no vector yet, and `behind` counts the paths
    whose changes there was no time to read.
    """
    store = library.find(call.choice, job)
    embedder = library.embedder(store, call.choice, job)
    behind = catch_up_briefly(library, store, embedder, call, job)
    version, files = store.read(lambda snapshot: (snapshot.number, snapshot.files))
    return Pulse(
        version=version,
        files=files.count,
        chunks=files.passages,
        waiting=files.waiting_passages,
        is_encoding=bool(files.waiting_passages) and BULK.is_busy_in(store),
        behind=len(behind),
    )


def around(library: Library, call: AroundCall, job: Job) -> Excerpt:
    """Return the text around a hit, or none if it has changed. It comes from the index, as a file can take seconds."""
    store = library.find(call.choice, job)

    def current_passages(snapshot: Snapshot) -> list[Passage]:
        """Return the hit's passage and its neighbours, or [] if the file is gone, changed there or being erased."""
        record = snapshot.files.at(call.path)
        if not record or record.doc in files_being_forgotten(library, snapshot):
            return []
        stored = _neighbours(snapshot, record, call)
        if not stored:
            return []
        passages = list(stored.values())
        checker = Checker(partial(surroundings_of, store), job)
        return passages if checker.as_they_are_now(record, stored) == passages else []

    passages = store.read(current_passages)
    record = store.files.at(call.path)
    pages = _page_starts(record, passages) if record else ()
    text = joined(passages, " ", 2 * _MOST_LINES)[0] if passages else ""
    line = passages[0].line if passages else 1
    end_line = line + text.count("\n")
    return Excerpt(path=call.path, start_line=line, end_line=end_line, text=text, truncated=False, pages=tuple(pages))


def facets(library: Library, call: FacetsCall, job: Job) -> Facets:
    store = library.find(call.choice, job)
    return facets_of(store.files, store.selection().folders)


def _page_starts(record: FileRecord, passages: Sequence[Passage]) -> Iterator[PageStart]:
    """Yield the first line that these passages have of each page."""
    page = None
    for passage in passages:
        at = location_of(record.path, passage, format=record.format)
        if at.page and at.unit and at.page != page:
            yield PageStart(line=at.start_line, page=at.page, unit=at.unit, member=at.member, sheet=at.sheet)
        page = at.page


def _neighbours(snapshot: Snapshot, record: FileRecord, call: AroundCall) -> dict[Key, Passage]:
    """Return a hit's passage and those near it in the same member, in order.

    A member is a file inside an archive or a mailbox, and is None for a plain file. `record.doc` and a passage's number
    make its key in the index.
    """
    numbers = range(max(0, call.passage - _NEIGHBOURS), call.passage + _NEIGHBOURS + 1)
    rows = snapshot.rows(Key(record.doc, number) for number in numbers)
    return {
        key: row.passage
        for key, row in sorted(rows.items())
        if row.passage.member == call.member and abs(row.passage.line - call.line) < _MOST_LINES
    }
