"""The training text, split for holding out, and the batches that are drawn from it."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..spec import EngineError
from .queries import QueryMaker
from .recipe import Pair

STRETCH = 8  # passages that are read in a row: up to 2,048 tokens
FEWEST_PASSAGES = 32
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 16  # stretches, and as many pairs


@dataclass
class Batch:
    runs: list[Sequence[str]] = field(default_factory=list)  # of consecutive passages
    queries: list[str] = field(default_factory=list)
    targets: list[range] = field(default_factory=list)  # for each query, the passages that answer it

    @property
    def passages(self) -> list[str]:
        return [passage for run in self.runs for passage in run]

    def add_run(self, run: Sequence[str], queries: Sequence[Sequence[str]]) -> None:
        """Add consecutive passages. `queries` has, for each of them, the queries that it answers."""
        for n, its_queries in enumerate(queries, len(self.passages)):
            self.queries += its_queries
            self.targets += [range(n, n + 1)] * len(its_queries)
        self.runs.append(run)

    def add_pair(self, pair: Pair) -> None:
        """Add a user's query, with the passages that answer it as a new run.

        A run is consecutive passages, and a long answer is cut short. The query's target is their place in the batch.
        """
        first = len(self.passages)
        run = pair.passages[:STRETCH]
        self.runs.append(run)
        self.queries.append(pair.query)
        self.targets.append(range(first, first + len(run)))

    def answers(self) -> Tensor:
        """Mark which passages answer which queries, as [query, passage].

        A copy of an answer is an answer too, and so is another answer to the same query.
        """
        passages = self.passages
        wanted: dict[str, set[str]] = {}
        for query, target in zip(self.queries, self.targets, strict=True):
            wanted.setdefault(query, set()).update(passages[n] for n in target)
        return torch.tensor([[passage in wanted[query] for passage in passages] for query in self.queries])


class TrainingText:
    """The text to train on, cut into stretches of passages, with a fixed batch of it held out for scoring."""

    def __init__(self, documents: Sequence[Sequence[str]], pairs: Sequence[Pair]) -> None:
        """Cut the documents into stretches of consecutive passages, and hold some out in a batch for scoring.

        Held-out passages get made-up queries. Some of the user's `pairs`, each a query with its answer, are held out
        too. Raise EngineError if there is too little text.
        """
        # Repeats are dropped, so that a copy of a held-out stretch isn't trained on.
        stretches = {
            tuple(passages[n : n + STRETCH]) for passages in documents for n in range(0, len(passages), STRETCH)
        }
        count = sum(map(len, stretches))
        if count < FEWEST_PASSAGES:
            raise EngineError(f"too little text to train on: {count} passages, and it takes {FEWEST_PASSAGES}")
        # The order, and so what is held out, follows from the text alone: runs with any seed can be compared.
        ordered = sorted(stretches, key=lambda stretch: (zlib.crc32("".join(stretch).encode()), stretch))
        held = max(1, _held_out_count(len(ordered)))
        self.stretches = ordered[held:]  # those to train on
        self._maker = QueryMaker([passage for stretch in self.stretches for passage in stretch])
        self.held_out = Batch()
        for stretch in ordered[:held]:
            self.held_out.add_run(stretch, self.queries(random.Random(stretch[0]), stretch, 4))

        pairs = sorted(pairs, key=lambda pair: zlib.crc32(pair.query.encode()))
        held = _held_out_count(len(pairs))
        self._pairs = pairs[held:]
        for pair in pairs[:held]:
            self.held_out.add_pair(pair)

    def queries(self, rng: random.Random, run: Sequence[str], each: int) -> list[list[str]]:
        """Make up `each` queries for every passage of a run."""
        return [[self._maker.make(rng, passage, run[:n]) for _ in range(each)] for n, passage in enumerate(run)]

    def runs(self, rng: random.Random, size: int, longest: int = STRETCH) -> Batch:
        """Draw `size` passages in runs of up to `longest`, with a made-up query for each.

        A run is consecutive passages, cut at random from one of the training text's stretches.
        """
        batch = Batch()
        while len(batch.passages) < size:
            room = size - len(batch.passages)
            stretch = rng.choice(self.stretches)
            length = min(room, longest, len(stretch))
            first = rng.randint(0, len(stretch) - length)
            run = stretch[first : first + length]
            batch.add_run(run, self.queries(rng, run, 1))
        return batch

    @property
    def has_pairs(self) -> bool:
        return bool(self._pairs)

    def pairs(self, rng: random.Random, size: int) -> Batch:
        """Draw a batch from the user's pairs, each of which is a query with the passages that answer it.

        If those give fewer than `size` passages, fill up with single passages of the text, each with a made-up query.
        """
        batch = Batch()
        for pair in rng.sample(self._pairs, min(size, len(self._pairs))):
            if len(batch.passages) < size:
                batch.add_pair(pair)
        rest = self.runs(rng, size - len(batch.passages), 1)
        for run, query in zip(rest.runs, rest.queries, strict=True):
            batch.add_run(run, [[query]])
        return batch


def _held_out_count(count: int) -> int:
    """Return how many of `count` stretches or pairs to hold out: a tenth, up to a limit."""
    return min(int(count * _HELD_OUT_SHARE), _MOST_HELD_OUT)
