"""Finds what a document in IWA shows, by following its objects from the root. Themes and master slides are not met."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator

from hare_cli.files.skip import Skip

from .iwa import Message, Objects
from .iwa_tables import Cells
from .iwork_content import Canvas, Item, Paragraph, Table, level_of_style

# These are the types of the objects that are read.
_ROOT = 1  # of Keynote and of Numbers
_PAGES_ROOT = 10000
_SHEET = 2
_STORAGES = (2001, 2005)  # A storage holds a run of text, with all that is attached to its characters.
_ATTACHMENT = 2003
_FOOTNOTE = 2008
_SHAPE = 2011
_HIGHLIGHT = 2013
_STICKY_NOTE = 2014
_GROUP = 3008
_COMMENT = 3056
_CHART = 5021
_TABLE = 6000
_DATA_LISTS = (6005, 6011, 6201)
_PICTURES = (3005, 3007)
# An object holds the fields of the type that it extends as its first field.
_BASE_OF = {7: _SHAPE, 12: _SHAPE, 633: _SHAPE, 6007: _TABLE}

_MARGIN = 1  # the kind of a header's or a footer's storage
_DEEPEST_STYLE = 20
_PARAGRAPH = re.compile(r"[^\n\r\x04\x05\x0c\u2029]*.?", re.DOTALL)
_NOT_SHOWN = re.compile(r"[\x00-\x08\x0b-\x1f\u2029\ufffc]")  # U+FFFC stands where something is attached.


def canvases(objects: Objects) -> list[Canvas]:
    """Return the slides or the sheets of a document, or one canvas for the whole of a Pages document."""
    reader = _Reader()
    for root in objects.of_type(_PAGES_ROOT):
        return [Canvas("", list(reader.pages(root, objects)))]
    for root in objects.of_type(_ROOT):
        if 1 in root:
            return [reader.sheet(sheet) for sheet in dict.fromkeys(root.targets(1))]
        return [reader.slide(slide) for slide in _slides(root.target(2).child(3))]
    raise Skip("damaged", "it has no main part")


def loose_items(objects: Objects) -> list[Item]:
    """Return the texts and comments in one .iwa file, which lacks the others that would give them their order."""
    reader = _Reader()
    cells = (entry.text(3) for found in objects.of_type(*_DATA_LISTS) for entry in found.children(3))
    return [*reader.items(*objects.of_type(*_STORAGES, _COMMENT)), *map(Paragraph, cells)]


def _slides(tree: Message) -> Iterator[Message]:
    """Yield the slides in their order. Early versions keep them as a tree, and later ones as a list."""
    pending = list(reversed(tree.targets(2) or tree.targets(1)))
    seen = set()
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield from node.targets(2)
            pending += reversed(node.targets(1))


class _Reader:
    """Reads each object of a document once, however many others refer to it."""

    def __init__(self) -> None:
        self._seen: set[Message] = set()

    def pages(self, root: Message, objects: Objects) -> Iterator[Item]:
        """Yield a Pages document's body, then what floats over its pages, then its headers and footers."""
        yield from self.items(root.target(4))
        for page in root.target(3).children(1):
            yield from self.items(*(entry.target(1) for field in (2, 3, 4) for entry in page.children(field)))
        yield from self.items(*root.target(20).targets(1))
        margins = (storage for storage in objects.of_type(*_STORAGES) if storage.number(1) == _MARGIN)
        yield from map(Paragraph, dict.fromkeys(map(self._text_of, margins)))

    def slide(self, slide: Message) -> Canvas:
        """Return a slide's title, body and other objects, and then its speaker's notes."""
        title = self._text_of(slide.target(5))
        items = self.items(*slide.targets(6, 7, 42), slide.target(27).target(1))
        return Canvas(title, [Paragraph(title), *items])

    def sheet(self, sheet: Message) -> Canvas:
        sheet = sheet if sheet.type == _SHEET else sheet.child(1)  # A form extends a sheet.
        return Canvas(sheet.text(1), list(self.items(*sheet.targets(2, 15, 16, 18, 19))))

    def items(self, *objects: Message) -> Iterator[Item]:
        for found in objects:
            if found not in self._seen:
                self._seen.add(found)
                yield from self._items_in(found, found.type)

    def _text_of(self, found: Message) -> str:
        return "\n".join(item.text for item in self.items(found) if isinstance(item, Paragraph)).strip()

    def _items_in(self, found: Message, type: int) -> Iterator[Item]:
        """Yield what an object shows, when it is taken as being of this type."""
        if type in _BASE_OF:
            yield from self._items_in(found.child(1), _BASE_OF[type])
        if type in _STORAGES:
            yield from self._paragraphs(found)
        elif type == _SHAPE:
            yield from self.items(*found.targets(4, 2), found.target(3).target(1))  # The last is a chain of boxes.
            yield from self._remarks_on(found.child(1).child(1))
        elif type in (_ATTACHMENT, _HIGHLIGHT):
            yield from self.items(found.target(1))
        elif type in (_FOOTNOTE, _STICKY_NOTE, _GROUP):
            yield from self.items(*found.targets(2))
        elif type == _COMMENT:
            yield Paragraph(found.text(1))
            yield from self.items(*found.targets(4))
        elif type == _TABLE:
            yield from self._table(found.target(2))
        elif type == _CHART:
            grid = found.child(10000).child(7)
            yield from (Paragraph(b", ".join(grid.blobs(field)).decode(errors="replace")) for field in (1, 2))
        if type in (_GROUP, _TABLE, _CHART, *_PICTURES):
            yield from self._remarks_on(found.child(1))

    def _remarks_on(self, drawable: Message) -> Iterator[Item]:
        """Yield the title, the caption and the comment of something that is drawn."""
        return self.items(*drawable.targets(10, 11, 6))

    def _table(self, model: Message) -> Iterator[Item]:
        if model not in self._seen:
            self._seen.add(model)
            cells = Cells(model, self._text_of)
            rows = list(cells.rows())
            yield Table(model.text(8), rows, cells.is_whole)
            yield from self.items(*cells.comments())

    def _paragraphs(self, storage: Message) -> Iterator[Item]:
        """Yield a storage's paragraphs, each followed by its tables, text boxes, notes and comments.

        Positions in a storage count units of UTF-16.
        """
        styles = _marks(storage, 5)
        attached = deque(sorted(_attachments(storage), key=lambda mark: mark[0]))
        start = 0
        for text in _PARAGRAPH.findall(_without_deletions(storage)):
            style = bisect_right(styles, start, key=lambda mark: mark[0])
            is_a_body = style > 0 and 1 in storage and not storage.number(1)
            level = _level_of(styles[style - 1][1]) if is_a_body else None
            yield Paragraph(_NOT_SHOWN.sub("", text).rstrip("\n").replace("\u2028", "\n"), level)
            start += len(text.encode("utf-16-le")) // 2
            while attached and attached[0][0] < start:
                yield from self.items(attached.popleft()[1])


