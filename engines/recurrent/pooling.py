"""Turns a passage's token states into two views of it: alone, and with as much of what came before as it needs.

A query takes whichever is nearer, so context can find a vague passage but never hides one that changes the subject.

Two fading sums are carried between passages. The context sums what the passages were about. The tally counts tokens,
so that what a text keeps repeating, such as its speakers' names, weighs less. It also gives a passage's novelty: the
mean of 1 / how often each token has come up lately. A passage that only repeats is no answer, and takes in no context.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import FRESH, LEAST_WEIGHT, MOST_CONTEXT, STALE, TALLIES
from .packing import Packing


class _TokenTally(NamedTuple):
    counts: Tensor  # for each token: how often it is in its passage
    repeats: Tensor  # and with the tally before that passage added
    novelty: Tensor  # [passage, 1]
    after: Tensor  # [run, TALLIES]

    @property
    def freshness(self) -> Tensor:
        """Give the share of the context that each passage may take in, from 0 to 1."""
        return ((self.novelty - STALE) / (FRESH - STALE)).clamp(0, 1)


class Pooling(nn.Module):
    """From x, [token, width], and a state for each run, `forward` gives [view, passage, width] and the states after."""

    def __init__(self, width: int, span: int) -> None:
        """Make a pooling whose context fades by 1/e every `span` tokens. Its tally fades half as fast."""
        super().__init__()
        self.span = span
        self.state_size = width + TALLIES

    def _tally(self, packing: Packing, carried: Tensor) -> _TokenTally:
        """Count how often each token occurs in its passage, and how often with the text before it included.

        `carried` is a fading count of token ids for each run of consecutive passages, [run, TALLIES]. Return both
        counts for each token, each passage's novelty, which is the mean of 1 / the second count, and `carried` as it is
        afterwards.
        """
        # Only the tallies that this batch touches take part, and the rest just fade.
        used, which = torch.unique(packing.ids % TALLIES, return_inverse=True)
        places = (packing.passage_of, which)
        span = 2 * self.span
        blank = carried.new_zeros(len(packing.lengths), len(used))
        counts = blank.index_put(places, blank.new_ones(len(which)), accumulate=True)[places]
        written = blank.index_put(places, torch.exp(-packing.ages / span), accumulate=True)
        before, after = _carry(written, packing, carried[:, used], span)
        run_lengths = torch.tensor(packing.run_bounds, device=used.device).diff()[:, None]
        repeats = counts + before[places]
        faded = carried * torch.exp(-run_lengths / span)
        novelty = packing.sums(1 / repeats[:, None]) / packing.sizes
        return _TokenTally(counts, repeats, novelty, faded.index_copy_(1, used, after))


class MeanPooling(Pooling):
    """Pools by a weighted mean. A gate says how much context a passage takes in."""

    def __init__(self, width: int, rank: int, span: int, views: int) -> None:
        """Make two networks of hidden size `rank`: one weighs each token, and one gates how much context is taken in.

        The context fades by 1/e every `span` tokens. With 2 `views`, a passage gets a vector alone and one with its
        context. With 1, it gets only the second.
        """
        super().__init__(width, span)
        self.views = views
        self.weigh_down = nn.Linear(width, rank)
        # A token gets its importance, how much of it the context keeps, and how much less its repeats count.
        self.weigh_up = nn.Linear(rank, 3)
        # The gate sees the passage's mean, the context, and four numbers that describe the two.
        self.gate_down = nn.Linear(2 * width + 4, rank)
        self.gate_up = nn.Linear(rank, 1)
        with torch.no_grad():  # It starts out close to a plain mean.
            self.weigh_up.weight.zero_()
            self.weigh_up.bias.copy_(torch.tensor([0.0, 0.0, -2.0]))
            self.gate_up.weight.zero_()
            self.gate_up.bias.fill_(-2.0)

    def forward(self, x: Tensor, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Pool token states x, [token, width], into unit vectors, [view, passage, width], and give the new state too.

        One view is a weighted mean of the passage alone, and the other adds a gated share of its context. Old weights
        have only the second. `state` has a row for each run of consecutive passages: the context, which is a fading sum
        of earlier tokens' states, and then a fading count of token ids, by which repeated tokens weigh less.
        """
        tally = self._tally(packing, state[:, -TALLIES:])
        # Each token gets three weights: in the context that is carried on, and in each of the two views.
        importance, kept, discount = torch.sigmoid(self.weigh_up(F.gelu(self.weigh_down(x))).float()).unbind(1)
        kept = (LEAST_WEIGHT + kept) * tally.repeats**-discount * torch.exp(-packing.ages / self.span) / self.span
        before, contexts = _carry(packing.sums(x, kept), packing, state[:, :-TALLIES], self.span)
        alone = (LEAST_WEIGHT + importance) * tally.counts**-discount
        # What a passage itself says many times is discounted enough already.
        in_context = alone * (tally.repeats / tally.counts) ** (-discount / (tally.counts if self.views > 1 else 1))

        mean = F.normalize(packing.sums(x, in_context), dim=-1)
        amount = torch.linalg.vector_norm(before, dim=-1, keepdim=True)
        context = before / (amount + 0.01)
        density = packing.sums(in_context[:, None]) / packing.sizes
        likeness = (mean * context).sum(1, keepdim=True)
        facts = [mean, context, likeness, density.log(), (amount + 0.1).log(), (packing.sizes / 128).log()]
        gate = MOST_CONTEXT * torch.sigmoid(self.gate_up(F.gelu(self.gate_down(torch.cat(facts, 1).to(x.dtype)))))
        if self.views > 1:
            views = [packing.sums(x, alone), mean + gate * tally.freshness * context]
        else:
            views = [mean + gate / 2 * context]
        return F.normalize(torch.stack(views), dim=-1), torch.cat([contexts, tally.after], 1)


