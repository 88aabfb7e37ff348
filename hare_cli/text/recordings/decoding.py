"""Reads a recording's header, sound and subtitles, with PyAV. This runs in a worker."""

import hashlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

import av
import numpy as np
from av.stream import Disposition
from msgspec.structs import replace

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from ..formats.srt import without_markup
from .kinds import kind_of
from .messages import Line, Probed, ProbeOrder

# FFmpeg goes by a file's bytes, and a playlist among those could make it open other files, or addresses.
_SAFE = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# With these, decoding starts before much has come. A WAV's header has no true length until its writer ends.
_GROWING = {"probesize": "8192", "analyzeduration": "1", "max_probe_packets": "1", "ignore_length": "1"}
_HEAD_BYTES = 1 << 16
_TEXT_SUBTITLES = ("subrip", "srt", "mov_text", "ass", "ssa", "webvtt", "text")
_LEADING_SILENCE = 60 * SAMPLE_RATE  # No more than this is passed over to find a recording's opening.
_GAP_SECONDS = (0.5, 600.0)  # A jump of the clock within these bounds is lost sound, and is filled with silence.
_MOST_BAD_PACKETS = 2000  # in a row
_EXACT_LENGTHS = ("mov", "flac", "matroska")  # Other formats' lengths are often guesses.


class Block(NamedTuple):
    samples: Any  # 16-bit, in one channel
    position: int  # about how many bytes have been decoded


