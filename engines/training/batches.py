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
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 16


@dataclass
class Batch:
    runs: list[Sequence[str]] = field(default_factory=list)  # of consecutive passages
    queries: list[str] = field(default_factory=list)
    targets: list[range] = field(default_factory=list)  # for each query, the passages that answer it

    @property
    def passages(self) -> list[str]:
        return [passage for run in self.runs for passage in run]

    def add_run(self, run: Sequence[str], queries: Sequence[Sequence[str]]) -> None:
        """With some queries for each passage."""
        for n, own in enumerate(queries, len(self.passages)):
            self.queries += own
            self.targets += [range(n, n + 1)] * len(own)
        self.runs.append(run)

    def add_pair(self, pair: Pair) -> None:
        first, run = len(self.passages), pair.passages[:STRETCH]
        self.runs.append(run)
        self.queries.append(pair.query)
        self.targets.append(range(first, first + len(run)))

    def answers(self) -> Tensor:
        """[query, passage]. A copy of an answer is an answer too, and so is another answer to the same query."""
        passages, wanted = self.passages, dict[str, set[str]]()
        for query, target in zip(self.queries, self.targets, strict=True):
            wanted.setdefault(query, set()).update(passages[n] for n in target)
        return torch.tensor([[passage in wanted[query] for passage in passages] for query in self.queries])


class Text:
    def __init__(self, documents: Sequence[Sequence[str]], pairs: Sequence[Pair]) -> None:
        # Without repeats, so that a copy of a held-out stretch isn't trained on.
        stretches = {
            tuple(passages[n : n + STRETCH]) for passages in documents for n in range(0, len(passages), STRETCH)
        }
        if (count := sum(map(len, stretches))) < FEWEST_PASSAGES:
            raise EngineError(f"too little text to train on: {count} passages, and it takes {FEWEST_PASSAGES}")
        # The order, and so what is held out, follows from the text alone: runs with any seed can be compared.
        ordered = sorted(stretches, key=lambda stretch: (zlib.crc32("".join(stretch).encode()), stretch))
        held = max(1, _held_out(len(ordered)))
        self.stretches = ordered[held:]
        self._maker = QueryMaker([passage for stretch in self.stretches for passage in stretch])
        self.held_out = Batch()
        for stretch in ordered[:held]:
            self.held_out.add_run(stretch, self.queries(random.Random(stretch[0]), stretch, 4))

        pairs = sorted(pairs, key=lambda pair: zlib.crc32(pair.query.encode()))
        held = _held_out(len(pairs))
        self._pairs = pairs[held:]
        for pair in pairs[:held]:
            self.held_out.add_pair(pair)

    def queries(self, rng: random.Random, run: Sequence[str], each: int) -> list[list[str]]:
        return [[self._maker.make(rng, passage, run[:n]) for _ in range(each)] for n, passage in enumerate(run)]

    def runs(self, rng: random.Random, size: int, longest: int = STRETCH) -> Batch:
        """`size` passages in runs, with a made-up query for each."""
        batch = Batch()
        while (room := size - len(batch.passages)) > 0:
            stretch = rng.choice(self.stretches)
            length = min(room, longest, len(stretch))
            first = rng.randint(0, len(stretch) - length)
            batch.add_run(run := stretch[first : first + length], self.queries(rng, run, 1))
        return batch

    @property
    def has_pairs(self) -> bool:
        return bool(self._pairs)

    def pairs(self, rng: random.Random, size: int) -> Batch:
        """The user's, made up to `size` passages with lone passages and their own words."""
        batch = Batch()
        for pair in rng.sample(self._pairs, min(size, len(self._pairs))):
            if len(batch.passages) < size:
                batch.add_pair(pair)
        rest = self.runs(rng, size - len(batch.passages), 1)
        for run, query in zip(rest.runs, rest.queries, strict=True):
            batch.add_run(run, [[query]])
        return batch


def _held_out(count: int) -> int:
    return min(int(count * _HELD_OUT_SHARE), _MOST_HELD_OUT)
