"""Finds the matching lines of a document, a mailbox or an archive, in the text that the index has extracted."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.batches import batched
from hare_cli.text.passages import Passage, location_of
from hare_cli.types import Location, MatchingLine

from ..check import Checker
from ..scope import Scope
from .wanted import LineQuery, as_a_match

_BATCH = 500  # passages


def matches_in_a_document(
    record: FileRecord, keys: Sequence[Key], queries: Sequence[LineQuery], snapshot: Snapshot, checker: Checker
) -> Iterator[MatchingLine]:
    """Yield in order the matching lines of some passages, if the file still has them.

    A line can run from one passage into the next, so each is read with those on both sides of it.
    """
    last_line = 0
    for batch in batched(sorted(keys), _BATCH):
        near = {Key(doc, number + step) for doc, number in batch for step in (-1, 0, 1) if number + step >= 0}
        stored = {key: row.passage for key, row in sorted(snapshot.rows(near).items())}
        now = dict(zip(stored, checker.as_they_are_now(record, stored), strict=True))
        for key, offset, at, text in _lines_of({key: passage for key, passage in now.items() if passage}, record):
            in_scope = [query for query in queries if _allows(query.scope, key, stored[key], offset)]
            match = as_a_match(text, at, record, in_scope) if at.line > last_line else None
            if match:
                last_line = at.line
                yield match


def _allows(scope: Scope, key: Key, passage: Passage, offset: int) -> bool:
    """Say whether the line at an offset in a passage is in scope. In a chat, its message must be."""
    begun = [sent.start for sent in passage.place.messages if sent.start <= offset] if passage.place else []
    passing = scope.messages_in(key) if begun else None
    return scope.allows_key(key) and (passing is None or begun[-1] in passing)


def _lines_of(passages: dict[Key, Passage], record: FileRecord) -> Iterator[tuple[Key, int, Location, str]]:
    """Yield each line of some passages, with the key of the one that it starts in, and its offset there."""
    lines: dict[int, tuple[Key, int, list[str]]] = {}  # By its number, each line has that key, offset and its pieces.
    for key, passage in passages.items():
        offset = 0
        for number, piece in enumerate(passage.text.split("\n"), passage.line):
            lines.setdefault(number, (key, offset, []))[2].append(piece)
            offset += len(piece) + 1
    for number, (key, offset, pieces) in sorted(lines.items()):
        at = location_of(record.path, passages[key], offset, record.format)
        yield key, offset, replace(at, start_line=number, end_line=number), " ".join(pieces)
