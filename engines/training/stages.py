"""The stages that train the recurrent layers. Each gives the loss of one step. The base never changes."""

import random
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..checkpoint import is_fast_at_bfloat16
from ..protocol import Engine, Run
from ..recurrent.packing import Packing
from .batches import STRETCH, Batch, Text
from .losses import cosine_distance, matryoshka_info_nce, relative_error, temperature_for
from .surgery import Student

_LOCATION_SHARE = 0.2  # of the last stage's steps, when there are real pairs for the rest
_CONTEXT_WEIGHT, _CONTEXT_FADE = 0.1, 0.4


class LayerStages:
    def __init__(self, student: Student, teacher: Engine, text: Text, size: int) -> None:
        self._encoder, self._packer = student.encoder, student.packer
        self._teacher, self._text, self._size, self._device = teacher, text, size, student.encoder.device

    def align(self, rng: random.Random) -> Tensor:
        """Each recurrent layer, given the base's own input, imitates the attention that it replaces."""
        encoder, body = self._encoder, self._encoder.body
        packing = self._pack(self._text.runs(rng, self._size, rng.randint(1, STRETCH)))
        zero = torch.zeros(len(packing.run_bounds) - 1, *encoder.matrices[1:], device=self._device)
        x, errors = body.embed(packing), []
        with self._quickly():
            for n in range(max(encoder.config.layers) + 1):
                theirs = body.attend(n, prepared := body.prepare(n, x), packing)
                if str(n) in encoder.layers:
                    errors.append(relative_error(encoder.layers[str(n)](prepared, packing, zero)[0], theirs))
                x = body.finish(n, x, theirs)
        return torch.stack(errors).mean()

    def match(self, rng: random.Random) -> Tensor:
        """The whole encoder imitates the base, so that the layers make up for one another.

        It is held to the base's vectors, and to its token states at every third layer back from the last.
        """
        encoder, body = self._encoder, self._encoder.body
        packing = self._pack(self._text.runs(rng, self._size, rng.randint(1, STRETCH)))
        theirs, distances = body.embed(packing), []
        with self._quickly():
            for n, (ours, _) in enumerate(encoder.walk(packing, encoder.zero_state(packing))):
                theirs = body.finish(n, theirs, body.attend(n, body.prepare(n, theirs), packing))
                if (body.depth - 1 - n) % 3 == 0:
                    distances.append(cosine_distance(F.normalize(ours), F.normalize(theirs)))
        return torch.stack(distances).mean() + 3 * cosine_distance(*(encoder.plain(x, packing) for x in (ours, theirs)))

    def contrast(self, rng: random.Random) -> Tensor:
        """HARE's first stage: contrastive distillation on pairs."""
        return self._distil(self._text.pairs(rng, self._size), 0.5)

    def context(self, rng: random.Random) -> Tensor:
        """The second: the same on long texts, read in a row with the state carried."""
        return self._distil(self._text.runs(rng, self._size), 0.3)

    def locate(self, rng: random.Random) -> Tensor:
        """The third, with no teacher: pick out the passage that holds some information from the rest of its text."""
        real = self._text.has_pairs and rng.random() > _LOCATION_SHARE
        return self._distil((self._text.pairs if real else self._text.runs)(rng, self._size), 0)

    def _distil(self, batch: Batch, alpha: float) -> Tensor:
        packing = self._pack(batch)
        vectors = self._encoder.plain(self._encoder.read(packing, self._encoder.zero_state(packing))[0], packing)
        passages, queries = vectors[: -len(batch.queries)], vectors[-len(batch.queries) :]
        loss = (1 - alpha) * matryoshka_info_nce(
            queries, passages, batch.answers(), temperature_for(self._encoder.config)
        )
        if not alpha:
            return loss
        alone = torch.split(teacher_vectors(self._teacher, batch.passages), [len(run) for run in batch.runs])
        targets = torch.cat([*map(_with_context, alone), torch.from_numpy(self._teacher.encode_queries(batch.queries))])
        return loss + alpha * cosine_distance(vectors, targets.to(self._device))

    def _quickly(self) -> torch.autocast:
        """Matrix products in bfloat16, where that is faster. The sum that runs through the layers stays float32."""
        return torch.autocast(self._device.type, torch.bfloat16, is_fast_at_bfloat16(self._device))

    def _pack(self, batch: Batch) -> Packing:
        return self._packer.pack([*batch.runs, *([query] for query in batch.queries)], self._device)


def teacher_vectors(teacher: Engine, passages: Sequence[str]) -> Tensor:
    return torch.from_numpy(np.concatenate([one.vectors for one in teacher.encode([Run([c]) for c in passages])]))


def _with_context(vectors: Tensor) -> Tensor:
    """Few teachers can read a whole run. So each passage's target has a fading share of the earlier ones' mixed in."""
    ages = torch.arange(len(vectors))[:, None] - torch.arange(len(vectors))
    shares = F.normalize(_CONTEXT_FADE ** ages.abs() * (ages > 0), p=1)
    return F.normalize(vectors + _CONTEXT_WEIGHT * shares @ vectors)
