"""Measures an encoder on the held-out text: how well it finds, and how soon it forgets."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle, islice

import torch
from torch import Tensor

from .batches import STRETCH, Batch
from .surgery import Student

_MEMORIES = (512, 1024, 1536, 2048, 3072, 4096)
_FORGOTTEN = 0.99999  # An index promises a cosine of 0.999: in int8, and on texts that this never saw.
_DULL = ("ha " * 100, "0.5,17\n" * 30)  # Text that says nothing pushes the least out of a state.


@torch.no_grad()
def vectors_of(student: Student, runs: Sequence[Sequence[str]]) -> Tensor:
    """[view, passage, width], a stretch at a time to bound the memory used."""
    encoder, device, parts = student.encoder, student.encoder.device, []
    for run in runs:
        state = torch.zeros(1, encoder.state_size, device=device)
        for first in range(0, len(run), STRETCH):
            vectors, state = encoder(student.packer.pack([run[first : first + STRETCH]], device), state)
            parts.append(vectors.cpu())
    return torch.cat(parts, 1)


def score(student: Student, batch: Batch, teachers: Tensor) -> dict[str, float]:
    """nDCG@10 of each query's first answer, and the passages' mean cosine with the teacher's vectors."""
    passages = vectors_of(student, batch.runs)
    scores = (vectors_of(student, [[query] for query in batch.queries])[0] @ passages.mT).amax(0)
    answers = batch.answers()
    best = scores.masked_fill(~answers, -torch.inf).amax(1, keepdim=True)
    ranks = ((scores >= best) & ~answers).sum(1)
    ndcg = 100 * ((ranks < 10) / torch.log2(ranks + 2)).mean()
    return {"ndcg": round(float(ndcg), 2), "teacher_cosine": round(float((passages[0] * teachers).sum(1).mean()), 4)}


def memory_of(student: Student, passages: Sequence[str]) -> int | None:
    """The fewest tokens after which a vector doesn't depend on what came before them. None if that is over 4,096."""

    def has_forgotten(memory: int) -> Iterator[bool]:
        for between in (passages[::-1], passages[1::2] or passages, *([dull] for dull in _DULL)):
            sizes = [count + 2 for count in student.packer.count_tokens(between)]
            count = next(n for n, total in enumerate(accumulate(cycle(sizes)), 1) if total >= memory)
            near = list(islice(cycle(between), count + 1))
            with_past, without = (vectors_of(student, [run])[-1, -1] for run in ([*passages[:4], *near], near))
            yield bool(with_past @ without >= _FORGOTTEN)

    return next((memory for memory in _MEMORIES if all(has_forgotten(memory))), None)
