"""Choices, angles and transposition on whole vectors. Angles are counted in turns."""

import math
from typing import Any

from numba import types

from augkit.kernels.jit import helper, intrinsic
from augkit.kernels.lanes import LANES, lanes, locate, read, splat, transposed, write

#: Adding this to a float32 below 2**22 leaves no room for its fraction.
_ROUNDER = 1.5 * 2**23
#: A minimax fit of atan(x) / x as a polynomial in x², for x from 0 to 1, to 1e-5.
_ARCTANGENT = tuple(term / math.tau for term in (0.0208351, -0.085133, 0.180141, -0.3302995, 0.999866))
_SINE = tuple((-1) ** n * math.pi ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(4, -1, -1))
_COSINE = tuple((-1) ** n * math.pi ** (2 * n) / math.factorial(2 * n) for n in range(5, -1, -1))


@intrinsic
def where_above(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return lanes(lanes, lanes, lanes, lanes), emit


@intrinsic
def divided(typing: Any, a: Any, b: Any) -> Any:
    """`a / b`."""
    return lanes(lanes, lanes), lambda context, builder, signature, values: builder.fdiv(*values)


@intrinsic
def transpose(typing: Any, source: Any, starts: Any, offset: Any, target: Any, at: Any) -> Any:
    """Store at `target[at:]` the columns of the LANES vectors that lie at `source[starts + offset]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, table, offset, out, at = values
        number, rows = at.type, []
        for lane in range(LANES):
            start = builder.load(locate(context, builder, starts, table, number(lane), 1))
            rows.append(read(builder, locate(context, builder, source, array, builder.add(start, offset))))
        for lane, vector in enumerate(transposed(builder, rows)):
            write(
                builder, locate(context, builder, target, out, builder.add(at, number(lane * LANES))), vector
            )

    return types.void(source, starts, types.intp, target, types.intp), emit


@helper(forceinline=True)
def larger(a: Any, b: Any) -> Any:
    return where_above(a, b, a, b)


@helper(forceinline=True)
def smaller(a: Any, b: Any) -> Any:
    return where_above(a, b, b, a)


@helper(forceinline=True)
def wrapped(angle: Any) -> Any:
    """The same angle, between -1/2 and 1/2."""
    return angle - (angle + splat(_ROUNDER) - splat(_ROUNDER))


@helper(forceinline=True)
def _polynomial(terms: tuple[float, ...], x: Any) -> Any:
    total = splat(terms[0])
    for term in terms[1:]:
        total = total * x + splat(term)
    return total


@helper(forceinline=True)
def angle_of(real: Any, imag: Any) -> Any:
    """The angle of a complex number, between -1/2 and 1/2."""
    zero = splat(0.0)
    across, up = larger(real, zero - real), larger(imag, zero - imag)
    ratio = divided(smaller(across, up), larger(across, up) + splat(1e-30))
    angle = ratio * _polynomial(_ARCTANGENT, ratio * ratio)
    angle = where_above(up, across, splat(0.25) - angle, angle)
    angle = where_above(zero, real, splat(0.5) - angle, angle)
    return where_above(zero, imag, zero - angle, angle)


@helper(forceinline=True)
def cos_and_sin(angle: Any) -> tuple[Any, Any]:
    """By way of half the angle, where the series are short."""
    x = wrapped(angle)
    cos, sin = _polynomial(_COSINE, x * x), x * _polynomial(_SINE, x * x)
    return cos * cos - sin * sin, splat(2.0) * cos * sin
