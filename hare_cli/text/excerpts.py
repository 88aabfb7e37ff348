"""Cuts an excerpt out of a file's text: some lines, of the whole file or of one page or member."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hare_cli.files.paths import is_under
from hare_cli.types import Excerpt, MemberStart, PageStart

from .blocks import Block
from .formats import BY_NAME
from .formats.results import Place

MOST_LINES = 500  # in one excerpt
_MOST_CHARACTERS = 100_000
# So much is read past an excerpt, to tell how much follows it. To break off a worker also costs a new one, which takes
# longer than the rest of a short document.
_READ_ON_CHARACTERS = 250_000
_NOWHERE = Place()


class Extent(NamedTuple):
    """The text that is asked for. Lines have their numbers in the whole file, even if a page or a member is named."""

    start_line: int
    end_line: int
    start_column: int = 1
    page: int | None = None
    member: str | None = None

    @property
    def is_of_a_part(self) -> bool:
        return self.page is not None or self.member is not None


@dataclass
class Stretch:
    """Consecutive lines that are in one member, and on one page."""

    place: Place
    first_line: int
    last_line: int

    def page_start(self) -> PageStart | None:
        place = self.place
        if place.page is None:
            return None
        unit = BY_NAME[place.format or "plain"].unit
        return PageStart(line=self.first_line, page=place.page, unit=unit, member=place.member, sheet=place.sheet)


class _Window:
    """Keeps the wanted lines, up to the limits. It never holds more of a huge line than it will give."""

    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self._pieces: list[str] = []
        self._room = _MOST_CHARACTERS
        self._to_pass_over = extent.start_column - 1
        self.lines = range(0)  # those that it has some of
        self.more_characters = 0  # of the last of them

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def starts_past_its_line(self) -> bool:
        return self._to_pass_over > 0

    def add(self, block: Block) -> None:
        """Keep what is wanted of a block's lines. A very long line comes in several blocks."""
        if block.end.line < self._extent.start_line:
            return
        for number, piece in enumerate(block.text.removesuffix("\n").split("\n"), block.start.line):
            if self.is_closed_to(number):
                return
            if number >= self._extent.start_line:
                self._add_piece(number, piece)

    def is_closed_to(self, number: int) -> bool:
        """Say whether nothing more is wanted of this line, or of any later one."""
        is_full = self._room <= 0 or len(self.lines) >= MOST_LINES
        return number > self._extent.end_line or (is_full and number not in self.lines)

    def _add_piece(self, number: int, piece: str) -> None:
        if not self.lines:
            self.lines = range(number, number + 1)
        elif number not in self.lines:
            self.lines = range(self.lines.start, number + 1)
            self._pieces.append("\n")
            self._room -= 1
        if number == self.lines.start:
            passed_over = min(self._to_pass_over, len(piece))
            self._to_pass_over -= passed_over
            piece = piece[passed_over:]
        kept = piece[: self._room]
        self._pieces.append(kept)
        self._room -= len(kept)
        self.more_characters += len(piece) - len(kept)


