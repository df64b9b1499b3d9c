"""A numba type for one vector register of float32 values, over LLVM's portable vectors.

An `@intrinsic` runs while a kernel compiles. It returns its types and an `emit` function, which writes the
instructions. Vectors are loaded from and stored to C-contiguous float32 arrays. Those of a float64 array
have as many lanes, and so take two registers.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_model, type_callable

from augkit.kernels.jit import config, intrinsic

CPU_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in CPU_FEATURES else 8

VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WIDE = ir.VectorType(ir.DoubleType(), LANES)
_WHOLE = ir.VectorType(ir.IntType(32), LANES)
#: Lets a product and a sum become one instruction, and allows nothing else of "fast math".
FUSE = ("contract",)


class _LanesType(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"Lanes{LANES}x{bits}")


lanes, _wide_lanes = _LanesType(32), _LanesType(64)
register_model(_LanesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _WIDE if kind.bits == 64 else VECTOR)
)


def _lanes_of(array: Any) -> _LanesType:
    return _wide_lanes if array.dtype == types.float64 else lanes


def _converted(builder: Any, vector: Any, kind: Any) -> Any:
    if vector.type == kind:
        return vector
    return builder.fpext(vector, kind) if kind == _WIDE else builder.fptrunc(vector, kind)


def _define(operation: Any, instruction: str) -> None:
    def result(a: Any, b: Any) -> Any:
        return max(a, b, key=lambda kind: kind.bits) if {a, b} <= {lanes, _wide_lanes} else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return getattr(builder, instruction)(*(_converted(builder, v, kind) for v in values), flags=FUSE)

    type_callable(operation)(lambda context: result)
    lower_builtin(operation, _LanesType, _LanesType)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def shuffle(builder: Any, first: Any, second: Any, picks: Sequence[int]) -> Any:
    """The lanes `picks` of two vectors laid end to end."""
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    )


def transposed(builder: Any, square: Sequence[Any]) -> list[Any]:
    """The columns of LANES vectors, by swapping the off-diagonal blocks of each size in turn."""
    rows = list(square)
    for block in (1 << bit for bit in range(LANES.bit_length() - 1)):
        low = [lane + LANES - block if lane & block else lane for lane in range(LANES)]
        high = [pick + block for pick in low]
        for row in (row for row in range(LANES) if not row & block):
            pair = rows[row], rows[row + block]
            rows[row], rows[row + block] = shuffle(builder, *pair, low), shuffle(builder, *pair, high)
    return rows


def broadcast(builder: Any, number: Any) -> Any:
    """One number in every lane."""
    vector = builder.insert_element(
        ir.VectorType(number.type, LANES)(ir.Undefined), number, ir.IntType(32)(0)
    )
    return shuffle(builder, vector, vector, [0] * LANES)


def locate(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any = LANES) -> Any:
    """A pointer to `count` values from a flat index on. Honours numba's bounds-checking switch."""
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(
            index, builder.sub(index.type(count) if isinstance(count, int) else count, index.type(1))
        )
        for end in (index, last):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


def _vector_at(pointer: Any) -> Any:
    return _WIDE if pointer.type.pointee == ir.DoubleType() else VECTOR


def read(builder: Any, pointer: Any) -> Any:
    """The vector at a pointer."""
    return builder.load(builder.bitcast(pointer, _vector_at(pointer).as_pointer()), align=4)


def write(builder: Any, pointer: Any, vector: Any) -> None:
    """Put a vector at a pointer."""
    kind = _vector_at(pointer)
    builder.store(_converted(builder, vector, kind), builder.bitcast(pointer, kind.as_pointer()), align=4)


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return lanes(types.float32), lambda context, builder, signature, values: broadcast(builder, values[0])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return read(builder, locate(context, builder, array, *values))

    return _lanes_of(array)(array, types.intp), emit


@intrinsic
def load_splat(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(builder, builder.load(locate(context, builder, array, values[0], values[1], 1)))

    return _lanes_of(array)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array.flat[index : index + LANES] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        write(builder, locate(context, builder, array, *values[:2]), values[2])

    return types.void(array, types.intp, vector), emit


@intrinsic
def store_first(typing: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """`array.flat[index : index + count] = vector[:count]`, for a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        count, vector = values[2], _converted(builder, values[3], VECTOR)
        pointer = locate(context, builder, array, *values[:3])
        with builder.if_else(builder.icmp_signed("==", count, count.type(LANES)), likely=True) as (
            whole,
            part,
        ):
            with whole:
                write(builder, pointer, vector)
            with part:
                copy = cgutils.alloca_once_value(builder, vector)
                cgutils.raw_memcpy(builder, pointer, copy, count, 4)

    return types.void(array, types.intp, types.intp, vector), emit


@intrinsic
def single(typing: Any, vector: Any) -> Any:
    """The lanes as float32."""
    return lanes(vector), lambda context, builder, signature, values: _converted(builder, values[0], VECTOR)


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), values
        )

    return lanes(lanes), emit


@intrinsic
def any_nonzero(typing: Any, vector: Any) -> Any:
    """Whether a lane is not zero. NaN counts."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(
            builder.fcmp_unordered("!=", values[0], values[0].type(0.0)), ir.IntType(LANES)
        )
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), emit


@intrinsic
def decibels(typing: Any, power: Any, floor: Any) -> Any:
    """`max(10 * log10(power), floor)`, to float32's precision."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # power = 2**exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
        bits = builder.bitcast(values[0], _WHOLE)
        exponent = builder.ashr(builder.sub(bits, _WHOLE(0x3F3504F3)), _WHOLE(23))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, _WHOLE(23))), VECTOR)
        # ln(mantissa) = 2 * (x + x**3/3 + x**5/5 + ...)
        x = builder.fdiv(builder.fsub(mantissa, VECTOR(1.0)), builder.fadd(mantissa, VECTOR(1.0)))
        square, per_neper = builder.fmul(x, x), 20 / math.log(10)
        series = VECTOR(per_neper / 7)
        for odd in (5, 3, 1):
            series = builder.fadd(
                builder.fmul(series, square, flags=FUSE), VECTOR(per_neper / odd), flags=FUSE
            )
        octaves = builder.fmul(builder.sitofp(exponent, VECTOR), VECTOR(10 * math.log10(2)), flags=FUSE)
        level, floor = (
            builder.fadd(octaves, builder.fmul(series, x), flags=FUSE),
            broadcast(builder, values[1]),
        )
        return builder.select(builder.fcmp_ordered(">", level, floor), level, floor)

    return lanes(lanes, types.float32), emit
