"""Gives the text, the subtitles or a thumbnail of any one file, indexed or not. It runs in the caller's process."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.errors import HsearchError
from hare_cli.files.failures import open_for_reading
from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import is_under
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.skip import Skip
from hare_cli.system.home import Home
from hare_cli.system.limits import duration
from hare_cli.text.extraction.messages import Piece, SkippedMember, Surroundings
from hare_cli.text.extraction.pool import extract
from hare_cli.text.extraction.scans import Scans
from hare_cli.text.formats import format_of
from hare_cli.text.pictures.asking import thumbnail_of
from hare_cli.text.recordings.hearing import Ears, StillBeingWritten, hear, probe
from hare_cli.text.recordings.subtitles import as_webvtt
from hare_cli.text.secrets.masks import mask
from hare_cli.text.source import TOP, Source, access_to
from hare_cli.types import Thumbnail


def text_of(path: str, home: Home, ears: Ears) -> Iterator[str]:
    """Yield a file's text in pieces, as search sees it. What no index has scanned or heard is scanned or heard now."""
    with _source_of(path, home, ears) as source:
        if not source.format.is_extracted:
            yield from (block.text for block in source.blocks())
            return
        if source.format.kind == "recording":
            _hear_the_rest(source.file, ears)
            events = source.events(TOP, ears.job.check)
        else:
            scans = Scans(str(home.indexes / "any" / "scans"))
            events = extract(replace(source.order(TOP), recognise=True), ears.job.check, scans.from_another_index)
        for event in events:
            if isinstance(event, Piece):
                yield event.text
            elif isinstance(event, SkippedMember):
                ears.job.say(f"left out {event.member} ({event.refusal.reason}): {event.refusal.detail}")


def subtitles_of(path: str, home: Home, ears: Ears) -> Iterator[str]:
    """Yield the lines of a WebVTT file for a recording, each with its line end."""
    with _source_of(path, home, ears) as source:
        if source.format.name == "srt" and is_under(path, str(home.streams)):
            yield from _kept_cues(source.file, ears.transcripts.masked)
            return
        if source.format.kind != "recording":
            raise HsearchError(f"{path} is no recording, so it has no subtitles")
        _hear_the_rest(source.file, ears)
        list(source.events(TOP, ears.job.check))  # This raises the reason if it has no text.
        transcript = ears.transcripts.of(source.file)
        yield from (f"{line}\n" for line in (as_webvtt(transcript) if transcript else ()))


def _kept_cues(file: OpenFile, masked: bool) -> Iterator[str]:
    """Yield a kept pipe's transcript under WebVTT's header."""
    cues = file.read(0, file.size).decode(errors="replace")
    cues = re.sub(r"(?<=\d:\d\d),(?=\d{3})", ".", cues)  # Another program may have piped SubRip's times.
    yield from f"WEBVTT\n\n{mask(cues)[0] if masked else cues}".splitlines(keepends=True)


def thumbnail(path: str, width: int, height: int) -> Thumbnail | None:
    if format_of(path).name == "picture":
        with suppress(OSError, Skip), OpenFile(path) as file:
            return thumbnail_of(path, file.stamp.inode, width, height)
    return None


@contextmanager
def _source_of(path: str, home: Home, ears: Ears) -> Iterator[Source]:
    masked = ears.transcripts.masked
    try:
        if masked and has_secret_name(path):
            raise Skip.secret("its name suggests a key or credentials")
        with open_for_reading(path) as file:
            surroundings = Surroundings(transcripts=str(home.transcripts), is_named=True)
            yield Source(file, access_to(path, () if masked else [path], home), surroundings)
    except Skip as skip:
        advice = "; --include-secrets prints it" if skip.reason == "secret" else ""
        raise HsearchError(f"{path}: {skip.without_advice()}{advice}") from skip


def _hear_the_rest(file: OpenFile, ears: Ears) -> None:
    transcript = ears.transcripts.of(file, ears.job.check)
    if transcript and transcript.digest:
        return
    seconds = int(probe(file, ears.transcripts.masked, ears.job.check).seconds)
    reached = transcript.stretches[-1].end / SAMPLE_RATE if transcript else 0.0
    try:
        for heard in hear(file, ears):
            reached = heard.stretch.end / SAMPLE_RATE
            ears.job.progress("transcribing", int(reached), seconds, "seconds")
    except StillBeingWritten:
        ears.job.say(f"{file.path} is still being written or heard, so this is only its first {duration(reached)}")
    ears.job.progress("transcribing", seconds, seconds, "seconds")
