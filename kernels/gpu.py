"""The RWKV-7 scan in Triton.

A step is affine in the state, so a stretch of tokens acts as S -> S A + B. That
lets one long sequence fill the GPU. It is cut into segments, and then:

1. every segment but the last finds its A and B, all at once;
2. a short serial pass chains them into each segment's starting state;
3. every segment runs from its own start, all at once.

Sequences no longer than a segment, such as the backward scan's, need only step 3.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from .reference import Steps, check

SEGMENT = 256
ROWS = 16  # value channels don't interact, so each program takes this many

jit: Callable[[Callable[..., None]], Any] = triton.jit


@jit
def run_segments(
    r: tl.tensor,
    w: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    p: tl.tensor,
    q: tl.tensor,
    y: tl.tensor,
    states: tl.tensor,
    segments: tl.tensor,
    heads: tl.constexpr,
    size: tl.constexpr,
    rows: tl.constexpr,
    reverse: tl.constexpr,
    summarise: tl.constexpr,
) -> None:
    """Run the recurrence over one segment's tokens, for one head and one block of value channels.

    `segments` is [segment, (first token, length, is last)]. Normally `states` is [segment, head, size, size], goes from
    each segment's starting state to its final one, and `y` is written.

    With `summarise`, find instead the A and B for which the segment turns a state S into S A + B. `states` is then
    [segment, head, 2 * size, size] and receives B above A: B grows from zero, and A from the identity with nothing
    written.
    """
    segment = tl.program_id(0).to(tl.int64)
    head = tl.program_id(1)
    row = tl.program_id(2) * rows + tl.arange(0, rows)
    column = tl.arange(0, size)
    first = tl.load(segments + 3 * segment)
    length = tl.load(segments + 3 * segment + 1)
    if summarise:
        place = states + ((segment * heads + head) * 2 * size + row[:, None]) * size + column[None, :]
        state = (row[:, None] - size == column[None, :]).to(tl.float32)
        length *= 1 - tl.load(segments + 3 * segment + 2)
    else:
        place = states + ((segment * heads + head) * size + row[:, None]) * size + column[None, :]
        state = tl.load(place)
    at = (first * heads + head) * size
    while length > 0:
        value = tl.load(v + at + row, mask=row < size, other=0.0).to(tl.float32)
        recalled = tl.sum(state * tl.load(p + at + column).to(tl.float32)[None, :], 1)
        state *= tl.load(w + at + column).to(tl.float32)[None, :]
        state -= recalled[:, None] * tl.load(q + at + column).to(tl.float32)[None, :]
        state += value[:, None] * tl.load(k + at + column).to(tl.float32)[None, :]
        if not summarise:
            read = tl.sum(state * tl.load(r + at + column).to(tl.float32)[None, :], 1)
            tl.store(y + at + row, read.to(y.dtype.element_ty))
        at += -heads * size if reverse else heads * size
        length -= 1
    tl.store(place, state)


@jit
def chain_segments(
    initial: tl.tensor,
    summaries: tl.tensor,
    starts: tl.tensor,
    segment_bounds: tl.tensor,
    heads: tl.constexpr,
    size: tl.constexpr,
    rows: tl.constexpr,
) -> None:
    """Work out each segment's starting state, by applying the summaries of the segments before it to `initial`.

    Sequence n has segments segment_bounds[n]:segment_bounds[n + 1]. A summary is the B above the A of S -> S A + B. The
    states are written to `starts`.
    """
    sequence = tl.program_id(0).to(tl.int64)
    head = tl.program_id(1)
    column = tl.arange(0, size)
    tile = (tl.program_id(2) * rows + tl.arange(0, rows))[:, None] * size + column[None, :]
    state = tl.load(initial + (sequence * heads + head) * size * size + tile)
    segment = tl.load(segment_bounds + sequence)
    end = tl.load(segment_bounds + sequence + 1)
    while segment < end:
        tl.store(starts + (segment * heads + head) * size * size + tile, state)
        summary = summaries + (segment * heads + head) * 2 * size * size
        a = tl.load(summary + (size + column[:, None]) * size + column[None, :])
        state = tl.dot(state, a, input_precision="ieee") + tl.load(summary + tile)
        segment += 1


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """Run the RWKV-7 scan on a GPU, and return y and the final states, as `reference.scan` does.

    The steps may be of any float type, and the state must be float32.
    """
    check(steps, bounds, state)
    _, heads, size = steps.r.shape
    if size not in (16, 32, 64, 128):
        raise ValueError(f"the head size must be 16, 32, 64 or 128, not {size}")
    plans = [_segments(start, end, reverse) for start, end in pairwise(bounds)]
    segments = torch.tensor([segment for plan in plans for segment in plan], device=state.device)
    inputs = [step.contiguous() for step in steps]
    y = torch.empty_like(inputs[0])
    shape = {"heads": heads, "size": size, "rows": ROWS}

    def run(states: Tensor, summarise: bool) -> None:
        grid = len(segments), heads, states.shape[2] // ROWS
        run_segments[grid](*inputs, y, states, segments, **shape, reverse=reverse, summarise=summarise, num_warps=1)

    if len(segments) == len(plans):
        final = state.clone(memory_format=torch.contiguous_format)
        run(final, False)
        return y, final
    segment_bounds = torch.tensor([0, *accumulate(map(len, plans))], device=state.device)
    summaries = state.new_empty(len(segments), heads, 2 * size, size)
    run(summaries, True)
    starts = state.new_empty(len(segments), heads, size, size)
    chain_segments[len(plans), heads, size // ROWS](state.contiguous(), summaries, starts, segment_bounds, **shape)
    run(starts, False)
    return y, starts[segment_bounds[1:] - 1]


def _segments(start: int, end: int, reverse: bool) -> list[tuple[int, int, int]]:
    """Cut a sequence into segments, as (first token, length, 1 if it is the last), in the order of the scan.

    An empty sequence gets one segment, to carry its state.
    """
    length = end - start
    return [
        (end - 1 - done if reverse else start + done, min(SEGMENT, length - done), int(done + SEGMENT >= length))
        for done in range(0, max(length, 1), SEGMENT)
    ]
