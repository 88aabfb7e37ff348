"""No stale hit: checks passages against their files as they are now."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from hare_cli import limits
from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.job import Job
from hare_cli.store.record import Record
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.blocks import Block
from hare_cli.text.chunker import CHUNK_BYTES
from hare_cli.text.chunks import Chunk, place_of
from hare_cli.text.formats.results import Place
from hare_cli.text.source import TOP, Source, read_lines

from .candidate import Candidate
from .exact import Demands
from .highlight import Passage

# Each look reads a rewritten file again. After this many passages are missed, the rest of it waits for `index`.
MOST_MISSES = 200
_LONG_MAILBOX = 8 << 20  # bytes
_RUN_ON_LINES, _FRONT_MATTER_CHUNKS = 200, 40


class Checker:
    """For one query."""

    def __init__(self, snapshot: Snapshot, demands: Demands, job: Job) -> None:
        self._snapshot, self._demands, self._job = snapshot, demands, job
        self._misses: Counter[int] = Counter()
        self._intact: set[int] = set()
        self.behind: set[str] = set()  # files that have changed since they were indexed
        self.given_up: set[int] = set()

    def check(self, candidates: Sequence[Candidate], closed: set[int], seen: set[Key]) -> Iterator[Passage]:
        """Those that still hold, outside the files `closed`, and not `seen`, to which they are added.

        A file is looked at only once the caller gets to its first candidate.
        """
        by_doc: dict[int, dict[Key, Chunk]] = defaultdict(dict)
        for candidate in candidates:
            by_doc[candidate.key.doc][candidate.key] = candidate.row.chunk
        now: dict[Key, Chunk | None] = {}
        for candidate in candidates:
            record, key = candidate.record, candidate.key
            if record.doc in closed or key in seen or (record.doc in self.given_up and key not in now):
                continue
            seen.add(key)
            if candidate.is_a_name:
                if os.path.lexists(record.path):
                    yield Passage(record, Chunk("", 1, 0, None), candidate)
                else:
                    self.behind.add(record.path)
                continue
            if chunks := by_doc.pop(record.doc, None):
                now.update(zip(chunks, self.as_they_are_now(record, chunks), strict=True))
            chunk = now.get(key)
            if chunk and candidate.runs_on:
                chunk = self._to_the_end_of_the_phrases(record, chunk)
            elif chunk and not self._demands.phrases:
                chunk = self._past_front_matter(candidate, chunk, seen)
            if chunk:
                yield Passage(record, chunk, candidate)

    def _to_the_end_of_the_phrases(self, record: Record, chunk: Chunk) -> Chunk | None:
        """With as much of the text after it as they need. Only the file has the spacing between two chunks."""
        with suppress(OSError, Skip):
            last = chunk.last_line + _RUN_ON_LINES
            surroundings, place = self._snapshot.surroundings_of(record), chunk.place or Place()
            text = "\n".join(
                read_lines(record.path, [range(chunk.line, last)], record.access, surroundings, place).values()
            )
            if (at := text.find(chunk.text)) >= 0:
                text = text[at : at + len(chunk.text) + 2 * limits.QUERY_CHARACTERS]
                if end := self._demands.end_of_all(text, len(chunk.text)):
                    return chunk._replace(text=text[: max(end, len(chunk.text))])
        return None

    def _past_front_matter(self, candidate: Candidate, chunk: Chunk, seen: set[Key]) -> Chunk | None:
        """Front matter that fills a chunk stands for the first text after it, or else for the file."""
        (doc, number), front_lines = candidate.key, chunk.place.front_lines if chunk.place else 0
        if chunk.last_line > front_lines:
            return chunk
        rows = self._snapshot.rows(Key(doc, number + n) for n in range(1, _FRONT_MATTER_CHUNKS))
        for key, row in sorted(rows.items()):
            if row.chunk.last_line > front_lines:
                is_new = key not in seen
                seen.add(key)
                return self.as_they_are_now(candidate.record, {key: row.chunk})[0] if is_new else None
        return None if number else chunk._replace(text="")

    def as_they_are_now(self, record: Record, by_key: Mapping[Key, Chunk]) -> Sequence[Chunk | None]:
        """Each chunk, at its new place if it moved, or None if it is gone.

        What an earlier reader stored may hold what is masked today, so that is looked for in today's text too.
        """
        is_untouched = record.trusted and stamp_of(record.path) == record.stamp
        chunks, unsettled = list(by_key.values()), [key for key in by_key if key.number >= record.firm]
        if (record.doc in self._intact and not unsettled) or (is_untouched and not record.is_outdated):
            return chunks
        try:
            with open_for_reading(record.path) as file:
                source = Source(file, record.access, self._snapshot.surroundings_of(record))
                if source.format.name == "mailbox" and not record.is_outdated and file.size > _LONG_MAILBOX:
                    self.behind |= {record.path} if file.stamp != record.stamp else set()
                    return self._counted(record, self._in_their_messages(source, chunks))
                intact = is_untouched or file.starts_with(record.size, record.digest)
                source.known_utf8_bytes = record.utf8_bytes * intact
                if grown := not intact or file.size > record.size:
                    self.behind.add(record.path)
                read_alike = record.reader == source.format.reader and source.how == (record.encoding, record.layout)
                if intact and read_alike and not (grown and not source.format.can_grow):
                    self._intact.add(record.doc)
                    if not (grown and unsettled):
                        return chunks
                    # A line or a message that was half written can read differently now that it is whole.
                    rest = source.blocks(record.resume.mark, origin=record.last.origin if record.last else TOP)
                    now = dict(zip(unsettled, self._locate(rest, [by_key[key] for key in unsettled]), strict=True))
                    return [now.get(key, chunk) for key, chunk in by_key.items()]
                found = self._locate(source.blocks(), chunks)
        except (OSError, Skip):
            self.behind.add(record.path)
            self.given_up.add(record.doc)
            return [None] * len(chunks)
        return self._counted(record, found)

    def _in_their_messages(self, source: Source, chunks: Sequence[Chunk]) -> list[Chunk | None]:
        """A mail program changes flags in place, and going through all of a long mailbox would take minutes."""
        found: list[Chunk | None] = []
        for chunk in chunks:
            origin = (chunk.place and chunk.place.origin) or TOP
            own = self._locate(list(source.blocks(only=origin)), [chunk])[0]
            found.append(own if own and own.line == chunk.line else None)
        return found

    def _counted(self, record: Record, found: list[Chunk | None]) -> list[Chunk | None]:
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
            if all(own and own.line == chunk.line for own, chunk in zip(found, chunks, strict=True)):
                break
        return found
