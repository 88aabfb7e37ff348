"""The RWKV-7 scan for one head, and around it, all of a recurrent layer but its matrix products."""

from typing import Any

import numpy as np

from ..lanes import WIDTH, exp, kernel, load, sigmoid, splat, store, total
from .attention import HEAD
from .linear import Floats

# For one token, -log(decay) is MIN_RATE plus up to MAX_RATE.
MIN_RATE = 1 / 1024
MAX_RATE = 0.6
KEY_EPSILON = 1e-6
NORM_EPSILON = 1e-3


@kernel
def scan_head(
    r: Any, w: Any, k: Any, v: Any, p: Any, q: Any, y: Any,
    first: Any, stride: Any, length: Any, state: Any, s: Any, size: Any,
) -> None:  # fmt: skip
    """Run the RWKV-7 scan for one head of one sequence, and write `y`. `Steps` says what r, w, k, v, p and q are.

    Arrays are flat, and token t's channels start at first + t * stride. The head's state starts at state[s], is [key
    channel, value channel], and is updated in place.
    """
    # Value channels don't interact, so each block of lanes runs the whole sequence alone.
    for lane in range(0, size if length else 0, WIDTH):
        recalled = splat(0.0)
        for j in range(size):
            recalled = recalled + load(state, s + lane + j * size) * splat(p[first + j])
        for t in range(length):
            at = first + t * stride
            following = at + stride if t + 1 < length else at
            value = load(v, at + lane)
            read = splat(0.0)
            recalled_next = splat(0.0)
            for j in range(size):
                c = np.uint64(at + j)  # unsigned, to spare the check for a negative index
                row = load(state, s + lane + j * size) * splat(w[c]) + value * splat(k[c]) - recalled * splat(q[c])
                store(state, s + lane + j * size, row)
                read = read + row * splat(r[c])
                recalled_next = recalled_next + row * splat(p[np.uint64(following + j)])
            store(y, at + lane, read)
            recalled = recalled_next


@kernel
def _transpose(square: Floats) -> None:
    for row in range(len(square)):
        for column in range(row):
            square[row, column], square[column, row] = square[column, row], square[row, column]


@kernel
def mix(rkv: Floats, gates: Floats, shift: Floats, channels: Floats, state: Floats, y: Floats) -> None:
    """Run all of a recurrent layer between its projections for one passage, as `BiRwkv7` does.

    That is the token shift, the scan in both directions, the norm and the gate. Write `y`, and update `state`, which is
    flat. Rows of `rkv` may have more at their end. `channels` is the erase key, write mix, norm's weight and norm's
    bias.
    """
    length, width = y.shape
    row = rkv.shape[1]
    steps = np.empty((9, length * HEAD + WIDTH), np.float32)  # one head's, which fit in the cache
    r = steps[0]
    k = steps[1]
    v = steps[2]
    p = steps[3]
    q = steps[4]
    ahead = steps[5]
    back = steps[6]
    y_ahead = steps[7]
    y_back = steps[8]
    one = splat(1.0)
    for head in range(0, width, HEAD):
        for t in range(length):
            # Mix the token's r, k and v with its neighbours', and then work out the rest of its step.
            has_earlier = splat(t > 0)
            has_later = splat(t + 1 < length)
            for part in range(3):
                for lane in range(0, HEAD, WIDTH):
                    c = part * width + head + lane
                    z = load(rkv, t * row + c) * load(shift, 3 * width + c)
                    z = z + load(rkv, max(t - 1, 0) * row + c) * load(shift, c) * has_earlier
                    z = z + load(rkv, min(t + 1, length - 1) * row + c) * load(shift, 6 * width + c) * has_later
                    store(steps, part * steps.shape[1] + t * HEAD + lane, z)
            low = load(k, t * HEAD) * load(channels, head)
            high = load(k, t * HEAD + WIDTH) * load(channels, head + WIDTH)
            scale = splat(1 / max(np.sqrt(total(low * low + high * high)), np.float32(KEY_EPSILON)))
            for lane in range(0, HEAD, WIDTH):
                at = t * HEAD + lane
                g = t * 4 * width + head + lane
                erase = sigmoid(load(gates, g + 2 * width))
                unit = (high if lane else low) * scale
                store(p, at, unit)
                store(q, at, unit * erase)
                store(k, at, load(k, at) * (one + (erase - one) * load(channels, width + head + lane)))
                store(ahead, at, exp(splat(-MIN_RATE) - splat(MAX_RATE) * sigmoid(load(gates, g))))
                store(back, at, exp(splat(-MIN_RATE) - splat(MAX_RATE) * sigmoid(load(gates, g + width))))

        # As plain constants, these would have the scan compiled once for each call.
        zero = np.int64(0)
        size = np.int64(HEAD)
        blank = np.zeros(HEAD * HEAD, np.float32)
        saved = state[head * HEAD : (head + HEAD) * HEAD].reshape(HEAD, HEAD)
        _transpose(saved)
        scan_head(r, ahead, k, v, p, q, y_ahead, zero, size, length, state, head * HEAD, size)
        _transpose(saved)
        scan_head(r, back, k, v, p, q, y_back, (length - 1) * HEAD, -size, length, blank, zero, size)

        # Average the two directions, normalise the head, and gate it. `low` and `high` are its two halves.
        for t in range(length):
            low = (load(y_ahead, t * HEAD) + load(y_back, t * HEAD)) * splat(0.5)
            high = (load(y_ahead, t * HEAD + WIDTH) + load(y_back, t * HEAD + WIDTH)) * splat(0.5)
            mean = splat(total(low + high) / HEAD)
            low = low - mean
            high = high - mean
            scale = splat(1 / np.sqrt(total(low * low + high * high) / HEAD + NORM_EPSILON))
            for lane in range(0, HEAD, WIDTH):
                c = head + lane
                normed = (high if lane else low) * scale * load(channels, 2 * width + c) + load(channels, 3 * width + c)
                store(y, t * width + c, normed * sigmoid(load(gates, (4 * t + 3) * width + c)))
