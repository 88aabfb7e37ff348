"""Recordings for the tests, put together from the synthesised sentences in data/speech."""

import io
import wave
from functools import cache

import av
import numpy as np
from support import DATA

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.text.recordings.decoding import Recording


@cache
def _sentence(name):
    with (DATA / "speech" / f"{name}.opus").open("rb") as file:
        return np.concatenate([block.samples for block in Recording(file).blocks()])


def sound(*parts):
    """Each part is a sentence's name, or so many seconds of a quiet room."""
    room = np.random.default_rng(len(parts))
    return np.concatenate(
        [
            _sentence(part) if isinstance(part, str) else room.normal(0, 8, int(part * SAMPLE_RATE)).astype(np.int16)
            for part in parts
        ]
    )


def wav(samples):
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return data.getvalue()


def unfinished_wav(samples):
    """As a recorder leaves it while it runs: the header says that there is no sound."""
    return wav(samples[:0]) + samples.tobytes()


def encoded(samples, format, codec, subtitles=None, with_video=False, **tags):
    """`subtitles` is the text of an SRT file."""
    data = io.BytesIO()
    with av.open(data, "w", format) as container:
        container.metadata.update(tags)
        audio = container.add_stream(codec, SAMPLE_RATE, layout="mono")
        video = container.add_stream("mpeg4", 1, width=32, height=32) if with_video else None
        if subtitles:
            source = av.open(io.BytesIO(subtitles.encode()), format="srt")
            track = container.add_stream_from_template(source.streams[0])
            for packet in source.demux():
                if packet.dts is not None:
                    packet.stream = track
                    container.mux(packet)
        if video:
            container.mux([*video.encode(av.VideoFrame(32, 32, "yuv420p")), *video.encode()])
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate = SAMPLE_RATE
        frame.pts = 0
        container.mux([*audio.encode(frame), *audio.encode()])
    return data.getvalue()
