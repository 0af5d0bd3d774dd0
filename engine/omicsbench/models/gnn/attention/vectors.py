"""A numba type of 16 floats that LLVM keeps in SIMD registers.

Left to itself, numba vectorises neither loops this short nor `exp`. The kernels are written in this
type instead, and LLVM fits it to whatever registers the processor has.

An intrinsic is called with the types of its arguments. It returns its signature and a function
`emit`, which gets their values and writes the LLVM instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from omicsbench.models.gnn.attention.plain import HASH, HASH_SHIFTS, UNUSED_BITS

WIDTH = 16  # lanes in a vector

intrinsic: Any = extending.intrinsic  # its stubs misread these signatures

_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_ALIGNMENT = 4  # bytes: a row is only known to be aligned as one float32 is
_FUSE = ["contract"]  # lets a product and a sum become one instruction

# Of the float32 `exp`.
_EXP_FLOOR = -60  # lower arguments count as this, which keeps results short of denormals
_SERIES_ORDER = 6  # the last power in the Taylor series
_EXPONENT_BIAS = 127
_MANTISSA_BITS = 23


class Vector(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector_type = context.get_value_type(Vector(array_type.dtype))
    first_row = builder.bitcast(data, vector_type.as_pointer())
    return builder.gep(first_row, [row])


def _constant(vector_type: ir.VectorType, value: float) -> ir.Constant:
    return ir.Constant(vector_type, [value] * WIDTH)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), None)
    in_first_lane = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(in_first_lane, empty, _constant(_INTEGERS, 0))


@intrinsic
def load(typing_context: Any, array_type: Any, row_type: Any) -> Any:
    """A row of a contiguous [rows, WIDTH] array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, row = arguments
        address = _address(context, builder, array_type, array, row)
        return builder.load(address, align=_ALIGNMENT)

    vector_type = Vector(array_type.dtype)
    return vector_type(array_type, types.int64), emit


@intrinsic
def store(typing_context: Any, array_type: Any, row_type: Any, vector_type: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, row, vector = arguments
        address = _address(context, builder, array_type, array, row)
        builder.store(vector, address, align=_ALIGNMENT)

    return types.void(array_type, types.int64, Vector(array_type.dtype)), emit


@intrinsic
def full(typing_context: Any, array_type: Any, value_type: Any) -> Any:
    """A value in every lane, in the precision of an array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, value = arguments
        return _broadcast(builder, value)

    vector_type = Vector(array_type.dtype)
    return vector_type(array_type, array_type.dtype), emit


@intrinsic
def if_greater(
    typing_context: Any, left_type: Vector, right_type: Vector, then_type: Vector, else_type: Vector
) -> Any:
    """In each lane, `then if left > right else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, then, otherwise = arguments
        is_greater = builder.fcmp_ordered(">", left, right)
        return builder.select(is_greater, then, otherwise)

    return left_type(left_type, left_type, left_type, left_type), emit


@intrinsic
def if_kept(
    typing_context: Any, counter_type: Any, seed_type: Any, threshold_type: Any, vector_type: Vector
) -> Any:
    """The vector where the hash of `counter`, `counter + 1` ... keeps the lane, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter, seed, threshold, vector = arguments
        counters = _broadcast(builder, counter)
        seeds = _broadcast(builder, seed)
        thresholds = _broadcast(builder, threshold)
        counters = builder.add(counters, ir.Constant(_INTEGERS, list(range(WIDTH))))

        hashed = builder.mul(counters, _constant(_INTEGERS, HASH[0]))
        hashed = builder.add(hashed, seeds)
        for shift, multiplier in zip(HASH_SHIFTS, HASH[1:], strict=True):
            shifted = builder.lshr(hashed, _constant(_INTEGERS, shift))
            hashed = builder.xor(hashed, shifted)
            hashed = builder.mul(hashed, _constant(_INTEGERS, multiplier))

        top_bits = builder.lshr(hashed, _constant(_INTEGERS, UNUSED_BITS))
        is_kept = builder.icmp_unsigned(">=", top_bits, thresholds)
        return builder.select(is_kept, vector, _constant(vector.type, 0))

    return vector_type(types.uint32, types.uint32, types.uint32, vector_type), emit


@intrinsic
def exp(typing_context: Any, vector_type: Vector) -> Any:
    """For arguments up to about 0. In float32 it stops falling at `_EXP_FLOOR`."""
    emit = _emit_exp_by_series if vector_type.dtype == types.float32 else _emit_exp_through_libm
    return vector_type(vector_type), emit


def _emit_exp_through_libm(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (x,) = arguments
    function_type = ir.FunctionType(x.type, [x.type])
    name = f"llvm.exp.v{WIDTH}f64"
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, [x])


def _emit_exp_by_series(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """e^x = 2^n e^r, for the whole n nearest x / ln 2: r is small, and 2^n is an exponent."""
    (x,) = arguments
    floats = x.type
    floor = _constant(floats, _EXP_FLOOR)
    x = builder.select(builder.fcmp_ordered("<", x, floor), floor, x)

    # With a half added, truncation rounds to the nearest whole number.
    in_base_two = builder.fmul(x, _constant(floats, 1 / math.log(2)))
    biased = builder.fadd(in_base_two, _constant(floats, _EXPONENT_BIAS + 0.5))
    exponent = builder.fptosi(biased, _INTEGERS)
    n = builder.fsub(builder.sitofp(exponent, floats), _constant(floats, _EXPONENT_BIAS))
    n_ln_two = builder.fmul(n, _constant(floats, math.log(2)), flags=_FUSE)
    r = builder.fsub(x, n_ln_two, flags=_FUSE)

    # e^r, by Horner's rule.
    series = _constant(floats, 1 / math.factorial(_SERIES_ORDER))
    for order in reversed(range(_SERIES_ORDER)):
        coefficient = _constant(floats, 1 / math.factorial(order))
        series = builder.fmul(series, r, flags=_FUSE)
        series = builder.fadd(series, coefficient, flags=_FUSE)

    exponent_bits = builder.shl(exponent, _constant(_INTEGERS, _MANTISSA_BITS))
    power_of_two = builder.bitcast(exponent_bits, floats)
    return builder.fmul(series, power_of_two)


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Make Python's `operators` on two vectors of one type stand for an LLVM instruction."""

    @intrinsic
    def apply(typing_context: Any, left_type: Vector, right_type: Vector) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            left, right = arguments
            return getattr(builder, instruction)(left, right, flags=_FUSE)

        return left_type(left_type, left_type), emit

    # Not annotated, since numba compares this signature with the lambda's.
    def implementation(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, Vector) and left == right:
            return lambda left, right: apply(left, right)
        return None

    for python_operator in operators:
        overload(python_operator)(implementation)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
