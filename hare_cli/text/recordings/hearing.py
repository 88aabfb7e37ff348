"""Has a worker hear a recording, and keeps each stretch as it comes, so that a kill loses one at most."""

import hashlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.spec import Device
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.system.extras import has_media
from hare_cli.system.job import Job

from ..extraction.messages import Ended
from ..extraction.pool import answer_to, borrowed
from ..extraction.process import Worker
from .messages import BrokenOff, Decoded, Heard, HearOrder, ModelAnswer, ModelWanted, Probed, ProbeOrder, Stretch
from .transcripts import Draft, Heading, Transcripts


class Ears(NamedTuple):
    """What hearing needs, besides the sound."""

    transcripts: Transcripts
    whisper: str  # its size
    device: Device
    job: Job

    def model_folder(self) -> str:
        """Return Whisper's folder, after downloading and converting it if need be. Raise NoModel if that fails."""
        from hare_cli.engines.speech.conversion import whisper_folder

        return whisper_folder(self.whisper, self.job.say, self.job.check)


class StillBeingWritten(Exception):
    """A recording has changed while it was heard, or another process is hearing it. Its draft has what there is."""


def probe(file: OpenFile, masked: bool, check: Callable[[], None], position: int = 0) -> Probed:
    """Ask a worker what a recording is. Raise Skip if it can't be heard."""
    if not has_media():
        raise Skip.needs_media()
    return answer_to(ProbeOrder(file.path, file.stamp.inode, masked, position), Probed, check)


def order_for(file: OpenFile, probed: Probed, draft: Draft, transcripts: Transcripts) -> HearOrder:
    """Make the order to hear all of a file, with every stretch that may be in it and has been heard before."""
    known = dict.fromkeys([*draft.stretches, *transcripts.stretches_after(probed.opening)])
    ends = {0, *(stretch.end for stretch in draft.stretches)}
    after_gaps = tuple(stretch.start for stretch in draft.stretches if stretch.start not in ends)
    is_music = probed.kind == "music"
    return HearOrder(
        file.path, file.stamp.inode, transcripts.masked, known=tuple(known), bounds=after_gaps, is_music=is_music
    )


def messages_from(
    worker: Worker, order: HearOrder, ears: Ears, check: Callable[[], None]
) -> Iterator[Heard | Decoded | BrokenOff]:
    """Give a worker an order, and yield what it hears. Raise Skip if it fails, and NoModel if it can't have Whisper."""
    for message in worker.ask(order, check):
        if isinstance(message, ModelWanted):
            worker.tell(ModelAnswer(ears.model_folder(), ears.device))
        elif isinstance(message, Heard | Decoded | BrokenOff):
            yield message
        elif isinstance(message, Ended):
            if message.refusal:
                raise message.refusal.as_skip()
            return
        check()


def hear(file: OpenFile, ears: Ears) -> Generator[Heard, None, None]:
    """Hear a file from its start, and yield each stretch. At the end, keep the whole transcript.

    Raise StillBeingWritten if it can't be finished now, Skip if it can't be heard, and NoModel if Whisper can't be had.
    """
    transcripts = ears.transcripts
    probed = probe(file, transcripts.masked, ears.job.check)
    with closing(Draft(transcripts, file, probed)) as draft:
        if not draft.take():
            raise StillBeingWritten
        order = replace(order_for(file, probed, draft, transcripts), whisper=ears.whisper)
        stretches: list[Stretch] = []
        damage = None
        try:
            with borrowed(is_heavy=True, cluster=ears.job.cluster) as worker:
                for message in messages_from(worker, order, ears, ears.job.check):
                    if isinstance(message, BrokenOff):
                        damage = message.detail
                    elif isinstance(message, Heard):
                        stretches.append(message.stretch)
                        if message.is_new:
                            draft.add(message.stretch)
                        yield message
        except Skip as skip:
            if skip.retry_seconds is not None:
                raise
            damage = skip.detail  # It is the file's fault, so another try would end the same way.
        digest = file.hash_on(hashlib.sha256(), 0, file.size, ears.job.check).hexdigest()
        if file.has_changed():
            for stretch in stretches:
                draft.add(stretch)
            raise StillBeingWritten
        transcripts.finish(file, digest, Heading(probed.opening, probed.seconds, probed.title, damage), stretches)
