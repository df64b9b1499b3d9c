"""Rows on their way into a shard and out of it. numba has no float16, so those travel as their bits."""

from typing import Any

import numpy as np
from numba import types

from augkit.kernels.fast_math import bits_of, float_of
from augkit.kernels.jit import helper, intrinsic, kernel
from augkit.kernels.planes import fetch, move

F = np.float32
# Between float16 and float32 the exponent's bias differs by 112, and the mantissa by 13 bits.
_REBIAS = F(2.0**112)
STORED_TYPES = ("float32", "float16", "int16")
_STRETCH, _FETCH_AHEAD_BYTES = 256, 4096


@helper(forceinline=True)
def _widen(half: Any) -> Any:
    bits = np.int32(half)
    return float_of(np.int32((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13)) * _REBIAS


@kernel
def round_to_half(values: np.ndarray, halves: np.ndarray) -> None:
    """Round flat float32 `values` to float16 in place, and put the bits in `halves`.

    Sizes under 2**-14 become zero, and those that float16 cannot hold become infinite.
    """
    for i in range(values.size):
        bits = bits_of(values[i])
        size = np.int32(bits & 0x7FFFFFFF)
        rounded = np.int32((size + 0xFFF + (size >> 13 & 1) >> 13) - (112 << 10))
        half = np.int32((bits >> 16 & 0x8000) | (rounded if rounded >= 0x400 else 0))
        halves[i] = half
        values[i] = _widen(half) if rounded < 0x7C00 else F(np.inf)


@kernel(fastmath={"contract"})
def round_to_integers(values: np.ndarray, steps: float, integers: np.ndarray) -> float:
    """Round flat float32 `values` in place to multiples of 1 / `steps`, whose counts go in `integers`.

    If any passes full scale, all are turned down to fit. Returns that gain, or NaN if any is not finite.
    """
    largest = np.int32(0)
    for i in range(values.size):
        largest = max(largest, np.int32(bits_of(values[i]) & 0x7FFFFFFF))
    peak = float_of(largest)
    if not peak < np.inf:
        return np.nan
    gain = F(1) if peak <= 1 else F((steps - 1) / steps / peak)
    for i in range(values.size):
        whole = min(np.rint(values[i] * gain * F(steps)), F(steps - 1))
        integers[i], values[i] = np.int32(whole), whole * F(1 / steps)
    return float(gain)


@helper(forceinline=True)
def _ordered(bits: Any) -> Any:
    """Maps a float's bits to an integer with the same order, and back. Integer min and max vectorise."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@kernel(fastmath={"reassoc", "contract"})
def measure_planes(rows: np.ndarray, out: np.ndarray) -> bool:
    """(min, max, sum, sum of squares) of each plane of (rows, planes, cells). Whether all are finite."""
    finite = True
    for row in range(rows.shape[0]):
        for plane in range(rows.shape[1]):
            low, high, total, squares = np.int32(2**31 - 1), np.int32(-(2**31)), 0.0, 0.0
            for cell in range(rows.shape[2]):
                value = rows[row, plane, cell]
                rank = _ordered(bits_of(value))
                low, high = min(low, rank), max(high, rank)
                total += value
                squares += np.float64(value) * value
            out[row, plane, 0], out[row, plane, 1] = float_of(_ordered(low)), float_of(_ordered(high))
            out[row, plane, 2], out[row, plane, 3] = total, squares
            finite &= squares < np.inf
    return finite


@intrinsic
def _pointer(typing_context: Any, address: Any, kind: Any) -> Any:
    def cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(kind.dtype)(types.intp, kind), cast


@helper(forceinline=True)
def _stored(address: int, cell: int, kind: int) -> Any:
    if kind == 2:
        return F(_pointer(address, np.int16)[cell]) * F(2.0**-15)
    return _widen(_pointer(address, np.uint16)[cell]) if kind else _pointer(address, np.float32)[cell]


@kernel(_nrt=False)
def gather_rows(
    addresses: np.ndarray, kind: int, stride: int, shift: np.ndarray, scale: np.ndarray, out: np.ndarray
) -> None:
    """Fill (rows, planes, lines, cells) with `(stored - shift[plane]) / scale[plane]`.

    `kind` indexes `STORED_TYPES`. Each row starts at its address, and its lines are `stride` values apart.
    """
    rows, planes, lines, cells = out.shape
    size = 2 if kind else 4
    for row in range(rows):
        for plane in range(planes):
            less, over = shift[plane], scale[plane]
            for line in range(lines):
                source = addresses[row] + (plane * lines + line) * stride * size
                target = out[row, plane, line]
                if less == 0 and over == 1 and not kind:
                    move(target.ctypes.data, source, cells * size)  # A third faster than any loop.
                    continue
                for first in range(0, cells, _STRETCH):
                    part = target[first : first + _STRETCH]
                    fetch(source + first * size + _FETCH_AHEAD_BYTES, _STRETCH * size)
                    for cell in range(part.size):
                        part[cell] = (_stored(source + first * size, cell, kind) - less) / over
