"""Transcribing: words wrong, search, CPU time, memory, invented text, and the delay of a live alert.

The data folder has short clips of speech, and transcripts.jsonl, whose lines have a `file` and its `text`. For
`invented`, it has music and noise instead, in any folders.
"""

import io
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import threading
import time
import wave
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
import psutil
from common import HSEARCH, emptied, report, using
from rapidfuzz.distance import Levenshtein

from hare_cli.api import Hsearch
from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.engines.speech.conversion import whisper_folder
from hare_cli.system.settings import Settings
from hare_cli.text.recordings.decoding import Recording

_DESCRIPTIONS = Path(__file__).parent / "speech" / "descriptions.jsonl"
_PHRASE_WORDS = 5
_NEAR_SECONDS = 5
_CUE_SECONDS = 6
_PEER = """
import sys, wave, numpy, psutil
from faster_whisper import WhisperModel
sound = numpy.frombuffer(wave.open(sys.argv[2]).readframes(10**9), numpy.int16).astype(numpy.float32) / 32768
model = WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=min(4, psutil.cpu_count(logical=False)))
list(model.transcribe(sound, beam_size=1, vad_filter=True, condition_on_previous_text=False)[0])
"""


class Clip(NamedTuple):
    file: str
    text: str
    samples: np.ndarray
    recording: str = ""  # this and the next say where it has been put
    start: float = 0.0

    @property
    def seconds(self):
        return len(self.samples) / SAMPLE_RATE

    def time_of(self, word):
        """Estimates when a word is said, from how far into the text it is."""
        return self.start + self.seconds * word / len(self.text.split())


def clips_in(data):
    clips = []
    for entry in common.json_lines(data / "transcripts.jsonl"):
        with (data / entry["file"]).open("rb") as file:
            samples = np.concatenate([block.samples for block in Recording(file).blocks()])
        clips.append(Clip(entry["file"], entry["text"], samples))
    return clips


def join(clips, path, seconds=None):
    """Writes the clips with short pauses between them, over and over for so many seconds if that is given."""
    rng = random.Random(0)
    placed = []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for clip in cycle(clips) if seconds else clips:
            start = file.getnframes() / SAMPLE_RATE
            if seconds and start >= seconds:
                break
            placed.append(clip._replace(recording=path.stem, start=start))
            file.writeframes(clip.samples.tobytes() + bytes(2 * int(rng.uniform(0.2, 1) * SAMPLE_RATE)))
    return placed


def _settings(work, size):
    (work / "settings.toml").write_text(f'whisper = "{size}"\n')
    os.environ["HSEARCH_CONFIG"] = str(work / "settings.toml")
    whisper_folder(size, print, lambda: None)


