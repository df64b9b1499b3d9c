"""Small steps that several methods share. A plane is (bands, frames)."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from augkit.kernels.jit import helper, intrinsic, kernel

_CACHE_LINE_BYTES = 64
#: A plain copy crosses memory faster than any loop. So kernels copy this many cells,
#: and then change them in the cache.
CACHED_CELLS = 2**15
#: No level in dB is this low, except the minus infinity that a bare logarithm gives for silence.
NOTHING_DB = -1e30


@helper(forceinline=True)
def sounds(level: float, floor: float) -> bool:
    """Whether a level is neither padding nor digital silence."""
    return (level != floor) & bool(level > np.float32(NOTHING_DB))


@intrinsic
def move(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from one address to another."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
        cgutils.raw_memmove(builder, target, source, values[2], 1)

    return types.void(types.uintp, types.uintp, types.intp), emit


@intrinsic
def _prefetch(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for_writing, nearest_cache, as_data = map(cgutils.int32_t, (1, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            prefetch, [builder.inttoptr(values[0], cgutils.voidptr_t), for_writing, nearest_cache, as_data]
        )

    return types.void(types.intp), emit


@helper(forceinline=True)
def copy_row(row: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = row` for contiguous arrays of one type and size, which numba compiles and runs slowly."""
    if out.ctypes.data != row.ctypes.data:
        move(out.ctypes.data, row.ctypes.data, (row.size if row.size < out.size else out.size) * out.itemsize)


@helper(forceinline=True)
def fetch(address: int, size: int) -> None:
    """Start loading `size` bytes, so that using them will not wait. Any address is safe."""
    for offset in range(0, size, _CACHE_LINE_BYTES):
        _prefetch(address + offset)


@helper(forceinline=True)
def fetch_ahead(row: np.ndarray) -> None:
    """Start loading the row after the next."""
    size = row.size * row.itemsize
    fetch(np.intp(row.ctypes.data) + 2 * size, size)


@helper(forceinline=True)
def blend(ours: float, theirs: float, weight: float) -> float:
    """`weight * ours + (1 - weight) * theirs`, exact where the two are equal."""
    return theirs + weight * (ours - theirs)


@kernel(_nrt=False)
def count_frames_before_padding(values: np.ndarray, floor: float, out: np.ndarray) -> None:
    """For each example, the frames up to the last one in which any level is off the floor."""
    for example in range(values.shape[0]):
        frames = 0
        for plane in range(values.shape[1]):
            for band in range(values.shape[2]):
                end = values.shape[3]
                while end > frames and values[example, plane, band, end - 1] == floor:
                    end -= 1
                frames = end
        out[example] = frames
