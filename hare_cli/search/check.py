"""No stale hit: checks passages against their files as they are now."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hare_cli.files.identity import stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.job import Job
from hare_cli.store.record import Record
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.blocks import Block
from hare_cli.text.chunker import CHUNK_BYTES
from hare_cli.text.chunks import Chunk, place_of
from hare_cli.text.source import Source

from .highlight import Passage
from .rank import Candidate

# Each look reads a rewritten file again. After this many passages are missed, the rest of it waits for `index`.
MOST_MISSES = 200


class Checker:
    """For one query."""

    def __init__(self, snapshot: Snapshot, job: Job) -> None:
        self._snapshot, self._job = snapshot, job
        self._misses: Counter[int] = Counter()
        self._intact: set[int] = set()
        self.behind: set[str] = set()  # files that have changed since they were indexed
        self.given_up: set[int] = set()

    def check(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Passage | None]]:
        """A file is looked at only once the caller gets to its first candidate."""
        by_doc: dict[int, dict[Key, Chunk]] = defaultdict(dict)
        for key, row in self._snapshot.rows(candidate.key for candidate in candidates).items():
            by_doc[key.doc][key] = row.chunk
        now: dict[Key, Chunk | None] = {}
        for candidate in candidates:
            record = self._snapshot.files.of(candidate.key.doc)
            if record and (chunks := by_doc.pop(record.doc, None)) and record.doc not in self.given_up:
                now.update(zip(chunks, self._as_they_are_now(record, list(chunks.values())), strict=True))
            chunk = now.get(candidate.key)
            yield candidate, Passage(record, chunk, candidate) if record and chunk else None

    def _as_they_are_now(self, record: Record, chunks: Sequence[Chunk]) -> Sequence[Chunk | None]:
        """Each chunk, at its new place if it moved, or None if it is gone.

        What an earlier reader stored may hold what is masked today, so that is looked for in today's text too.
        """
        is_untouched = record.trusted and stamp_of(record.path) == record.stamp
        if record.doc in self._intact or (is_untouched and not record.is_outdated):
            return chunks
        try:
            with OpenFile(record.path) as file:
                source = Source(file, record.access)
                source.find_encoding()
                intact = is_untouched or file.starts_with(record.size, record.digest)
                if grown := not intact or file.size > record.size:
                    self.behind.add(record.path)
                read_alike = not record.is_outdated and source.encoding == record.encoding
                if intact and read_alike and not (grown and source.format.is_document):
                    self._intact.add(record.doc)
                    return chunks
                found = self._locate(source.blocks(), chunks)
        except (OSError, Skip):
            self.behind.add(record.path)
            self.given_up.add(record.doc)
            return [None] * len(chunks)
        if None in found:
            self.behind.add(record.path)
        self._misses[record.doc] += found.count(None)
        if self._misses[record.doc] >= MOST_MISSES:
            self.given_up.add(record.doc)
        return found

    def _locate(self, blocks: Iterable[Block], chunks: Sequence[Chunk]) -> list[Chunk | None]:
        """Where a text occurs several times, the nearest to where it was."""
        found: list[Chunk | None] = [None] * len(chunks)
        carried = ""
        cues: dict[int, float] = {}
        for block in blocks:
            self._job.check()
            text, first = carried + block.text, block.start.line - carried.count("\n")
            cues = {line: time for line, time in cues.items() if line >= first} | block.cues
            for n, chunk in enumerate(chunks):
                if (best := found[n]) and first - chunk.line > abs(best.line - chunk.line):
                    continue
                at, counted, line = text.find(chunk.text), 0, first
                while at >= 0:
                    line, counted = line + text.count("\n", counted, at), at
                    if (best := found[n]) is None or abs(line - chunk.line) < abs(best.line - chunk.line):
                        found[n] = chunk._replace(line=line, place=place_of(line, chunk.text, cues, block.place))
                    end_of_line = text.find("\n", at)
                    at = text.find(chunk.text, end_of_line + 1) if end_of_line >= 0 and line < chunk.line else -1
            carried = "" if block.place else text[-CHUNK_BYTES:]
        return found
