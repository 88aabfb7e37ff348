"""Standing queries: each line or sentence is scored alone, since in a whole chunk one sentence drowns."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hare_cli.engines.protocol import Run, Vectors
from hare_cli.files.follow import Tail
from hare_cli.index.index import Index
from hare_cli.job import Job, Message

from . import levels
from .query import search
from .request import Request
from .sentences import sentences, words_of

_PAUSE_SECONDS = 0.6  # An unfinished sentence is scored once its writer has paused this long.
_CACHED_SENTENCES = 5000  # Logs repeat themselves.
_PASSAGES = 60  # whose lines are scored to find a file's best


class Sentence(NamedTuple):
    path: str
    line: int
    text: str


@dataclass
class _Unfinished:
    """What has been done about a tail's last line, which is read again until it is whole."""

    where: tuple[int, int] = (0, 0)  # restarts and offset
    scored: dict[int, str] = field(default_factory=dict)  # sentences, by where they start
    printed: set[int] = field(default_factory=set)
    held: bool = False  # its last sentence waits for more, or for a pause


class Standing:
    def __init__(self, index: Index, queries: Sequence[str], threshold: float | None, job: Job) -> None:
        self._index, self._queries, self._job = index, queries, job
        self._engine = index.engine(job)
        self._vectors = index.models.run(self._engine.encode_queries, queries)
        self.threshold = levels.level(index, levels.LINE_MATCH, job) if threshold is None else threshold
        self._known: dict[str, Vectors] = {}
        self._unfinished: WeakKeyDictionary[Tail, _Unfinished] = WeakKeyDictionary()

    def is_holding(self, tail: Tail) -> bool:
        """Whether an unfinished sentence has waited long enough."""
        state = self._unfinished.get(tail)
        return state is not None and state.held and time.monotonic() - tail.changed_at >= _PAUSE_SECONDS

    def report_new(self, tails: Sequence[Tail], last_call: bool) -> None:
        """Emit each new sentence that matches, once. The streams share batches."""
        batch: list[tuple[Sentence, _Unfinished | None, int]] = []
        room = 4 * self._engine.batch_tokens  # characters

        def flush() -> None:
            for (_, state, start), match in zip(batch, self.matches([s for s, _, _ in batch]), strict=True):
                if match:
                    self._job.emit("match", **match)
                    if state:
                        state.printed.add(start)
            batch.clear()

        for tail in tails:
            for item in self._new_sentences(tail, last_call):
                batch.append(item)
                if sum(len(sentence.text) for sentence, _, _ in batch) > room:
                    flush()
        flush()

    def best_in(self, paths: list[str], limit: int) -> list[Message]:
        """The best lines of the passages that search ranks highest, which in a short file is all of them."""
        found: dict[tuple[Sentence, int], None] = {}
        for query in self._queries:
            for hit in search(self._index, Request(query, paths, _PASSAGES, _PASSAGES), self._job).hits:
                for number, line in enumerate(hit.chunk.text.split("\n"), hit.chunk.line):
                    found |= {(Sentence(hit.path, number, line[a:b].strip()), a): None for a, b in sentences(line)}
        matches = filter(None, self.matches([sentence for sentence, _ in found]))
        return sorted(matches, key=lambda match: (-match["score"], match["path"], match["line"]))[:limit]

    def matches(self, found: Sequence[Sentence]) -> list[Message | None]:
        answers: list[Message | None] = []
        for sentence, scores in zip(found, self.scores([sentence.text for sentence in found]), strict=True):
            best = int(scores.argmax())
            score = round(float(scores[best]), 6)
            lines = {"start_line": sentence.line, "end_line": sentence.line}
            match = {**sentence._asdict(), **lines, "score": score, "query": self._queries[best]}
            answers.append(match if score >= self.threshold else None)
        return answers

    def scores(self, texts: Sequence[str]) -> list[Vectors]:
        """For each text, its cosine with each query."""
        if len(self._known) > _CACHED_SENTENCES:
            self._known.clear()
        self._known[""] = np.full(len(self._queries), -np.inf, np.float32)
        words = [words_of(text) for text in texts]
        new, step = list(set(words).difference(self._known)), max(1, self._engine.batch_tokens // 24)
        for start in range(0, len(new), step):
            self._job.check()
            part = new[start : start + step]
            for text, encoded in zip(
                part, self._index.models.run(self._engine.encode, [Run([t]) for t in part]), strict=True
            ):
                self._known[text] = self._vectors @ encoded.vectors[0]
        return [self._known[text] for text in words]

    def _new_sentences(self, tail: Tail, last_call: bool) -> Iterator[tuple[Sentence, _Unfinished | None, int]]:
        state = self._unfinished.setdefault(tail, _Unfinished())
        state.held = False
        paused = last_call or time.monotonic() - tail.changed_at >= _PAUSE_SECONDS
        for block in tail.read():
            if state.where != (where := (tail.restarts, block.start.offset)):
                state = self._unfinished[tail] = _Unfinished(where)
            lines = block.text.split("\n")
            for n, line in enumerate(lines):
                for start, end in sentences(line):
                    text = line[start:end].strip()
                    if n == 0:
                        old = len(line[:end].rstrip()) <= tail.skip
                        if old or start in state.printed or state.scored.get(start) == text:
                            continue
                        if len(lines) == 1 and not paused and (end == len(line) or not block.settled):
                            state.held = True
                            continue
                        state.scored[start] = text
                    yield Sentence(tail.path, block.start.line + n, text), state if n == 0 else None, start
