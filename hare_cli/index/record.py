"""What the index knows about one file."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from hare_cli.files.blocks import Mark
from hare_cli.files.chunks import Resume
from hare_cli.files.skip import Reason
from hare_cli.files.source import Stamp

Span = tuple[int, int]  # chunks start:end
Recent = tuple[tuple[int, int], ...]  # the hash and token count of the chunks that can affect the next one


class Record(NamedTuple):
    path: str
    doc: int  # names this reading of the file; a rewrite gets a new one, and an append keeps it
    serial: int  # of two records for a path, the higher is current
    stamp: Stamp
    device: int
    trusted: bool = False  # an equal stamp proves that the file is as it was read
    complete: bool = False  # reading reached the end
    skipped: tuple[Reason, str] | None = None
    size: int = 0  # bytes read
    digest: str = ""  # their SHA-256
    encoding: str = ""
    ascii_bytes: int = 0
    lines: int = 0
    chunks: int = 0
    closed: int = 0
    resume: Resume = Resume()
    recent: Recent = ()
    state: int | None = None  # the context of the last closed chunk, which names the saved state
    waiting: tuple[Span, ...] = ()  # chunks with no vector yet
    pauses: tuple[tuple[int, int], ...] = ()  # for a waiting span: its start, and the context that names its state

    @property
    def waiting_chunks(self) -> int:
        return sum(end - start for start, end in self.waiting)

    def with_waiting(self, waiting: tuple[Span, ...], pauses: Iterable[tuple[int, int]]) -> "Record":
        starts = {start for start, _ in waiting}
        return self._replace(waiting=waiting, pauses=tuple(sorted({pause for pause in pauses if pause[0] in starts})))

    def holds_same_text(self, other: "Record") -> bool:
        return (self.doc, self.size) == (other.doc, other.size)

    def dumps(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> "Record":
        raw = cls(*json.loads(text))
        return raw._replace(
            stamp=Stamp(*raw.stamp),
            resume=Resume(Mark(*raw.resume[0]), raw.resume[1]),
            recent=tuple((a, b) for a, b in raw.recent),
            waiting=tuple((a, b) for a, b in raw.waiting),
            pauses=tuple((a, b) for a, b in raw.pauses),
        )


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
