"""Gives every matching line of the indexed files, a batch at a time."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from functools import partial

from hare_cli.files.globs import Globs
from hare_cli.files.paths import upwards
from hare_cli.files.skip import Skip
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.search.check import Checker
from hare_cli.search.lines.in_documents import matches_in_a_document
from hare_cli.search.lines.in_text import AS_WRITTEN, TextSearch
from hare_cli.search.lines.wanted import line_queries_of
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.types import MatchingLine

from .calls import LineBatch, LinesCall
from .library import Library
from .searching import files_being_forgotten, read_or_suspect, ready_to_search

_MOST_CHARACTERS = 20_000_000  # in one batch


def matching_lines(library: Library, call: LinesCall, job: Job) -> LineBatch:
    """Return the next matching lines, in the order of their files' paths."""
    store, _, behind = ready_to_search(library, call, job)

    def work(snapshot: Snapshot) -> LineBatch:
        search = _LineSearch(store, snapshot, call, job)
        lines = []
        characters = 0
        with closing(search.matches(files_being_forgotten(library, snapshot), frozenset(behind))) as matches:
            for match in matches:
                lines.append(match)
                characters += len(match.text)
                if len(lines) == call.request.limit or characters > _MOST_CHARACTERS:
                    return LineBatch(lines=tuple(lines), is_last=False, notes=search.notes(behind))
        return LineBatch(lines=tuple(lines), is_last=True, notes=search.notes(behind))

    return read_or_suspect(store, work)


class _LineSearch:
    """Goes through the files of one version of an index."""

    def __init__(self, store: Store, snapshot: Snapshot, call: LinesCall, job: Job) -> None:
        self._snapshot = snapshot
        self._job = job
        self._bounds = Globs(call.request.bounds)
        self._queries = line_queries_of(call.request, snapshot, store.logs, job)
        self._checker = Checker(partial(surroundings_of, store), job)
        self._last_path, self._last_line = call.after or ("", 0)
        self._unread: list[str] = []  # a sentence for each file

    def matches(self, hidden: Collection[int], behind: frozenset[str]) -> Generator[MatchingLine, None, None]:
        """Yield the matching lines that follow the last batch. The index can't tell of the paths that are `behind`."""
        done = self._last_path.split("/")
        records = [record for record in self._snapshot.files.all() if record.passages and record.doc not in hidden]
        records = [record for record in records if record.path.split("/") >= done]
        likely: dict[int, set[Key]] = defaultdict(set)
        to_read: set[int] = set()  # the files of which the index can't say whether they match
        for query in self._queries:
            told = []
            for record in filter(query.covers, records):
                is_as_indexed = record.format.name in AS_WRITTEN and not (behind and behind & set(upwards(record.path)))
                # A regex may need all of a line as it is written, which a passage's ends can cut or trim.
                if record.format.is_extracted or (is_as_indexed and query.telling_phrase):
                    told.append(record)
                else:
                    to_read.add(record.doc)
            for key in query.likely_passages(told):
                likely[key.doc].add(key)

        records = [record for record in records if record.doc in likely or record.doc in to_read]
        for record in sorted(records, key=lambda record: record.path.split("/")):
            self._job.check()
            try:
                yield from self._matches_in(record, likely[record.doc])
            except (OSError, Skip) as error:
                self._unread.append(f"{record.path} wasn't searched: {error}")

    def notes(self, behind: Collection[str]) -> tuple[str, ...]:
        """Return a sentence for each thing that may have kept a line out."""
        unknown = [sentence for query in self._queries for sentence in query.scope.unknown]
        changed = sorted(filter(self._bounds.passes, {*behind, *self._checker.behind}))
        if changed:
            others = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
            unknown.append(f"the index is behind on {changed[0]}{others}; `hsearch index` catches up")
        return (*unknown, *self._unread)

    def _matches_in(self, record: FileRecord, keys: Collection[Key]) -> Iterator[MatchingLine]:
        queries = [query for query in self._queries if query.covers(record)]
        last_line = self._last_line if record.path == self._last_path else 0
        if not record.format.is_extracted:
            return TextSearch(record, queries, self._snapshot, self._job).matches(last_line + 1)
        found = matches_in_a_document(record, list(keys), queries, self._snapshot, self._checker)
        return (match for match in found if match.location.line > last_line)
