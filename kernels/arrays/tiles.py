"""The innermost step of a matrix product: one small tile of the result, summed in registers."""

from itertools import product
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..lanes import broadcast, call, element, intrinsic
from .processor import processor

ROWS = 8
COLUMNS = 32


@intrinsic
def tile(_: Any, a: Any, a_place: Any, b: Any, b_place: Any, steps: Any, out: Any, out_place: Any) -> Any:
    """Set out[row, column] to the sum over steps of a[row, step] * b[step, column].

    A place is a flat index and its strides: (first, row, step) in `a`, (first, step) in `b`, (first, row) in `out`.
    An int32 element packs four bytes, signed in `a` and unsigned in `b`, whose products are summed.
    """
    lanes = processor().lanes
    is_float = a.dtype == types.float32
    floats = ir.VectorType(ir.FloatType(), lanes)
    vector = floats if is_float else ir.VectorType(ir.IntType(32), lanes)
    # The tile is done in parts, each with as many sums as the registers hold.
    rows = ROWS if lanes == 16 else ROWS // 2
    columns = 2 * lanes

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def address(n: int, offset: int, *counts: Any) -> Any:
            """Return an address in the array args[n]: its place, args[n + 1], plus `counts` strides and `offset`."""
            index, *strides = cgutils.unpack_tuple(builder, args[n + 1])
            for count, stride in zip(counts, strides, strict=True):
                index = builder.add(index, builder.mul(stride, stride.type(count) if type(count) is int else count))
            return element(context, builder, signature.args[n], args[n], builder.add(index, index.type(offset)))

        for top, left in product(range(0, ROWS, rows), range(0, COLUMNS, columns)):
            part_rows = range(top, top + rows)
            part_columns = range(left, left + columns, lanes)
            sums = {at: cgutils.alloca_once_value(builder, vector(None)) for at in product(part_rows, part_columns)}
            with cgutils.for_range(builder, args[4]) as step:
                rights = [
                    builder.load(builder.bitcast(address(2, column, step.index), vector.as_pointer()), align=4)
                    for column in part_columns
                ]
                for row in part_rows:
                    one = broadcast(builder, builder.load(address(0, 0, row, step.index)), lanes)
                    for column, right in zip(part_columns, rights, strict=True):
                        total = sums[row, column]
                        builder.store(_add_product(builder, builder.load(total), one, right), total)
            for (row, column), total in sums.items():
                result = builder.load(total) if is_float else builder.sitofp(builder.load(total), floats)
                builder.store(result, builder.bitcast(address(5, column, row), floats.as_pointer()), align=4)
        return context.get_dummy_value()

    three = types.UniTuple(types.intp, 3)
    two = types.UniTuple(types.intp, 2)
    return types.void(a, three, b, two, types.intp, out, two), build


def _add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """Build total + a * b. For integers, each lane sums the products of its four bytes."""
    vector = total.type
    lanes = total.type.count
    if isinstance(vector.element, ir.FloatType):
        return call(builder, f"llvm.fmuladd.v{lanes}f32", vector, a, b, total)
    signed, unsigned = (builder.bitcast(operand, ir.VectorType(ir.IntType(8), 4 * lanes)) for operand in (a, b))
    if processor().has_vnni:
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", vector, total, unsigned, signed)
    # Pairs are first summed in 16 bits, so `b` must stay under 128.
    name = "llvm.x86.avx512.{}.512" if lanes == 16 else "llvm.x86.avx2.{}"
    shorts = ir.VectorType(ir.IntType(16), 2 * lanes)
    pairs = call(builder, name.format("pmaddubs.w" if lanes == 16 else "pmadd.ub.sw"), shorts, unsigned, signed)
    fours = call(
        builder, name.format("pmaddw.d" if lanes == 16 else "pmadd.wd"), vector, pairs, shorts([1] * 2 * lanes)
    )
    return builder.add(total, fours)
