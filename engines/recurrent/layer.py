"""Our variant of bidirectional RWKV-7. It stands in for self-attention and its output projection."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hare_cli.kernels.arrays.rwkv import KEY_EPSILON, MAX_RATE, MIN_RATE, NORM_EPSILON
from hare_cli.kernels.dispatch import scan
from hare_cli.kernels.reference import Steps

from .packing import Packing

# One token said over and over takes the scans' output past the largest float16, so it is read at this scale. The norm
# that follows takes the scale out again, and a power of two costs no digits.
_READ_SCALE = 1 / 256


class BiRwkv7(nn.Module):
    def __init__(self, width: int, head_size: int, gate_rank: int) -> None:
        """Make the weights of a bidirectional RWKV-7 layer, which stands in for self-attention."""
        super().__init__()
        self.head_size = head_size
        self.rkv = nn.Linear(width, 3 * width)  # what to read, where to write and what to write
        # The weights of the token before, the token itself and the token after.
        self.shift = nn.Parameter(torch.tensor([[0.0], [1.0], [0.0]]).repeat(1, 3 * width))
        self.gates_down = nn.Linear(width, gate_rank, bias=False)
        self.gates_up = nn.Linear(gate_rank, 4 * width)  # forward decay, backward decay, erasing and output
        self.erase_key = nn.Parameter(torch.ones(width))  # scales k into the key that is erased
        self.write_mix = nn.Parameter(torch.zeros(width))  # how far the erasing gate also scales the write
        self.norm_weight = nn.Parameter(torch.ones(width))
        self.norm_bias = nn.Parameter(torch.zeros(width))
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Run RWKV-7 over the tokens in both directions, and give the output and the state after each run.

        A run is consecutive passages of one text. The forward scan carries its state across them, and the backward scan
        starts afresh in each. x is [token, width], and `state` is [run, head, size, size]. r says what to read from the
        state, k where to write, v what to write, and p what to erase.
        """
        r, k, v = self._heads(self._shifted(self.rkv(x), packing)).chunk(3, 1)
        gates = self.gates_up(torch.tanh(self.gates_down(x)))
        ahead, back, erase, gate = self._heads(torch.sigmoid(gates)).chunk(4, 1)
        p = F.normalize(k * self._heads(self.erase_key), dim=-1, eps=KEY_EPSILON)
        k = k * (1 + (erase - 1) * self._heads(self.write_mix))
        steps = Steps(r * _READ_SCALE, _decay(ahead), k, v.contiguous(), p, p * erase)

        y_ahead, state = scan(steps, packing.run_bounds, state)
        blank = state.new_zeros(len(packing.lengths), *state.shape[1:])
        y_back, _ = scan(steps._replace(w=_decay(back)), packing.passage_bounds, blank, reverse=True)

        y = F.layer_norm((y_ahead + y_back) / 2, (self.head_size,), eps=NORM_EPSILON * _READ_SCALE**2).flatten(1)
        return self.out(torch.addcmul(self.norm_bias, y, self.norm_weight) * gate.flatten(1)), state

    def _heads(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:-1], -1, self.head_size)

    def _shifted(self, z: Tensor, packing: Packing) -> Tensor:
        """Mix each token with its two neighbours, which are zero outside its passage."""
        earlier = z.roll(1, 0).index_fill_(0, packing.firsts, 0)
        later = z.roll(-1, 0).index_fill_(0, packing.lasts, 0)
        return (z * self.shift[1]).addcmul_(earlier, self.shift[0]).addcmul_(later, self.shift[2])


def _decay(rate: Tensor) -> Tensor:
    # Half precision can't tell the slowest decays from 1.
    return torch.exp(-MIN_RATE - MAX_RATE * rate.float())
