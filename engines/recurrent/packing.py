"""Passages of different lengths laid end to end, with no padding."""

from itertools import accumulate, chain

import torch
import torch.nn.functional as F
from torch import Tensor

from .config import Runs


class Packing:
    def __init__(self, runs: Runs, device: torch.device) -> None:
        """Lay all the passages' token ids end to end, with no padding, and note where each passage and run lies.

        A run is consecutive passages of one text. The bounds are token offsets, and end with the total.
        """
        passages = list(chain.from_iterable(runs))
        self.lengths = [len(passage) for passage in passages]
        self.passage_bounds = [0, *accumulate(self.lengths)]
        self.run_bounds = [0, *accumulate(sum(map(len, run)) for run in runs)]
        self.ids = torch.tensor(list(chain.from_iterable(passages)), device=device)
        bounds = torch.tensor(self.passage_bounds, device=device)
        self.firsts = bounds[:-1]  # [passage]: the index of its first token
        self.lasts = bounds[1:] - 1
        self.passage_of = torch.repeat_interleave(bounds.diff())  # [token]
        # [token]: its place in its passage.
        self.positions = torch.arange(len(self.ids), device=device) - self.firsts[self.passage_of]
        self.sizes = bounds.diff()[:, None]  # [passage, 1]
        self.ages = self.sizes[self.passage_of, 0] - 1 - self.positions  # [token]: how many follow it in its passage
        run_of = [number for number, run in enumerate(runs) for _ in run]
        self.run_of = torch.tensor(run_of, device=device)  # [passage]

    def attend(self, q: Tensor, k: Tensor, v: Tensor, reach: int | None = None) -> Tensor:
        """Attend inside each passage, and up to `reach` tokens each way. q, k and v are [token, head, channel]."""
        if q.is_cpu and reach is None:
            passages = zip(*(torch.split(t.transpose(0, 1)[None], self.lengths, 2) for t in (q, k, v)), strict=True)
            return torch.cat([F.scaled_dot_product_attention(*passage)[0].transpose(0, 1) for passage in passages])
        return self.attend_padded(q, k, v, reach)

    def attend_padded(self, q: Tensor, k: Tensor, v: Tensor, reach: int | None = None) -> Tensor:
        """Attend inside each passage, and up to `reach` tokens each way. q, k and v are [token, head, channel].

        The passages are padded to one length and masked, so that one kernel launch does them all. On a GPU that is
        worth the padding.
        """
        times = torch.arange(max(self.lengths), device=q.device)
        rows = self.firsts[:, None] + times  # [passage, time]
        seen = (rows <= self.lasts[:, None])[:, None, None]
        if reach is not None:
            seen = seen & ((times[:, None] - times).abs() <= reach)
        rows = rows.minimum(self.lasts[:, None])  # Padding repeats the last token, and the mask hides it.
        q, k, v = (t[rows].transpose(1, 2) for t in (q, k, v))
        y = F.scaled_dot_product_attention(q, k, v, attn_mask=seen)
        return y.transpose(1, 2)[self.passage_of, self.positions]

    def sums(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """Sum each passage's rows of x in float32, each times its weight if there are `weights`."""
        rows = x.float() if weights is None else x * weights[:, None]
        return rows.new_zeros(len(self.lengths), x.shape[1]).index_add(0, self.passage_of, rows)
