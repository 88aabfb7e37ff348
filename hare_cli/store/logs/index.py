"""One log's index, by which its records are counted and chosen without reading them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import cached_property, lru_cache

import msgspec
import numpy as np

from hare_cli import __version__
from hare_cli.files.bookmarks import Bookmark
from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.logs.formats import Formats, built_in_formats
from hare_cli.logs.grouping import LineKinds, Record, records_in
from hare_cli.logs.timestamps import NO_TIME, STEP_SECONDS, Calendar, WrittenTime
from hare_cli.queries.tokens import squeezed
from hare_cli.system.job import Job
from hare_cli.text.source import START, Access, Source

from .entries import ENTRY, Entries, Head, Numbers, Times
from .lines import LineReader, lines_from, mark_before
from .scan import Scanner

_LONG_BYTES = 5 * 10**6
_OPEN_RECORDS = 2  # An append can change the last record, and join its unfinished line to the one before.

OnProgress = Callable[[int, int], None]  # It is given the bytes read and their total, and can raise to stop the work.


def showing_progress(job: Job) -> OnProgress:
    """Return a listener that stops the reading if the job is cancelled, and shows its progress if it is long."""

    def on_progress(done: int, total: int) -> None:
        job.check()
        if total > _LONG_BYTES:
            job.progress("reading a log's records", done // 10**6, total // 10**6, "MB")

    return on_progress


@lru_cache(maxsize=16)
def rules_of(formats: Formats, access: Access) -> str:
    """Hash all that decides how a log is read."""
    entries = [format.entry for format in (*formats, *built_in_formats())]
    return hashlib.sha256(msgspec.json.encode([__version__, access, entries])).hexdigest()[:16]


class LogIndex:
    """The entries of a log's records, as of one moment. It never changes, so threads can share it."""

    def __init__(
        self,
        path: str,
        access: Access,
        formats: Formats,
        head: Head | None = None,
        entries: Entries | None = None,
        stamp: Stamp | None = None,
    ) -> None:
        """Stand for the log at `path`. `stamp` is the file's, if an equal one proves that nothing is left to read."""
        self.path = path
        self.access = access
        self.formats = formats
        self.head = head or Head(rules=rules_of(formats, access))
        self.entries = np.empty(0, ENTRY) if entries is None else entries
        self._stamp = stamp
        self._times: tuple[tuple[object, ...], Times] | None = None  # for the last zone that they were asked in

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def size(self) -> int:
        """Return how many bytes of text have been read."""
        return self.head.end.offset if self.head.end else 0

    @property
    def has_times(self) -> bool:
        return bool(len(self)) and not self.entries["missing"][-1] & NO_TIME

    @cached_property
    def field_names(self) -> frozenset[str]:
        return frozenset().union(*(wording.fields for wording in self.head.wordings))

    @cached_property
    def lines(self) -> Numbers:
        """Return each record's first line."""
        return self.entries["line"].astype(np.intp)

    def updated(self, on_progress: OnProgress) -> "LogIndex":
        """Return the index of the file as it is now. An append costs only the append. Raise OSError or Skip."""
        if self._stamp and self._stamp == stamp_of(self.path):
            return self
        with open_for_reading(self.path) as file:
            source = self._source_of(file)
            start = self
            if not self._is_start_of(source):
                start = LogIndex(self.path, self.access, self.formats)
                source = start._source_of(file)
            return start._read_on(source, on_progress)

    def _source_of(self, file: OpenFile) -> Source:
        source = Source(file, self.access, utf8_bytes=self.head.utf8_bytes, as_written=("mailbox", "table"))
        if source.format.is_extracted:
            raise Skip("no text", "it is a document or an archive, and no log")
        return source

    def _is_start_of(self, source: Source) -> bool:
        """Say whether the file has at most been appended to since it was read."""
        end = self.head.end
        if end is None:
            return True
        file = source.file
        was_written_over = file.size == end.offset and file.stamp.mtime != end.modified
        is_same_file = end.inode == file.stamp.inode and end.is_in(file) and not was_written_over
        return is_same_file and source.text.encoding == self.head.encoding

    def _read_on(self, source: Source, on_progress: OnProgress) -> "LogIndex":
        """Read the file from its first record that wasn't settled, and return the longer index."""
        head = self.head
        file = source.file
        settled = self.entries[: head.settled]
        last_time = WrittenTime(float(settled["seconds"][-1]), int(settled["missing"][-1])) if len(settled) else None
        scanner = Scanner(self.formats, head.wordings, last_time)
        *marks, start = head.marks[: mark_before(head.marks, head.open_line) + 1] or [START]
        end_line = head.open_line
        for block in lines_from(source, start, file.size):
            on_progress(block.start.offset - start.offset, file.size - start.offset)
            marks.append(block.start)
            passed = max(0, head.open_line - block.start.line)
            scanner.add(block.start.line + passed, block.texts[passed:])
            end_line = block.start.line + len(block.texts)
        new = scanner.finish()
        settling = max(0, len(new) - _OPEN_RECORDS)
        head = Head(
            rules=head.rules,
            end=Bookmark.at(file, file.size),
            encoding=source.text.encoding,
            utf8_bytes=source.text.utf8_bytes,
            marks=tuple(marks),
            wordings=tuple(scanner.wordings),
            is_day_first=head.is_day_first or scanner.is_day_first,
            settled=head.settled + settling,
            open_line=int(new["line"][settling]) if len(new) else head.open_line,
            end_line=end_line,
        )
        stamp = file.stamp if file.stamp_is_safe else None
        return LogIndex(self.path, self.access, self.formats, head, np.concatenate([settled, new]), stamp)

    def times(self, zone: tzinfo) -> Times:
        """Return each record's time. Those before the first that has one take that one's, or else the file's."""
        key = (repr(zone), zone.utcoffset(None))
        known = self._times
        if known is None or known[0] != key:
            known = (key, self._completed_times(zone))
            self._times = known
        return known[1]

    def _completed_times(self, zone: tzinfo) -> Times:
        """Fill in what the written times leave out. That is done once for each run of records close in time."""
        seconds: Times = np.array(self.entries["seconds"])
        missing = np.array(self.entries["missing"])
        if not missing.any():
            return seconds
        assert self.head.end
        calendar = Calendar(zone, self.head.end.modified / 1e9, self.head.is_day_first)
        steps = np.floor(seconds / STEP_SECONDS)
        starts = np.flatnonzero(np.concatenate([[True], (steps[1:] != steps[:-1]) | (missing[1:] != missing[:-1])]))
        runs = list(zip(steps[starts].tolist(), missing[starts].tolist(), strict=True))
        corrections = {(step, bits): calendar.correction(step * STEP_SECONDS, bits) for step, bits in set(runs)}
        seconds += np.repeat([corrections[run] for run in runs], np.diff(starts, append=len(seconds)))
        first_timed = int(np.argmax(missing != NO_TIME))
        seconds[:first_timed] = seconds[first_timed]
        return seconds

    def number_at(self, line: int) -> int:
        """Return the number of the record that has this line."""
        return max(0, int(np.searchsorted(self.lines, line, "right")) - 1)

    def numbers_in(self, first_line: int, last_line: int) -> Numbers:
        """Return the numbers of the records that have some of these lines."""
        return np.arange(self.number_at(first_line), min(len(self), self.number_at(last_line) + 1))

    def end_lines(self, numbers: Numbers) -> Numbers:
        """Return for each of these records the line on which the next one starts."""
        following = np.minimum(numbers + 1, len(self) - 1)
        return np.where(numbers + 1 < len(self), self.lines[following], self.head.end_line)

    def records(self, numbers: Iterable[int] | Numbers, needles: Sequence[str] = ()) -> Iterator[tuple[int, Record]]:
        """Read some records from the file, and yield each with its number, in the order of the file.

        Pass over any whose text, once it is squeezed, lacks one of the `needles`. Yield nothing if the file has been
        written over since. Raise OSError or Skip if it can't be read.
        """
        wanted = np.unique(np.fromiter(numbers, np.intp) if not isinstance(numbers, np.ndarray) else numbers)
        if not len(wanted):
            return
        with open_for_reading(self.path) as file:
            source = self._source_of(file)
            if not (self.head.end and self.head.end.is_in(file)):
                return
            if needles:
                wanted = self._in_blocks_with(needles, wanted, file)
            reader = LineReader(source, self.head.marks, self.size)
            kinds = LineKinds(self.formats)
            spans = zip(wanted.tolist(), self.lines[wanted].tolist(), self.end_lines(wanted).tolist(), strict=True)
            for number, first, end in spans:
                lines = reader.between(first, end)
                if not needles or _has_all("\n".join(lines), needles):
                    for record in records_in(lines, first, kinds)[:1]:
                        yield number, record

    def _in_blocks_with(self, needles: Sequence[str], wanted: Numbers, file: OpenFile) -> Numbers:
        """Drop the records of blocks whose bytes plainly lack a needle. That is far quicker than decoding them."""
        marks = self.head.marks
        offsets = [*(mark.offset for mark in marks), self.size]
        starts = np.array([mark.line for mark in marks])
        blocks = np.searchsorted(starts, self.lines[wanted], "right") - 1
        last_blocks = np.searchsorted(starts, self.end_lines(wanted) - 1, "right") - 1
        may_have = np.zeros(len(marks), bool)
        for block in np.unique(blocks).tolist():
            raw = file.read(offsets[block], offsets[block + 1])
            is_plain = raw.isascii() and b"\0" not in raw and b"\\u" not in raw
            may_have[block] = not is_plain or _has_all(raw.decode(), needles)
        return wanted[may_have[blocks] | (last_blocks > blocks)]


def _has_all(text: str, needles: Sequence[str]) -> bool:
    squeezed_text = squeezed(text)
    return all(needle in squeezed_text for needle in needles)
