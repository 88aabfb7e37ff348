"""Makes updates of the text that a worker extracts: a document's, an archive's or a mailbox's."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy

from msgspec.structs import replace

from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.tally import Stop
from hare_cli.text.blocks import Mark
from hare_cli.text.cutter import Cutter
from hare_cli.text.extraction.messages import DependsOnRules, MemberBegins, Piece, Scanned, SkippedMember
from hare_cli.text.passages import PassageStream, Resume
from hare_cli.text.source import Source, block_of

from . import update as updating
from .update import Numbering, Update, skipping


class Extraction:
    """One reading, from `start` on. Each message and each member starts from an empty state."""

    def __init__(self, source: Source, first: Update, start: Stop, cutter: Cutter, memory: int | None) -> None:
        self._source, self._update, self._record, self._start = source, first, first.record, start
        self._stream = PassageStream(cutter, Resume(Mark(line=start.origin.line)))
        self._numbering, self._tally = Numbering(first.record.doc, memory, start.passages), copy(start.tally)
        self._line, self._last, self._rules = start.origin.line, start, first.record.rules
        self._member: str | None = ""
        self._scans, self._unscanned = dict.fromkeys(first.record.scans), dict.fromkeys(first.record.unscanned)
        self._first_unscanned = first.record.first_unscanned

    def updates(self, check: Callable[[], None]) -> Iterator[Update]:
        """The last is complete."""
        try:
            with closing(self._source.events(self._start.origin, check)) as events:
                for event in events:
                    check()
                    self._take(event)
                    if len(self._update.rows) >= updating.COMMIT_ROWS:
                        self._update.record = self._so_far()
                        yield self._update
                        self._update = self._update.following()
        except Skip as skip:
            if self._numbering.number or skip.reason != "no text":
                raise
            yield self._without_text(skip)
            return
        self._update.record = replace(self._so_far(), complete=True)
        if self._numbering.number:
            yield self._update
        else:
            yield self._without_text(Skip("no text", "its members are all left out" if self._rules else "it is blank"))

    def _take(self, event: MemberBegins | Piece | SkippedMember | Scanned | DependsOnRules) -> None:
        match event:
            case Piece():
                if event.place.member != self._member:
                    self._member, self._numbering.recent = event.place.member, ()
                    self._tally.add_member(event.place)
                passages = self._stream.feed(block := block_of(event, self._line))
                self._line = block.end.line
                self._tally.generated += sum(passage.is_generated for passage in passages if not event.place.unread)
                self._update.rows += map(self._numbering.row, passages)
            case MemberBegins():
                self._last, self._member = Stop(event.origin, self._numbering.number, copy(self._tally)), ""
                self._update.position = event.position
            case SkippedMember():
                self._tally.add_left_out(event)
            case Scanned():
                (self._scans if event.is_read else self._unscanned)[event.key] = None
                if not event.is_read and not self._first_unscanned:
                    self._first_unscanned = self._last
            case DependsOnRules():
                self._rules = self._source.surroundings.around.digest

    def _so_far(self) -> FileRecord:
        return replace(
            self._record,
            trusted=False,
            complete=False,
            lines=self._line - 1,
            passages=self._numbering.number,
            closed=self._numbering.number,
            tally=copy(self._tally),
            last=self._last if self._last != Stop() or self._source.format.kind == "container" else None,
            rules=self._rules,
            scans=tuple(self._scans),
            unscanned=tuple(self._unscanned),
            first_unscanned=self._first_unscanned,
        )

    def _without_text(self, skip: Skip) -> Update:
        """Its record still says what it holds, and what OCR has to do."""
        return skipping(self._update.base, replace(self._so_far(), size=0, digest=""), skip)
