"""Turns a chunk's token states into its vector, with as much of what came before as the chunk needs.

Two fading sums are carried from chunk to chunk. The tally counts tokens, so that what a
text keeps repeating, such as its speakers' names or a log's prefix, weighs less. The
context sums weighted token states, and a gate says how much of it each vector takes in.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .packing import Packing

_TALLIES = 8192  # Tokens whose ids differ by a multiple of this share one.
# With these bounds, no text can keep an old context alive for long.
_LEAST_WEIGHT, _MOST_CONTEXT = 0.05, 1.5


class Pooling(nn.Module):
    def __init__(self, width: int, rank: int, span: int) -> None:
        """The context fades by 1/e every `span` tokens, and the tally half as fast."""
        super().__init__()
        self.span, self.state_size = span, width + _TALLIES
        self.weigh_down, self.weigh_up = nn.Linear(width, rank), nn.Linear(rank, 3)
        self.gate_down, self.gate_up = nn.Linear(2 * width + 4, rank), nn.Linear(rank, 1)
        with torch.no_grad():  # It starts out close to a plain mean.
            self.weigh_up.weight.zero_()
            self.weigh_up.bias.copy_(torch.tensor([0.0, 0.0, -2.0]))
            self.gate_up.weight.zero_()
            self.gate_up.bias.fill_(-3.0)

    def forward(self, x: Tensor, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """x is [token, width], and `state` [run, state_size]. Gives the vectors, and the state after each run."""
        lengths = (packing.lasts - packing.firsts + 1)[:, None]
        ages = lengths[packing.chunk_of, 0] - 1 - packing.positions
        repeats, tallies = self._tally(packing, ages, state[:, -_TALLIES:])
        own, kept, discount = torch.sigmoid(self.weigh_up(F.gelu(self.weigh_down(x))).float()).unbind(1)
        own, kept = ((_LEAST_WEIGHT + weight) * repeats**-discount for weight in (own, kept))
        written = packing.sums(x, kept * torch.exp(-ages / self.span) / self.span)
        before, contexts = _carry(written, packing, state[:, :-_TALLIES], self.span)

        mean = F.normalize(packing.sums(x, own), dim=-1)
        amount = torch.linalg.vector_norm(before, dim=-1, keepdim=True)
        context = before / (amount + 0.01)
        density = packing.sums(own[:, None]) / lengths
        facts = [(mean * context).sum(1, keepdim=True), density.log(), (amount + 0.1).log(), (lengths / 128).log()]
        hidden = F.gelu(self.gate_down(torch.cat([mean, context, *facts], 1).to(x.dtype)))
        vectors = F.normalize(mean + _MOST_CONTEXT * torch.sigmoid(self.gate_up(hidden)) * context, dim=-1)
        return vectors, torch.cat([contexts, tallies], 1)

    def _tally(self, packing: Packing, ages: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """How often each token is in its chunk and in the tally before it, and the tally after each run."""
        # Only the tallies that this batch touches take part, and the rest just fade.
        used, which = torch.unique(packing.ids % _TALLIES, return_inverse=True)
        places, span = (packing.chunk_of, which), 2 * self.span
        blank = carried.new_zeros(len(packing.lengths), len(used))
        counts = blank.index_put(places, blank.new_ones(len(ages)), accumulate=True)
        written = blank.index_put(places, torch.exp(-ages / span), accumulate=True)
        before, after = _carry(written, packing, carried[:, used], span)
        run_lengths = torch.tensor(packing.run_bounds, device=used.device).diff()[:, None]
        return counts[places] + before[places], (carried * torch.exp(-run_lengths / span)).index_copy_(1, used, after)


def _carry(written: Tensor, packing: Packing, carried: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """A fading sum at the start of each chunk and at the end of each run, from what each chunk has added by its end."""
    fades = torch.exp((packing.firsts - packing.lasts - 1) / span)[:, None]
    before, total = torch.empty_like(written), carried.clone()
    for runs, chunks in packing.turns:
        before[chunks] = earlier = total[runs]
        total[runs] = torch.addcmul(written[chunks], earlier, fades[chunks])
    return before, total
