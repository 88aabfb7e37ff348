"""The stage that trains the pooling. The layers under it are fixed by now, so each text goes through them only once."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..recurrent.packing import Packing
from ..recurrent.pooling import FirstPooling
from .batches import Batch, TrainingText
from .losses import cosine_distance, info_nce, temperature_for
from .surgery import Student

_STRETCHES = 12  # in a step
_QUERIES = 4  # for each passage
_ANCHOR = 3.0  # Made-up queries teach habits that real ones lack, so a query is held near its plain mean.
_KEPT_BYTES = 12 * 10**8


class _TokenStates(NamedTuple):
    """A passage or a query, as the layers read it."""

    ids: list[int]
    states: Tensor  # [token, width]


class _ReadStretch(NamedTuple):
    """Consecutive passages and their made-up queries, after they have been through the layers."""

    run: Sequence[str]
    queries: list[list[str]]
    texts: list[_TokenStates]  # the passages, and then the queries


class PoolStage:
    def __init__(
        self, student: Student, text: TrainingText, steps: int, seed: int, report: Callable[[int, int], None]
    ) -> None:
        """Run stretches of text through the fixed layers once, and keep their token states for every step to draw on.

        Read as many as the steps need, or as fit in memory. `report` is told how many are done, and of how many.
        """
        self._encoder = student.encoder
        self._device = student.encoder.device
        # Each has consecutive passages, their made-up queries, and the token states of both.
        self._read: list[_ReadStretch] = []
        rng = random.Random(seed)
        room = _KEPT_BYTES  # bytes
        stretches = rng.sample(text.stretches, min(len(text.stretches), steps * _STRETCHES))
        for stretch in stretches:
            queries = text.queries(rng, stretch, _QUERIES)
            query_runs = [[query] for of_a_passage in queries for query in of_a_passage]
            packing = student.packer.pack([stretch, *query_runs], self._device)
            with torch.no_grad():
                x = self._encoder.read(packing, self._encoder.zero_state(packing))[0].half().cpu()
            parts = zip(torch.split(packing.ids, packing.lengths), torch.split(x, packing.lengths), strict=True)
            self._read.append(
                _ReadStretch(stretch, queries, [_TokenStates(ids.tolist(), states) for ids, states in parts])
            )
            room -= x.nbytes
            if room < 0:
                break
            done = len(self._read)
            report(done, min(len(stretches), done * _KEPT_BYTES // (_KEPT_BYTES - room)))
        pooling = self._encoder.pooling
        # This pooling needs the direction that all passages' first tokens share. Measure it, unless it is known.
        if isinstance(pooling, FirstPooling) and not pooling.common.any():
            firsts = torch.stack([text.states[0] for read in self._read for text in read.texts[: len(read.run)]])
            pooling.common.copy_(F.normalize(F.normalize(firsts.float()).mean(0), dim=0))

    def loss(self, rng: random.Random) -> Tensor:
        """Return one step's loss. Each query must pick its passage from those around it, and from other texts'.

        Only the pooling runs here, on token states that were computed beforehand. A passage scores by the closer of its
        two views: alone, and in its context. A second term holds each query's vector near the base model's own pooling
        of it.
        """
        pooling = self._encoder.pooling
        batch = Batch()
        runs: list[list[_TokenStates]] = []
        queries: list[_TokenStates] = []
        for read in rng.sample(self._read, min(_STRETCHES, len(self._read))):
            batch.add_run(read.run, read.queries)
            runs.append(read.texts[: len(read.run)])
            queries += read.texts[len(read.run) :]
        runs += ([query] for query in queries)
        packing = Packing([[text.ids for text in run] for run in runs], self._device)
        x = torch.cat([text.states for run in runs for text in run]).to(self._device).float()
        assert pooling
        # [view, text, width], with the queries last.
        views, _ = pooling(x, packing, x.new_zeros(len(runs), pooling.state_size))
        passages = views[:, : -len(queries)]
        asked = views[0, -len(queries) :]
        loss = info_nce((asked @ passages.mT).amax(0), batch.answers(), temperature_for(self._encoder.config))
        return loss + _ANCHOR * cosine_distance(asked, self._encoder.plain(x, packing)[-len(queries) :])
