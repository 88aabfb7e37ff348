"""Writes a transcript's lines as subtitles."""

import html
from collections.abc import Iterable, Iterator

from .messages import Line
from .transcripts import Transcript


def as_webvtt(transcript: Transcript) -> Iterator[str]:
    """Yield the lines of a .vtt file, with a cue for each line of the transcript."""
    yield "WEBVTT"
    languages = [stretch.language for stretch in transcript.stretches if stretch.lines and stretch.language]
    if languages:
        yield f"Language: {max(sorted(set(languages)), key=languages.count)}"
    for line in transcript.lines:
        yield ""
        yield _timing(line.start, line.end)
        yield html.escape(line.text, quote=False)


def as_cues(lines: Iterable[Line]) -> str:
    """Return a cue for each sentence. This is how a pipe's transcript is kept: it needs no header, so it can grow."""
    cues = []
    sentence: list[Line] = []
    for line in lines:
        sentence.append(line)
        if not line.goes_on:
            text = html.escape(" ".join(part.text for part in sentence), quote=False)
            cues.append(f"{_timing(sentence[0].start, line.end)}\n{text}\n\n")
            sentence = []
    return "".join(cues)


def _timing(start: float, end: float) -> str:
    return f"{_clock(start)} --> {_clock(max(end, start + 0.1))}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
