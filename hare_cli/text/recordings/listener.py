"""Hears one recording or pipe, in the worker: it reuses each stretch that is known, and gives Whisper the others.

A recording is heard in *stretches*, which end at pauses and hold at most 30 s of speech. The voice detector starts
afresh at each, so hearing can resume at any of them with the same result. Each is saved at once, with a hash of its
samples. Reading a recording only looks its transcript up, and the hearing task then has it read again.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import msgspec
import numpy as np

from hare_cli.engines.fallback import GpuFirst
from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.engines.speech.singing import verdict_on
from hare_cli.engines.speech.voice import Cut, Samples, VoiceFinder
from hare_cli.engines.speech.whisper import Speech, Whisper, Word, loaded_whisper
from hare_cli.files.opened import OpenFile
from hare_cli.system import limits
from hare_cli.system.process import lower_priority

from ..extraction.messages import Message, refuse_if_replaced
from ..extraction.steps import Delegate, HearStep
from .arriving import GrowingFile, Unseekable, as_they_arrive
from .decoding import Block, Recording
from .lines import lines_of, masked_after
from .messages import BrokenOff, Decoded, Heard, HearOrder, Line, ModelAnswer, Stretch

_STALLED_SECONDS = 0.8  # with no more sound from its writer
_STOPPED_SECONDS = 10.0  # Some writers hold back several seconds at a time. After this long, all is heard as it is.
_ALIVE_SECONDS = 0.5
_LONGEST_WORD_SECONDS = 1.5


class Listener:
    def __init__(
        self,
        order: HearOrder,
        send: Callable[[Message], None],
        ask_for_model: Callable[[], ModelAnswer],
        delegate: Delegate | None,
        side_pipe: int,
    ) -> None:
        """Prepare to hear what `order` names. `ask_for_model` says where Whisper is, and may take minutes."""
        self._order = order
        self._send = send
        self._model = cache(ask_for_model)
        self._delegate = delegate  # If there is one, it has a cluster run Whisper.
        self._side_pipe = side_pipe
        self._known: dict[int, list[Stretch]] = defaultdict(list)  # by where they start
        for stretch in order.known:
            self._known[stretch.start].append(stretch)
        self._start = order.start  # of the next stretch
        self._sound = bytearray()  # all that has been decoded since then
        self._decoded = Decoded(0, 0)
        self._finder: VoiceFinder | None = None
        self._language = ""
        self._last_line = ""
        self._sent_at = time.monotonic()

    def run(self) -> None:
        """Send each stretch in turn, or raise Skip if there is none to be had."""
        order = self._order
        if order.is_urgent:
            self._whisper()
        else:
            lower_priority()
        if order.path is None:
            self._hear(as_they_arrive(Unseekable(self._side_pipe)))
            return
        with OpenFile(order.path) as file:
            refuse_if_replaced(file, order.inode)
            if order.follows:
                self._hear(as_they_arrive(GrowingFile(file.stream.fileno(), self._side_pipe)))
            elif order.start or order.end or not self._send_subtitles(Recording(file.stream)):
                recording = Recording(file.stream)
                self._hear(recording.blocks())
                if recording.damage:
                    self._send(BrokenOff(recording.damage))

    def _send_subtitles(self, recording: Recording) -> bool:
        """Send its subtitles as one stretch, and say whether it has any."""
        lines: list[Line] = []
        for line in recording.subtitles():
            self._show_life()
            text = masked_after(self._last_line, line.text) if self._order.masked else line.text
            self._last_line = line.text
            lines.append(Line(line.start, line.end, text))
        if lines:
            lines.sort(key=lambda line: line.start)
            self._send(Heard(Stretch(0, int(lines[-1].end * SAMPLE_RATE), "", tuple(lines))))
        return bool(lines)

    def _hear(self, blocks: Iterable[Block | None]) -> None:
        """Work through the sound. None says that it is live, and that no more has come just now."""
        order = self._order
        is_live = order.follows or order.path is None
        longest = None if is_live else limits.RECORDING_HOURS * 3600 * SAMPLE_RATE
        decoded = 0
        arrived_at = time.monotonic()
        for block in blocks:
            self._show_life()
            if block is None:
                self._take_stretches(waited=time.monotonic() - arrived_at)
                continue
            first = max(0, order.start - decoded)
            last = None if order.end is None else max(0, order.end - decoded)
            self._sound += block.samples[first:last].tobytes()
            decoded += len(block.samples)
            if decoded >= order.start:
                self._decoded = Decoded(decoded, block.position)
            self._take_stretches()
            arrived_at = time.monotonic()
            if order.end is not None and decoded >= order.end:
                break
            if longest and decoded > longest:
                self._send(BrokenOff(f"it goes on past the limit of {limits.RECORDING_HOURS} hours"))
                break
        self._take_stretches(has_ended=True)

    def _take_stretches(self, waited: float | None = None, has_ended: bool = False) -> None:
        """Send every stretch that is complete. Live sound has `waited` so many seconds for more."""
        while self._sound:
            samples = np.frombuffer(self._sound, np.int16)
            known = self._known_in(samples, has_ended)
            must_see_more = bool(self._known.get(self._start)) and waited is None and not has_ended
            stretch = known or (None if must_see_more else self._hear_next(samples, waited, has_ended))
            del samples  # The buffer can't shrink while an array looks at it.
            if stretch is None:
                return
            del self._sound[: 2 * (stretch.end - stretch.start)]
            self._start = stretch.end
            self._finder = None
            self._language = stretch.language or self._language
            if stretch.lines:
                self._last_line = stretch.lines[-1].text
            self._send(Heard(stretch, is_new=known is None))

    def _known_in(self, samples: Samples, has_ended: bool) -> Stretch | None:
        """Return the known stretch with which these samples start. Drop those that prove not to be there."""
        candidates = self._known.get(self._start, [])
        for stretch in list(candidates):
            length = stretch.end - stretch.start
            # One that was cut off is heard again with its rest, unless the sound still ends there.
            if len(samples) < length or (stretch.is_cut_off and len(samples) == length and not has_ended):
                continue
            candidates.remove(stretch)
            if (len(samples) == length or not stretch.is_cut_off) and _digest_of(samples[:length]) == stretch.digest:
                return stretch
        return None

    def _hear_next(self, samples: Samples, waited: float | None, has_ended: bool) -> Stretch | None:
        """Cut and hear the next stretch, or return None if it needs more sound."""
        bound = next((bound - self._start for bound in self._order.bounds if bound > self._start), None)
        is_at_a_bound = bound is not None and len(samples) >= bound
        samples = samples[:bound]
        self._finder = self._finder or VoiceFinder()
        cut = self._finder.when_full(samples)
        if cut is None and waited is not None:
            cut = self._finder.at_a_pause(samples, has_stalled=waited > _STALLED_SECONDS)
        if cut is None and (has_ended or is_at_a_bound or (waited or 0) > _STOPPED_SECONDS):
            cut = self._finder.at_the_end(samples)
        if cut is None:
            return None
        lines, language = self._said_in(samples, cut) if len(cut.kept) else ([], "")
        is_cut_off = has_ended and cut.length == len(samples) and not (is_at_a_bound or self._order.end)
        is_cut_off = is_cut_off and not self._order.follows
        digest = _digest_of(samples[: cut.length])
        return Stretch(self._start, self._start + cut.length, digest, tuple(lines), language, is_cut_off)

    def _said_in(self, samples: Samples, cut: Cut) -> tuple[list[Line], str]:
        voice = cut.voice_in(samples)
        verdict = "speech" if self._order.is_music else verdict_on(voice, cut.sure_share, bool(self._last_line))
        if verdict == "song":
            return [], ""
        speech = self._speech_in(voice, may_be_sung=verdict == "doubtful")

        def in_the_recording(seconds: float) -> float:
            return (self._start + cut.sample_at(seconds)) / SAMPLE_RATE

        words = []
        for word in speech.words:
            end = in_the_recording(word.end)
            # The silence before a word counts as part of it, and that may be one which was taken out.
            words.append(Word(word.text, max(in_the_recording(word.start), end - _LONGEST_WORD_SECONDS), end))
        return lines_of(words, self._last_line, self._order.masked), speech.language

    def _speech_in(self, voice: Samples, may_be_sung: bool) -> Speech:
        if self._delegate:
            step = HearStep(self._order.whisper, voice.tobytes(), self._language, may_be_sung)
            return msgspec.convert(self._delegate(step), Speech)
        return self._whisper().run(lambda whisper: whisper.hear(voice, self._language, may_be_sung))

    def _whisper(self) -> GpuFirst[Whisper]:
        return loaded_whisper(self._model().folder, self._model().device)

    def _show_life(self) -> None:
        if time.monotonic() > self._sent_at + _ALIVE_SECONDS:
            self._sent_at = time.monotonic()
            self._send(self._decoded)


def _digest_of(samples: Samples) -> str:
    return hashlib.sha256(samples.data).hexdigest()[:24]
