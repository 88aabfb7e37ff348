"""The work that a file still needs after its text is committed. `ingest/queue.py` does it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from msgspec import Struct

from hare_cli.types import Span

from .tally import Stop

ENCODE_PASSAGES = "passages"
ENCODE_NAME = "name"
OCR = "ocr"
HEAR = "hear"
LOOK = "look"


class Task(Struct, frozen=True, omit_defaults=True, gc=False):
    """A file has at most one task of each kind. Each kind uses the fields that it needs to say what is left."""

    kind: str
    spans: tuple[Span, ...] = ()  # of passages, in order
    states: tuple[tuple[int, int], ...] = ()  # a span's start, and the context that names the state saved there
    pages: tuple[int, ...] = ()  # by their keys
    start: Stop | None = None  # the member that has the first of those pages
    opening: int = 0  # a hash of a recording's first sound. Transcripts that start so are kept until it is heard.
    seconds: float = 0.0  # its length


def passages_task(spans: tuple[Span, ...], states: Iterable[tuple[int, int]]) -> Task:
    """Make the task of encoding these spans. It keeps only the saved states from which one of them starts.

    A span is a range of passage numbers, and they come in order. A state is given as the number of the passage that it
    precedes, and the hash under which the encoder's state is saved.
    """

    def starts_a_span(number: int) -> bool:
        at = bisect_left(spans, (number, 0))
        return at < len(spans) and spans[at][0] == number

    useful = {(number, context) for number, context in states if starts_a_span(number)}
    return Task(ENCODE_PASSAGES, spans, tuple(sorted(useful)))


def spans_of(numbers: Iterable[int]) -> list[Span]:
    """Group ascending numbers into half-open ranges of consecutive ones: 1, 2, 5 gives (1, 3) and (5, 6)."""
    spans: list[Span] = []
    for number in numbers:
        if spans and spans[-1][1] == number:
            spans[-1] = (spans[-1][0], number + 1)
        else:
            spans.append((number, number + 1))
    return spans


def without(spans: tuple[Span, ...], start: int, end: int) -> tuple[Span, ...]:
    """Cut the range from `start` to `end` out of ordered spans. It bisects, since a mailbox can have thousands."""
    first = bisect_right(spans, start, key=itemgetter(1))
    last = bisect_left(spans, end, key=itemgetter(0))
    if start >= end or first >= last:
        return spans
    edges = ((spans[first][0], start), (end, spans[last - 1][1]))
    kept_edges = [(low, high) for low, high in edges if low < high]
    return (*spans[:first], *kept_edges, *spans[last:])
