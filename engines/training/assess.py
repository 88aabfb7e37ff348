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
    """Return the passages' vectors, [view, passage, width]. A view is a passage alone, or in its context.

    Each run is consecutive passages of one text, and is read from an empty state, a few at a time to bound the memory.
    """
    encoder = student.encoder
    device = student.encoder.device
    parts = []
    for run in runs:
        state = torch.zeros(1, encoder.state_size, device=device)
        for first in range(0, len(run), STRETCH):
            vectors, state = encoder(student.packer.pack([run[first : first + STRETCH]], device), state)
            parts.append(vectors.cpu())
    return torch.cat(parts, 1)


def score(student: Student, batch: Batch, teacher_vectors: Tensor) -> dict[str, float]:
    """Score the student on a held-out batch, by nDCG@10 and by its passages' mean cosine with the teacher's vectors.

    `teacher_vectors` is [passage, width]. Only the best-ranked answer to each query counts.
    """
    passages = vectors_of(student, batch.runs)
    scores = (vectors_of(student, [[query] for query in batch.queries])[0] @ passages.mT).amax(0)
    answers = batch.answers()
    best = scores.masked_fill(~answers, -torch.inf).amax(1, keepdim=True)
    ranks = ((scores >= best) & ~answers).sum(1)  # how many wrong passages score at least as high
    ndcg = 100 * ((ranks < 10).float() / torch.log2(ranks + 2)).mean()
    return {
        "ndcg": round(float(ndcg), 2),
        "teacher_cosine": round(float((passages[0] * teacher_vectors).sum(1).mean()), 4),
    }


def memory_of(student: Student, passages: Sequence[str]) -> int | None:
    """Find the fewest tokens after which a vector no longer depends on what came before, or None if over 4,096."""

    def has_forgotten(memory: int) -> Iterator[bool]:
        """Yield, for each of several kinds of filler, whether `memory` tokens of it wipe out what came before.

        The fillers are real passages, in two orders, and dull texts that say nothing. The passage that follows the
        filler is encoded with and without other text ahead of the filler. The model has forgotten if the two vectors
        agree.
        """
        for filler in (passages[::-1], passages[1::2] or passages, *([dull] for dull in _DULL)):
            sizes = [count + 2 for count in student.packer.count_tokens(filler)]  # with the special tokens
            # The number of filler passages that it takes to reach `memory` tokens.
            count = next(n for n, total in enumerate(accumulate(cycle(sizes)), 1) if total >= memory)
            recent = list(islice(cycle(filler), count + 1))  # The one more is the passage whose vector is compared.
            with_past = vectors_of(student, [[*passages[:4], *recent]])[-1, -1]  # the last passage, in its context
            without = vectors_of(student, [recent])[-1, -1]
            yield bool(with_past @ without >= _FORGOTTEN)

    return next((memory for memory in _MEMORIES if all(has_forgotten(memory))), None)