class FirstPooling(Pooling):
    """Pools by the first token's state. The less novel a passage, the more context it takes in.

    Much of such a vector is a direction that all texts share. More of that would bring a passage nearer to every query,
    so only the rest is mixed with the context.
    """

    common: Tensor

    def __init__(self, width: int, span: int) -> None:
        super().__init__(width, span)
        self.register_buffer("common", torch.zeros(width))
        self.gate = nn.Parameter(torch.tensor([4.5, -10.0]))  # a bias, and a weight for the novelty

    def forward(self, x: Tensor, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Make two vectors of each passage from its first token's state, [2, passage, width], and give the new state.

        The first is the passage alone. In the second, the part that is off the direction common to all texts is mixed
        with the context, by a gate on how new the passage's tokens are. `state` has a row for each run of consecutive
        passages: the context, which is a fading mean of earlier passages, and then a fading count of token ids.
        """
        tally = self._tally(packing, state[:, -TALLIES:])
        alone = F.normalize(x[packing.firsts].float())
        common = F.normalize(self.common.float(), dim=0)
        shared = torch.outer(alone @ common, common)
        distinct = alone - shared
        written = distinct * (1 - torch.exp(-packing.sizes / self.span))
        before, contexts = _carry(written, packing, state[:, :-TALLIES], self.span)
        gate = torch.sigmoid(self.gate[0] + self.gate[1] * tally.novelty) * tally.freshness
        context = before / (torch.linalg.vector_norm(before, dim=-1, keepdim=True) + 0.01)
        length = torch.linalg.vector_norm(distinct, dim=-1, keepdim=True)
        mixed = F.normalize(F.normalize(distinct) + gate * context) * length
        return torch.stack([alone, shared + mixed]), torch.cat([contexts, tally.after], 1)


def _carry(written: Tensor, packing: Packing, carried: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """Give a fading sum at the start of each passage, and at the end of each run.

    `written` has what each passage adds to the sum, and `carried` has each run's sum before its first passage.

    A run is consecutive passages of one text. The sum fades by 1/e every `span` tokens.
    """
    starts = packing.firsts
    ends = packing.lasts + 1
    run_of = packing.run_of
    run_bounds = torch.tensor(packing.run_bounds, device=starts.device)

    def faded(tokens: Tensor) -> Tensor:
        return torch.exp(-tokens.clamp(min=0) / span)

    gaps = starts[:, None] - ends  # [passage, earlier passage]
    shares = faded(gaps) * ((gaps >= 0) & (run_of[:, None] == run_of))
    before = shares @ written + faded(starts - run_bounds[run_of])[:, None] * carried[run_of]
    at_the_end = written * faded(run_bounds[run_of + 1] - ends)[:, None]
    return before, (carried * faded(run_bounds.diff())[:, None]).index_add(0, run_of, at_the_end)
