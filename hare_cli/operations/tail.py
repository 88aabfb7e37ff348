"""Indexes growing files, once or until told to finish."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.files.follow import Stream
from hare_cli.files.selection import General
from hare_cli.ingest.reading import FULL_CHECK_SECONDS
from hare_cli.ingest.report import Report
from hare_cli.ingest.rotated import name_rotated
from hare_cli.ingest.tasks.handler import HEARING
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job, PathsNamed
from hare_cli.text.recordings.hearing import Ears
from hare_cli.text.recordings.live import LiveRecording
from hare_cli.text.recordings.transcripts import Transcripts
from hare_cli.types import Grew, Growth, Started, Tailed

from .calls import TailCall
from .choosing import chosen_for, suggest
from .index import update
from .library import Library
from .live import Live
from .naming import name_paths
from .recordings import GrowingTranscript, recordings_among

_POLL_SECONDS = 0.025


def tail(library: Library, call: TailCall, job: Job) -> Tailed:
    """Index the files of `hsearch tail`, and return a summary and how much each has grown.

    With `call.follow`, go on indexing what they gain, through rotations, until the job is told to finish, and then do
    whatever work still waits. A call that is `resumed` has added its paths to the index already.
    """
    paths = list(call.files.values())
    store = library.find_or_create(chosen_for(library, call.choice, paths, job, General()), job, inherit_paths=False)
    if not call.resumed:
        name_paths(store, paths, call.include_secrets, job)
    job.emit(PathsNamed())
    embedder = library.embedder(store, call.choice, job)
    if call.follow:
        with ExitStack() as stack:
            stack.enter_context(library.following(store, paths))
            recordings = recordings_among(call.files)
            texts = [name for name in call.files if name not in recordings]
            streams = [stack.enter_context(closing(Stream(name, call.bookmarks.get(name, ())))) for name in texts]
            transcripts = []
            listeners = []
            for name in recordings:
                kept = Transcripts(store.home.transcripts, call.files[name] not in store.selection().with_secrets)
                transcripts.append(GrowingTranscript(name, kept))
                if not call.caller_listens:
                    ears = Ears(kept, store.whisper, call.choice.device, job)
                    listener = LiveRecording(name, None, ears, lambda said: None)
                    listeners.append(stack.enter_context(closing(listener)))
            following = _Following(store, embedder, streams, transcripts, job)
            report = upkeep.repairing(
                store, job, lambda repaired: following.run(Live(library, store, embedder, call.choice, job))
            )
            for listener in listeners:
                listener.finish(job.check)
        report.add(update(library, store, embedder, paths, job, also=[HEARING]))
    else:
        report = update(library, store, embedder, paths, job, also=[HEARING])
        suggest(library, store, call.choice, job)
    return Tailed(summary=report.summary(), files=_growth(store, report, paths))


class _Following:
    def __init__(
        self, store: Store, embedder: Embedder, streams: list[Stream], transcripts: list[GrowingTranscript], job: Job
    ) -> None:
        """Prepare to index growing files. Each of `streams` follows one text through its rotations."""
        self._transcripts = transcripts
        self._store = store
        self._embedder = embedder
        self._streams = streams
        self._job = job
        self._forgotten: set[str] = set()  # followed paths that the user has been told were forgotten

    def run(self, live: Live) -> Report:
        """Index what the followed files gain until the job is told to finish, and return the total report.

        Each stream follows one name, and its tails are the current file and the rotated ones. `live` indexes changes at
        once, and does slower work between them. Grew is emitted for each file that grows, and Started after the first
        round.
        """
        store = self._store
        streams = self._streams
        job = self._job
        total = Report()
        first = True
        next_check = 0.0
        upkeep.confirm_sound(store, job)
        self._embedder.has_model()  # It is loaded now, so that the first line doesn't wait for it.
        while True:
            is_last_round = job.finishing.is_set()
            changed = {path for stream in streams for path in stream.poll()}
            heard = {path for transcript in self._transcripts for path in transcript.poll()}
            changed |= heard
            if time.monotonic() > next_check:  # The quick checks can miss an edit, so hash each file now and then.
                next_check = time.monotonic() + FULL_CHECK_SECONDS
                changed |= {stream.path for stream in streams}
                changed |= {tail.path for stream in streams for tail in stream.tails()}
            if changed:
                self._name_new_files(changed)
                self._report_losses()
                report = live.take_in(changed, [*heard, *(tail.path for stream in streams for tail in stream.tails())])
                total.add(report)
                for growth in _growth(store, report, sorted(changed)):
                    if growth.path in heard:  # It has no text at first, and hearing tells of any true trouble.
                        growth = replace(growth, skipped=None)
                    if first or growth.new_bytes:
                        job.emit(Grew(growth, first))
            if first:
                first = False
                job.emit(Started())
            if is_last_round:
                return total
            live.use_spare_time(
                lambda: (
                    any(stream.has_changed() for stream in streams)
                    or any(transcript.has_changed() for transcript in self._transcripts)
                )
            )
            job.check(0 if changed or live.has_backlog else _POLL_SECONDS)

    def _name_new_files(self, changed: set[str]) -> None:
        """Name the streams' changed files, so that a rotated file or a link's new target is indexed too."""
        streams = self._streams
        origins = {tail.path: stream.path for stream in streams for tail in stream.tails() if tail.path in changed}
        name_rotated(self._store, origins)

    def _report_losses(self) -> None:
        """Tell the user of each stream that was forgotten meanwhile, or that may have lost lines to rotation.

        A stream is a file that is followed by name, and it is forgotten if `hsearch forget` has taken it out.
        """
        streams = self._streams
        selection = self._store.selection()
        forgotten = {stream.path for stream in streams if selection.is_forgotten(stream.path)}
        for path in forgotten - self._forgotten:
            self._job.say(f"{path} was forgotten, so what it gains is no longer indexed")
        self._forgotten = forgotten
        for stream in streams:
            if stream.may_have_lost:
                stream.may_have_lost = False
                self._job.say(
                    f"{stream.path} is rotated very quickly: some lines may have been deleted before they were read"
                )


def _growth(store: Store, report: Report, paths: Sequence[str]) -> tuple[Growth, ...]:
    """Say how much each of these files gained in a run."""
    files = store.files

    def growth_of(path: str) -> Growth:
        """Say how many of a file's bytes were indexed before this run and how many are new, or why it was skipped."""
        record = files.at(path)
        read = report.read.get(path)
        skip = report.skipped.get(path)
        size = record.size if record else 0
        resumed = read.resumed_past if read else size
        return Growth(
            path=path,
            exists=os.path.lexists(path),
            skipped=str(skip) if skip else None,
            rewritten=bool(read and read.outcome == "updated"),
            resumed_bytes=resumed,
            new_bytes=size - resumed,
            lines=record.lines if record else 0,
        )

    return tuple(map(growth_of, paths))
