"""The stages that train the recurrent layers. Each gives the loss of one step. The base never changes.

- `align`: Each new layer imitates the attention that it replaces.; squared error
- `match`: The whole encoder imitates the base's vectors, and its token states at every third layer.; cosine
- `contrast`: HARE's stage 1, on your pairs or on lone passages.; 0.5 Matryoshka InfoNCE + 0.5 cosine with the teacher
- `context`: Its stage 2, on up to 2,048 tokens in a row. A target is the teacher's vector plus 0.1 of those before it.;
  0.7 and 0.3
- `locate`: Its stage 3: pick one passage from its neighbours. Your pairs take 80% of the steps. The result is merged 70
  to 30 with the weights before it.; Matryoshka InfoNCE
- `pool`: The pooling, on token states that are computed once and held in up to 1.2 GB of memory.; InfoNCE on the nearer
  view, with queries held near the base's pooling

`align` and `match` use Muon, and bfloat16 products where the processor is fast at them. The other stages use AdamW.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..checkpoint import is_fast_at_bfloat16
from ..protocol import Engine, Run
from ..recurrent.packing import Packing
from .batches import STRETCH, Batch, TrainingText
from .losses import cosine_distance, matryoshka_info_nce, relative_error, temperature_for
from .surgery import Student

_LOCATION_SHARE = 0.2  # of the last stage's steps, when there are real pairs for the rest
_CONTEXT_WEIGHT = 0.1
_CONTEXT_FADE = 0.4


class LayerStages:
    def __init__(self, student: Student, teacher: Engine, text: TrainingText, size: int) -> None:
        """Get ready to train the student's recurrent layers on `text`, with `size` passages in each step.

        The student is the encoder being trained, and the teacher is the model whose vectors it learns to imitate.
        """
        self._encoder = student.encoder
        self._packer = student.packer
        self._teacher = teacher
        self._text = text
        self._size = size
        self._device = student.encoder.device

    def align(self, rng: random.Random) -> Tensor:
        """Return one step's loss for making each recurrent layer imitate the attention that it replaces.

        Each layer gets the input that the attention has in the base model, so the layers learn apart from one another.
        """
        encoder = self._encoder
        body = self._encoder.body
        packing = self._pack(self._text.runs(rng, self._size, rng.randint(1, STRETCH)))
        zero = torch.zeros(len(packing.run_bounds) - 1, *encoder.matrices[1:], device=self._device)
        x = body.embed(packing)
        errors = []
        with self._autocast():
            for n in range(max(encoder.config.layers) + 1):
                prepared = body.prepare(n, x)
                theirs = body.attend(n, prepared, packing)
                if str(n) in encoder.layers:
                    errors.append(relative_error(encoder.layers[str(n)](prepared, packing, zero)[0], theirs))
                x = body.finish(n, x, theirs)
        return torch.stack(errors).mean()

    def match(self, rng: random.Random) -> Tensor:
        """Return one step's loss for making the whole encoder imitate the base, so that layers make up for one another.

        It is held to the base's vectors, and to its token states at every third layer back from the last.
        """
        encoder = self._encoder
        body = self._encoder.body
        packing = self._pack(self._text.runs(rng, self._size, rng.randint(1, STRETCH)))
        theirs = body.embed(packing)
        distances = []
        with self._autocast():
            for n, (ours, _) in enumerate(encoder.walk(packing, encoder.zero_state(packing))):
                theirs = body.finish(n, theirs, body.attend(n, body.prepare(n, theirs), packing))
                if (body.depth - 1 - n) % 3 == 0:
                    distances.append(cosine_distance(F.normalize(ours), F.normalize(theirs)))
        between_vectors = cosine_distance(encoder.plain(ours, packing), encoder.plain(theirs, packing))
        return torch.stack(distances).mean() + 3 * between_vectors

    def contrast(self, rng: random.Random) -> Tensor:
        """Return one step's loss for distilling the teacher contrastively on pairs, as HARE's first stage does."""
        return self._distil(self._text.pairs(rng, self._size), 0.5)

    def context(self, rng: random.Random) -> Tensor:
        """Return one step's loss for distilling the teacher on passages read in a row, as HARE's second stage does."""
        return self._distil(self._text.runs(rng, self._size), 0.3)

    def locate(self, rng: random.Random) -> Tensor:
        """Return one step's contrastive loss for picking a query's passage out of a batch, with no teacher.

        If the user gave pairs of queries and answers, most steps draw on those. The others use consecutive passages
        with made-up queries. This is the third stage of the published HARE model's training.
        """
        if self._text.has_pairs and rng.random() > _LOCATION_SHARE:
            batch = self._text.pairs(rng, self._size)
        else:
            batch = self._text.runs(rng, self._size)
        return self._distil(batch, alpha=0)  # The teacher's share of the loss is nothing.

    def _distil(self, batch: Batch, alpha: float) -> Tensor:
        """Mix the contrastive loss with the distance from the teacher's vectors, which gets the share `alpha`.

        The teacher is the model being imitated. Its vector for each passage is first blended with those of the passages
        before. With an `alpha` of 0 it isn't run.
        """
        packing = self._pack(batch)
        vectors = self._encoder.plain(self._encoder.read(packing, self._encoder.zero_state(packing))[0], packing)
        passages = vectors[: -len(batch.queries)]
        queries = vectors[-len(batch.queries) :]
        loss = (1 - alpha) * matryoshka_info_nce(
            queries, passages, batch.answers(), temperature_for(self._encoder.config)
        )
        if not alpha:
            return loss
        alone = torch.split(teacher_vectors(self._teacher, batch.passages), [len(run) for run in batch.runs])
        targets = torch.cat([*map(_with_context, alone), torch.from_numpy(self._teacher.encode_queries(batch.queries))])
        return loss + alpha * cosine_distance(vectors, targets.to(self._device))

    def _autocast(self) -> torch.autocast:
        """Do matrix products in bfloat16, where that is faster. The sum that runs through the layers stays float32."""
        return torch.autocast(self._device.type, torch.bfloat16, is_fast_at_bfloat16(self._device))

    def _pack(self, batch: Batch) -> Packing:
        return self._packer.pack([*batch.runs, *([query] for query in batch.queries)], self._device)


def teacher_vectors(teacher: Engine, passages: Sequence[str]) -> Tensor:
    """Have the teacher encode each passage alone."""
    results = teacher.encode([Run([passage]) for passage in passages])
    return torch.from_numpy(np.concatenate([encoded.vectors for encoded in results]))


def _with_context(vectors: Tensor) -> Tensor:
    """Mix into each passage's vector a fading share of the earlier passages' vectors, to make its target.

    `vectors` is [passage, width], for one run. This stands in for a teacher that reads a whole run, which few can.
    """
    ages = torch.arange(len(vectors))[:, None] - torch.arange(len(vectors))
    shares = F.normalize(torch.where(ages > 0, _CONTEXT_FADE ** ages.abs(), 0.0), p=1)
    return F.normalize(vectors + _CONTEXT_WEIGHT * shares @ vectors)
