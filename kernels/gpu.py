"""The RWKV-7 scan in Triton.

A step is affine in the state, so a stretch of tokens acts as S -> S A + B. That
lets one long sequence fill the GPU. It is cut into segments, and then:

1. every segment but the last finds its A and B, all at once;
2. a short serial pass chains them into each segment's starting state;
3. every segment runs from its own start, all at once.

Sequences no longer than a segment, such as the backward scan's, need only step 3.
Inside a segment, 16 tokens are taken at a time, as matrix products. That divides
by the product of their decays, so no decay may be under 0.01.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from .reference import Steps, check

SEGMENT = 256
CHUNK = 16  # tokens. `_inverse` is written for this many.
ROWS = 16  # value channels don't interact, so a program that goes token by token takes this many

jit: Callable[[Callable[..., Any]], Any] = triton.jit


@jit
def _inverse(lower: tl.tensor, precision: tl.constexpr) -> tl.tensor:
    """Invert the identity plus the part of a 16 by 16 matrix that lies below its diagonal.

    Blocks on the diagonal are inverted, and then joined in pairs. A power series would be quicker, but it loses all
    its digits when one token is repeated.
    """
    down = tl.arange(0, 16)[:, None]
    across = tl.arange(0, 16)[None, :]
    inverse = tl.where(down == across, 1.0, tl.where((down > across) & ((down ^ across) == 1), -lower, 0.0))
    for level in tl.static_range(1, 4):
        corners = tl.where((down > across) & ((down ^ across) >> level == 1), lower, 0.0)
        inverse -= tl.dot(tl.dot(inverse, corners, input_precision=precision), inverse, input_precision=precision)
    return inverse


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
    chunk: tl.constexpr,
    precision: tl.constexpr,
    reverse: tl.constexpr,
    summarise: tl.constexpr,
) -> None:
    """Run the recurrence over one segment's tokens, for one head.

    `segments` is [segment, (first token, length, is last)]. Normally `states` is [segment, head, size, size], goes from
    each segment's starting state to its final one, and `y` is written.

    With `summarise`, find instead the A and B for which the segment turns a state S into S A + B. `states` is then
    [segment, head, 2 * size, size] and receives B above A: B grows from zero, and A from the identity with nothing
    written.
    """
    segment = tl.program_id(0).to(tl.int64)
    head = tl.program_id(1)
    rows: tl.constexpr = 2 * size if summarise else size
    row = tl.arange(0, rows)
    column = tl.arange(0, size)
    time = tl.arange(0, chunk)
    first = tl.load(segments + 3 * segment)
    length = tl.load(segments + 3 * segment + 1).to(tl.int32)
    # The state is held transposed, as [key channel, value channel].
    place = states + ((segment * heads + head) * rows + row[None, :]) * size + column[:, None]
    if summarise:
        state = (row[None, :] - size == column[:, None]).to(tl.float32)
        length *= 1 - tl.load(segments + 3 * segment + 2).to(tl.int32)
    else:
        state = tl.load(place)
    stride: tl.constexpr = -heads * size if reverse else heads * size
    is_earlier = time[:, None] > time[None, :]
    is_not_later = time[:, None] >= time[None, :]
    done = 0
    while done < length:
        is_there = (done + time < length)[:, None]
        at = (first * heads + head) * size + ((done + time) * stride)[:, None]
        keys_at = at + column[None, :]
        decay = tl.load(w + keys_at, mask=is_there, other=1.0).to(tl.float32)
        rate = tl.log2(decay)
        kept = tl.exp2(tl.cumsum(rate, 0))  # how much of the chunk's first state is left after each token
        # In these terms nothing decays until the chunk's end. Each is [token, channel].
        undone = 1 / kept
        recall = tl.load(p + keys_at, mask=is_there, other=0.0).to(tl.float32) * kept / decay
        write_keys = tl.trans(tl.load(k + keys_at, mask=is_there, other=0.0).to(tl.float32) * undone)
        erase_keys = tl.trans(tl.load(q + keys_at, mask=is_there, other=0.0).to(tl.float32) * -undone)
        values = tl.load(v + at + row[None, :], mask=is_there & (row < size)[None, :], other=0.0).to(tl.float32)

        # A token recalls from the first state and from earlier tokens' writes, less what those tokens erased. What
        # they erased is what they recalled, so this is a triangular system.
        of_writes = tl.where(is_earlier, tl.dot(recall, write_keys, input_precision=precision), 0.0)
        recalled = tl.dot(recall, state, input_precision=precision)
        recalled = tl.dot(of_writes, values, recalled, input_precision=precision)
        solver = _inverse(-tl.dot(recall, erase_keys, input_precision=precision), precision)
        recalled = tl.dot(solver, recalled, input_precision=precision)

        if not summarise:
            reads = tl.load(r + keys_at, mask=is_there, other=0.0).to(tl.float32) * kept
            of_writes = tl.where(is_not_later, tl.dot(reads, write_keys, input_precision=precision), 0.0)
            of_erasures = tl.where(is_not_later, tl.dot(reads, erase_keys, input_precision=precision), 0.0)
            read = tl.dot(reads, state, input_precision=precision)
            read = tl.dot(of_writes, values, read, input_precision=precision)
            read = tl.dot(of_erasures, recalled, read, input_precision=precision)
            tl.store(y + at + row[None, :], read.to(y.dtype.element_ty), mask=is_there)

        state = tl.dot(write_keys, values, state, input_precision=precision)
        state = tl.dot(erase_keys, recalled, state, input_precision=precision)
        state *= tl.exp2(tl.sum(rate, 0))[:, None]
        done += chunk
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
    summary = summaries + (segment * heads + head) * 2 * size * size
    a_tile = (size + column[:, None]) * size + column[None, :]
    a = tl.load(summary + a_tile)
    b = tl.load(summary + tile)
    while segment < end:
        tl.store(starts + (segment * heads + head) * size * size + tile, state)
        segment += 1
        summary = summaries + (tl.minimum(segment, end - 1) * heads + head) * 2 * size * size
        # The next summary is fetched while this one is applied.
        next_a = tl.load(summary + a_tile)
        next_b = tl.load(summary + tile)
        state = tl.dot(state, a, b, input_precision="ieee")
        a = next_a
        b = next_b


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """Run the RWKV-7 scan on a GPU, and return y and the final states, as `reference.scan` does.

    The steps may be of any float type, and the state must be float32.
    """
    check(steps, bounds, state)
    _, heads, size = steps.r.shape
    if size not in (16, 32, 64, 128):
        raise ValueError(f"the head size must be 16, 32, 64 or 128, not {size}")
    plans = [_segments(start, end, reverse) for start, end in pairwise(bounds)]
    segment_bounds = [0, *accumulate(map(len, plans))]
    count = segment_bounds[-1]
    # One copy takes both tables to the GPU.
    tables = np.array([number for plan in plans for segment in plan for number in segment] + segment_bounds)
    segments = torch.from_numpy(tables).to(state.device)
    bounds_there = segments[3 * count :]
    inputs = [step.contiguous() for step in steps]
    y = torch.empty_like(inputs[0])
    # TensorFloat-32 has the digits of a float16. Three products of it have those of a float32.
    precision = "tf32x3" if y.dtype == torch.float32 else "tf32"

    def run(states: Tensor, summarise: bool) -> None:
        constants = heads, size, CHUNK, precision, reverse, summarise
        run_segments[count, heads](*inputs, y, states, segments, *constants, num_warps=warps_for(size, summarise))

    if count == len(plans):
        final = state.clone(memory_format=torch.contiguous_format)
        run(final, False)
        return y, final
    summaries = state.new_empty(count, heads, 2 * size, size)
    run(summaries, True)
    starts = state.new_empty(count, heads, size, size)
    chain_segments[len(plans), heads, size // ROWS](
        state.contiguous(), summaries, starts, bounds_there, heads, size, ROWS
    )
    run(starts, False)
    return y, starts[bounds_there[1:] - 1]


def warps_for(size: int, summarise: bool) -> int:
    """Return how many warps share a head's state."""
    return min(8, max(1, size * size // 1024) * (2 if summarise else 1))


def _segments(start: int, end: int, reverse: bool) -> list[tuple[int, int, int]]:
    """Cut a sequence into segments, as (first token, length, 1 if it is the last), in the order of the scan.

    An empty sequence gets one segment, to carry its state.
    """
    length = end - start
    return [
        (end - 1 - done if reverse else start + done, min(SEGMENT, length - done), int(done + SEGMENT >= length))
        for done in range(0, max(length, 1), SEGMENT)
    ]
