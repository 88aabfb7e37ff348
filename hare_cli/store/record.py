"""What the index knows about one file."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Reason, Skip
from hare_cli.text.chunks import Resume
from hare_cli.text.formats import format_of
from hare_cli.text.names import name_in
from hare_cli.text.source import Access
from hare_cli.types import Span

Recent = tuple[tuple[int, int], ...]  # the hash and token count of the chunks that can affect the next one


class Refusal(Struct, frozen=True, omit_defaults=True):
    reason: Reason
    detail: str
    retry_at: float | None = None  # set if the failure may have been the machine's

    def as_skip(self) -> Skip:
        return Skip(self.reason, self.detail)


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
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
    size: int = 0  # bytes read
    digest: str = ""  # their SHA-256
    encoding: str = ""
    ascii_bytes: int = 0  # how much of its start is ASCII, and so says nothing of its encoding
    lines: int = 0
    chunks: int = 0
    closed: int = 0  # chunks that no append can change
    resume: Resume = Resume()
    recent: Recent = ()
    state: int | None = None  # the context of the last closed chunk, which names the saved state
    waiting: tuple[Span, ...] = ()  # chunks with no vector yet
    pauses: tuple[tuple[int, int], ...] = ()  # for a waiting span: its start, and the context that names its state

    @property
    def name(self) -> str:
        """With its folders."""
        return "" if self.name_start is None else name_in(self.path, self.name_start)

    @property
    def rows(self) -> int:
        """In the table: this, its chunks and its name."""
        return 1 + self.chunks + (self.name_start is not None)

    @property
    def waiting_chunks(self) -> int:
        return sum(end - start for start, end in self.waiting)

    @property
    def is_outdated(self) -> bool:
        """Its reader has improved since."""
        return self.reader != format_of(self.path).reader

    def with_waiting(self, waiting: tuple[Span, ...], pauses: Iterable[tuple[int, int]]) -> "Record":
        starts = {start for start, _ in waiting}
        return replace(self, waiting=waiting, pauses=tuple(sorted({pause for pause in pauses if pause[0] in starts})))

    def holds_same_text(self, other: "Record") -> bool:
        return (self.doc, self.size) == (other.doc, other.size)


def context_after(recent: Recent, text: str, tokens: int, memory: int | None) -> tuple[int, Recent]:
    """A chunk's context, and what `recent` becomes after it.

    The context is a hash of the chunk and of as much before it as the engine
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


def without(spans: Iterable[Span], start: int, end: int) -> tuple[Span, ...]:
    pieces = (piece for a, b in spans for piece in ((a, min(b, start)), (max(a, end), b)))
    return tuple((a, b) for a, b in pieces if a < b)
