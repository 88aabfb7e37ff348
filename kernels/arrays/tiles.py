"""The innermost step of a matrix product: one small tile of the result, summed in registers."""

from itertools import product
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..lanes import broadcast, call, element, intrinsic
from .processor import processor

ROWS, COLUMNS = 8, 32


@intrinsic
def tile(_: Any, a: Any, a_place: Any, b: Any, b_place: Any, steps: Any, out: Any, out_place: Any) -> Any:
    """out[row, column] = the sum over steps of a[row, step] * b[step, column].

    A place is a flat index and its strides: (first, row, step) in `a`, (first, step) in `b`, (first, row) in `out`.
    An int32 element packs four bytes, signed in `a` and unsigned in `b`, whose products are summed.
    """
    lanes, is_float = processor().lanes, a.dtype == types.float32
    floats = ir.VectorType(ir.FloatType(), lanes)
    vector = floats if is_float else ir.VectorType(ir.IntType(32), lanes)
    rows, columns = (ROWS if lanes == 16 else ROWS // 2), 2 * lanes  # as many sums as the registers hold

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def address(n: int, offset: int, *counts: Any) -> Any:
            """In the array args[n], whose place follows it."""
            index, *strides = cgutils.unpack_tuple(builder, args[n + 1])
            for count, stride in zip(counts, strides, strict=True):
                index = builder.add(index, builder.mul(stride, stride.type(count) if type(count) is int else count))
            return element(context, builder, signature.args[n], args[n], builder.add(index, index.type(offset)))

        for top, left in product(range(0, ROWS, rows), range(0, COLUMNS, columns)):
            own_rows, own_columns = range(top, top + rows), range(left, left + columns, lanes)
            sums = {at: cgutils.alloca_once_value(builder, vector(None)) for at in product(own_rows, own_columns)}
            with cgutils.for_range(builder, args[4]) as step:
                rights = [
                    builder.load(builder.bitcast(address(2, column, step.index), vector.as_pointer()), align=4)
                    for column in own_columns
                ]
                for row in own_rows:
                    one = broadcast(builder, builder.load(address(0, 0, row, step.index)), lanes)
                    for column, right in zip(own_columns, rights, strict=True):
                        total = sums[row, column]
                        builder.store(_add_product(builder, builder.load(total), one, right), total)
            for (row, column), total in sums.items():
                result = builder.load(total) if is_float else builder.sitofp(builder.load(total), floats)
                builder.store(result, builder.bitcast(address(5, column, row), floats.as_pointer()), align=4)
        return context.get_dummy_value()

    three, two = types.UniTuple(types.intp, 3), types.UniTuple(types.intp, 2)
    return types.void(a, three, b, two, types.intp, out, two), build


def _add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    vector, lanes = total.type, total.type.count
    if isinstance(vector.element, ir.FloatType):
        return call(builder, f"llvm.fmuladd.v{lanes}f32", vector, a, b, total)
    signed, unsigned = (builder.bitcast(own, ir.VectorType(ir.IntType(8), 4 * lanes)) for own in (a, b))
    if processor().has_vnni:
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", vector, total, unsigned, signed)
    # Pairs are first summed in 16 bits, so `b` must stay under 128.
    name, shorts = (
        "llvm.x86.avx512.{}.512" if lanes == 16 else "llvm.x86.avx2.{}",
        ir.VectorType(ir.IntType(16), 2 * lanes),
    )
    pairs = call(builder, name.format("pmaddubs.w" if lanes == 16 else "pmadd.ub.sw"), shorts, unsigned, signed)
    fours = call(
        builder, name.format("pmaddw.d" if lanes == 16 else "pmadd.wd"), vector, pairs, shorts([1] * 2 * lanes)
    )
    return builder.add(total, fours)
