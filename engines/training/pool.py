"""The stage that trains the pooling. The layers under it are fixed by now, so each text goes through them only once."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..recurrent.packing import Packing
from ..recurrent.pooling import FirstPooling
from .batches import Batch, Text
from .losses import cosine_distance, info_nce, temperature_for
from .surgery import Student

_STRETCHES = 12  # in a step
_QUERIES = 4  # for each passage
_ANCHOR = 3.0  # Made-up queries teach habits that real ones lack, so a query is held near its plain mean.
_KEPT_BYTES = 12 * 10**8


class _Text(NamedTuple):
    """A passage or a query, as the layers read it."""

    ids: list[int]
    states: Tensor


class _Read(NamedTuple):
    run: Sequence[str]
    queries: list[list[str]]
    texts: list[_Text]  # the passages, and then the queries


class PoolStage:
    def __init__(self, student: Student, text: Text, steps: int, seed: int, report: Callable[[int, int], None]) -> None:
        self._encoder, self._device = student.encoder, student.encoder.device
        self._read: list[_Read] = []
        rng, room = random.Random(seed), _KEPT_BYTES
        stretches = rng.sample(text.stretches, min(len(text.stretches), steps * _STRETCHES))
        for stretch in stretches:
            queries = text.queries(rng, stretch, _QUERIES)
            packing = student.packer.pack([stretch, *([query] for own in queries for query in own)], self._device)
            with torch.no_grad():
                x = self._encoder.read(packing, self._encoder.zero_state(packing))[0].half().cpu()
            parts = zip(torch.split(packing.ids, packing.lengths), torch.split(x, packing.lengths), strict=True)
            self._read.append(_Read(stretch, queries, [_Text(ids.tolist(), states) for ids, states in parts]))
            if (room := room - x.nbytes) < 0:
                break
            done = len(self._read)
            report(done, min(len(stretches), done * _KEPT_BYTES // (_KEPT_BYTES - room)))
        if isinstance(pooling := self._encoder.pooling, FirstPooling) and not pooling.common.any():
            firsts = torch.stack([text.states[0] for read in self._read for text in read.texts[: len(read.run)]])
            pooling.common.copy_(F.normalize(F.normalize(firsts.float()).mean(0), dim=0))

    def loss(self, rng: random.Random) -> Tensor:
        """Each query must pick its passage from those around it, and from other texts'."""
        pooling, batch = self._encoder.pooling, Batch()
        runs: list[list[_Text]] = []
        queries: list[_Text] = []
        for read in rng.sample(self._read, min(_STRETCHES, len(self._read))):
            batch.add_run(read.run, read.queries)
            runs.append(read.texts[: len(read.run)])
            queries += read.texts[len(read.run) :]
        runs += ([query] for query in queries)
        packing = Packing([[text.ids for text in run] for run in runs], self._device)
        x = torch.cat([text.states for run in runs for text in run]).to(self._device).float()
        assert pooling
        views, _ = pooling(x, packing, x.new_zeros(len(runs), pooling.state_size))
        passages, asked = views[:, : -len(queries)], views[0, -len(queries) :]
        loss = info_nce((asked @ passages.mT).amax(0), batch.answers(), temperature_for(self._encoder.config))
        return loss + _ANCHOR * cosine_distance(asked, self._encoder.plain(x, packing)[-len(queries) :])
