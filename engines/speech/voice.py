"""Finds the voice in sound as it arrives, and cuts that sound at pauses into stretches that Whisper can take."""

from typing import NamedTuple

import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.typing import NDArray

from . import SAMPLE_RATE

Samples = NDArray[np.int16]
Frames = NDArray[np.bool_]

FRAME = 512  # samples. The detector gives one probability for each frame.
_CONTEXT = 64  # samples before a frame, which the detector sees with it


def _frames(seconds: float) -> int:
    return int(seconds * SAMPLE_RATE / FRAME)


_STEP = _frames(2)  # A file's sound is judged in these steps, so its cuts don't depend on how it was decoded.
_MOST_KEPT = _frames(29.9)  # Whisper takes 30 s at a time.
_LONGEST = _frames(120)  # of a stretch, with its silences
_MARGIN = _frames(0.35)  # is kept on each side of a voice
_SHORTEST_VOICE = _frames(0.25)
_VOICE_STARTS = 0.5  # This and the next two are the detector's probabilities.
_VOICE_ENDS = 0.35
_SURE = 0.9
# Live, a pause of this length ends a sentence. A shorter one will do once someone has spoken for long.
_PAUSE = _frames(0.5)
_BREATH = _frames(0.25)
_LONG_SPEECH = _frames(10)
_HINT_OF_A_PAUSE = _frames(0.1)


class Cut(NamedTuple):
    """The next stretch of the sound."""

    length: int  # in samples
    kept: NDArray[np.intp]  # the numbers of its frames that have a voice or lie beside one
    sure_share: float  # of those, how many surely have one

    def voice_in(self, samples: Samples) -> Samples:
        """Return the stretch's sound without its silences."""
        whole_frames = samples[: self.length // FRAME * FRAME].reshape(-1, FRAME)
        return whole_frames[self.kept].ravel()

    def sample_at(self, seconds: float) -> int:
        """Turn a time in the sound without its silences into a position in the stretch."""
        return int(self.kept[min(_frames(seconds), len(self.kept) - 1)]) * FRAME


class VoiceFinder:
    """Finds where one stretch ends. It starts with no memory, so hearing can resume at any stretch, with the same cuts.

    Each method takes all the samples that have come since the stretch began.
    """

    def __init__(self) -> None:
        self._session = get_vad_model().session  # The model's own wrapper can't go on from a state.
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in ("h", "c")}
        self._probabilities = np.zeros(0, np.float32)

    def when_full(self, samples: Samples) -> Cut | None:
        """Cut at the best pause once there is as much as a stretch can hold. Until then, return None."""
        while len(samples) // FRAME >= len(self._probabilities) + _STEP:
            self._judge(samples, len(self._probabilities) + _STEP)
            cut = self._cut_if_full()
            if cut:
                return cut
        return None

    def at_the_end(self, samples: Samples) -> Cut:
        """Take all that is left, or as much of it as a stretch can hold."""
        self._judge(samples, len(samples) // FRAME)
        return self._cut_if_full() or self._cut(len(self._probabilities))._replace(length=len(samples))

    def at_a_pause(self, samples: Samples, has_stalled: bool) -> Cut | None:
        """Cut after the last sentence that has ended, if any has. This is for live sound, when no more has come yet.

        If its writer `has_stalled`, the least sign of a pause at the very end is enough.
        """
        self._judge(samples, len(samples) // FRAME)
        cut = self._cut_if_full()
        if cut:
            return cut
        voiced = self._voiced()
        for start, end in reversed(_runs(~voiced)):
            spoken = int(voiced[:start].sum())
            needed = _BREATH if spoken > _LONG_SPEECH else _PAUSE
            if has_stalled and end == len(voiced):
                needed = _HINT_OF_A_PAUSE
            # A voice that has only just begun isn't yet among the `voiced`.
            quiet = int(np.cumprod(self._probabilities[start:end] < _VOICE_STARTS).sum())
            if spoken and (quiet >= needed or end - start >= 2 * _PAUSE):
                return self._cut(start + min(_MARGIN, (end - start) // 2))
        return None

    def _judge(self, samples: Samples, frames: int) -> None:
        """Run the detector on those of the first `frames` that it hasn't seen."""
        done = len(self._probabilities)
        if frames <= done:
            return
        sound = samples[max(0, done * FRAME - _CONTEXT) : frames * FRAME].astype(np.float32) / 32768
        if done == 0:
            sound = np.pad(sound, (_CONTEXT, 0))
        windows = np.lib.stride_tricks.sliding_window_view(sound, _CONTEXT + FRAME)[::FRAME].copy()
        found, self._state["h"], self._state["c"] = self._session.run(None, {"input": windows, **self._state})
        self._probabilities = np.concatenate([self._probabilities, found.ravel()])

    def _voiced(self) -> Frames:
        """Say of each frame whether it has a voice. One that has started goes on through some doubt."""
        voiced = np.zeros(len(self._probabilities), bool)
        for start, end in _runs(self._probabilities >= _VOICE_ENDS):
            if end - start >= _SHORTEST_VOICE and self._probabilities[start:end].max() >= _VOICE_STARTS:
                voiced[start:end] = True
        return voiced

    def _cut_if_full(self) -> Cut | None:
        """Cut in the longest pause of the last third of all that fits, or else where the voice is faintest."""
        voiced = self._voiced()
        fitting = int(np.searchsorted(_with_margins(voiced).cumsum(), _MOST_KEPT))
        if fitting == len(voiced) and fitting < _LONGEST:
            return None
        first = fitting * 2 // 3
        pauses = _runs(~voiced[first:fitting])
        if not pauses:
            return self._cut(first + int(self._probabilities[first:fitting].argmin()))
        start, end = max(reversed(pauses), key=lambda pause: min(pause[1] - pause[0], _PAUSE))
        return self._cut(first + max((start + end) // 2, end - 2 * _MARGIN))

    def _cut(self, frames: int) -> Cut:
        kept = np.flatnonzero(_with_margins(self._voiced()[:frames]))
        return Cut(frames * FRAME, kept, np.count_nonzero(self._probabilities[kept] > _SURE) / max(1, len(kept)))


def _runs(frames: Frames) -> list[tuple[int, int]]:
    """Return the start and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _with_margins(voiced: Frames) -> Frames:
    kept = voiced.copy()
    for start, end in _runs(voiced):
        kept[max(0, start - _MARGIN) : end + _MARGIN] = True
    return kept
