"""Chunks of different lengths laid end to end, with no padding."""

from collections.abc import Sequence
from itertools import accumulate, chain

import torch
import torch.nn.functional as F
from torch import Tensor


class Packing:
    def __init__(self, runs: Sequence[Sequence[Sequence[int]]], device: torch.device) -> None:
        """`runs` holds token ids, by run and by chunk."""
        chunks = list(chain.from_iterable(runs))
        self.lengths = [len(chunk) for chunk in chunks]
        self.chunk_bounds = [0, *accumulate(self.lengths)]
        self.run_bounds = [0, *accumulate(sum(map(len, run)) for run in runs)]
        self.ids = torch.tensor(list(chain.from_iterable(chunks)), device=device)
        bounds = torch.tensor(self.chunk_bounds, device=device)
        self.firsts, self.lasts = bounds[:-1], bounds[1:] - 1
        self.chunk_of = torch.repeat_interleave(bounds.diff())
        self.positions = torch.arange(len(self.ids), device=device) - self.firsts[self.chunk_of]

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Attention inside each chunk, on [token, head, channel] tensors."""
        if q.is_cpu:
            chunks = zip(*(torch.split(t.transpose(0, 1)[None], self.lengths, 2) for t in (q, k, v)), strict=True)
            return torch.cat([F.scaled_dot_product_attention(*chunk)[0].transpose(0, 1) for chunk in chunks])
        return self.attend_padded(q, k, v)

    def attend_padded(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """The same in one launch, which on a GPU is worth the padding."""
        rows = self.firsts[:, None] + torch.arange(max(self.lengths), device=q.device)  # [chunk, time]
        real = rows <= self.lasts[:, None]
        rows = rows.minimum(self.lasts[:, None])
        q, k, v = (t[rows].transpose(1, 2) for t in (q, k, v))
        y = F.scaled_dot_product_attention(q, k, v, attn_mask=real[:, None, None])
        return y.transpose(1, 2)[self.chunk_of, self.positions]

    def pool(self, x: Tensor) -> Tensor:
        """Each chunk's mean, at length 1."""
        sums = torch.zeros(len(self.lengths), x.shape[1], device=x.device).index_add_(0, self.chunk_of, x.float())
        return F.normalize(sums, dim=-1)
