"""Runs Whisper on one stretch of speech, in 8-bit arithmetic on the CPU, or in float16 on a CUDA device.

Nothing is sampled, and no earlier text is given as a prompt. So the same sound gives the same words.
"""

import ctypes
from functools import lru_cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import psutil
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens

from hare_cli.system.process import thread_count

from ..fallback import GpuFirst, cuda_or_cpu
from ..spec import Device
from . import SAMPLE_RATE
from .voice import Samples

_MOST_THREADS = 4
# Whisper was trained on sound that is padded to 30 s. It hears a short sentence as well in half of that, and in under
# half the time.
_WINDOW = 3000  # hundredths of a second
_SHORTEST_WINDOW = 1500
_PADDING = 400
# A recording is taken to stay in its language, unless Whisper is this sure of another, from this much speech.
_SURE_OF_A_LANGUAGE = 0.8
_SECONDS_TO_TELL_BY = 2.5
# Text that compresses so well is one phrase said over and over, which is how Whisper gets stuck.
_REPETITIVE = 2.4
# A text is dropped if the mean log probability of its tokens is too low.
_MADE_UP = -1.0  # for any sound
_DOUBTFUL = -0.5  # for sound that Whisper itself doubts is speech
_CLEAR = -0.3  # for what may be a song or a noise
_PROBABLY_NO_SPEECH = 0.6


class Word(NamedTuple):
    text: str  # with any space before it, and any punctuation after it
    start: float  # in seconds
    end: float


class Speech(NamedTuple):
    words: list[Word]
    language: str  # its code, such as "en"


class Whisper:
    def __init__(self, folder: str, device: str) -> None:
        """Load a model that `conversion.py` has made."""
        cores = min(psutil.cpu_count(logical=False) or _MOST_THREADS, thread_count())
        if device == "cuda":  # CTranslate2 needs an older cuBLAS than PyTorch's, which the `gpu` extra brings.
            ctypes.CDLL(str(files("nvidia.cublas") / "lib" / "libcublas.so.12"))
        arithmetic = "float16" if device == "cuda" else "int8"
        self._model = WhisperModel(folder, device, compute_type=arithmetic, cpu_threads=min(cores, _MOST_THREADS))

    def hear(self, samples: Samples, language_so_far: str, may_be_sung: bool) -> Speech:
        """Return the words in at most 30 s of sound. There are none if it proves not to be speech."""
        model = self._model
        features = model.feature_extractor(samples.astype(np.float32) / 32768)[:, :-1]  # [band, hundredth of a second]
        window = min(max(_SHORTEST_WINDOW, features.shape[1] + _PADDING), _WINDOW)
        encoded = model.encode(pad_or_trim(features, window))
        [[(token, probability), *_]] = model.model.detect_language(encoded)
        is_long = len(samples) / SAMPLE_RATE >= _SECONDS_TO_TELL_BY
        is_sure = probability >= _SURE_OF_A_LANGUAGE
        language = str(token).strip("<|>") if (is_sure and is_long) or not language_so_far else language_so_far
        # A sneeze or a bark can pass for a word, but not for one of any certain language.
        is_doubtful = may_be_sung or not (is_sure or is_long or language_so_far)
        tokenizer = Tokenizer(model.hf_tokenizer, multilingual=True, task="transcribe", language=language)
        tokens = self._tokens_of(encoded, tokenizer, _CLEAR if is_doubtful else _MADE_UP)
        if not tokens:
            return Speech([], language_so_far)
        [aligned] = model.find_alignment(tokenizer, [tokens], encoded, features.shape[1])
        words: list[Word] = []
        for word in aligned:
            is_a_word = word["word"].startswith(" ") or word["word"][:1].isalnum()
            if is_a_word or not words:
                words.append(Word(word["word"], float(word["start"]), float(word["end"])))
            else:
                words[-1] = words[-1]._replace(text=words[-1].text + word["word"])
        return Speech(words, language)

    def _tokens_of(self, encoded: Any, tokenizer: Tokenizer, least: float) -> list[int]:
        """Decode greedily, and if that gets stuck or is unlikely, again with more care.

        Return [] for text that is made up, or whose mean log probability is under `least`.
        """
        result = self._decode(encoded, tokenizer, beam_size=1)
        if get_compression_ratio(tokenizer.decode(result.sequences_ids[0])) > _REPETITIVE:
            result = self._decode(encoded, tokenizer, beam_size=5, no_repeat_ngram_size=4, repetition_penalty=1.2)
        elif result.scores[0] < least <= _MADE_UP and result.no_speech_prob < _PROBABLY_NO_SPEECH:
            result = self._decode(encoded, tokenizer, beam_size=5)
        tokens: list[int] = result.sequences_ids[0]
        text = tokenizer.decode(tokens)
        if result.no_speech_prob >= _PROBABLY_NO_SPEECH:
            least = max(least, _DOUBTFUL)
        if result.scores[0] < least or get_compression_ratio(text) > _REPETITIVE or not any(map(str.isalnum, text)):
            return []
        return tokens

    def _decode(self, encoded: Any, tokenizer: Tokenizer, **options: float) -> Any:
        # Whisper's own times make it skip words, so the words are aligned with the sound afterwards.
        prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps]
        [result] = self._model.model.generate(
            encoded,
            [prompt],
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            return_scores=True,
            return_no_speech_prob=True,
            **options,
        )
        return result


@lru_cache(maxsize=1)
def loaded_whisper(folder: str, device: Device) -> GpuFirst[Whisper]:
    """Load Whisper, once for a process."""
    placed = GpuFirst(partial(Whisper, folder), cuda_or_cpu(device))
    placed.run(lambda whisper: None)
    return placed
