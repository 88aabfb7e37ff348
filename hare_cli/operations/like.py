"""Turns a file, or a passage of one, into something to search for.

The example needn't be indexed, and is no answer to itself. A file is matched by the mean of up to 16 passages from all
through it, and by its 12 most telling words. In a log, a line stands for its own event. In a PDF or the like, lines are
those of its extracted text, as `--json` gives them. With `--like`, every argument is a path.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, islice, takewhile
from typing import TypeVar

import numpy as np

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Vectors
from hare_cli.errors import HsearchError
from hare_cli.files.failures import open_for_reading
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.logs.events import events_in
from hare_cli.search.question import Example
from hare_cli.search.rarity import rarity
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.text.cutter import Cutter, RoughTokenizer
from hare_cli.text.extraction.pool import dismiss_heavy_worker
from hare_cli.text.formats import format_of
from hare_cli.text.names import spoken
from hare_cli.text.passages import Passage, all_passages
from hare_cli.text.pictures.asking import fingerprint_of, vector_of
from hare_cli.text.source import Source
from hare_cli.types import Like
from hare_cli.words.analysis import analyse
from hare_cli.words.stop_words import STOP_WORDS

T = TypeVar("T")

_SAMPLED = 16  # passages that stand for a file
_WORDS = 12  # words that stand for those passages
_MOST_READ = 2000  # passages of a file that isn't indexed


def picture_of(like: Like, snapshot: Snapshot, job: Job) -> Vectors | None:
    """Return the vector of what an example shows, if it is a picture and the index has others to compare it with."""
    if format_of(like.path).name != "picture":
        return None
    if not any(record.progress.is_seen for record in snapshot.files.all()):
        job.say("to find pictures that look alike, run: hsearch index FOLDER --pictures")
        return None
    try:
        with open_for_reading(like.path) as file:
            fingerprint = fingerprint_of(file)
            known = snapshot.pictures_for([fingerprint])
            if known:
                return known[fingerprint].astype(np.float32)
            return vector_of(like.path, file.stamp.inode, "cpu", job)  # One picture is not worth starting a GPU for.
    except Skip as skip:
        raise HsearchError(f"{like.path}: {skip}") from skip
    finally:
        dismiss_heavy_worker()


def example_of(
    like: Like, snapshot: Snapshot, embedder: Embedder, with_vector: bool, job: Job, is_seen: bool = False
) -> Example:
    """Turn the file that --like names, or its passage at a line, into words and a vector to search with.

    The passages come from the index if it has them as they are now, and otherwise from the file. The result also says
    which file or passages the example is, to keep it out of the hits. Raise HsearchError if it has no text, unless it
    `is_seen` as a picture.
    """
    record = snapshot.files.at(like.path)
    numbers = range(0)
    if record:
        numbers = snapshot.numbers_at(record, like.line) if like.line else range(record.passages)
    if record and record.complete and not record.is_outdated and stamp_of(like.path) == record.stamp:
        passages = _stored(record, numbers, snapshot)
    else:
        passages = [] if is_seen else _read(like, embedder, job)
    if is_seen:  # Its name and its camera say nothing of what it shows.
        passages = [passage for passage in passages if passage.place and not passage.is_generated]
        if not passages:
            return Example("", "", None, (record.doc,) if record else (), ())
    if not passages:
        where = f" at line {like.line} or after it" if like.line else ""
        raise HsearchError(f"{like.path} has no text{where}")
    texts = [text for passage in passages for text in _texts_of(passage, like.line)]
    vector = None
    if with_vector:
        vectors, _ = embedder.vectors_of(texts)
        vector = np.sum(list(vectors.values()), 0)
        vector /= np.linalg.norm(vector)
    # The example is no answer to itself.
    hidden = (record.doc,) if record and not like.line else ()
    keys = tuple(Key(record.doc, number) for number in numbers) if record and like.line else ()
    return Example(_telling_words("\n".join(texts), snapshot, bool(record)), texts[0], vector, hidden, keys)


def _stored(record: FileRecord, numbers: range, snapshot: Snapshot) -> list[Passage]:
    """Sample a file's passages from the index. For a file with no text, such as a picture, its name stands in."""
    if record.skipped:
        name = spoken(record.name)
        return [Passage(name, 1, 0, None)] if name else []
    rows = snapshot.rows(Key(record.doc, number) for number in _sample(numbers))
    return [rows[key].passage for key in sorted(rows)]


def _read(like: Like, embedder: Embedder, job: Job) -> list[Passage]:
    """Sample a file's passages by reading it, or raise HsearchError if it is of a kind that is skipped.

    With `like.line`, take only those that hold that line, or else the first one after it.
    """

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
    """Take items at even steps from all through a sequence."""
    count = min(len(items), _SAMPLED)
    return [items[n * len(items) // count] for n in range(count)]


def _texts_of(passage: Passage, line: int | None) -> Sequence[str]:
    """Return the texts that stand for a passage when it is encoded.

    For ordinary text that is one string. For a log it is the templates, which are its entries without the values that
    vary. If `line` is given, only the entry at that line counts.
    """
    templates = passage.templates
    if not templates:
        return [passage.encoded]
    if line:
        for event in reversed(events_in(passage.text)):
            if passage.line + passage.text.count("\n", 0, event.start) <= line:
                return [event.wording]
    return templates


def _telling_words(text: str, snapshot: Snapshot, is_indexed: bool) -> str:
    """Give the words that a text uses most and the index least, of those that some other passage may have."""
    terms = [term for term in analyse(text) if term.role == "word" and term.unstemmed not in STOP_WORDS]
    uses = Counter(term.text for term in terms)
    spellings = {
        term.text: text[term.start : term.end] for term in terms if term.unstemmed.isalpha() and len(term.text) > 1
    }
    fewest_rows = 2 if is_indexed else 1  # An indexed example is itself one of the rows that have its words.
    worths = {}
    for term in spellings:
        count = snapshot.vocabulary.count(term)
        if count >= fewest_rows:
            worths[term] = (1 + math.log(uses[term])) * rarity(count, snapshot)
    best = sorted(worths, key=lambda term: -worths[term])[:_WORDS]
    return " ".join(spellings[term] for term in best)
