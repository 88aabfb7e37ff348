r"""Turns a stream's lines into records or sentences as they come. Its text decides which, and not its name.

In a log the unit is the record: a line with its stack trace or continuation, or one JSON or logfmt object. It is
matched and printed whole, with its line range. A record waits 0.1 s for further lines, or 0.3 s if it tells of trouble.
If they come later, it is judged again, or if it was printed already, they are printed after it. A line with no end yet
waits 2 s, and is then treated in the same way. A record has at most 1,000 lines. A JSON object is printed as it was
written, unless it has `\u` escapes, which are spelt out, or a secret.

In speech and other prose the unit is the sentence, with its speaker. The encoder carries a memory of what was said from
each sentence to the next, so "we'll go with that" is about whatever came before. Filler, such as "Mm-hmm" or "Yeah,
okay", has no meaning to match. A sentence with no end yet is matched once its writer has paused for 0.6 s, and is
printed again only for another query.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from hare_cli.logs.formats import Formats
from hare_cli.logs.grouping import LineKind, LineKinds
from hare_cli.logs.records import Fields, fields_of
from hare_cli.logs.speech import is_unended, said_in, sentences
from hare_cli.words.folding import without_codes

from .held import HeldRecord, masking_of
from .masking import LineWithSecrets
from .units import LogRecord, Sentence, Talk, Unit

# These say how long a record waits for more lines. One that tells of trouble often has a trace to come.
_ROUTINE_SECONDS = 0.1
_TROUBLE_SECONDS = 0.3
# These say how long a line with no end waits. A program that buffers its log can stop anywhere in a record.
SENTENCE_SECONDS = 0.6
UNFINISHED_SECONDS = 2.0
_SUREST = 4  # No run of lines makes a stream so surely speech, or a log, that a few can't change that.
_OLD_LINES = 20  # Of a run of old lines, only these last ones are read as context.


@dataclass
class _OpenLine:
    """A last line that is read again until it is whole."""

    line: int
    old: int = 0  # characters that were there before following began
    given: dict[int, Unit] = field(default_factory=dict)  # by where they start


class Splitter:
    """Groups one stream's lines into log records, or cuts them into sentences if they look like speech."""

    def __init__(self, formats: Formats = ()) -> None:
        """Start splitting a stream, with no sign yet of whether it is a log or speech. `formats` are the user's."""
        self._kinds = LineKinds(formats)
        self._speech = 0  # above 0 if the recent lines were mostly speech, and below if they were a log's
        self._talk = Talk()  # what has been said so far, as context for later sentences
        self._held: HeldRecord | None = None  # the latest log record, which may yet gain lines
        self._unended: Sentence | None = None  # a sentence with no end, whose rest may be on the next line
        self._open = _OpenLine(0)  # what was handed on of a last line with no end; line 0 means that there is none
        self._fed_at = time.monotonic()  # when whole lines last came

    @property
    def waiting_from(self) -> int | None:
        """Return the first line that it holds and may yet hand on, or None if it holds none."""
        waiting = self._held or self._unended
        return waiting.line if waiting else None

    @property
    def has_given_all(self) -> bool:
        """Say whether every line has been handed on. The last record is still held then, in case it gains lines."""
        return self._unended is None and (self._held is None or self._held.given_lines == len(self._held.lines))

    def feed(self, first: int, lines: Sequence[str], cues: Mapping[int, float] | None, is_old: bool) -> Iterator[Unit]:
        """Take whole lines, from line `first` on, and yield the log records and sentences that they complete.

        A line continues the record that is held, or is cut into sentences if the stream looks like speech, or else
        starts a new record. With `cues`, which gives lines their times, they are subtitles and always speech. If the
        lines were there before (`is_old`), they start no record, and their sentences are marked as only context.
        """
        self._fed_at = time.monotonic()
        for number, line in enumerate(lines, first):
            shape, kind = self._kinds.of(line)
            # Keep a bounded running score, which is above 0 while the recent lines look like speech.
            if cues is None:
                self._speech = max(-_SUREST, min(_SUREST, self._speech + kind.speech))
            else:
                self._speech = _SUREST
            held = self._held
            if held:
                # `_open` is a line that was offered before it had its end, and so can't join the record above.
                if number != self._open.line and held.add_if_it_belongs(line, kind):
                    continue
                self._held = None
                record = held.as_record()
                if record:
                    yield record
            if self._is_speech(kind, self._speech) or cues is not None:
                cue = cues.get(number) if cues else None
                said = self._sentences(number, line, cue, may_grow=False, is_old=is_old)
                yield from self._unwrapped(list(said))
            elif line.strip() and not is_old:
                yield from self._release_unended()
                held = HeldRecord(number, [line], shape, kind)
                self._held = held
                if number == self._open.line:
                    self._take_over_open_line(held)
            if number == self._open.line:
                self._open = _OpenLine(0)

    def feed_among_old(
        self, first: int, lines: Sequence[str], cues: Mapping[int, float] | None, old: Sequence[bool]
    ) -> Iterator[Unit]:
        """Yield the records and sentences that whole lines complete, where some lines are old and can't match.

        `old` marks those, from the first line on. They are only context, so only the end of each run of them is read.
        """
        for is_old, run in groupby(range(len(lines)), lambda row: row < len(old) and old[row]):
            rows = list(run)
            if is_old:
                rows = rows[-_OLD_LINES:]
            yield from self.feed(first + rows[0], lines[rows[0] : rows[-1] + 1], cues, is_old)

    def feed_unfinished(self, number: int, line: str, quiet: float, cue: float | None, is_old: bool) -> Iterator[Unit]:
        """Take a last line that has no end yet, and yield what is due of it after `quiet` seconds without change.

        Speech gives its finished sentences at once, and its last after a pause. A log's line is given as a record after
        a pause, and again if it then changes. `cue` is its time in subtitles. If it `is_old`, its text so far was there
        before, and can't match.
        """
        if self._open.line != number:
            self._open = _OpenLine(number)
        if is_old:
            self._open.old = len(line)
        shape, kind = self._kinds.of(line)
        if cue is not None or self._is_speech(kind, self._speech + kind.speech):
            yield from self.flush()
            yield from self._sentences(number, line, cue, may_grow=quiet < SENTENCE_SECONDS, is_old=False)
            return
        wait = UNFINISHED_SECONDS if kind.has_header else SENTENCE_SECONDS
        if quiet >= wait and line.strip() and len(line) > self._open.old:
            # `given` has what was already yielded of this line, by the offset at which it starts.
            earlier = self._open.given.get(0)
            if earlier is None or earlier.text != line:
                yield from self.flush()
                record = LogRecord(number, str(line), shape, (), kind.formats)
                record.masking = masking_of(number, [line], kind.formats)
                record.earlier = earlier if isinstance(earlier, LogRecord) else None
                self._open.given[0] = record
                yield record

    def forget_open_line(self) -> None:
        """Note that the last line was erased, so that whatever takes its place is new."""
        self._open = _OpenLine(0)

    def due(self) -> Iterator[Unit]:
        """Yield the log record or the sentence that is held back, once its writer has paused.

        A record that tells of trouble, or has several lines, waits longer, since a trace may follow. A JSON or logfmt
        record is complete, and doesn't wait. If more lines come for a record that was yielded, it is yielded again.
        """
        held = self._held
        if held:
            wait = _TROUBLE_SECONDS if held.kind.is_trouble or held.rest else _ROUTINE_SECONDS
            if held.kind.is_object or time.monotonic() - self._fed_at >= wait:
                yield from self.flush()
        elif time.monotonic() - self._fed_at >= _ROUTINE_SECONDS:  # No record is held, but a sentence may be.
            yield from self.flush()

    def flush(self) -> Iterator[Unit]:
        """Yield whatever it holds that has not been handed on."""
        yield from self._release_unended()
        record = self._held.as_record() if self._held else None
        if record:
            yield record

    @staticmethod
    def _is_speech(kind: LineKind, evidence: int) -> bool:
        """Say whether a line is speech: by its look if that is certain, or else by the `evidence` of recent lines."""
        return kind.speech > -2 and (evidence > 0 or kind.speech == 2)

    def _take_over_open_line(self, held: HeldRecord) -> None:
        """Link a record to what was given of its first line before that was whole, so that it isn't given twice.

        If the line has gained nothing since then, or since following began, it counts as handed on already.
        """
        earlier = self._open.given.get(0)
        line = held.lines[0]
        held.given = earlier if isinstance(earlier, LogRecord) else None
        if len(line.rstrip()) <= self._open.old or (earlier and earlier.text.strip() == line.strip()):
            held.given_lines = 1

    def _release_unended(self) -> Iterator[Sentence]:
        """Yield the sentence that was held back for lack of an end, if there is one."""
        sentence = self._unended
        self._unended = None
        if sentence:
            yield sentence

    def _unwrapped(self, said: list[Sentence]) -> Iterator[Sentence]:
        """Yield a line's sentences. Hold back one that has no end, and join it to its rest on the next line.

        Subtitles and prose are often wrapped in the middle of a sentence. The rest of that line then has the same
        speaker. A held sentence that doesn't go on is yielded as it is. One that was yielded in an `earlier` version is
        never held back.
        """
        start = self._unended
        if start and said and _goes_on_in(start, said[0]):
            _join(start, said[0])
            said = [start, *said[1:]]
            for sentence in said[1:]:
                sentence.speaker = start.speaker
                if sentence.masked or start.masked:
                    sentence.masked = replace(sentence.masked or sentence, speaker=(start.masked or start).speaker)
        elif start:
            yield start
        if said and not said[-1].earlier and is_unended(said[-1].words):
            self._unended = said.pop()
        else:
            self._unended = None
        yield from said

    def _sentences(self, number: int, line: str, cue: float | None, may_grow: bool, is_old: bool) -> Iterator[Sentence]:
        """Cut line `number` of a transcript into sentences, and yield those that are new or have changed.

        A line can be read several times while it is being written. If it `may_grow`, leave out its last sentence. `cue`
        is its time in subtitles. Sentences that were there before following began are marked as old, and can't match.
        """
        fields = _fields_in_speech(line)
        _, speaker, clock = said_in(line, fields)
        was_open = self._open if self._open.line == number else _OpenLine(number)
        spans = [(0, len(line))] if fields.is_object else sentences(line)
        for start, end in spans:
            text = line[start:end].strip()
            earlier = was_open.given.get(start)
            if (may_grow and end == len(line)) or not text or (earlier and earlier.text == text):
                continue
            # Only the first sentence has the line's time and speaker to strip. Others lose only terminal escapes.
            words = without_codes(text) if start else said_in(text, fields).words
            sentence = Sentence(number, text, words, speaker, clock, self._talk, cue)
            sentence.is_old = is_old or len(line[:end].rstrip()) <= was_open.old
            if isinstance(line, LineWithSecrets):
                sentence.masked = _masked_sentence(sentence, line, start, end)
            sentence.earlier = earlier if isinstance(earlier, Sentence) else None
            was_open.given[start] = sentence
            yield sentence