def _write_true_subtitles(clips, path):
    cues = ["WEBVTT\n"]
    for clip in clips:
        words = clip.text.split()
        for part in np.array_split(np.arange(len(words)), 1 + clip.seconds // _CUE_SECONDS):
            times = (time.strftime("%H:%M:%S.000", time.gmtime(clip.time_of(word))) for word in (part[0], part[-1] + 1))
            cues.append(f"{' --> '.join(times)}\n{' '.join(words[part[0] : part[-1] + 1])}\n")
    path.write_text("\n".join(cues))


def _found(client, questions):
    """Counts the questions whose first hit is in the right recording, at nearly the right time."""
    right = 0
    for query, recording, start, end in questions:
        at = client.search(query).hits[0].location
        right += Path(at.path).stem == recording and start - _NEAR_SECONDS <= at.time <= end + _NEAR_SECONDS
    return right


def search(data, work):
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    normalise = EnglishTextNormalizer({})
    clips = clips_in(data)
    sound, true = emptied(work / "sound"), emptied(work / "true")
    placed = []
    for number in range(3):
        part = join(clips[number * len(clips) // 3 : (number + 1) * len(clips) // 3], sound / f"{number}.wav")
        _write_true_subtitles(part, true / f"{number}.vtt")
        placed += part
    rng = random.Random(0)
    phrases = []
    for clip in placed:
        words = clip.text.split()
        if len(words) >= 2 * _PHRASE_WORDS:
            first = rng.randrange(len(words) - _PHRASE_WORDS + 1)
            said = clip.time_of(first)
            phrases.append((" ".join(words[first : first + _PHRASE_WORDS]), clip.recording, said, said))
    by_file = {clip.file: clip for clip in placed}
    descriptions = [
        (entry["query"], clip.recording, clip.start, clip.start + clip.seconds)
        for entry in common.json_lines(_DESCRIPTIONS)
        if (clip := by_file.get(entry["file"]))
    ]
    for size in ("true", "tiny", "base", "small"):
        _settings(work, "tiny" if size == "true" else size)
        client = Hsearch(emptied(work / "home"), resident=False)
        client.index(true if size == "true" else sound)
        client.search("warm up", rerank=True)
        wrong = 0
        for number in range(3) if size != "true" else ():
            said = " ".join(clip.text for clip in placed if clip.recording == str(number))
            heard = " ".join(client.text(sound / f"{number}.wav"))
            wrong += Levenshtein.distance(normalise(said).split(), normalise(heard).split())
        report(
            size,
            f"words wrong {wrong / len(normalise(' '.join(clip.text for clip in clips)).split()):.1%}",
            f"phrases {_found(client, phrases)}/{len(phrases)}",
            f"descriptions {_found(client, descriptions)}/{len(descriptions)}",
        )


def _cpu_seconds(*command):
    """Runs a command, and gives the CPU time of it and of all the processes that it waited for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu(data, work):
    size = Settings().whisper
    _settings(work, size)
    path = emptied(work / "sound") / "hour.wav"
    join(clips_in(data), path, 3600)
    os.environ |= {"HSEARCH_HOME": str(emptied(work / "home")), "OMP_WAIT_POLICY": "PASSIVE"}
    start = time.perf_counter()
    ours = _cpu_seconds(HSEARCH, "index", path, "--no-daemon")
    wall = time.perf_counter() - start
    peer = _cpu_seconds(sys.executable, "-c", _PEER, whisper_folder(size, print, lambda: None), path)
    report("An hour of speech", f"{ours:.0f} CPU s", f"{wall:.0f} s", f"{ours / peer:.2f} x faster-whisper alone")


def memory(data, work):
    """With the tiny model, since a model's own memory doesn't depend on the sound's length."""
    _settings(work, "tiny")
    clips = clips_in(data)
    for minutes in (10, 180):
        path = emptied(work / "sound") / "long.wav"
        join(clips, path, 60 * minutes)
        os.environ["HSEARCH_HOME"] = str(emptied(work / "home"))
        peaks = {}
        with common.started("index", path, "--no-daemon") as process:
            while process.poll() is None:
                try:
                    for each in (psutil.Process(process.pid), *psutil.Process(process.pid).children()):
                        peaks[each.pid] = common.megabytes_of(each.pid)
                except (psutil.Error, OSError, IndexError):  # It has just ended.
                    pass
                time.sleep(0.2)
        main = peaks.pop(process.pid)
        report(f"{minutes} minutes", f"{main:.0f} MB in hsearch", f"{max(peaks.values()):.0f} MB in its worker")


def invented(data, work):
    _settings(work, Settings().whisper)
    quiet = emptied(work / "quiet")
    noise = np.random.default_rng(0).normal(0, 2000, 60 * SAMPLE_RATE).astype(np.int16)
    join([Clip("", "", np.zeros(60 * SAMPLE_RATE, np.int16))], quiet / "silence.wav", 3600)
    join([Clip("", "", noise)], quiet / "hiss.wav", 3600)
    for folder in (quiet, *sorted(path for path in data.iterdir() if path.is_dir())):
        os.environ["HSEARCH_HOME"] = str(emptied(work / "home"))
        seconds = _cpu_seconds(HSEARCH, "index", folder, "--no-daemon")
        client = Hsearch(resident=False)
        items = client.items(folder).items
        words = {item.name: len("".join(client.text(item.location.path)).split()) for item in items if not item.unread}
        report(folder.name, f"{len(words)} of {len(items)} files gave text", json.dumps(words), f"{seconds:.0f} CPU s")


def _play(clips, output, ends):
    """Writes a WAV as a microphone would, and notes when each clip's last loud sound was written."""
    header = io.BytesIO()
    with wave.open(header, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
    output.write(header.getvalue())
    began = time.perf_counter()
    written = 0
    hiss = np.random.default_rng(0).normal(0, 20, SAMPLE_RATE).astype(np.int16)
    for clip in clips:
        last_loud = np.flatnonzero(np.abs(clip.samples) > np.abs(clip.samples).max() / 10)[-1]
        ends.append((written / SAMPLE_RATE, began + (written + last_loud) / SAMPLE_RATE))
        sound = np.concatenate([clip.samples, hiss])
        for block in np.array_split(sound, len(sound) // 2000):
            written += len(block)
            time.sleep(max(0, began + written / SAMPLE_RATE - time.perf_counter()))
            output.write(block.tobytes())
            output.flush()


def _delays(arguments, clips, path):
    """Gives, for each clip that matched, the seconds from its end to its last match."""
    pipe = subprocess.PIPE
    command = [HSEARCH, "tail", "--watch", "--json", *map(str, arguments)]
    ends, matches = [], []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        next(line for line in process.stderr if b"following" in line)
        reader = threading.Thread(
            target=lambda: matches.extend((json.loads(line)["time"], time.perf_counter()) for line in process.stdout)
        )
        reader.start()
        with path.open("wb") if path else process.stdin as output:
            _play(clips, output, ends)
            time.sleep(6)
        process.terminate()
        reader.join()
    delays = {}
    for said, printed in matches:
        end = next(end for start, end in reversed(ends) if start <= said + 0.9)
        delays[end] = printed - end
    return [delay for delay in delays.values() if delay > 0]


def live(data, work):
    _settings(work, Settings().whisper)
    described = {entry["file"]: entry["query"] for entry in common.json_lines(_DESCRIPTIONS)}
    clips = [clip for clip in clips_in(data) if clip.file in described and clip.seconds < 9][:16]
    path = emptied(work / "sound") / "meeting.wav"
    every = ["-q", "anything", "--threshold", -1]
    in_words = [word for query in ("medicine and doctors", "people are afraid", "food") for word in ("-q", query)]
    with using(emptied(work / "home")):
        for name, arguments, target in (
            ("A file, every sentence", [path, *every], path),
            ("A pipe, every sentence", ["-", "--name", "standup", *every], None),
            ("A pipe, three queries in words", ["-", "--name", "other", *in_words], None),
        ):
            delays = _delays(arguments, clips, target)
            report(
                name, f"median {statistics.median(delays):.1f} s", f"most {max(delays):.1f} s", f"{len(delays)} alerts"
            )


if __name__ == "__main__":
    common.main(__doc__, [search, cpu, memory, live, invented], "clips of speech, or for `invented`, folders of sound")
