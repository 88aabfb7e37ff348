"""Turns sound that comes down a pipe into subtitles, which are then kept or filtered like any piped text."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

from hare_cli.errors import HsearchError
from hare_cli.files.encoding import is_binary_stream
from hare_cli.files.skip import Skip
from hare_cli.files.spool import Spool
from hare_cli.system.extras import has_media

from ..extraction.process import Worker
from .hearing import Ears, messages_from
from .lag import Lag
from .messages import Decoded, Heard, HearOrder
from .subtitles import as_cues

_HEADER_BYTES = 12
# No text starts with any of these. In order: WAV, AIFF, AU, CAF, Ogg, FLAC, Matroska, MP4, MP3 and AAC.
_SOUND = re.compile(
    rb"R(?:IFF|F64)....WAVE|FORM....AIF[FC]|\.snd\0|caff\0|OggS\0|fLaC[\0\x80]|\x1a\x45\xdf\xa3|\0...ftyp"
    rb"|ID3[\2-\4]\0|\xff[\xe3\xf1\xf2\xf3\xf9\xfa\xfb]",
    re.DOTALL,
)


def with_sound_heard(chunks: Iterator[bytes], ears: Ears) -> Iterator[bytes]:
    """Yield a pipe's bytes as they are, unless they start as sound does.

    Raise HsearchError if that can't be heard, or if they are neither text nor a known format of sound.
    """
    head = next(chunks, b"")
    # A recorder can write its header a field at a time.
    while head[:4] == b"RIFF" and len(head) < _HEADER_BYTES and b"\n" not in head and (more := next(chunks, b"")):
        head += more
    if not _SOUND.match(head):
        if is_binary_stream(head):
            raise HsearchError("the pipe's input is binary: decompress it first, or give sound a header, such as WAV's")
        yield from filter(None, chain([head], chunks))
        return
    try:
        yield from _transcript_of(chain([head], chunks), ears)
    except Skip as skip:
        is_mp4 = head[4:8] == b"ftyp" and skip.reason == "damaged"
        why = "an M4A or MP4 needs the index at its end, so give its file's name" if is_mp4 else skip.detail
        raise HsearchError(f"the pipe's sound can't be heard: {why}") from skip


def _transcript_of(sound: Iterator[bytes], ears: Ears) -> Iterator[bytes]:
    """Yield the cues of each stretch. The sound waits in a spool, since a recorder drops what it can't write."""
    if not has_media():
        raise Skip.needs_media()
    ears.job.say("the pipe has sound, which is transcribed; the sound itself is not kept")
    lag = Lag("the pipe", ears.job.say)
    order = HearOrder(None, masked=ears.transcripts.masked, is_urgent=True)
    with closing(Spool(sound, ears.transcripts.folder.parent)) as spool, closing(Worker(with_side_pipe=True)) as worker:
        threading.Thread(target=_pass_on, args=[spool, worker.take_side_pipe()], daemon=True).start()
        for message in messages_from(worker, order, ears, ears.job.check):
            if isinstance(message, Heard) and message.stretch.lines:
                yield as_cues(message.stretch.lines).encode()
            elif isinstance(message, Decoded):
                lag.note(message, spool.received)
        if spool.error:
            raise spool.error


def _pass_on(spool: Spool, side_pipe: int) -> None:
    try:
        with suppress(BrokenPipeError):  # The worker has ended, and says why itself.
            for data in spool:
                while data:
                    data = data[os.write(side_pipe, data) :]
    finally:
        os.close(side_pipe)
