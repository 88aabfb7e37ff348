"""Turns a file, or a passage of one, into something to search for."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, islice, takewhile
from typing import TypeVar

import numpy as np

from hare_cli.engines.runner import Embedder
from hare_cli.errors import HsearchError
from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.logs.events import events_in
from hare_cli.search.question import Example
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.text.cutter import Cutter, RoughTokenizer
from hare_cli.text.names import spoken
from hare_cli.text.passages import Passage, all_passages
from hare_cli.text.source import Source
from hare_cli.types import Like
from hare_cli.words.analysis import STOP_WORDS, analyse

T = TypeVar("T")

_SAMPLED, _WORDS = 16, 12  # passages that stand for a file, and words for those passages
_MOST_READ = 2000  # passages of a file that isn't indexed


def example_of(like: Like, snapshot: Snapshot, embedder: Embedder, with_vector: bool, job: Job) -> Example:
    record = snapshot.files.at(like.path)
    numbers = (
        range(0) if not record else snapshot.numbers_at(record, like.line) if like.line else range(record.passages)
    )
    if record and record.complete and not record.is_outdated and stamp_of(like.path) == record.stamp:
        passages = _stored(record, numbers, snapshot)
    else:
        passages = _read(like, embedder, job)
    if not passages:
        raise HsearchError(f"{like.path} has no text" + (f" at line {like.line} or after it" if like.line else ""))
    texts = [text for passage in passages for text in _texts_of(passage, like.line)]
    vector = None
    if with_vector:
        vector = np.sum(list(embedder.vectors_of(texts)[0].values()), 0)
        vector /= np.linalg.norm(vector)
    # The example is no answer to itself.
    hidden = (record.doc,) if record and not like.line else ()
    keys = tuple(Key(record.doc, number) for number in numbers) if record and like.line else ()
    return Example(_telling_words("\n".join(texts), snapshot, bool(record)), texts[0], vector, hidden, keys)


def _stored(record: FileRecord, numbers: range, snapshot: Snapshot) -> list[Passage]:
    if record.skipped:  # such as a picture
        return [Passage(name, 1, 0, None)] if (name := spoken(record.name)) else []
    return [row.passage for _, row in sorted(snapshot.rows(Key(record.doc, n) for n in _sample(numbers)).items())]


def _read(like: Like, embedder: Embedder, job: Job) -> list[Passage]:
    def is_before(passage: Passage) -> bool:
        job.check()
        return passage.last_line < (like.line or 0)

    try:
        with open_for_reading(like.path) as file:
            cutter = Cutter(embedder.engine if embedder.has_model() else RoughTokenizer())
            passages = dropwhile(is_before, all_passages(Source(file, "file").blocks(), cutter))
            first = list(islice(passages, 1))
            rest = takewhile(lambda passage: not like.line or passage.line <= like.line, passages)
            return _sample([*first, *islice(rest, _MOST_READ)])
    except Skip as skip:
        raise HsearchError(f"{like.path}: {skip}") from skip


def _sample(items: Sequence[T]) -> list[T]:
    count = min(len(items), _SAMPLED)
    return [items[n * len(items) // count] for n in range(count)]


def _texts_of(passage: Passage, line: int | None) -> Sequence[str]:
    """As the index encodes it. In a log, a line stands for its own event."""
    if not (templates := passage.templates):
        return [passage.encoded]
    begun = [
        own for own in events_in(passage.text) if passage.line + passage.text.count("\n", 0, own.start) <= (line or 0)
    ]
    return [begun[-1].wording] if begun else templates


def _telling_words(text: str, snapshot: Snapshot, is_indexed: bool) -> str:
    """Those that it uses most and the index least, if some other passage may have them."""
    terms = [own for own in analyse(text) if own.role == "word" and own.unstemmed not in STOP_WORDS]
    spellings = {own.text: text[own.start : own.end] for own in terms if own.unstemmed.isalpha() and len(own.text) > 1}
    uses, rows = Counter(own.text for own in terms), snapshot.files.passages + snapshot.files.count
    counts = {term: snapshot.vocabulary.count(term) for term in spellings}
    worth = {term: (1 + math.log(uses[term])) * math.log(1 + rows / n) for term, n in counts.items() if n > is_indexed}
    return " ".join(spellings[term] for term in sorted(worth, key=lambda term: -worth[term])[:_WORDS])
