"""The files that standing queries read, through their rotations."""

from collections.abc import Callable, Mapping, Sequence

from hare_cli.files.bookmarks import Bookmark, at_end_of
from hare_cli.files.follow import Stream, Tail
from hare_cli.files.secret_names import has_secret_name
from hare_cli.files.skip import Skip
from hare_cli.files.witness import Witness
from hare_cli.system import limits
from hare_cli.text.source import Access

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
    ) -> None:
        """Start following some files by name, through their rotations, each from the saved positions in `bookmarks`.

        With no bookmark, all of a name's text is new. `access_to` says how a path may be read, `context` is how many
        lines to show around a match, and `say` tells the user something. With `once`, the files are read to their ends
        and not followed.
        """
        self._witness = None if once else Witness.start()  # hears of writes from the kernel
        self._streams = [Stream(name, marks, self._witness) for name, marks in bookmarks.items()]
        self._access_to = access_to
        self._context = context
        self._say = say
        self._once = once
        self._cursors: dict[Tail, Cursor] = {}  # how far each open file has been read
        self._ended: list[Cursor] = []  # those of files that are gone, until their last lines are flushed
        self._refused: set[str] = set()  # paths of which the user has been told that they aren't matched
        self._is_first_look = True  # Only a file that is there from the start can be refused for what it holds.
        self.poll()
        self._is_first_look = False

    @property
    def unread_bytes(self) -> int:
        """Count the bytes that could be read just now."""
        return sum(cursor.unread_bytes for cursor in self._cursors.values() if not cursor.is_waiting)

    def bookmarks(self) -> dict[str, tuple[Bookmark, ...]]:
        """Return for each followed name the positions where another run would have to start so as to miss nothing.

        There is one for each file that is being read under that name, rotated ones included. A name with no such file
        gets its present end.
        """
        places = {}
        for stream in self._streams:
            cursors = filter(None, map(self._cursors.get, stream.tails()))
            places[stream.name] = tuple(cursor.bookmark() for cursor in cursors) or at_end_of(stream.name)
        return places

    def poll(self) -> None:
        """Look at the files again, give each new file a cursor, and retire the cursors of files that are gone.

        A stream is one followed name, a tail is an open file that has or had that name, and a cursor reads a tail. A
        file whose name suggests a secret gets no cursor. The user is told of that, and of any text that may be lost.
        """
        if self._witness:
            self._witness.listen()  # Take in the kernel's news of writes.
        for tail, cursor in self._cursors.items():
            tail.is_being_read = bool(cursor.unread_bytes)  # This keeps a rotated file open until it is read.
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
                self._cursors[tail] = Cursor(tail, access, self._context, self._once, replaced, self._is_first_look)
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
