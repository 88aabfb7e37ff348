"""Tells a song from speech, since the voice detector takes some singing for a voice.

A band leaves no quiet between words, and holds its notes. Speech over music is alike, but is more surely a voice.
"""

from typing import Literal

import numpy as np

from .voice import FRAME, Samples

_WINDOW = 4 * FRAME
_BANDS = slice(8, 264)  # of a window's spectrum: from 60 Hz to 2 kHz
_FEWEST_WINDOWS = 8
_SPEECHS_RANGE = 18.0  # decibels between its loud frames and its quiet ones
_HELD_NOTES = 0.07
_UNSURE = 0.38  # the share of frames of which the detector is sure

Verdict = Literal["speech", "doubtful", "song"]


def verdict_on(samples: Samples, sure_share: float, follows_speech: bool) -> Verdict:
    """Judge a stretch without its silences. `sure_share` of its frames surely have a voice.

    To lose speech is worse than to keep a song's words. So noise alone casts no doubt, and a stretch that
    `follows_speech` in its recording is judged one step more kindly.
    """
    sound = samples.astype(np.float32)
    if len(sound) < _FEWEST_WINDOWS * _WINDOW:
        return "speech"
    loudness = 10 * np.log10(np.square(sound.reshape(-1, FRAME)).mean(1) + 1)
    if np.percentile(loudness, 80) - np.percentile(loudness, 10) >= _SPEECHS_RANGE:
        return "speech"
    if _steadiness_of_pitch(sound) < _HELD_NOTES:
        return "speech"
    if sure_share < _UNSURE:
        return "doubtful" if follows_speech else "song"
    return "speech" if follows_speech else "doubtful"


def _steadiness_of_pitch(sound: np.ndarray) -> float:
    """Return how alike the peaks of the spectrum are, a quarter of a second apart. A constant hum doesn't count."""
    windows = sound[: len(sound) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    spectra = np.log(np.abs(np.fft.rfft(windows * np.hanning(_WINDOW)))[:, _BANDS] + 1)
    in_groups = spectra.reshape(len(spectra), -1, 16)
    peaks = (in_groups - in_groups.mean(2, keepdims=True)).reshape(spectra.shape)
    peaks -= np.median(peaks, 0)
    peaks /= np.linalg.norm(peaks, axis=1, keepdims=True) + 1e-9
    return float((peaks[2:] * peaks[:-2]).sum(1).mean())
