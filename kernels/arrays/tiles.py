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
    An int32 element packs four bytes, signed in `a` and unsigned in `b`, whose products are summed. On a processor
    without VNNI, the steps must be even in number, and the bytes within ±63 in `a` and under 128 in `b`.
    """
    lanes = processor().lanes
    is_float = a.dtype == types.float32
    floats = ir.VectorType(ir.FloatType(), lanes)
    vector = floats if is_float else ir.VectorType(ir.IntType(32), lanes)
    # The tile is done in parts, each with as many sums as the registers hold.
    rows = ROWS if lanes == 16 else ROWS // 2
    columns = 2 * lanes
    together = 1 if is_float or processor().has_vnni else 2  # steps

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def address(n: int, offset: int, *counts: Any) -> Any:
            """Return an address in the array args[n]: its place, args[n + 1], plus `counts` strides and `offset`."""
            index, *strides = cgutils.unpack_tuple(builder, args[n + 1])
            for count, stride in zip(counts, strides, strict=True):
                index = builder.add(index, builder.mul(stride, stride.type(count) if type(count) is int else count))
            return element(context, builder, signature.args[n], args[n], builder.add(index, index.type(offset)))

        def vector_at(pointer: Any) -> Any:
            return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)

        for top, left in product(range(0, ROWS, rows), range(0, COLUMNS, columns)):
            part_rows = range(top, top + rows)
            part_columns = range(left, left + columns, lanes)
            sums = {at: cgutils.alloca_once_value(builder, vector(None)) for at in product(part_rows, part_columns)}
            with cgutils.for_range(builder, builder.sdiv(args[4], args[4].type(together))) as loop:
                first = builder.mul(loop.index, loop.index.type(together))
                these = [builder.add(first, first.type(n)) for n in range(together)]
                rights = {column: [vector_at(address(2, column, step)) for step in these] for column in part_columns}
                for row in part_rows:
                    lefts = [broadcast(builder, builder.load(address(0, 0, row, step)), lanes) for step in these]
                    for column in part_columns:
                        total = sums[row, column]
                        builder.store(_add_products(builder, builder.load(total), lefts, rights[column]), total)
            for (row, column), total in sums.items():
                result = builder.load(total) if is_float else builder.sitofp(builder.load(total), floats)
                builder.store(result, builder.bitcast(address(5, column, row), floats.as_pointer()), align=4)
        return context.get_dummy_value()

    three = types.UniTuple(types.intp, 3)
    two = types.UniTuple(types.intp, 2)
    return types.void(a, three, b, two, types.intp, out, two), build


def _add_products(builder: Any, total: Any, a: list[Any], b: list[Any]) -> Any:
    """Build total + a[0] * b[0] + …, for the steps that are taken together. An integer lane sums its four bytes."""
    vector = total.type
    lanes = total.type.count
    if isinstance(vector.element, ir.FloatType):
        return call(builder, f"llvm.fmuladd.v{lanes}f32", vector, a[0], b[0], total)
    as_bytes = ir.VectorType(ir.IntType(8), 4 * lanes)
    operands = [[builder.bitcast(each, as_bytes) for each in pair] for pair in zip(b, a, strict=True)]
    if processor().has_vnni:
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", vector, total, *operands[0])
    # Two steps' pairs of products are summed in 16 bits, which saves a quarter of the multiplications.
    name = "llvm.x86.avx512.{}.512" if lanes == 16 else "llvm.x86.avx2.{}"
    shorts = ir.VectorType(ir.IntType(16), 2 * lanes)
    multiply = name.format("pmaddubs.w" if lanes == 16 else "pmadd.ub.sw")
    fours = builder.add(*(call(builder, multiply, shorts, *pair) for pair in operands))
    eights = call(
        builder, name.format("pmaddw.d" if lanes == 16 else "pmadd.wd"), vector, fours, shorts([1] * 2 * lanes)
    )
    return builder.add(total, eights)
