"""No stale hit: checks passages against their files as they are now."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system import limits
from hare_cli.system.job import Job
from hare_cli.text.blocks import Block
from hare_cli.text.cutter import PASSAGE_BYTES
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage, place_of
from hare_cli.text.source import TOP, Source, read_lines

from .candidate import Candidate
from .exact import TextFilter
from .highlight import CheckedCandidate

# Each look reads a rewritten file again. After this many passages are missed, the rest of it waits for `index`.
MOST_MISSES = 200
_LONG_MAILBOX = 8 << 20  # bytes
_RUN_ON_LINES, _FRONT_MATTER_PASSAGES = 200, 40


class Checker:
    """For one query."""

    def __init__(self, snapshot: Snapshot, demands: TextFilter, job: Job) -> None:
        self._snapshot, self._demands, self._job = snapshot, demands, job
        self._misses: Counter[int] = Counter()
        self._intact: set[int] = set()
        self.behind: set[str] = set()  # files that have changed since they were indexed
        self.given_up: set[int] = set()

    def check(self, candidates: Sequence[Candidate], closed: set[int], seen: set[Key]) -> Iterator[CheckedCandidate]:
        """Those that still hold, outside the files `closed`, and not `seen`, to which they are added.

        A file is looked at only once the caller gets to its first candidate.
        """
        by_doc: dict[int, dict[Key, Passage]] = defaultdict(dict)
        for candidate in candidates:
            by_doc[candidate.key.doc][candidate.key] = candidate.row.passage
        now: dict[Key, Passage | None] = {}
        for candidate in candidates:
            record, key = candidate.record, candidate.key
            if record.doc in closed or key in seen or (record.doc in self.given_up and key not in now):
                continue
            seen.add(key)
            if candidate.is_a_name:
                if os.path.lexists(record.path):
                    yield CheckedCandidate(record, Passage("", 1, 0, None), candidate)
                else:
                    self.behind.add(record.path)
                continue
            if passages := by_doc.pop(record.doc, None):
                now.update(zip(passages, self.as_they_are_now(record, passages), strict=True))
            passage = now.get(key)
            if passage and candidate.runs_on:
                passage = self._to_the_end_of_the_phrases(record, passage)
            elif passage and not self._demands.phrases:
                passage = self._past_front_matter(candidate, passage, seen)
            if passage:
                yield CheckedCandidate(record, passage, candidate)

    def _to_the_end_of_the_phrases(self, record: FileRecord, passage: Passage) -> Passage | None:
        """With as much of the text after it as they need. Only the file has the spacing between two passages."""
        with suppress(OSError, Skip):
            last = passage.last_line + _RUN_ON_LINES
            surroundings, place = self._snapshot.surroundings_of(record), passage.place or Place()
            text = "\n".join(
                read_lines(record.path, [range(passage.line, last)], record.access, surroundings, place).values()
            )
            if (at := text.find(passage.text)) >= 0:
                text = text[at : at + len(passage.text) + 2 * limits.QUERY_CHARACTERS]
                if end := self._demands.end_of_all(text, len(passage.text)):
                    return passage._replace(text=text[: max(end, len(passage.text))])
        return None

    def _past_front_matter(self, candidate: Candidate, passage: Passage, seen: set[Key]) -> Passage | None:
        """Front matter that fills a passage stands for the first text after it, or else for the file."""
        (doc, number), front_lines = candidate.key, passage.place.front_lines if passage.place else 0
        if passage.last_line > front_lines:
            return passage
        rows = self._snapshot.rows(Key(doc, number + n) for n in range(1, _FRONT_MATTER_PASSAGES))
        for key, row in sorted(rows.items()):
            if row.passage.last_line > front_lines:
                is_new = key not in seen
                seen.add(key)
                return self.as_they_are_now(candidate.record, {key: row.passage})[0] if is_new else None
        return None if number else passage._replace(text="")

    def as_they_are_now(self, record: FileRecord, by_key: Mapping[Key, Passage]) -> Sequence[Passage | None]:
        """Each passage, at its new place if it moved, or None if it is gone.

        What an earlier reader stored may hold what is masked today, so that is looked for in today's text too.
        """
        is_untouched = record.trusted and stamp_of(record.path) == record.stamp
        passages, unsettled = list(by_key.values()), [key for key in by_key if key.number >= record.firm]
        if (record.doc in self._intact and not unsettled) or (is_untouched and not record.is_outdated):
            return passages
        try:
            with open_for_reading(record.path) as file:
                source = Source(file, record.access, self._snapshot.surroundings_of(record))
                if source.format.name == "mailbox" and not record.is_outdated and file.size > _LONG_MAILBOX:
                    self.behind |= {record.path} if file.stamp != record.stamp else set()
                    return self._counted(record, self._in_their_messages(source, passages))
                intact = is_untouched or file.starts_with(record.size, record.digest)
                source.known_utf8_bytes = record.utf8_bytes * intact
                if grown := not intact or file.size > record.size:
                    self.behind.add(record.path)
                read_alike = record.reader == source.format.reader and source.how == (record.encoding, record.layout)
                if intact and read_alike and not (grown and not source.format.can_grow):
                    self._intact.add(record.doc)
                    if not (grown and unsettled):
                        return passages
                    # A line or a message that was half written can read differently now that it is whole.
                    rest = source.blocks(record.resume.mark, origin=record.last.origin if record.last else TOP)
                    now = dict(zip(unsettled, self._locate(rest, [by_key[key] for key in unsettled]), strict=True))
                    return [now.get(key, passage) for key, passage in by_key.items()]
                found = self._locate(source.blocks(), passages)
        except (OSError, Skip):
            self.behind.add(record.path)
            self.given_up.add(record.doc)
            return [None] * len(passages)
        return self._counted(record, found)

    def _in_their_messages(self, source: Source, passages: Sequence[Passage]) -> list[Passage | None]:
        """A mail program changes flags in place, and going through all of a long mailbox would take minutes."""
        found: list[Passage | None] = []
        for passage in passages:
            origin = (passage.place and passage.place.origin) or TOP
            own = self._locate(list(source.blocks(only=origin)), [passage])[0]
            found.append(own if own and own.line == passage.line else None)
        return found

    def _counted(self, record: FileRecord, found: list[Passage | None]) -> list[Passage | None]:
        if None in found:
            self.behind.add(record.path)
        self._misses[record.doc] += found.count(None)
        if self._misses[record.doc] >= MOST_MISSES:
            self.given_up.add(record.doc)
        return found

    def _locate(self, blocks: Iterable[Block], passages: Sequence[Passage]) -> list[Passage | None]:
        """Where a text occurs several times, the nearest to where it was."""
        found: list[Passage | None] = [None] * len(passages)
        carried = ""
        cues: dict[int, float] = {}
        for block in blocks:
            self._job.check()
            text, first = carried + block.text, block.start.line - carried.count("\n")
            cues = {line: time for line, time in cues.items() if line >= first} | block.cues
            for n, passage in enumerate(passages):
                if (best := found[n]) and first - passage.line > abs(best.line - passage.line):
                    continue
                at, counted, line = text.find(passage.text), 0, first
                while at >= 0:
                    line, counted = line + text.count("\n", counted, at), at
                    if (best := found[n]) is None or abs(line - passage.line) < abs(best.line - passage.line):
                        found[n] = passage._replace(line=line, place=place_of(line, passage.text, cues, block.place))
                    end_of_line = text.find("\n", at)
                    at = text.find(passage.text, end_of_line + 1) if end_of_line >= 0 and line < passage.line else -1
            carried = "" if block.place else text[-PASSAGE_BYTES:]
            if all(own and own.line == passage.line for own, passage in zip(found, passages, strict=True)):
                break
        return found
