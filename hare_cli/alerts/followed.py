"""The files that standing queries read, through their rotations."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hare_cli.files.bookmarks import Bookmark, at_end_of, before_any_text
from hare_cli.files.follow import Stream, Tail
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.skip import Skip
from hare_cli.files.witness import Witness
from hare_cli.logs.formats import Formats
from hare_cli.system import limits
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.source import ANYWHERE, Access

from .cursor import Cursor
from .feed import Feed


class Followed:
    """Keeps a cursor for each file that has, or had, one of the followed names."""

    def __init__(
        self,
        bookmarks: Mapping[str, Sequence[Bookmark]],
        access_to: Callable[[str], Access],
        context: int,
        say: Callable[[str], None],
        once: bool = False,
        formats: Formats = (),
        surroundings: Surroundings = ANYWHERE,
    ) -> None:
        """Start following some files by name, through their rotations, each from the saved positions in `bookmarks`.

        With no bookmark, all of a name's text is new. `access_to` says how a path may be read, `context` is how many
        lines to show around a match, and `say` tells the user something. With `once`, the files are read to their ends
        and not followed, and `surroundings` say where a recording's transcript is.
        """
        self._witness = None if once else Witness.start()  # hears of writes from the kernel
        self._streams = [Stream(name, marks, self._witness) for name, marks in bookmarks.items()]
        self._access_to = access_to
        self._context = context
        self._say = say
        self._once = once
        self._formats = formats
        self._surroundings = surroundings
        self._cursors: dict[Tail, Cursor] = {}  # how far each open file has been read
        self._ended: list[Cursor] = []  # those of files that are gone, until their last lines are flushed
        self._refused: set[str] = set()  # paths of which the user has been told that they aren't matched
        # Only a file that is there when its name is first followed can be refused for what it holds.
        self._at_first_look = {stream.current for stream in self._streams}
        self.poll()

    @property
    def unread_bytes(self) -> int:
        """Count the bytes that could be read just now."""
        return sum(cursor.unread_bytes for cursor in self._cursors.values() if not cursor.is_waiting)

    @property
    def has_checked_all(self) -> bool:
        return all(cursor.has_checked_all for cursor in self._cursors.values())

    @property
    def names(self) -> set[str]:
        return {stream.name for stream in self._streams}

    def add(self, name: str, bookmarks: Sequence[Bookmark]) -> None:
        """Follow one more name, from these positions."""
        self._streams.append(Stream(name, bookmarks, self._witness))
        self._at_first_look.add(self._streams[-1].current)
        self.poll()

    def keep_only(self, names: Collection[str]) -> None:
        """Stop following any other name, once no file is being read under it."""
        self._streams = [stream for stream in self._streams if stream.name in names or stream.tails()]

    def is_reading(self, path: str) -> bool:
        """Say whether the file at a path is one that is being read, under whatever name."""
        with suppress(OSError):
            status = os.stat(path)
            return any(os.path.samestat(status, tail.file.status) for tail in self._cursors)
        return False

    def bookmarks(self) -> dict[str, tuple[Bookmark, ...]]:
        """Return for each followed name the positions where another run would have to start so as to miss nothing.

        There is one for each file that is being read under that name, rotated ones included. A name with no file
        gets an empty one, and a file that is refused its present end.
        """
        places = {}
        for stream in self._streams:
            cursors = filter(None, map(self._cursors.get, stream.tails()))
            marks = tuple(replace(cursor.bookmark(), taken=stream.polled_at) for cursor in cursors)
            if not stream.current:
                marks += before_any_text(stream.polled_at)
            places[stream.name] = marks or at_end_of(stream.name)
        return places

    def poll(self) -> None:
        """Look at the files again, give each new file a cursor, and retire the cursors of files that are gone.

        A stream is one followed name, a tail is an open file that has or had that name, and a cursor reads a tail. A
        file whose name suggests a secret gets no cursor. The user is told of that, and of any text that may be lost.
        """
        if self._witness:
            self._witness.listen()  # Take in the kernel's news of writes.
        for tail, cursor in self._cursors.items():
            tail.is_being_read = not cursor.has_checked_all  # This keeps a rotated file open.
        for stream in self._streams:
            stream.poll()
            if stream.may_have_lost:
                stream.may_have_lost = False
                self._say(
                    f"{stream.path} is rotated very quickly: some lines may have been deleted before they were matched"
                )
        tails = [tail for stream in self._streams for tail in stream.tails()]
        for tail in tails:
            access = self._access_to(tail.path)
            if access == "file" and has_secret_name(tail.path):
                self._tell_of_refusal(tail.path, Skip.secret("its name suggests a key or credentials"))
            elif tail not in self._cursors:
                replaced = self._cursors.get(tail.replaces) if tail.replaces else None
                tail.replaces = None
                may_refuse = tail in self._at_first_look
                self._cursors[tail] = Cursor(
                    tail, access, self._context, self._formats, self._once, replaced, may_refuse, self._surroundings
                )
        self._at_first_look = set()
        for tail in self._cursors.keys() - set(tails):
            cursor = self._cursors.pop(tail)
            self._ended.append(cursor)
            if cursor.unread_bytes:
                self._say(f"{tail.path} was cut short before {limits.size(cursor.unread_bytes)} of it was matched")

    def read(self, last_call: bool) -> list[Feed]:
        """Read the next part of each name's new text, oldest file first, and return the feeds that were read.

        A feed holds the records that were read from one file. Those of files that are gone are flushed, and returned
        too. With `last_call`, wait for nothing more to be written.
        """
        read = self._ended
        self._ended = []
        for cursor in read:
            cursor.pause(last_call=True)
        for stream in self._streams:
            for cursor in filter(None, map(self._cursors.get, stream.tails())):
                cursor.read(last_call)
                read.append(cursor)
                if cursor.refusal:
                    self._tell_of_refusal(cursor.tail.path, cursor.refusal)
                if cursor.unread_bytes and not cursor.is_waiting:
                    break  # A newer file of this name must wait until this one is read to its end.
        return [cursor.feed for cursor in read]

    def _tell_of_refusal(self, path: str, skip: Skip) -> None:
        """Say once why a followed file isn't matched. Without --watch, the indexer's report gives the reason."""
        if not self._once and path not in self._refused:
            self._refused.add(path)
            self._say(f"{path} is not being matched: {skip.detail}")

    def close(self) -> None:
        for stream in self._streams:
            stream.close()
        if self._witness:
            self._witness.close()
