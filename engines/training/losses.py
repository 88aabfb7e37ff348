"""Vectors are [row, width], each of length 1."""

import torch
import torch.nn.functional as F
from torch import Tensor

_MATRYOSHKA = (64, 128, 256)  # and the whole width
_TEMPERATURE = 0.05


def info_nce(queries: Tensor, chunks: Tensor, answers: Tensor) -> Tensor:
    """`answers` is [query, chunk]. As in search, finding any one of them will do."""
    scores = F.log_softmax(queries @ chunks.T / _TEMPERATURE, 1)
    return -scores.masked_fill(~answers.to(scores.device), -torch.inf).logsumexp(1).mean()


def matryoshka_info_nce(queries: Tensor, chunks: Tensor, answers: Tensor) -> Tensor:
    widths = [width for width in _MATRYOSHKA if width < chunks.shape[1]] + [chunks.shape[1]]
    losses = [info_nce(F.normalize(queries[:, :n]), F.normalize(chunks[:, :n]), answers) for n in widths]
    return torch.stack(losses).mean()


def cosine_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    return 1 - (ours * theirs).sum(1).mean()


def relative_error(ours: Tensor, theirs: Tensor) -> Tensor:
    return (ours - theirs).square().sum() / theirs.square().sum()
