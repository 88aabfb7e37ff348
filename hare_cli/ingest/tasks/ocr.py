"""Runs OCR on the pages that wait for it. One pass of a worker reads them, and gives the file's text with theirs."""

from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.errors import explain
from hare_cli.files.failures import failures_as_skips, open_for_reading
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.skip import OF_A_SOUND_DOCUMENT, Refusal, Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.store.tasks import OCR
from hare_cli.system.delegation import Cluster
from hare_cli.system.job import Job
from hare_cli.text.extraction.messages import Event, Order, PageRecognised, Piece, SkippedMember
from hare_cli.text.extraction.pool import dismiss_heavy_worker, extract
from hare_cli.text.extraction.scans import PageLookup, ScannedPage
from hare_cli.text.source import TOP, Source

from ..reading import start_after_ocr
from ..replay import Replay
from ..surroundings import surroundings_of
from .handler import SCANNING, Priority, TaskHandler, TurnCommit
from .progress import SlowProgress

_TURN_SECONDS = 10.0
_PAGES_TO_TELL_BY = 20
_LONGEST_REPLAY = 32 << 20  # characters


class OcrInput(NamedTuple):
    """Names one state of one file, and says how to read it. The file's text depends on nothing else."""

    order: Order
    stamp: Stamp
    stamp_is_safe: bool  # The stamp is old enough that any later write would change it.


def recognise(
    task: OcrInput,
    look_up: PageLookup,
    on_event: Callable[[Event], None],
    check: Callable[[], None],
    cluster: Cluster | None = None,
) -> Replay | None:
    """Extract a file with OCR, and return its text as a replay, or None if that is too long or can't be trusted.

    It uses no index. `look_up` only saves work: a page that it knows isn't drawn or recognised. Each page that is
    recognised goes to `on_event` at once, for the caller to keep. It raises Skip if the file can't be read.
    """
    events: list[Event] = []
    characters = 0
    is_usable = task.stamp_is_safe
    refusal = None
    try:
        with closing(extract(task.order, check, look_up, cluster)) as stream:
            for event in stream:
                on_event(event)
                if isinstance(event, Piece):
                    characters += len(event.text)
                # A worker without OCR's models in its memory may have room for a member that this one hadn't.
                lacked_room = isinstance(event, SkippedMember) and event.refusal.reason == "too large"
                if lacked_room or characters > _LONGEST_REPLAY:
                    is_usable = False
                if is_usable and not isinstance(event, PageRecognised):
                    events.append(event)
    except Skip as skip:
        if skip.reason not in OF_A_SOUND_DOCUMENT:
            raise
        refusal = Refusal.of(skip)
    return Replay(task.order, task.stamp, events, refusal) if is_usable else None


class _Scanning(NamedTuple):
    """One file on its way through OCR."""

    path: str
    pages_left: set[int]  # the hashes of its unread pages
    task: OcrInput | None  # None if it is no longer a document that opens. Reading it again will say what it is.
    replay: Replay | None = None


