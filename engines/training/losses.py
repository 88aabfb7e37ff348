"""The losses of training. Vectors are [row, width], each of length 1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..recurrent.config import Config

_MATRYOSHKA = (64, 128, 256)  # and the whole width


def temperature_for(config: Config) -> float:
    """Choose InfoNCE's temperature. Models that take the first token's state give a much narrower range of cosines."""
    return 0.02 if config.pooling == "first" else 0.05


def info_nce(cosines: Tensor, answers: Tensor, temperature: float) -> Tensor:
    """Return the contrastive loss, in which finding any one of a query's answers will do, as it does in search.

    `cosines` and `answers` are both [query, passage].
    """
    scores = F.log_softmax(cosines / temperature, 1)
    return -scores.masked_fill(~answers.to(scores.device), -torch.inf).logsumexp(1).mean()


def matryoshka_info_nce(queries: Tensor, passages: Tensor, answers: Tensor, temperature: float) -> Tensor:
    """Average `info_nce` over the vectors cut to several widths, so that a shortened vector works too."""
    widths = [width for width in _MATRYOSHKA if width < passages.shape[1]] + [passages.shape[1]]
    losses = []
    for width in widths:
        cosines = F.normalize(queries[:, :width]) @ F.normalize(passages[:, :width]).T
        losses.append(info_nce(cosines, answers, temperature))
    return torch.stack(losses).mean()


def cosine_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """Return 1 minus the mean cosine between matching rows, which must have length 1."""
    return 1 - (ours * theirs).sum(1).mean()


def relative_error(ours: Tensor, theirs: Tensor) -> Tensor:
    """Return the squared error of `ours`, as a share of the squared size of `theirs`."""
    return (ours.float() - theirs).square().sum() / theirs.float().square().sum()
