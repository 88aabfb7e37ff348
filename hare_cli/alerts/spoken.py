"""The recordings that standing queries listen to."""

import queue
from collections.abc import Callable

from msgspec.structs import replace

from hare_cli.files.bookmarks import Bookmark, Listened, at_end_of
from hare_cli.text.formats.results import Place
from hare_cli.text.recordings.hearing import Ears
from hare_cli.text.recordings.live import LiveRecording, Said

from .feed import Feed
from .places import Bookmarks


class Spoken:
    """Gives the sentences of one growing recording to a feed, each once it has been heard."""

    def __init__(self, name: str, starts: tuple[Bookmark, ...], ears: Ears, context: int) -> None:
        """Start listening. With no bookmark, all that is said in it is new."""
        self._name = name
        self._starts = starts
        self._check: Callable[[], None] = ears.job.check
        self._feed = Feed(name, context, ears.transcripts.masked)
        self._feed.has_cues = True
        self._said: queue.SimpleQueue[Said] = queue.SimpleQueue()
        self._fed: Listened | None = None  # how far the feed has been given the recording
        self._matched: Listened | None = None  # how far all its matches have been reported
        self._next_line = 1
        self._recording = LiveRecording(name, starts[-1] if starts else None, ears, self._said.put)

    @property
    def unread_bytes(self) -> int:
        """Return 0, since what has been heard is read at once. Hearing tells of its own lag."""
        return 0

    def poll(self) -> None:
        """Do nothing, since a thread hears the recording as it grows."""

    def read(self, last_call: bool) -> list[Feed]:
        """Pass what has been heard to the feed. On the `last_call`, first wait until all has been."""
        if last_call:
            self._recording.finish(self._check)
        while not self._said.empty():
            said = self._said.get()
            self._fed = said.reached
            if said.lines:
                first = max(said.first_line, self._next_line)  # A feed's lines never go back, though a new file's do.
                self._next_line = first + len(said.lines)
                self._feed.path = said.path
                cues = {number: line.start for number, line in enumerate(said.lines, first)}
                self._feed.add(first, "\n".join(line.text for line in said.lines), cues, Place(format="recording"))
        self._feed.pause(last_call)
        return [self._feed]

    def bookmarks(self) -> Bookmarks:
        """Return where another run would have to start so as to miss nothing."""
        if self._feed.unreported_from is None:
            self._matched = self._fed
        if self._matched is None:
            return {self._name: self._starts} if self._starts else {}
        [end] = at_end_of(self._name)
        return {self._name: (replace(end, listened=self._matched),)}

    def close(self) -> None:
        self._recording.close()
