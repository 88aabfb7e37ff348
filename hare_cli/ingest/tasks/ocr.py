"""Runs OCR on the pages that wait for it. One pass of a worker reads them, and gives the file's text with theirs."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import closing

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Refusal, Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.store.tally import Stop
from hare_cli.store.tasks import OCR, Task
from hare_cli.system.job import Job
from hare_cli.text.extraction.messages import WAITS_FOR_OCR, Event, PageRecognised, Piece, SkippedMember
from hare_cli.text.extraction.pool import dismiss_ocr
from hare_cli.text.source import Source

from ..reading import start_after_ocr
from ..surroundings import surroundings_of
from ..transcript import ExtractionInput, Transcript
from .handler import LAST, Priority, TaskHandler, TurnCommit

_UNOPENED_PICTURE = 0  # This stands for the key of a picture's page until the picture is opened.
_TURN_SECONDS = 10.0
_LONG_WAIT_SECONDS = 600
_PAGES_TO_TELL_BY = 20
_LONGEST_TRANSCRIPT = 32 << 20  # characters


def recognise(
    wanted: ExtractionInput, check: Callable[[], None], on_event: Callable[[Event], None]
) -> Transcript | None:
    """Extract a file with OCR. The worker saves each page in `scans` at once, so that a kill loses one page at most.

    It gives None if the file has to be extracted again for its text. Raises OSError or Skip.
    """
    events: list[Event] = []
    characters = 0
    refusal = None
    with open_for_reading(wanted.path) as file:
        source = Source(file, wanted.access, wanted.surroundings)
        if not source.format.is_extracted:
            return None
        is_usable = file.stamp == wanted.stamp and file.stamp_is_safe
        try:
            with closing(source.events(wanted.start, check, recognise=True)) as stream:
                for event in stream:
                    on_event(event)
                    if isinstance(event, Piece):
                        characters += len(event.text)
                    # A worker without OCR's models in its memory may have room for a member that this one hadn't.
                    lacked_room = isinstance(event, SkippedMember) and event.refusal.reason == "too large"
                    if lacked_room or characters > _LONGEST_TRANSCRIPT:
                        is_usable = False
                    if is_usable:
                        events.append(event)
        except Skip as skip:
            if skip.reason != "no text":
                raise
            refusal = Refusal.of(skip)
    return Transcript(wanted, events, refusal) if is_usable else None


class OcrHandler(TaskHandler[ExtractionInput, Transcript | None]):
    kind = OCR
    needs_model = False

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        super().__init__(store, embedder, job, priority)
        self._round: deque[FileRecord] = deque()
        self._tried: set[tuple[int, int]] = set()  # docs and sizes; a file that still waits is left for the next run
        self._path = ""  # of the file that is being read
        self._pages_left: set[int] = set()  # in that file
        self._done: dict[str, Transcript | None] = {}  # by path
        self._progress = _OcrProgress(job, 0)

    @staticmethod
    def task_for(record: FileRecord) -> Task | None:
        """Queue a picture that wasn't opened. The scanned pages of a document are queued as extraction finds them."""
        if record.skipped and record.skipped.detail == WAITS_FOR_OCR and not record.task(OCR):
            return Task(OCR, pages=(_UNOPENED_PICTURE,))
        return None

    def accepts(self, record: FileRecord) -> bool:
        return record.complete and (record.doc, record.size) not in self._tried

    def plan(self, records: list[FileRecord]) -> None:
        """Documents go first, since most pictures are photographs."""
        self._round = deque(sorted(records, key=lambda record: record.format.name == "picture"))
        self._progress = _OcrProgress(self._job, sum(len(record.unscanned) for record in records))
        self._progress.add(0)

    def has_planned(self) -> bool:
        return bool(self._round)

    def start_turn(self) -> float:
        self._done = {}
        return _TURN_SECONDS

    def gather(self) -> ExtractionInput | None:
        planned = self._round.popleft()
        self._tried.add((planned.doc, planned.size))
        record = self._store.files.at(planned.path)
        if not record or not record.unscanned:
            return None
        self._path = record.path
        self._pages_left = set(record.unscanned)
        stamp = stamp_of(record.path) or record.stamp
        start = start_after_ocr(record) if stamp == record.stamp else Stop()
        surroundings = replace(surroundings_of(self._store, record), withheld=())
        return ExtractionInput(record.path, stamp, record.access, surroundings, start.origin)

    def run(self, batch: ExtractionInput) -> Transcript | None:
        """A failure gives no transcript, and reading the file again then finds any lasting reason."""
        try:
            return recognise(batch, self._job.check, self._on_event)
        except Skip as skip:
            if skip.retry_seconds is not None:
                self._job.say(f"OCR failed on {batch.path}: {skip.detail}. The next `hsearch index` tries again")
        except OSError:
            pass
        return None

    def _on_event(self, event: Event) -> None:
        if isinstance(event, PageRecognised) and event.key in self._pages_left:
            self._pages_left.remove(event.key)
            self._progress.add(1)
        self._embedder.runner.give_way()

    def keep(self, result: Transcript | None) -> None:
        self._done[self._path] = result
        self._progress.add(len(self._pages_left))

    def has_results(self) -> bool:
        return bool(self._done)

    def commit(self, commit: TurnCommit) -> None:
        commit.to_read_again |= self._done

    def end_turn(self) -> None:
        """Reading a file again can give it a new doc, which must count as tried too."""
        records = map(self._store.files.at, self._done)
        self._tried |= {(record.doc, record.size) for record in records if record}
        self._done = {}

    def release(self) -> None:
        self._round.clear()
        dismiss_ocr()

    def finish(self) -> None:
        if not self._tried:
            return
        self._progress.complete()
        # Another process may be in a turn, and have pages that no record names yet.
        with LAST.turn_in(self._store, self._job), self._store.writing(self._job.check) as writer:
            writer.prune_scans()


class _OcrProgress:
    """Shows how many pages are read, and tells the user once if the rest will take long."""

    def __init__(self, job: Job, total: int) -> None:
        self._job = job
        self._total = total
        self._done = 0
        self._started = time.monotonic()
        self._has_estimated = False

    def add(self, pages: int) -> None:
        self._done += pages
        self._job.progress("OCR", self._done, self._total, "pages")
        if self._done < _PAGES_TO_TELL_BY or self._has_estimated:
            return
        self._has_estimated = True
        left = self._total - self._done
        if left * (time.monotonic() - self._started) / self._done > _LONG_WAIT_SECONDS:
            self._job.say(
                f"OCR has {left:,} pages and pictures to go. All else can be searched already, and Ctrl-C loses "
                "nothing. `ocr = false` in the settings turns it off"
            )

    def complete(self) -> None:
        self._job.progress("OCR", self._total, self._total, "pages")
