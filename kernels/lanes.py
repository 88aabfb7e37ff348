"""A SIMD value of 16 floats for Numba.

Numba's own vectoriser keeps a kernel's accumulators in memory. An explicit LLVM
vector stays in registers, and LLVM splits it to suit the processor at hand.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from .cache import compile_cached

WIDTH = 16
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic  # drops the first parameter
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function for one thread. It lets go of the interpreter, so that threads can run it side by side."""
    return compile_cached(function, nogil=True, error_model="numpy")


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)  # type: ignore[no-untyped-call]


def element(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """Return the address of an element of a contiguous array, counted as if the array were flat."""
    return builder.gep(cgutils.create_struct_proxy(kind)(context, builder, value=array).data, [index])


def broadcast(builder: Any, value: Any, count: int) -> Any:
    """Make a vector of `count` copies of a value."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


def call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any = _VECTOR) -> Any:
    """Return a pointer to the vector that starts at args[0][args[1]], where args[0] is an array."""
    return builder.bitcast(element(context, builder, signature.args[0], *args[:2]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Load array[index : index + WIDTH] of a flat float32 array, with no check of the index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store the lanes in array[index : index + WIDTH] of a flat float32 array, with no check of the index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), build


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Put one number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(builder, args[0], WIDTH)

    return _LANES(types.float32), build


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store lanes that hold whole numbers from -128 to 255 into an array of bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        small = builder.trunc(builder.fptosi(args[2], _INTEGERS), ir.VectorType(ir.IntType(8), WIDTH))
        builder.store(small, _address(context, builder, signature, args, small.type), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), build


def _lanewise(count: int, make: Callable[..., Any], result: Any = _LANES) -> Callable[..., Any]:
    """Make a Numba function of `count` SIMD values, one or two, whose instructions `make` builds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return make(builder, *args)

    if count == 1:
        return intrinsic(lambda _, a: (result(_LANES), build))
    return intrinsic(lambda _, a, b: (result(_LANES, _LANES), build))


def _constant(value: float) -> Any:
    return _VECTOR([value] * WIDTH)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _swapped(builder: Any, x: Any, distance: int) -> Any:
    """Swap each lane with the lane whose number differs from it only in the bit `distance`."""
    return builder.shuffle_vector(x, x, _INTEGERS([lane ^ distance for lane in range(WIDTH)]))


def _across(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Make a Numba function that combines all the lanes of a value into one number."""

    def make(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, _swapped(builder, x, distance))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _lanewise(1, make, types.float32)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, a, b, c)


def _hadamard(builder: Any, x: Any) -> Any:
    """Build the product of the 16 lanes with a Hadamard matrix, in four rounds of butterflies."""
    for distance in (1, 2, 4, 8):
        signs = _VECTOR([-1.0 if lane & distance else 1.0 for lane in range(WIDTH)])
        x = _multiply_add(builder, x, signs, _swapped(builder, x, distance))
    return x


_ROUNDER = _constant(1.5 * 2**23)  # Adding it pushes the fraction out, and leaves the whole part in the low bits.
_POWER_OF_TWO = (0.0013395402, 0.0096708678, 0.055503404, 0.2402221, 0.6931472, 1.0)  # fitted from -0.5 to 0.5


def _exp(builder: Any, x: Any) -> Any:
    """Build e to the power of x, right to 6 digits.

    It stops at 2 to the power of ±60, which keeps products clear of slow, tiny numbers.
    """
    x = _larger(builder, builder.fmul(x, _constant(1.442695041)), _constant(-60.0))
    x = builder.select(builder.fcmp_ordered("<", x, _constant(60.0)), x, _constant(60.0))
    whole = builder.fadd(x, _ROUNDER)
    fraction = builder.fsub(x, builder.fsub(whole, _ROUNDER))
    power = _constant(_POWER_OF_TWO[0])
    for coefficient in _POWER_OF_TWO[1:]:
        power = _multiply_add(builder, power, fraction, _constant(coefficient))
    exponent = builder.shl(builder.bitcast(whole, _INTEGERS), _INTEGERS([23] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTEGERS), exponent), _VECTOR)


total = _across(lambda builder, a, b: builder.fadd(a, b))
largest = _across(_larger)
maximum = _lanewise(2, _larger)
magnitude = _lanewise(1, lambda builder, x: call(builder, f"llvm.fabs.v{WIDTH}f32", _VECTOR, x))
rounded = _lanewise(1, lambda builder, x: builder.fsub(builder.fadd(x, _ROUNDER), _ROUNDER))
hadamard = _lanewise(1, _hadamard)  # the lanes, times a Hadamard matrix of ones and minus ones
exp = _lanewise(1, _exp)
sigmoid = _lanewise(
    1, lambda builder, x: builder.fdiv(_constant(1.0), builder.fadd(_constant(1.0), _exp(builder, builder.fneg(x))))
)


def _define(operation: Any, instruction: str) -> None:
    """Make one of Python's operators work on two SIMD values, as this instruction of LLVM's."""
    apply = _lanewise(2, lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    @overload(operation)
    def on_lanes(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if a == b == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
