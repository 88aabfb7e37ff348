"""Hears a recording while it is being written, and goes on with any file that takes its place."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.errors import Cancelled, HsearchError, explain
from hare_cli.files.bookmarks import Bookmark, Listened
from hare_cli.files.identity import stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import real
from hare_cli.files.skip import Skip
from hare_cli.system.extras import has_media
from hare_cli.system.job import Job

from ..extraction.process import Worker
from .hearing import Ears, messages_from, order_for, probe
from .lag import Lag
from .messages import Decoded, Heard, HearOrder, Line, Probed, Stretch
from .transcripts import Draft

_POLL_SECONDS = 0.1
_UNREADABLE_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5.0, 120.0  # the first pause after a failure, and the longest
_SHORT_BACKLOG = 30 * SAMPLE_RATE  # Any more old sound is heard by a second worker, so that no alert waits for it.
_BYTES_TO_TELL_BY = 1 << 16  # A shorter file may lack nothing but the rest of its header.


class Said(NamedTuple):
    """The new lines of one stretch."""

    path: str
    first_line: int  # in the transcript
    lines: tuple[Line, ...]
    reached: Listened  # the stretch's end


class LiveRecording:
    """Follows one name, on a thread of its own. A failure is told, and hearing then goes on from where it was."""

    def __init__(self, name: str, start: Bookmark | None, ears: Ears, on_said: Callable[[Said], None]) -> None:
        """Start hearing. All that is heard is kept, and `on_said` gets what comes after `start`, or else all of it."""
        if not has_media():
            raise HsearchError(f"{name}: {Skip.needs_media().detail}")
        self._name = name
        self._start = start
        self._reached = start.listened if start else None  # All that was said before here has been handed on.
        self._on_said = on_said
        self._job = Job(ears.job.emit)
        self._ears = ears._replace(job=self._job)
        self._told: set[str] = set()
        self._adding = threading.Lock()
        self._ears._replace(job=ears.job).model_folder()  # Any download comes before the watch is said to have begun.
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def finish(self, check: Callable[[], None]) -> None:
        """Wait until all that has been written is heard."""
        self._job.finishing.set()
        while self._thread.is_alive():
            check()
            self._thread.join(_POLL_SECONDS)

    def close(self) -> None:
        self._job.cancelled.set()
        self._thread.join()

    def _run(self) -> None:
        pause, longest_pause = _RETRY_SECONDS
        with suppress(Cancelled):
            while True:
                is_the_last_try = self._job.finishing.is_set()
                try:
                    wait = self._try_to_hear(is_the_last_try)
                except (Skip, HsearchError, OSError) as error:
                    why = error.detail if isinstance(error, Skip) else explain(error)
                    self._tell_once(f"{self._name} is not being heard: {why}. It will be tried again")
                    wait = pause
                    pause = min(2 * pause, longest_pause)
                if is_the_last_try or wait is None:
                    return
                for _ in range(round(wait / _POLL_SECONDS)):
                    if not self._job.finishing.is_set():
                        self._job.check(_POLL_SECONDS)

    def _try_to_hear(self, is_the_last_try: bool) -> float | None:
        """Hear the file that has the name now. Return the seconds until the next try, or None if all is done."""
        try:
            file = OpenFile(real(self._name))
        except FileNotFoundError:
            return _POLL_SECONDS
        with file:
            start = self._start
            is_the_same_file = start is not None and start.inode == file.stamp.inode and start.offset <= file.size
            old_bytes = start.offset if start and is_the_same_file else 0
            try:
                probed = probe(file, self._ears.transcripts.masked, self._job.check, old_bytes)
            except Skip as skip:
                if file.size > _BYTES_TO_TELL_BY:
                    self._tell_once(f"{self._name} can't be heard as yet: {skip.detail}")
                return _UNREADABLE_POLL_SECONDS if file.size > _BYTES_TO_TELL_BY else _POLL_SECONDS
            if not probed.has_begun and not is_the_last_try:
                return _POLL_SECONDS
            if self._reached is None or self._reached.opening != probed.opening:
                # A saved place in another recording says nothing of this one.
                self._reached = Listened(probed.opening, probed.samples_before if self._reached is None else 0)
            self._start = None
            self._hear(file, probed)
            while not self._job.finishing.is_set() and not self._was_replaced(file) and not file.has_changed():
                self._job.check(_POLL_SECONDS)  # The file was a finished one, or has ended in damage.
            if self._was_replaced(file):
                self._reached = Listened(0, 0)
                return 0
            return None if self._job.finishing.is_set() else _UNREADABLE_POLL_SECONDS

    def _hear(self, file: OpenFile, probed: Probed) -> None:
        """Hear the new sound as it comes, and any long backlog beside it."""
        assert self._reached
        with closing(Draft(self._ears.transcripts, file, probed)) as draft:
            order = order_for(file, probed, draft, self._ears.transcripts)
            first = self._reached.sample
            first = next((known.start for known in draft.stretches if known.start <= first < known.end), first)
            if first <= _SHORT_BACKLOG:
                first = 0
            is_covered = sum(known.end - known.start for known in draft.stretches if known.end <= first) == first
            with self._hearing_backlog(None if is_covered else replace(order, end=first), draft):
                self._hear_new(replace(order, start=first, follows=probed.is_streamable, is_urgent=True), file, draft)

    def _hear_new(self, order: HearOrder, file: OpenFile, draft: Draft) -> None:
        lag = Lag(self._name, self._job.say)
        with closing(Worker(with_side_pipe=True)) as worker:

            def check() -> None:
                self._job.check()
                if self._job.finishing.is_set() or self._was_replaced(file):
                    worker.close_side_pipe()

            for message in messages_from(worker, order, self._ears, check):
                if isinstance(message, Heard):
                    self._hand_on(message.stretch, file, draft)
                    self._keep(message.stretch, draft)
                elif isinstance(message, Decoded):
                    lag.note(message, os.fstat(file.stream.fileno()).st_size)

    @contextmanager
    def _hearing_backlog(self, order: HearOrder | None, draft: Draft) -> Iterator[None]:
        """Have another worker carry out the order while the block runs. What it leaves, `index` will hear."""
        job = Job(self._job.emit)

        def hear_backlog(order: HearOrder) -> None:
            with closing(Worker()) as worker:
                for message in messages_from(worker, order, self._ears._replace(job=job), job.check):
                    if isinstance(message, Heard):
                        self._keep(message.stretch, draft)

        with ThreadPoolExecutor(1, "backlog") as thread:
            if order:
                thread.submit(hear_backlog, order)
            try:
                yield
            finally:
                job.cancelled.set()

    def _hand_on(self, stretch: Stretch, file: OpenFile, draft: Draft) -> None:
        assert self._reached
        if stretch.end <= self._reached.sample:
            return
        new = tuple(line for line in stretch.lines if line.end * SAMPLE_RATE > self._reached.sample)
        with self._adding:
            earlier = sum(len(known.lines) for known in draft.stretches if known.end <= stretch.start)
        self._reached = Listened(self._reached.opening, stretch.end)
        self._on_said(Said(file.path, earlier + len(stretch.lines) - len(new) + 1, new, self._reached))

    def _keep(self, stretch: Stretch, draft: Draft) -> None:
        try:
            with self._adding:
                draft.add(stretch)
        except (OSError, HsearchError) as error:
            why = explain(error.__cause__ or error).rpartition(": ")[2]
            self._tell_once(f"what is heard of {self._name} can't be kept just now: {why}. Hearing goes on")

    def _was_replaced(self, file: OpenFile) -> bool:
        """Say whether another file has the name, or a recorder has started this one afresh."""
        stamp = stamp_of(self._name, follow=True)
        if stamp is None:
            return False
        if stamp.inode != file.stamp.inode or stamp.size < file.size:
            return True
        file.size = stamp.size
        return False

    def _tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._job.say(text)