def _marks(storage: Message, field: int) -> list[tuple[int, Message]]:
    """Return the objects in one of a storage's tables, each after the position from which it holds."""
    return [(entry.number(1), entry.target(2)) for entry in storage.child(field).children(1) if 2 in entry]


def _attachments(storage: Message) -> Iterator[tuple[int, Message]]:
    """Yield a storage's drawings, notes and comments with their positions. Comments that may overlap are kept apart."""
    for field in (9, 16, 23):
        yield from _marks(storage, field)
    yield from ((entry.child(1).number(1), entry.target(2)) for entry in storage.child(25).children(1))


def _without_deletions(storage: Message) -> str:
    """Return a storage's text, with NULs in place of any that tracked changes have deleted."""
    units = bytearray(storage.text(3).encode("utf-16-le"))
    entries = sorted(storage.child(22).children(1), key=lambda entry: entry.number(1))
    ends = [*(2 * entry.number(1) for entry in entries[1:]), len(units)]
    for entry, end in zip(entries, ends, strict=False):
        if 2 in entry:
            deleted = slice(2 * entry.number(1), end)
            units[deleted] = bytes(len(units[deleted]))
    return units.decode("utf-16-le", "replace")


def _level_of(style: Message) -> int | None:
    """Return the level of the heading that a style makes. A style with no name varies its parent.

    A built-in style's identifier is English in every language.
    """
    for _ in range(_DEEPEST_STYLE):
        names = style.child(1)
        if 1 in names or 3 not in names:
            level = level_of_style(names.text(1))
            return level_of_style(names.text(2)) if level is None else level
        style = names.target(3)
    return None
