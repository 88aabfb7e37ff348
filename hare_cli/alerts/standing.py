"""Finds the new sentences of followed files that match."""

from collections.abc import Callable, Iterator, Sequence

from hare_cli.files.bookmarks import Bookmark
from hare_cli.files.follow import Tail
from hare_cli.text.source import Access
from hare_cli.types import Match

from .cursor import Cursor, New
from .judge import Judge


class Standing:
    def __init__(self, judge: Judge, access_to: Callable[[str], Access]) -> None:
        self._judge, self._access_to = judge, access_to
        self._cursors: dict[Tail, Cursor] = {}

    def keep_only(self, tails: Sequence[Tail]) -> None:
        """Call this after each poll, with every tail that is open."""
        for tail in tails:
            if tail not in self._cursors:
                replaced, tail.replaces = self._cursors.get(tail.replaces or tail), None
                self._cursors[tail] = Cursor(tail, self._access_to(tail.path), replaced)
        self._cursors = {tail: self._cursors[tail] for tail in tails}

    def is_due(self, tail: Tail) -> bool:
        return self._cursors[tail].is_due

    def bookmarks(self, tails: Sequence[Tail]) -> tuple[Bookmark, ...] | None:
        """Up to where they have been reported, unless one has just been truncated."""
        found = tuple(filter(None, (self._cursors[tail].bookmark() for tail in tails)))
        return found if len(found) == len(tails) else None

    def new_matches(self, tails: Sequence[Tail], last_call: bool) -> Iterator[Match]:
        """The files share the encoder's batches."""
        batch, characters = list[New](), 0
        for tail in tails:
            for new in self._cursors[tail].read(last_call):
                batch.append(new)
                if (characters := characters + len(new.sentence.text)) > self._judge.batch_characters:
                    yield from self._judged(batch)
                    batch, characters = [], 0
        yield from self._judged(batch)

    def _judged(self, batch: list[New]) -> Iterator[Match]:
        for new, match in zip(batch, self._judge.matches([new.sentence for new in batch]), strict=True):
            if match:
                if new.line:
                    new.line.printed.add(new.start)
                yield match