def _fields_in_speech(line: str) -> Fields:
    """Take a transcript's line apart if it may be JSON or logfmt. Any other line is all message."""
    return fields_of(line) if line.lstrip().startswith("{") or "=" in line else Fields(line)


def _masked_sentence(sentence: Sentence, line: LineWithSecrets, start: int, end: int) -> Sentence:
    """Return a copy of the sentence at line[start:end] with its secrets masked, in its speaker and time too."""
    fields = _fields_in_speech(line.masked)  # the message, speaker and time, if the line is JSON or logfmt
    _, speaker, clock = said_in(line.masked, fields)
    text = line.masked_part(start, end).strip()
    # The spoken words have no terminal escapes. Only the line's first sentence, at 0, also has a time and a speaker's
    # name to strip.
    words = without_codes(text) if start else said_in(text, fields).words
    return replace(sentence, text=text, words=words, speaker=speaker, time=clock)


def _join(start: Sentence, rest: Sentence) -> None:
    """Append to the sentence `start` its `rest` from the next line, and do the same for its masked copy."""
    if start.masked or rest.masked:
        start.masked = replace(start.masked or start)
        _join(start.masked, rest.masked or rest)
    start.text = f"{start.text}\n{rest.text}"
    start.words = f"{start.words} {rest.words}"


def _goes_on_in(start: Sentence, rest: Sentence) -> bool:
    """Say whether `rest` is the next line's part of the sentence that `start` began."""
    is_next = rest.line == start.end_line + 1 and rest.is_old == start.is_old and not rest.earlier
    return is_next and not (rest.speaker or rest.time) and rest.words[:1].islower()
