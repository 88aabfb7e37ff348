"""What the index knows about one file."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from msgspec import Struct, field
from msgspec.structs import replace

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Refusal
from hare_cli.text.formats import BY_NAME, READERS, Format
from hare_cli.text.names import name_in
from hare_cli.text.passages import Resume
from hare_cli.text.source import Access
from hare_cli.types import Span

from .tally import Stop, Tally

Recent = tuple[tuple[int, int], ...]  # the hash and token count of the passages that can affect the next one


class FileRecord(Struct, frozen=True, omit_defaults=True, gc=False):
    path: str
    doc: int  # names this reading of the file; a rewrite gets a new one, and an append keeps it
    serial: int  # of two records for a path, the higher is current
    stamp: Stamp
    device: int
    reader: str  # the name and version of the reader that read or skipped it
    access: Access = "file"
    name_start: int | None = None  # where in the path its name begins; None if it is not to be found by name
    name_waits: bool = False  # for its vector
    trusted: bool = False  # an equal stamp proves that the file is as it was read
    complete: bool = False  # reading reached the end
    skipped: Refusal | None = None
    roughly_cut: bool = False  # It was read with no model, so its passages' tokens are estimates.
    size: int = 0  # bytes read
    digest: str = ""  # their SHA-256
    encoding: str = ""
    utf8_bytes: int = 0  # how much of its start is UTF-8, and so says nothing of its encoding
    layout: str = ""  # a hash of what its start says of its columns and the like
    lines: int = 0
    passages: int = 0
    closed: int = 0  # passages that no append can change
    resume: Resume = Resume()
    recent: Recent = ()
    state: int | None = None  # the context of the last closed passage, which names the saved state
    waiting: tuple[Span, ...] = ()  # passages with no vector yet
    pauses: tuple[tuple[int, int], ...] = ()  # for a waiting span: its start, and the context that names its state
    tally: Tally = field(default_factory=Tally)
    last: Stop | None = None  # its last message or member, or the end of its closed passages
    rules: str = ""  # if it has members with names, a hash of the rules that were around it
    scans: tuple[int, ...] = ()  # the keys of the pages whose text OCR gave
    unscanned: tuple[int, ...] = ()  # and of those that it has yet to read. A picture that wasn't opened has 0.
    first_unscanned: Stop | None = None  # the member that has the first of those
    revision: int = 0  # how many times it has been read again from that member, after OCR
    revised_from: int = 0  # the first passage that the last of those replaced

    @property
    def format(self) -> Format:
        return BY_NAME[self.reader.partition(" ")[0]]

    @property
    def firm(self) -> int:
        """How many passages no append can change: a mailbox's last message may be only half there."""
        return min(self.closed, self.last.passages) if self.last else self.closed

    @property
    def name(self) -> str:
        """With its folders."""
        return "" if self.name_start is None else name_in(self.path, self.name_start)

    @property
    def rows(self) -> int:
        """In the table: this, its passages and its name."""
        return 1 + self.passages + (self.name_start is not None)

    @property
    def waiting_passages(self) -> int:
        return sum(end - start for start, end in self.waiting)

    @property
    def is_outdated(self) -> bool:
        """Its reader has improved since."""
        return self.reader not in READERS

    def with_waiting(self, waiting: tuple[Span, ...], pauses: Iterable[tuple[int, int]]) -> "FileRecord":
        def starts_a_span(number: int) -> bool:
            at = bisect_left(waiting, (number, 0))
            return at < len(waiting) and waiting[at][0] == number

        return replace(self, waiting=waiting, pauses=tuple(sorted({own for own in pauses if starts_a_span(own[0])})))

    def holds_same_text(self, other: "FileRecord") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in ("doc", "size", "passages", "revision"))


def context_after(recent: Recent, text: str, tokens: int, memory: int | None) -> tuple[int, Recent]:
    """A passage's context, and what `recent` becomes after it.

    The context is a hash of the passage and of as much before it as the engine
    remembers. Equal contexts mean equal vectors and equal states, in any file,
    which is what makes edits, renames and copies cheap.
    """
    own = _hash(text.encode())
    context = _hash(repr((own, recent)).encode())
    if memory is None:
        return context, ((context, 0),)
    kept = [*recent, (own, tokens + 2)]
    while len(kept) > 1 and sum(count for _, count in kept[1:]) >= memory:
        del kept[0]
    return context, tuple(kept)


def context_of_templates(templates: tuple[str, ...]) -> int:
    """That of a log's passage, on which nothing before it has any effect."""
    return _hash(repr(templates).encode())


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def spans_of(numbers: Iterable[int]) -> list[Span]:
    """Runs of consecutive numbers."""
    spans: list[Span] = []
    for number in numbers:
        start = spans.pop()[0] if spans and spans[-1][1] == number else number
        spans.append((start, number + 1))
    return spans


def without(spans: tuple[Span, ...], start: int, end: int) -> tuple[Span, ...]:
    """`spans` are in order. A mailbox can have many thousands."""
    first, last = bisect_right(spans, start, key=itemgetter(1)), bisect_left(spans, end, key=itemgetter(0))
    if start >= end or first >= last:
        return spans
    edges = ((spans[first][0], start), (end, spans[last - 1][1]))
    return (*spans[:first], *((a, b) for a, b in edges if a < b), *spans[last:])