class Recording:
    """An open recording. Opening it raises Skip if it is empty or damaged."""

    def __init__(self, file: IO[bytes]) -> None:
        """Read the header. A file that can't seek is one that may still grow."""
        self.damage: str | None = None  # Once it is decoded, this says why some sound is missing, if any is.
        self._head = b""
        options = _SAFE | _GROWING
        if file.seekable():
            file.seek(0)
            self._head = file.read(_HEAD_BYTES)
            if not self._head:
                raise Skip("no text", "the file is empty")
            options = _SAFE | {"ignore_length": str(int(_has_a_stale_length(self._head, file.seek(0, io.SEEK_END))))}
            file.seek(0)
        try:
            with warnings.catch_warnings(action="ignore"):  # Only a WAV takes all the options.
                self._container: Any = av.open(file, "r", container_options=options)
        except av.FFmpegError as error:
            if self._head[4:8] == b"ftyp":
                raise Skip(
                    "damaged", "it is unfinished or cut short, and lacks the index that its kind needs"
                ) from error
            raise Skip("damaged", "its header can't be read") from error
        self._audio: Any = self._container.streams.best("audio") or next(iter(self._container.streams.audio), None)

    @property
    def seconds(self) -> float:
        return max(0.0, float((self._container.duration or 0) / av.time_base))

    def probe(self, order: ProbeOrder) -> Probed:
        """Say what it is. Raise Skip if it has nothing to hear, is protected, or is too long."""
        has_subtitles = self._subtitles() is not None
        if self._audio is None and not has_subtitles:
            raise Skip("no text", "it has no sound")
        if re.search(rb"stsd.{12}(?:drms|aavd|enca)", self._head, re.DOTALL):
            raise Skip("encrypted", "it is protected against copying")
        hours = self.seconds / 3600
        if hours > limits.RECORDING_HOURS and self._has_an_exact_length():
            raise Skip("too large", f"{hours:,.0f} hours, over the limit of {limits.RECORDING_HOURS}")
        tags = {name.lower(): value.strip() for name, value in self._container.metadata.items()}
        if self._audio:  # Ogg keeps its tags with the sound.
            tags = {name.lower(): value.strip() for name, value in self._audio.metadata.items()} | tags
        videos = [video for video in self._container.streams.video if not video.disposition & Disposition.attached_pic]
        opening = self._opening() if self._audio else b""
        return Probed(
            opening=int.from_bytes(hashlib.blake2b(opening + bytes([order.masked]), digest_size=8).digest()),
            seconds=self.seconds,
            title=" ".join(tags.get("title", "").split())[:200] if not videos else "",
            kind=kind_of(order.path, tags, self.seconds, bool(videos)),
            has_subtitles=has_subtitles,
            has_begun=len(opening) >= 2 * SAMPLE_RATE,
            is_streamable=not self._container.format.name.startswith("mov") or b"mvex" in self._head,
        )

    def _opening(self) -> bytes:
        """Return the first second of sound after any utter silence, or as much of it as there is."""
        passed_over = 0
        opening = np.zeros(0, np.int16)
        for samples, _ in self.blocks():
            if not len(opening) and passed_over < _LEADING_SILENCE:
                sound = np.trim_zeros(samples, "f")
                passed_over += len(samples) - len(sound)
                samples = sound
            opening = np.concatenate([opening, samples])
            if len(opening) >= SAMPLE_RATE:
                break
        return opening[:SAMPLE_RATE].tobytes()

    def samples_before(self, position: int) -> int:
        """Count the samples in the file's first bytes, without decoding them."""
        seconds = 0.0
        for packet in self._packets(self._audio) if self._audio else ():
            if (packet.pos or 0) >= position:
                break
            if packet.pts is not None:
                seconds = self._since_the_start((packet.pts + (packet.duration or 0)) * packet.time_base)
        return int(seconds * SAMPLE_RATE)

    def blocks(self) -> Iterator[Block]:
        """Yield the sound of its main track, past any damage. Raise Skip if none of it can be decoded."""
        if self._audio is None:
            return
        count = 0  # samples so far
        drift = 0.0  # seconds by which its clock has jumped
        layout = None
        resampler: Any = None
        for frame, position in self._frames():
            if layout != (frame.format.name, frame.layout.name, frame.sample_rate):  # Joined files can differ.
                layout = (frame.format.name, frame.layout.name, frame.sample_rate)
                resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
            gap = 0.0 if frame.time is None else self._since_the_start(frame.time) - drift - count / SAMPLE_RATE
            if _GAP_SECONDS[0] < gap < _GAP_SECONDS[1]:
                count += int(gap * SAMPLE_RATE)
                yield Block(np.zeros(int(gap * SAMPLE_RATE), np.int16), position)
            elif abs(gap) > _GAP_SECONDS[0]:
                drift += gap
            frame.pts = None
            for resampled in resampler.resample(frame):
                count += resampled.samples
                yield Block(resampled.to_ndarray()[0], position)
        if self._has_an_exact_length() and count / SAMPLE_RATE < self._seconds_of_sound() * 0.98 - 2:
            self.damage = "it is cut short"
        if self.damage and count == 0:
            raise Skip("damaged", self.damage)

    def _frames(self) -> Iterator[tuple[Any, int]]:
        """Yield each decoded frame, with about how many bytes have been read by its end."""
        if self._audio.codec_context is None:
            raise Skip("binary", "its sound is in a coding that hsearch can't decode")
        position = 0
        bad_packets = 0
        for packet in self._packets(self._audio):
            position = max(position, packet.pos or 0) + (0 if (packet.pos or 0) > position else packet.size)
            try:
                frames = packet.decode()
            except av.FFmpegError:
                bad_packets += 1
                if bad_packets > _MOST_BAD_PACKETS:
                    break
                continue
            if frames and bad_packets > 1:  # One alone is often a tag between two parts.
                self.damage = "some of its sound can't be decoded"
            if frames:
                bad_packets = 0
            for frame in frames:
                yield frame, position
        if bad_packets > 2:
            self.damage = "some of its sound can't be decoded"

    def _packets(self, stream: Any) -> Iterator[Any]:
        try:
            yield from self._container.demux(stream)
        except av.FFmpegError:
            self.damage = "it is cut short"

    def _since_the_start(self, seconds: float) -> float:
        return float(seconds - max(0, self._container.start_time or 0) / av.time_base)

    def _seconds_of_sound(self) -> float:
        """Return the declared length of the sound, which in a video may end before the pictures do."""
        if self._audio.duration:
            return float(self._audio.duration * self._audio.time_base)
        return 0.0 if self._container.streams.video else self.seconds

    def _has_an_exact_length(self) -> bool:
        name: str = self._container.format.name
        return name.startswith(_EXACT_LENGTHS) or (name == "wav" and bool(self._head))

    def _subtitles(self) -> Any:
        """Return the track of written subtitles to use: one in the sound's language, or else the default one."""
        tracks = [
            track
            for track in self._container.streams.subtitles
            if track.codec_context and track.codec_context.name in _TEXT_SUBTITLES
            if not track.disposition & Disposition.forced
        ]
        spoken = self._audio.language if self._audio else None
        return max(
            tracks,
            key=lambda track: (track.language == spoken, bool(track.disposition & Disposition.default)),
            default=None,
        )

    def subtitles(self) -> Iterator[Line]:
        """Yield a line for each of its subtitles, if it has any."""
        track = self._subtitles()
        for packet in self._packets(track) if track else ():
            if packet.pts is None:
                continue
            start = max(0.0, self._since_the_start(packet.pts * packet.time_base))
            end = start + float((packet.duration or 0) * packet.time_base)
            with suppress(av.FFmpegError):
                said = " ".join(part.dialogue.decode(errors="replace") for part in packet.decode())
                text = " ".join(without_markup(said).split())
                if text:
                    yield Line(round(start, 2), round(end, 2), text)


def probed(file: IO[bytes], order: ProbeOrder) -> Probed:
    """Say what a recording is, or raise Skip if it can't be heard."""
    found = Recording(file).probe(order)
    return replace(found, samples_before=Recording(file).samples_before(order.position)) if order.position else found


def _has_a_stale_length(head: bytes, size: int) -> bool:
    """Say whether a WAV's header gives it another size than it has, as when its writer was killed or is at work."""
    return head.startswith(b"RIFF") and abs(int.from_bytes(head[4:8], "little") + 8 - size) > 4096
