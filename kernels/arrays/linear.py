"""x @ weight.T + bias, in float32 or in 8-bit integers.

A few of an encoder's channels are far larger than the rest, and would take all of a byte's range. So both sides are
first multiplied by a Hadamard matrix, which spreads each channel over 64 and leaves the product as it was.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lanes import (
    WIDTH,
    hadamard,
    kernel,
    largest,
    load,
    magnitude,
    maximum,
    rounded,
    splat,
    store,
    store_bytes,
    total,
)
from .processor import processor
from .tiles import COLUMNS, ROWS, tile

Floats = NDArray[np.float32]
Quantized = NDArray[np.int32]

_SPREAD = 4 * WIDTH
_BLOCK = 64  # rows, which stay in the cache while all the weights pass


class FloatLinear:
    """A linear layer in float32. It uses NumPy's BLAS, which knows every processor."""

    def __init__(self, weight: Floats, bias: Floats | None = None) -> None:
        self._weight = np.array(weight.T, order="C")
        self._bias = bias

    def __call__(self, x: Floats) -> Floats:
        y = x @ self._weight
        return y if self._bias is None else np.add(y, self._bias, out=y)


class Int8Linear:
    """A linear layer in 8-bit integers.

    Each token and each output has a scale, so a result doesn't depend on its batch.
    """

    def __init__(self, weight: Floats | Quantized, bias: Floats | None = None) -> None:
        """Make the layer from [output, input] floats, or from what `quantized` has made of those."""
        packed = weight if weight.dtype == np.int32 else quantized(weight)  # type: ignore[arg-type]
        panels = packed[:-1]
        outputs = packed.shape[1]
        self._inputs = 4 * len(panels)
        self._zero = zero_of_weights()
        self._panels = panels.reshape(-1, len(panels), COLUMNS)  # [panel, step, column]
        self._scales = packed[-1].view(np.float32)
        self._bias = np.zeros(outputs, np.float32) if bias is None else np.array(bias, np.float32)

    def __call__(self, x: Floats) -> Floats:
        if x.shape[1] != self._inputs:
            raise ValueError(f"expected rows of {self._inputs}, not of {x.shape[1]}")
        codes, scales, sums = _quantize(np.ascontiguousarray(x), 127)
        return _multiply(codes, scales, sums, len(x), self._panels, self._scales, self._bias, self._zero)


Linear = FloatLinear | Int8Linear


def zero_of_weights() -> int:
    """Return what is added to every weight, since the processor's instructions take unsigned ones."""
    return 128 if processor().has_vnni else 64


def quantized(weight: Floats) -> Quantized:
    """Round a layer's weights to bytes, and lay them out for this processor in one array, which can be saved.

    It is [inputs / 4 + 1, outputs]. The last row has the bits of each output's scale, and the rest is the panels.
    """
    outputs, inputs = weight.shape
    if outputs % COLUMNS or inputs % _SPREAD:
        raise ValueError(f"a weight's sides must be multiples of {COLUMNS} and {_SPREAD}, not {weight.shape}")
    zero = zero_of_weights()
    codes, scales, _ = _quantize(np.require(weight, np.float32, ["C", "W"]), zero - 1)
    unsigned = (codes.view(np.uint8) + np.uint8(zero)).view(np.int32).reshape(-1, COLUMNS, inputs // 4)
    packed = _aligned((inputs // 4 + 1, outputs))
    packed[:-1].reshape(-1, inputs // 4, COLUMNS)[...] = unsigned.transpose(0, 2, 1)
    packed[-1] = (scales / _SPREAD).view(np.int32)
    return packed


def _aligned(shape: tuple[int, int]) -> NDArray[np.int32]:
    """Make an empty array at an address at which none of its vectors lies across two lines of the cache."""
    size = shape[0] * shape[1]
    room = np.empty(size + WIDTH, np.int32)
    return room[-room.ctypes.data // 4 % WIDTH :][:size].reshape(shape)


@kernel
def _quantize(x: Floats, most: int) -> tuple[Any, Floats, Floats]:
    """Mix each row's channels with a Hadamard matrix, and round the row to bytes within ±most.

    Return the bytes, and each row's scale and sum of bytes. The rows are padded to a whole number of tiles with copies
    of the last.
    """
    count, width = x.shape
    padded = -(-count // ROWS) * ROWS
    codes = np.empty((padded, width), np.int8)
    spread = np.empty(width, np.float32)
    scales = np.empty(padded, np.float32)
    sums = np.empty(padded, np.float32)
    for row in range(padded):
        first = min(row, count - 1) * width
        peak = splat(1e-20)
        for at in range(0, width, _SPREAD):
            a = hadamard(load(x, first + at))
            b = hadamard(load(x, first + at + WIDTH))
            c = hadamard(load(x, first + at + 2 * WIDTH))
            d = hadamard(load(x, first + at + 3 * WIDTH))
            # Two rounds of butterflies mix the four blocks of 16 channels with one another.
            a, b = a + b, a - b
            c, d = c + d, c - d
            a, c = a + c, a - c
            b, d = b + d, b - d
            store(spread, at, a)
            store(spread, at + WIDTH, b)
            store(spread, at + 2 * WIDTH, c)
            store(spread, at + 3 * WIDTH, d)
            peak = maximum(peak, maximum(maximum(magnitude(a), magnitude(b)), maximum(magnitude(c), magnitude(d))))
        scales[row] = largest(peak) / most
        factor = splat(1 / scales[row])
        summed = splat(0.0)
        for at in range(0, width, WIDTH):
            whole = rounded(load(spread, at) * factor)
            store_bytes(codes, row * width + at, whole)
            summed = summed + whole
        sums[row] = total(summed)
    return codes, scales, sums


@kernel
def _multiply(
    codes: Any, scales: Floats, sums: Floats, count: int, panels: Any, weight_scales: Floats, bias: Floats, zero: int
) -> Floats:
    """Multiply `count` rows of bytes by the weights' panels, a tile at a time, and scale the result back to floats.

    `zero` was added to every weight to make it unsigned, so `zero` times a row's sum is taken off its products.
    """
    steps = panels.shape[1]
    outputs = len(bias)
    fours = codes.view(np.int32)
    y = np.empty((count, outputs), np.float32)
    products = np.empty((ROWS, COLUMNS), np.float32)
    for block in range(0, count, _BLOCK):
        for left in range(0, outputs, COLUMNS):
            for top in range(block, min(block + _BLOCK, count), ROWS):
                tile(fours, (top * steps, steps, 1), panels, (left * steps, COLUMNS), steps, products, (0, COLUMNS))
                for row in range(top, min(top + ROWS, count)):
                    excess = splat(sums[row] * zero)
                    scale = splat(scales[row])
                    for column in range(0, COLUMNS, WIDTH):
                        exact = load(products, (row - top) * COLUMNS + column) - excess
                        value = exact * scale * load(weight_scales, left + column) + load(bias, left + column)
                        store(y, row * outputs + left + column, value)
    return y
