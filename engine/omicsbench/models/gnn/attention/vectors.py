"""A numba type of 16 floats that LLVM keeps in SIMD registers.

Left to itself, numba vectorises neither loops this short nor `exp`. The kernels are written in this
type instead, and LLVM fits it to whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from omicsbench.models.gnn.attention.plain import HASH

WIDTH = 16

intrinsic: Any = extending.intrinsic  # its stubs misread these signatures

_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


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
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _all(vector: ir.VectorType, value: float) -> ir.Constant:
    return ir.Constant(vector, [value] * WIDTH)


def _splat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _all(_INTEGERS, 0))


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous [rows, WIDTH] array, unchecked."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, array, *given), align=4)

    return Vector(array.dtype)(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Vector) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        builder.store(given[2], _address(context, builder, array, *given[:2]), align=4)

    return types.void(array, types.int64, Vector(array.dtype)), emit


@intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, in the precision of the array `like`."""
    return Vector(like.dtype)(like, like.dtype), lambda _, builder, __, given: _splat(
        builder, given[1]
    )


@intrinsic
def if_greater(_: Any, a: Vector, b: Vector, then: Vector, otherwise: Vector) -> Any:
    def emit(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *given[:2]), *given[2:])

    return a(a, a, a, a), emit


@intrinsic
def if_kept(_: Any, counter: Any, seed: Any, threshold: Any, then: Vector) -> Any:
    """`then` where the hash of `counter`, `counter + 1` ... keeps the lane, and 0 elsewhere."""

    def emit(_: Any, builder: Any, __: Any, given: Any) -> Any:
        counters, seeds, thresholds = (_splat(builder, scalar) for scalar in given[:3])
        x = builder.add(counters, ir.Constant(_INTEGERS, list(range(WIDTH))))
        x = builder.add(builder.mul(x, _all(_INTEGERS, HASH[0])), seeds)
        for shift, multiplier in zip((16, 13), HASH[1:], strict=True):
            x = builder.xor(x, builder.lshr(x, _all(_INTEGERS, shift)))
            x = builder.mul(x, _all(_INTEGERS, multiplier))
        kept = builder.icmp_unsigned(">=", builder.lshr(x, _all(_INTEGERS, 8)), thresholds)
        return builder.select(kept, given[3], _all(given[3].type, 0))

    return then(types.uint32, types.uint32, types.uint32, then), emit


@intrinsic
def exp(_: Any, x: Vector) -> Any:
    """For arguments up to about 0. In float32 it stops falling at e^-60, short of denormals."""

    def through_libm(_: Any, builder: Any, __: Any, given: Any) -> Any:
        kind = ir.FunctionType(given[0].type, [given[0].type])
        name = f"llvm.exp.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

    def by_series(_: Any, builder: Any, __: Any, given: Any) -> Any:
        # e^x = 2^n e^r, for the whole n nearest x / ln 2: r is small, and 2^n is an exponent.
        floats = given[0].type
        floor = _all(floats, -60)
        x = builder.select(builder.fcmp_ordered("<", given[0], floor), floor, given[0])
        shifted = builder.fadd(builder.fmul(x, _all(floats, 1 / math.log(2))), _all(floats, 127.5))
        exponent = builder.fptosi(shifted, _INTEGERS)
        n = builder.fsub(builder.sitofp(exponent, floats), _all(floats, 127))
        r = builder.fsub(x, builder.fmul(n, _all(floats, math.log(2)), flags=_FUSE), flags=_FUSE)
        series = _all(floats, 1 / math.factorial(6))
        for order in range(5, -1, -1):
            term = _all(floats, 1 / math.factorial(order))
            series = builder.fadd(builder.fmul(series, r, flags=_FUSE), term, flags=_FUSE)
        power = builder.bitcast(builder.shl(exponent, _all(_INTEGERS, 23)), floats)
        return builder.fmul(series, power)

    return x(x), by_series if x.dtype == types.float32 else through_libm


_FUSE = ["contract"]  # lets a product and a sum become one instruction


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Vector, b: Vector) -> Any:
        return a(a, a), lambda _, builder, __, given: getattr(builder, instruction)(
            *given, flags=_FUSE
        )

    def implementation(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) and a == b else None

    for one in operators:
        overload(one)(implementation)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