class OcrHandler(TaskHandler[_Scanning, _Scanning]):
    kind = OCR
    needs_model = False
    decodes_files = True

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        """Make the handler that runs OCR on scanned pages and pictures."""
        super().__init__(store, embedder, job, priority)
        self._round: deque[FileRecord] = deque()  # the files still to do
        self._tried: set[tuple[int, int]] = set()  # docs and sizes; a file that still waits is left for the next run
        self._done: dict[str, Replay | None] = {}  # by path: the extracted text, or None if it can't be reused
        self._progress = self._new_progress(0)

    def accepts(self, record: FileRecord) -> bool:
        return record.complete and (record.doc, record.size) not in self._tried

    def plan(self, records: list[FileRecord]) -> None:
        """Put documents before pictures, since most pictures are photographs with no text."""
        self._round = deque(sorted(records, key=lambda record: record.format.name == "picture"))
        self._progress = self._new_progress(sum(len(record.unscanned) for record in records))

    def has_planned(self) -> bool:
        return bool(self._round)

    def start_turn(self) -> float:
        self._done = {}
        return _TURN_SECONDS

    def gather(self) -> _Scanning | None:
        """Take the next file off the queue, mark it as tried, and describe it for OCR, if it still has unread pages."""
        planned = self._round.popleft()
        self._tried.add((planned.doc, planned.size))
        record = self._store.files.at(planned.path)
        if not record or not record.unscanned:
            return None
        task = None
        with suppress(OSError, Skip):
            task = self._input_for(record)
        return _Scanning(record.path, set(record.unscanned), task)

    def _input_for(self, record: FileRecord) -> OcrInput | None:
        """Make the order for a worker to extract this file with OCR, or return None if it is now plain text.

        The file is opened only if its record no longer describes it, and is then extracted from its top.
        """
        surroundings = surroundings_of(self._store, record)
        stamp = record.stamp
        if stamp_of(record.path) == stamp and not record.is_outdated:
            order = Order(
                path=record.path,
                inode=stamp.inode,
                size=record.size or stamp.size,  # A file that was skipped for having no text has no size of its own.
                format=record.format.name,
                masked=record.access != "with secrets",
                around=surroundings.around,
                start=start_after_ocr(record).origin,
                recognise=True,
            )
            return OcrInput(order, stamp, stamp.is_old_enough())
        with open_for_reading(record.path) as file:
            source = Source(file, record.access, surroundings)
            if not source.format.is_extracted:
                return None
            return OcrInput(replace(source.order(TOP), recognise=True), file.stamp, file.stamp_is_safe)

    def run(self, batch: _Scanning) -> _Scanning:
        return batch._replace(replay=self._replay_of(batch.task, batch.pages_left)) if batch.task else batch

    def _replay_of(self, task: OcrInput, pages_left: set[int]) -> Replay | None:
        """Run OCR on one file, and return the replay of its text, or None if there is none that can be reused.

        The user is told of a failure that may pass. A lasting one is found, and reported, when the file is read again.
        """
        look_up = partial(self._known_page, pages_left)
        on_event = partial(self._on_event, pages_left)
        try:
            with failures_as_skips():
                return recognise(task, look_up, on_event, self._job.check, self._job.cluster)
        except Skip as skip:
            if skip.retry_seconds is None:
                return None
            why = skip.detail
        except OSError as error:
            why = explain(error)
        self._job.say(f"OCR failed on {task.order.path}: {why}. The next `hsearch index` tries again")
        return None

    def _known_page(self, pages_left: set[int], key: int) -> ScannedPage | None:
        """Return a page that OCR has read before. If that was for another index, copy it into this one.

        `key` is the page's hash. Return None if no index has it.
        """
        scans = self._store.scans
        page = scans.get(key)
        if page is None:
            page = scans.from_another_index(key)
            if page is None:
                return None
            scans.put(key, page)
        self._count_as_read(pages_left, key)
        return page

    def _on_event(self, pages_left: set[int], event: Event) -> None:
        """Save a recognised page at once, so that a kill loses one page at most, and give way to other work."""
        if isinstance(event, PageRecognised):
            self._store.scans.put(event.key, event.page)
            self._count_as_read(pages_left, event.key)
        self._embedder.runner.give_way()

    def _count_as_read(self, pages_left: set[int], key: int) -> None:
        if key in pages_left:
            pages_left.remove(key)
            self._progress.add(1)

    def keep(self, result: _Scanning) -> None:
        self._done[result.path] = result.replay
        self._progress.add(len(result.pages_left))

    def has_results(self) -> bool:
        return bool(self._done)

    def commit(self, commit: TurnCommit) -> None:
        commit.to_read_again |= self._done

    def end_turn(self) -> None:
        """Count the turn's files as tried once more, since reading a file again can give it a new doc."""
        records = map(self._store.files.at, self._done)
        self._tried |= {(record.doc, record.size) for record in records if record}
        self._done = {}

    def release(self) -> None:
        self._round.clear()
        dismiss_heavy_worker()

    def finish(self) -> None:
        """If any file was tried, complete the progress bar, and delete the saved OCR pages that no file has."""
        if not self._tried:
            return
        self._progress.complete()
        # Another process may be in a turn, and have pages that no record names yet.
        with SCANNING.turn_in(self._store, self._job), self._store.writing(self._job.check) as writer:
            writer.prune_scans()

    def _new_progress(self, pages: int) -> SlowProgress:
        return SlowProgress(self._job, "OCR", pages, "pages", _PAGES_TO_TELL_BY, "ocr = false")
