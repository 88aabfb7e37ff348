"""Gives a recording's text, as far as that has been heard. It hears nothing itself."""

from collections.abc import Callable, Generator

from hare_cli.files.compression import THE_REST
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Refusal, Skip

from ..extraction.messages import Event, HeardSoFar, Piece, SkippedMember, Surroundings
from ..extraction.pieces import finished
from ..formats.results import Part, Place
from .hearing import probe
from .messages import Probed
from .transcripts import Transcript, Transcripts

WAITS_TO_BE_HEARD = "`hsearch index` transcribes it last, unless the settings have transcribe = false"


def events_of(
    file: OpenFile, masked: bool, surroundings: Surroundings, check: Callable[[], None]
) -> Generator[Event, None, None]:
    """Yield how far a recording has been heard, and then its text. Raise Skip if it has none, or none as yet."""
    transcript = transcript_of(file, masked, surroundings, check)
    if transcript is None:
        probed = probe(file, masked, check)
        _refuse_if_not_worth_hearing(probed, surroundings)
        yield HeardSoFar("", "", probed.opening, probed.seconds)
        raise Skip("not yet heard", WAITS_TO_BE_HEARD)

    heading = transcript.heading
    yield HeardSoFar(transcript.name, transcript.digest, heading.opening, heading.seconds)
    lines = transcript.lines
    if not lines and not transcript.digest:
        raise Skip("not yet heard", WAITS_TO_BE_HEARD)
    if not lines:
        raise Skip("damaged", heading.damage) if heading.damage else Skip("no text", "no speech was heard in it")
    place = Place(format="recording", labels=(heading.title,) if heading.title else ())
    [part] = finished([Part("\n".join(line.text for line in lines), place)], masked)
    yield Piece(
        part.text, Place(format="recording", labels=part.place.labels, times=tuple(line.start for line in lines))
    )
    if heading.damage:
        yield SkippedMember(THE_REST, Refusal("damaged", heading.damage))


def transcript_of(
    file: OpenFile, masked: bool, surroundings: Surroundings, check: Callable[[], None]
) -> Transcript | None:
    if not surroundings.transcripts:
        return None
    transcripts = Transcripts(surroundings.transcripts, masked)
    if surroundings.heard_as and surroundings.heard_as[0] == file.stamp:  # That spares hashing it.
        return transcripts.named(surroundings.heard_as[1]) or transcripts.of(file, check)
    return transcripts.of(file, check)


def _refuse_if_not_worth_hearing(probed: Probed, surroundings: Surroundings) -> None:
    if surroundings.subtitled_by:
        raise Skip("subtitled", f"{surroundings.subtitled_by} is searched in its place")
    if probed.kind and not surroundings.is_named and not probed.has_subtitles:
        raise Skip(probed.kind, "its tags or its name say so; name it to have it transcribed")
