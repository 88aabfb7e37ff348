"""Checks stored passages against their files as they are now."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.system.job import Job
from hare_cli.text.blocks import Block
from hare_cli.text.cutter import PASSAGE_BYTES
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage, place_of
from hare_cli.text.source import TOP, Source

# Each look reads a rewritten file again. After this many passages are missed, the rest of it waits for `index`.
MOST_MISSES = 200
_LONG_MAILBOX = 8 << 20  # bytes

SurroundingsOf = Callable[[FileRecord], Surroundings]


class Checker:
    """Checks passages for one query, and remembers what it learns of their files."""

    def __init__(self, surroundings_of: SurroundingsOf, job: Job) -> None:
        """Start one query's checks of stored passages against their files, with nothing known of any file."""
        self._surroundings_of = surroundings_of  # gives what a file's reader needs to know besides its bytes
        self._job = job
        self._misses: Counter[int] = Counter()  # by file number, how many passages weren't found
        self._intact: set[int] = set()  # files that still start with the bytes that were indexed
        self.behind: set[str] = set()  # files that have changed since they were indexed
        self.given_up: set[int] = set()  # files that can't be read, or have lost too many passages

    def as_they_are_now(self, record: FileRecord, stored: Mapping[Key, Passage]) -> Sequence[Passage | None]:
        """Return each of one file's stored passages at the line where it is now, or None for one that is gone.

        The file isn't opened if it is unchanged, or if this query has seen that it only grew after these passages. But
        a passage that an outdated reader stored may hold what is masked today, so it is looked for even in an unchanged
        file. A file that can't be read is noted as changed and given up on, and all its passages are None.
        """
        is_untouched = record.trusted and stamp_of(record.path) == record.stamp
        is_known_to_hold = record.doc in self._intact and not _unsettled(record, stored)
        if is_known_to_hold or (is_untouched and not record.is_outdated):
            return list(stored.values())
        try:
            return self._look_in_the_file(record, stored, is_untouched)
        except (OSError, Skip):
            self.behind.add(record.path)
            self.given_up.add(record.doc)
            return [None for _ in stored]

    def _look_in_the_file(
        self, record: FileRecord, stored: Mapping[Key, Passage], is_untouched: bool
    ) -> Sequence[Passage | None]:
        """Open the file, and return each passage at the line where it is now, or None for one that is gone.

        The whole text is searched only if the file no longer starts with the bytes that were indexed, or is read in
        another way now. `is_untouched` says that its size and times are as recorded. In a long mailbox, only each
        passage's own message is read. A file that has changed is added to `behind`.
        """
        passages = list(stored.values())
        with open_for_reading(record.path) as file:
            source = Source(file, record.access, self._surroundings_of(record))
            if source.format.name == "mailbox" and not record.is_outdated and file.size > _LONG_MAILBOX:
                # A mail program changes flags in place, and going through all of a long mailbox would take minutes.
                if file.stamp != record.stamp:
                    self.behind.add(record.path)
                found = [self._in_its_message(source, passage) for passage in passages]
                self._count_misses(record, found)
                return found

            is_intact = is_untouched or file.starts_with(record.size, record.digest)
            source.known_utf8_bytes = record.utf8_bytes if is_intact else 0
            has_changed = not is_intact or file.size > record.size
            if has_changed:
                self.behind.add(record.path)
            is_read_alike = record.reader == source.format.reader and source.how == (record.encoding, record.layout)
            if is_intact and is_read_alike and (source.format.can_grow or not has_changed):
                self._intact.add(record.doc)
                return self._after_an_append(source, record, stored) if has_changed else passages

            found = self._locate(source.blocks(), passages)
            self._count_misses(record, found)
            return found

    def _after_an_append(
        self, source: Source, record: FileRecord, stored: Mapping[Key, Passage]
    ) -> Sequence[Passage | None]:
        """Return the stored passages of a file that has only grown, with None for any that no longer reads the same.

        Only the last, unsettled ones are looked for, since a half-written line or message can read differently once it
        is whole. Reading starts where indexing would resume.
        """
        unsettled = _unsettled(record, stored)
        if not unsettled:
            return list(stored.values())
        rest = source.blocks(record.resume.mark, origin=record.last.origin if record.last else TOP)
        found = dict(zip(unsettled, self._locate(rest, [stored[key] for key in unsettled]), strict=True))
        return [found.get(key, passage) for key, passage in stored.items()]

    def _in_its_message(self, source: Source, passage: Passage) -> Passage | None:
        """Read only a passage's message, and return the passage if it is still at the same line."""
        origin = (passage.place and passage.place.origin) or TOP
        found = self._locate(list(source.blocks(only=origin)), [passage])[0]
        return found if found and found.line == passage.line else None

    def _count_misses(self, record: FileRecord, found: Sequence[Passage | None]) -> None:
        """Note a file as changed if some passages weren't found, and give up on it once too many have been missed."""
        if None in found:
            self.behind.add(record.path)
        self._misses[record.doc] += found.count(None)
        if self._misses[record.doc] >= MOST_MISSES:
            self.given_up.add(record.doc)

    def _locate(self, blocks: Iterable[Block], passages: Sequence[Passage]) -> list[Passage | None]:
        """Find each passage's text in a file's blocks of lines. Return it at its present line, or None if it is gone.

        Of several occurrences, take the nearest to its old line.
        """
        found: list[Passage | None] = [None for _ in passages]
        carried = ""  # The end of the last block is kept, for a passage that lies across two.
        cues: dict[int, float] = {}  # in subtitles, when each line is said
        for block in blocks:
            self._job.check()
            text = carried + block.text
            first_line = block.start.line - carried.count("\n")
            cues = {line: time for line, time in cues.items() if line >= first_line} | block.cues
            for n, passage in enumerate(passages):
                # From here on, no occurrence can be nearer than the one already found.
                if first_line - passage.line > _distance(found[n], passage):
                    continue
                for line in _lines_with(passage, text, first_line):
                    if abs(line - passage.line) < _distance(found[n], passage):
                        place = place_of(line, passage.text, cues, block.place)
                        if passage.place and passage.place.messages:  # The same text has the same messages.
                            place = replace(place or Place(), messages=passage.place.messages)
                        found[n] = passage._replace(line=line, place=place)
            # No passage runs past the end of a document's part, such as a page.
            carried = "" if block.place else text[-PASSAGE_BYTES:]
            if all(_distance(now, passage) == 0 for now, passage in zip(found, passages, strict=True)):
                break
        return found


def _unsettled(record: FileRecord, keys: Iterable[Key]) -> list[Key]:
    """Return the keys of those passages at a file's end that an append could change."""
    return [key for key in keys if key.number >= record.settled]


def _distance(found: Passage | None, stored: Passage) -> float:
    """Return how many lines a passage has moved, which is infinite until it is found."""
    return abs(found.line - stored.line) if found else float("inf")


def _lines_with(passage: Passage, text: str, first_line: int) -> Iterator[int]:
    """Yield the number of each line on which a passage's text starts. Stop at the first at or after its old line."""
    line = first_line
    counted = 0
    start = text.find(passage.text)
    while start >= 0:
        line += text.count("\n", counted, start)
        counted = start
        yield line
        end_of_line = text.find("\n", start)
        if end_of_line < 0 or line >= passage.line:
            return
        start = text.find(passage.text, end_of_line + 1)
