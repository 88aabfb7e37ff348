"""Makes updates of a text file, from where its last reading stopped."""

import hashlib
from collections.abc import Callable, Iterator

from hare_cli.store.record import FileRecord
from hare_cli.store.tally import Stop, Tally
from hare_cli.text.cutter import Cutter
from hare_cli.text.passages import Passage, PassageStream
from hare_cli.text.source import Source

from . import update as updating
from .update import Numbering, Update


class PlainReading:
    def __init__(
        self, source: Source, first: Update, digest: "hashlib._Hash", cutter: Cutter, memory: int | None
    ) -> None:
        """Get ready to read a text file on from where the record in the update `first` says that reading stopped.

        `digest` has had the bytes read before, and is given the new ones. `cutter` cuts text into passages, and
        `memory` is how many earlier tokens can affect a passage's vector.
        """
        progress = first.record.progress
        self._source = source
        self._update = first  # the one that is being filled
        self._record = first.record
        self._digest = digest
        self._encoding, self._layout = source.how
        self._stream = PassageStream(cutter, progress.resume)
        tally = progress.last.tally if progress.last else Tally()  # of the closed passages
        self._numbering = Numbering(
            first.record.doc, memory, progress.closed, progress.recent, progress.state, tally.logged
        )
        self._size = progress.size  # bytes read and hashed
        self._lines = progress.lines
        # How many passages are machine-made, and get no vector.
        self._generated = tally.generated

    def updates(self, check: Callable[[], None]) -> Iterator[Update]:
        """Yield an update for each commit's worth of passages. The last one is complete.

        An update is new rows with the file's record so far. A passage is closed once no later byte can change it, and
        open until then.
        """
        for block in self._source.blocks(self._record.resume.mark):
            check()
            if block.end.offset > self._size:  # Reading resumes before the old end, so hash only the new bytes.
                self._digest.update(block.raw[self._size - block.start.offset :])
                self._size = block.end.offset
            self._lines = block.end.line - 1 if block.text.endswith("\n") else block.end.line
            self._add(self._stream.feed(block))
            self._update.position = self._size
            if len(self._update.rows) >= updating.COMMIT_ROWS:
                self._update.record = self._so_far()
                yield self._update
                self._update = self._update.following()
        # An append goes on from the end of the closed passages, so the open ones count only in the totals.
        closed = self._so_far()
        self._add(self._stream.open_passages())
        self._update.record = closed.with_progress(complete=True, passages=self._numbering.number, tally=self._tally())
        yield self._update

    def _add(self, passages: list[Passage]) -> None:
        self._update.rows += map(self._numbering.row, passages)
        self._generated += len([passage for passage in passages if passage.is_generated])

    def _so_far(self) -> FileRecord:
        """Return the file's record as of the passages added so far, marked as incomplete.

        It holds all that is needed to read on from here. Those passages count as closed: no append can change them.
        """
        numbering = self._numbering
        return self._record.with_progress(
            trusted=False,
            complete=False,
            size=self._size,
            digest=self._digest.hexdigest(),
            encoding=self._encoding,
            layout=self._layout,
            utf8_bytes=min(self._source.text.utf8_bytes, self._size),
            lines=self._lines,
            passages=numbering.number,
            closed=numbering.number,
            resume=self._stream.resume,
            recent=numbering.recent,
            state=numbering.state,
            tally=self._tally(),
            last=Stop(passages=numbering.number, tally=self._tally()) if self._tally() != Tally() else None,
        )

    def _tally(self) -> Tally:
        return Tally(generated=self._generated, logged=self._numbering.logged)