class Excerpter:
    """Goes through a file's blocks once. It keeps the wanted lines, and notes the pages and members that it passes."""

    def __init__(self, extent: Extent, is_a_container: bool) -> None:
        self._extent = extent
        self._is_a_container = is_a_container
        self._window = _Window(extent)
        self.stretches: list[Stretch] = []  # all that have been passed
        self._part: list[Stretch] = []  # those of the page or the member, or else of the file, from the excerpt on

    def read(self, blocks: Iterable[Block]) -> None:
        """Take in blocks until the excerpt is whole, and enough is known of what follows it."""
        read_on = 0
        for block in blocks:
            if not block.text:
                continue
            stretch = self._stretch_of(block)
            if self._joins_the_part(stretch):
                self._part.append(stretch)
            is_in_the_part = bool(self._part) and self._part[-1] is stretch
            if is_in_the_part and not self._window.is_closed_to(block.start.line):
                self._window.add(block)
            elif self._part:
                read_on += len(block.text)
            # A document is read to its end, so that its last page and all its attachments are known.
            if read_on > _READ_ON_CHARACTERS and not stretch.place.page and not self._is_attached(stretch.place):
                return

    @property
    def starts_past_its_line(self) -> bool:
        return bool(self._window.lines) and self._window.starts_past_its_line

    def is_named(self, place: Place) -> bool:
        """Say whether a place is on the page, and in the member, that were asked for."""
        extent = self._extent
        if extent.page is not None:
            return (place.member, place.page) == (extent.member, extent.page)
        return extent.member is None or is_in_member(place, extent.member)

    def excerpt(self, path: str, lines_in_file: int = 0) -> Excerpt | None:
        """Return the excerpt, or None if the file has none of its lines. `lines_in_file` is 0 if it isn't known."""
        window = self._window
        if not window.lines:
            return None
        start_line = window.lines[0]
        end_line = window.lines[-1]
        last_line = self._part[-1].last_line
        if not self._extent.is_of_a_part:
            last_line = max(last_line, lines_in_file)
        shown = [stretch for stretch in self._part if stretch.first_line <= end_line]
        last_member = _member_of(shown[-1].place)
        pages = [stretch.place.page for stretch in self.stretches if _member_of(stretch.place) == last_member]
        attached = (stretch.place.member for stretch in self.stretches if self._is_attached(stretch.place))
        is_a_folder = self._extent.member not in (None, shown[0].place.member)
        return Excerpt(
            path=path,
            start_line=start_line,
            end_line=end_line,
            text=window.text,
            truncated=window.more_characters > 0 or end_line < min(last_line, self._extent.end_line),
            pages=tuple(filter(None, (stretch.page_start() for stretch in shown))),
            members=self._starts_of_members(shown),
            last_page=max(filter(None, pages), default=None),
            attachments=() if is_a_folder else tuple(dict.fromkeys(filter(None, attached))),
            more_characters=window.more_characters,
            more_lines=last_line - end_line,
        )

    def _stretch_of(self, block: Block) -> Stretch:
        """Add a block to the last stretch, or start a new one with it. Return that stretch."""
        place = block.place or _NOWHERE
        last_line = block.start.line + block.text.removesuffix("\n").count("\n")
        last = self.stretches[-1] if self.stretches else None
        if last and (_member_of(last.place), last.place.page) == (_member_of(place), place.page):
            last.last_line = last_line
        else:
            self.stretches.append(Stretch(place, block.start.line, last_line))
        return self.stretches[-1]

    def _joins_the_part(self, stretch: Stretch) -> bool:
        """Say whether the newest stretch starts the part that was asked for, or carries it on.

        Two members can have one name, and Word's first page comes again for its headers and footers. The part is the
        first that reaches `start_line`.
        """
        if not self.is_named(stretch.place):
            return False
        if not self._part:
            return stretch.last_line >= self._extent.start_line
        if self._part[-1] is stretch or self._part[-1] is not self.stretches[-2]:
            return False
        first = self._part[0].place
        # A message's text ends where its attachments start. A folder or an inner archive has no text but its members'.
        has_its_own_text = self._extent.is_of_a_part and first.member == self._extent.member
        return not has_its_own_text or _member_of(first) == _member_of(stretch.place)

    def _is_attached(self, place: Place) -> bool:
        """Say whether a place is in a member that the document or the message being read holds."""
        holder = self._extent.member
        if holder is None:
            return place.member is not None and not self._is_a_container
        return place.member != holder and is_in_member(place, holder)

    def _starts_of_members(self, shown: Iterable[Stretch]) -> tuple[MemberStart, ...]:
        first_lines = {_member_of(stretch.place): stretch.first_line for stretch in reversed(self.stretches)}
        starts = (
            MemberStart(line=first_lines[_member_of(stretch.place)], member=stretch.place.member)
            for stretch in shown
            if stretch.place.member
        )
        return tuple(dict.fromkeys(starts))


def is_in_member(place: Place, member: str) -> bool:
    """Say whether a place is in a member, or in one that it holds."""
    return place.member is not None and is_under(place.member, member)


def _member_of(place: Place) -> tuple[object, ...]:
    """Return what is equal for all the places in one member, and differs between two members of one name."""
    return place.member, place.origin, place.route
