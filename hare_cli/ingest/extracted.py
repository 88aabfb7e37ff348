"""Makes updates of the text that a worker extracts: a document's, an archive's or a mailbox's.

A worker streams the text of an archive or a mailbox, and hands each member to the reader that it would have as a file.
The state is empty at the start of each. A record says where its last member began, so an append or a killed run reads
on from there. If a member crashes or hangs its worker, another goes on past it. A scanned page has no text at first,
and its record holds the page's hash. A second worker later runs OCR and extracts the text in one pass, from the first
member that waited. No worker uses an index: it asks for each page by its hash, and sends back each that it recognises,
which is saved in `scans/` at once.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from copy import copy

from hare_cli.files.skip import OF_A_SOUND_DOCUMENT, Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.tally import Stop
from hare_cli.store.tasks import HEAR, OCR, Task
from hare_cli.text.blocks import Mark
from hare_cli.text.cutter import Cutter
from hare_cli.text.extraction.messages import (
    DependsOnRules,
    Event,
    HeardSoFar,
    MemberBegins,
    Piece,
    Scanned,
    SkippedMember,
)
from hare_cli.text.passages import PassageStream, Resume
from hare_cli.text.source import Source, block_of

from . import update as updating
from .update import Numbering, Update, skipping

_NO_TEXT_YET = ""  # No member has this name, so the next text counts as the start of one.


class Extraction:
    """Reads a file from `start` on. Each message and each member starts from an empty state."""

    def __init__(self, source: Source, first: Update, start: Stop, cutter: Cutter, memory: int | None) -> None:
        """Get ready to turn the text that is extracted from a document, archive or mailbox into passages.

        `first` is the update that gets the first rows. `start` is the member or message at which reading begins, with
        the counts up to there. `memory` is how many earlier tokens can affect a passage's vector.
        """
        record = first.record
        self._source = source
        self._update = first  # the one that is being filled
        self._record = record
        self._stream = PassageStream(cutter, Resume(Mark(line=start.origin.line)))
        self._numbering = Numbering(record.doc, memory, start.passages)
        self._tally = copy(start.tally)  # counts its members, and those that are left out
        self._line = start.origin.line  # the next line of the extracted text
        self._last = start  # where the latest member began
        self._rules = record.rules  # a hash of the ignore rules, if its text depends on them
        self._member: str | None = _NO_TEXT_YET  # the member that the last text was in; None is the file itself
        # Dicts serve as ordered sets of the pages' keys.
        self._scans = dict.fromkeys(record.scans)  # pages that OCR has read
        self._unscanned = dict.fromkeys(record.unscanned)  # pages that wait for OCR
        ocr = record.task(OCR)
        self._first_unscanned = ocr.start if ocr else None  # the start of the first member with such a page

    def updates(self, events: Generator[Event, None, None], check: Callable[[], None]) -> Iterator[Update]:
        """Yield an update for each commit's worth of a worker's events. The last one is complete.

        The worker is the process that extracts the file's text, and an update is new rows with the file's record so
        far. A file that gives no passages ends with an update that skips it. Any other Skip is raised.
        """
        try:
            with closing(events):
                for event in events:
                    check()
                    self._take(event)
                    if len(self._update.rows) >= updating.COMMIT_ROWS:
                        self._update.record = self._so_far()
                        yield self._update
                        self._update = self._update.following()
        except Skip as skip:
            if self._numbering.number > 0 or skip.reason not in OF_A_SOUND_DOCUMENT:
                raise
            yield self._without_text(skip)
            return
        self._update.record = self._so_far().with_progress(complete=True)
        if self._numbering.number > 0:
            yield self._update
        else:
            yield self._without_text(Skip("no text", "its members are all left out" if self._rules else "it is blank"))

    def _take(self, event: Event) -> None:
        """Take in one event from the process that extracts the file's text.

        It is a piece of text, the start of an archive's or mailbox's member, a member that is left out, a scanned page
        that OCR has or hasn't read, or word that the text depends on the ignore rules around the file.
        """
        match event:
            case Piece():
                self._take_text(event)
            case MemberBegins():
                self._last = Stop(event.origin, self._numbering.number, copy(self._tally))  # Reading can resume here.
                self._member = _NO_TEXT_YET
                self._update.position = event.position
            case SkippedMember():
                self._tally.add_left_out(event)
            case Scanned(is_read=True):
                self._scans[event.key] = None
            case Scanned():
                self._unscanned[event.key] = None
                self._first_unscanned = self._first_unscanned or self._last
            case HeardSoFar():
                self._record = self._record.with_progress(transcript=event.transcript, digest=event.digest)
                waiting = Task(HEAR, opening=event.opening, seconds=event.seconds)
                self._record = self._record.without_task(HEAR) if event.digest else self._record.with_task(waiting)
            case DependsOnRules():
                self._rules = self._source.surroundings.around.digest

    def _take_text(self, piece: Piece) -> None:
        """Cut a piece of extracted text into passages, and add their rows to the update that is being filled."""
        if piece.place.member != self._member:
            self._member = piece.place.member
            self._numbering.recent = ()  # A new member of the archive or mailbox has no text before it as context.
            self._tally.add_member(piece.place)
        block = block_of(piece, self._line)
        passages = self._stream.feed(block)
        self._line = block.end.line
        # Neither a member's name nor a photograph's camera counts as generated text.
        if not piece.place.unread and piece.place.format != "picture":
            self._tally.generated += len([passage for passage in passages if passage.is_generated])
        self._update.rows += map(self._numbering.row, passages)

    def _so_far(self) -> FileRecord:
        """Return the file's record as of the text extracted so far, marked as incomplete.

        It says where the last member began, if the file has members. Scanned pages that are still unread give it an OCR
        task.
        """
        has_members = self._last != Stop() or self._source.format.kind == "container"
        record = self._record.with_progress(
            trusted=False,
            complete=False,
            lines=self._line - 1,
            passages=self._numbering.number,
            closed=self._numbering.number,
            tally=copy(self._tally),
            last=self._last if has_members else None,
            rules=self._rules,
            scans=tuple(self._scans),
        )
        if self._unscanned:
            return record.with_task(Task(OCR, pages=tuple(self._unscanned), start=self._first_unscanned))
        return record

    def _without_text(self, skip: Skip) -> Update:
        """Skip the file. Its record still says what it holds, and what OCR has to do.

        A picture that is to be found by what it shows isn't skipped, since it needs no text.
        """
        record = self._so_far()
        if record.identity.picture is not None and record.shows_something and skip.reason == "no text":
            self._update.record = record.with_progress(complete=True)
            return self._update
        return skipping(self._update.base, record.with_progress(size=0, digest=""), skip)
