"""OCR, which comes after all other work. A file's pages go into the store's `scans`, and then it is read again."""

import time
from collections.abc import Callable, Collection
from contextlib import closing

from msgspec.structs import replace

from hare_cli.engines.runner import Embedder
from hare_cli.files.failures import open_for_reading
from hare_cli.files.paths import is_under
from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.store.tally import Stop
from hare_cli.system.job import Job
from hare_cli.system.locks import turn
from hare_cli.text.extraction.messages import Scanned
from hare_cli.text.extraction.pool import dismiss_ocr
from hare_cli.text.source import Source

from .reading import Reader
from .report import Report
from .scan import find_changes, take_in
from .vectors import Filler

_COMMIT_SECONDS = 10.0
_LONG_WAIT_SECONDS, _PAGES_TO_TELL_BY = 600, 20


class Scanner:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._tried: set[tuple[int, int]] = set()  # One that still waits after that is left for the next run.

    def waiting(self, scopes: Collection[str]) -> list[FileRecord]:
        """Documents first, since most pictures are photographs; and then the newest."""
        records = [
            record
            for record in self._store.files.unscanned()
            if record.complete and (record.doc, record.size) not in self._tried
            if any(is_under(record.path, scope) for scope in scopes)
        ]
        return sorted(records, key=lambda record: (record.format.name == "picture", -record.stamp.mtime))

    def run(self, scopes: Collection[str], job: Job, tell: Callable[[Report], None]) -> None:
        """`tell` hears of each batch of files, once they can be searched."""
        with turn(self._store.folder / "scan.lock", job.check):  # Two would only read the same pages.
            try:
                self._run(self.waiting(scopes), job, tell)
            finally:
                dismiss_ocr()
            with self._store.writing(job.check) as writer:
                writer.prune_scans()

    def _run(self, records: list[FileRecord], job: Job, tell: Callable[[Report], None]) -> None:
        progress = _Progress(job, sum(len(record.unscanned) for record in records))
        paths, due = list[str](), time.monotonic() + _COMMIT_SECONDS
        for record in records:
            job.check()
            self._tried.add((record.doc, record.size))
            if (now := self._store.files.at(record.path)) and now.unscanned:
                self._recognise(now, job, progress)
                paths.append(record.path)
            if paths and (time.monotonic() > due or record is records[-1]):
                tell(self._take_in(paths, job))
                paths, due = [], time.monotonic() + _COMMIT_SECONDS
        job.progress("OCR", progress.total, progress.total, "pages")

    def _recognise(self, record: FileRecord, job: Job, progress: "_Progress") -> None:
        left, surroundings = set(record.unscanned), replace(self._store.surroundings_of(record), withheld=())
        try:
            with open_for_reading(record.path) as file:
                source, start = Source(file, record.access, surroundings), record.first_unscanned or Stop()
                start = start if file.stamp == record.stamp else Stop()
                with closing(source.events(start.origin, job.check, recognise=True)) as events:
                    for event in events if source.format.is_extracted else ():
                        if isinstance(event, Scanned) and event.key in left:
                            left.remove(event.key)
                            progress.add(1)
                        self._embedder.runner.give_way()
        except Skip as skip:  # Reading the file again gives any lasting reason.
            if skip.retry_seconds is not None:
                job.say(f"OCR failed on {record.path}: {skip.detail}. The next `hsearch index` tries again")
        except OSError:
            pass
        progress.add(len(left))

    def _take_in(self, paths: list[str], job: Job) -> Report:
        store, quiet = self._store, job.without_progress()
        changes = find_changes(store, paths, quiet, urgent=True)
        changes = changes._replace(changed=[path for path in paths if path in changes.files.found], report=Report())
        report = take_in(store, Reader(self._embedder, quiet, after_ocr=True), changes, quiet, urgent=False)
        self._tried |= {(record.doc, record.size) for record in map(store.files.at, paths) if record}
        filler = Filler(store, self._embedder, quiet, paths)
        while filler.step():
            pass
        report.tokens, report.passages = filler.tokens, filler.passages
        return report


class _Progress:
    def __init__(self, job: Job, total: int) -> None:
        self._job, self.total, self._done, self._started, self._has_told = job, total, 0, time.monotonic(), False
        job.progress("OCR", 0, total, "pages")

    def add(self, pages: int) -> None:
        self._done += pages
        self._job.progress("OCR", self._done, self.total, "pages")
        if self._done >= _PAGES_TO_TELL_BY and not self._has_told:
            self._has_told, left = True, self.total - self._done
            if left * (time.monotonic() - self._started) / self._done > _LONG_WAIT_SECONDS:
                self._job.say(
                    f"OCR has {left:,} pages and pictures to go. All else can be searched already, and Ctrl-C loses "
                    "nothing. `ocr = false` in the settings turns it off"
                )
