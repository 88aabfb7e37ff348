"""Steps that treat each token's row alone. A row's length is a multiple of 16."""

import numpy as np

from ..lanes import WIDTH, kernel, load, sigmoid, splat, store, total
from .linear import Floats


@kernel
def layer_norm(x: Floats, weight: Floats, bias: Floats, epsilon: float) -> Floats:
    count, width = x.shape
    y = np.empty((count, width), np.float32)
    for first in range(0, count * width, width):
        summed = splat(0.0)
        squares = splat(0.0)
        for at in range(first, first + width, WIDTH):
            summed = summed + load(x, at)
        mean = splat(total(summed) / width)
        for at in range(first, first + width, WIDTH):
            squares = squares + (load(x, at) - mean) * (load(x, at) - mean)
        scale = splat(1 / np.sqrt(total(squares) / width + epsilon))
        for at in range(0, width, WIDTH):
            store(y, first + at, (load(x, first + at) - mean) * scale * load(weight, at) + load(bias, at))
    return y


@kernel
def gelu(x: Floats) -> Floats:
    """Apply GELU in place. A polynomial inside the sigmoid brings it within 0.000004 of the exact one."""
    for at in range(0, x.size, WIDTH):
        value = load(x, at)
        square = value * value
        slope = (splat(2.2819641e-6) * square - splat(6.1909923e-5)) * square - splat(2.4592661e-4)
        slope = (slope * square + splat(0.072931388)) * square + splat(1.5956584)
        store(x, at, value * sigmoid(value * slope))
    return x


@kernel
def gated_silu(x: Floats) -> Floats:
    """Return the SiLU of each row's first half, times its second half."""
    count = len(x)
    half = x.shape[1] // 2
    y = np.empty((count, half), np.float32)
    for row in range(count):
        for at in range(0, half, WIDTH):
            value = load(x, 2 * row * half + at)
            store(y, row * half + at, value * sigmoid(value) * load(x, (2 * row + 1) * half + at))
    return y
