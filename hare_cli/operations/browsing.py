"""What a search screen needs besides hits: word of changes, the text around a hit, and what to narrow by."""

from hare_cli.search.check import Checker
from hare_cli.search.exact import TextFilter
from hare_cli.search.question import Question
from hare_cli.search.scope import facets_of
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.system.locks import is_taken
from hare_cli.text.secrets.stored import joined
from hare_cli.types import Excerpt, Facets, Pulse

from .calls import AroundCall, FacetsCall, PulseCall
from .forget import being_forgotten
from .fresh import catch_up_briefly
from .library import Library

_NEIGHBOURS, _MOST_LINES = 5, 1000  # passages and lines, on each side


def pulse(library: Library, call: PulseCall, job: Job) -> Pulse:
    store = library.find(call.choice, job)
    embedder = library.embedder(store, call.choice, job)
    behind = catch_up_briefly(library, store, embedder, call, job)
    version, files = store.read(lambda snapshot: (snapshot.number, snapshot.files))
    return Pulse(
        version=version,
        files=files.count,
        chunks=files.passages,
        waiting=files.waiting_passages,
        is_encoding=bool(files.waiting_passages) and is_taken(store.folder / "encode.lock"),
        behind=len(behind),
    )


def around(library: Library, call: AroundCall, job: Job) -> Excerpt:
    """From the index, since a file can take seconds to read up to that point."""

    def work(snapshot: Snapshot) -> Excerpt:
        passages, record = [], snapshot.files.at(call.path)
        if record and record not in snapshot.files.under(being_forgotten(library.home)):
            numbers = range(max(0, call.passage - _NEIGHBOURS), call.passage + _NEIGHBOURS + 1)
            rows = snapshot.rows(Key(record.doc, number) for number in numbers)
            own = {
                key: row.passage
                for key, row in sorted(rows.items())
                if row.passage.member == call.member and abs(row.passage.line - call.line) < _MOST_LINES
            }
            now = Checker(snapshot, TextFilter(Question("")), job).as_they_are_now(record, own) if own else []
            passages = list(own.values()) if now == list(own.values()) else []
        text, line = (joined(passages, " ", 2 * _MOST_LINES)[0], passages[0].line) if passages else ("", 1)
        return Excerpt(path=call.path, start_line=line, end_line=line + text.count("\n"), text=text, truncated=False)

    return library.find(call.choice, job).read(work)


def facets(library: Library, call: FacetsCall, job: Job) -> Facets:
    store = library.find(call.choice, job)
    return facets_of(store.files, store.selection().folders)
