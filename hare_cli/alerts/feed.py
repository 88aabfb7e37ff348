"""Takes one stream from lines to matches. Files and pipes both go this way."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from msgspec.structs import replace

from hare_cli.logs.formats import Formats, built_in_formats
from hare_cli.logs.journal import with_bytes_as_text
from hare_cli.logs.timestamps import Calendar, in_iso, local_zone, written_time, zone_named
from hare_cli.text.blocks import Block
from hare_cli.text.formats.results import Place
from hare_cli.types import Match, Neighbour

from .masking import Masker, masked
from .recent import RecentLines
from .reporter import Reporter
from .splitter import SENTENCE_SECONDS, UNFINISHED_SECONDS, Splitter
from .units import Unit
from .watermarks import Watermarks

# A line that is being redrawn is matched when it ends, or else once it has stood for this long.
_DRAFT_SECONDS = 10.0
# A stream's first CRs end lines, as on old Macs, unless an LF comes within this time and shows that they redrew one.
CR_SECONDS = 5.0
_local_zone = cache(lambda: zone_named(local_zone()))


class Feed:
    """Masks a stream's lines, splits them into records or sentences, and holds their matches until they are due."""

    def __init__(self, path: str, context: int, masked: bool, formats: Formats = ()) -> None:
        """Start the feed of one file or pipe, which masks its lines, splits them into records and holds their matches.

        Matches have `context` lines around them, and show their secrets unless `masked`. `formats` are the user's.
        """
        self.path = path
        self.modified: float | None = None  # when its file was last written; a pipe has no such time
        self.watermarks = Watermarks()
        self.has_ended = False
        self.has_cues = False  # Its blocks are subtitles.
        self.masker = Masker()
        self.units: list[Unit] = []  # log records and sentences that no query has seen yet
        self.unjudged: deque[Unit] = deque()  # that have been taken from `units`, and wait for the models
        self._masked = masked
        self._time_formats = tuple(found for format in (*formats, *built_in_formats()) for found in format.time_formats)
        self._is_day_first = False
        self._splitter = Splitter(formats)
        self._recent = RecentLines(context)
        self._unfinished: Block | None = None  # a last line that has no end yet
        self._draft = ""  # the unfinished line, as the splitter last saw it
        # The models' verdicts come later than those that go by words, so each kind has a reporter to itself.
        self.reporter = Reporter(self._recent, masked)
        self.late_reporter = Reporter(self._recent, masked)

    def text_of(self, block: Block) -> str:
        """Return the text that queries are to see: a log's lines as written, or what was extracted from a document."""
        return block.text if self.has_cues or block.place else with_bytes_as_text(block.written)

    def take(self, block: Block, old: Sequence[bool] = ()) -> None:
        """Split the stream's next block of lines into records or sentences, and add them to `units` for matching.

        `old` says of each line, from the first on, whether it was there before, and so is only context. A block that
        isn't whole is a last line with no end yet. Unless it is old, it is only held until the stream pauses.
        """
        first = block.start.line
        text = self.text_of(block)
        # The unfinished line that was passed on earlier has been written over, as a progress bar is.
        if self._draft and block.is_redrawn and not text.startswith(self._draft):
            self._splitter.forget_open_line()
            self._draft = ""
        if not block.is_whole:
            self._unfinished = block
            if any(old):
                self._add_unfinished(block, quiet=0, is_old=True)
            return
        self._unfinished = None
        self._draft = ""
        cues = block.cues if self.has_cues else None  # in subtitles, when each line is said
        if not any(old):
            self.add(first, text, cues, block.place)
            return
        lines = self.masker.lines(first, text)
        self._keep_as_context(first, lines)
        self.units += self._splitter.feed_among_old(first, lines, cues, old)

    def add(self, first: int, text: str, cues: Mapping[int, float] | None = None, place: Place | None = None) -> None:
        """Mask whole lines, which start at line `first`, and add their records or sentences to `units` for matching.

        For subtitles, `cues` gives the time at which each line is said. Lines from a document have a `place`, such as a
        page, and its reader has masked them already.
        """
        if place:
            self._recent.places.append((first, place))
        is_masked_already = place is not None and self._masked
        lines = text.removesuffix("\n").split("\n") if is_masked_already else self.masker.lines(first, text)
        self._keep_as_context(first, lines)
        self.units += self._splitter.feed(first, lines, cues, is_old=False)

    def pass_over(self, block: Block) -> None:
        """Show old lines to the masker alone. They are too far back to be context, but can make later lines secret."""
        self.masker.lines(block.start.line, self.text_of(block))

    def pause(self, last_call: bool, quiet: float = 0.0) -> None:
        """Release the records and sentences that have waited long enough, as there is no more to read just now.

        The stream has been quiet for `quiet` seconds. A last line with no end is offered for splitting too, but one
        that is being redrawn, as a progress bar is, only after `_DRAFT_SECONDS`. On the `last_call`, all is released.
        """
        if last_call:
            quiet = math.inf
        block = self._unfinished
        if block and (not block.is_redrawn or quiet >= _DRAFT_SECONDS):
            self._add_unfinished(block, quiet, is_old=False)
            if quiet >= UNFINISHED_SECONDS:
                self._unfinished = None
        self.has_ended = last_call
        self.units += self._splitter.flush() if last_call else self._splitter.due()

    def ready(self, last_call: bool) -> Iterator[Match | Neighbour]:
        """Yield the matches, and the context lines after them, that need wait no longer for more lines to come.

        On the `last_call`, nothing waits. Afterwards, forget the recent lines that no match can still show.
        """
        # The late reporter has the matches that waited for the models.
        for event in chain(self.reporter.ready(last_call), self.late_reporter.ready(last_call)):
            if not isinstance(event, Match):
                yield event
            elif self.watermarks.is_new(event):
                yield self._dated(event)
        still_needed = [line for line in (self.unreported_from, self._splitter.waiting_from) if line]
        self._recent.keep_from(min(still_needed, default=None))

    def _dated(self, match: Match) -> Match:
        """Complete the time that a record's match has as it was written."""
        is_a_record = match.template is not None
        written = written_time(match.timestamp, self._time_formats) if is_a_record and match.timestamp else None
        if written is None:
            return match
        if written.is_day_first:
            self._is_day_first = True
        calendar = Calendar(_local_zone(), self.modified or time.time(), self._is_day_first)
        return replace(match, location=replace(match.location, date=in_iso(calendar.moment(written))))

    @property
    def unreported_from(self) -> int | None:
        """Return the first line whose matches may not have been reported yet, or None if all have been.

        A line can be waiting in a reporter's queue, for the queries or the models to see it, or in the splitter.
        """
        lines = [self.reporter.waiting_from, self.late_reporter.waiting_from]
        lines += [waiting[0].line for waiting in (self.units, self.unjudged) if waiting]
        if not self._splitter.has_given_all:
            lines.append(self._splitter.waiting_from)
        return min(filter(None, lines), default=None)

    def _add_unfinished(self, block: Block, quiet: float, is_old: bool) -> None:
        """Pass a last line that has no end yet to the splitter, unless it is too early to tell what it holds.

        The splitter makes records or sentences of it. `quiet` is the seconds since the stream changed, and a line that
        `is_old` was there before, and is only context.
        """
        number = block.start.line
        text = self.text_of(block)
        [line] = self.masker.lines(number, text, growing=True)
        # While its writer is at work, the end of a line may be half of a secret or of a subtitle's time.
        if quiet <= SENTENCE_SECONDS and not is_old and (self.has_cues or not self.masker.is_partly_settled(line)):
            return
        self._draft = text  # This is kept to notice if the line is later written over.
        self._keep_as_context(number, [line])
        self.units += self._splitter.feed_unfinished(number, line, quiet, block.cues.get(number), is_old)

    def _keep_as_context(self, first: int, lines: Sequence[str]) -> None:
        """Keep lines for showing around matches, if any context was asked for."""
        if not self._recent.context:
            return
        self._recent.add(first, [masked(line) if self._masked else str(line) for line in lines])
