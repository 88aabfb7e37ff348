"""Vectors are [row, width], each of length 1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..recurrent.config import Config

_MATRYOSHKA = (64, 128, 256)  # and the whole width


def temperature_for(config: Config) -> float:
    """Models that take the first token's state give cosines in a much narrower range."""
    return 0.02 if config.pooling == "first" else 0.05


def info_nce(cosines: Tensor, answers: Tensor, temperature: float) -> Tensor:
    """Both are [query, passage]. As in search, finding any one of the answers will do."""
    scores = F.log_softmax(cosines / temperature, 1)
    return -scores.masked_fill(~answers.to(scores.device), -torch.inf).logsumexp(1).mean()


def matryoshka_info_nce(queries: Tensor, passages: Tensor, answers: Tensor, temperature: float) -> Tensor:
    widths = [width for width in _MATRYOSHKA if width < passages.shape[1]] + [passages.shape[1]]
    cosines = (F.normalize(queries[:, :n]) @ F.normalize(passages[:, :n]).T for n in widths)
    return torch.stack([info_nce(own, answers, temperature) for own in cosines]).mean()


def cosine_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    return 1 - (ours * theirs).sum(1).mean()


def relative_error(ours: Tensor, theirs: Tensor) -> Tensor:
    return (ours.float() - theirs).square().sum() / theirs.float().square().sum()
