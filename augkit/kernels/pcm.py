"""Unpacks and mixes samples, which numpy does slowly where they are interleaved or three bytes wide."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from augkit.kernels.framing import copy_samples
from augkit.kernels.jit import intrinsic, kernel
from augkit.kernels.lanes import LANES, VECTOR, lanes, load, locate, shuffle, splat, store

#: The samples of one channel that `add_channels` converts at a time.
RUN = 1024


@intrinsic
def _load_24_bit(typing: Any, raw: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = ir.VectorType(ir.IntType(8), 3 * LANES)
        pointer = builder.bitcast(
            locate(context, builder, raw, values[0], values[1], 3 * LANES), packed.as_pointer()
        )
        # Each sample becomes the upper three bytes of a little-endian int32, over a zero.
        picks = [pick for at in range(0, 3 * LANES, 3) for pick in (3 * LANES, at, at + 1, at + 2)]
        wide = shuffle(builder, builder.load(pointer, align=1), packed(None), picks)
        whole = builder.bitcast(wide, ir.VectorType(ir.IntType(32), LANES))
        return builder.fmul(builder.sitofp(whole, VECTOR), VECTOR(2.0**-31))

    return lanes(raw, types.intp), emit


@kernel(_nrt=False)
def unpack_24_bit(raw: np.ndarray, out: np.ndarray) -> None:
    """Little-endian samples of three bytes as float32, with full scale at 1."""
    vectored = len(out) - len(out) % LANES
    for n in range(0, vectored, LANES):
        store(out, n, _load_24_bit(raw, 3 * n))
    for n in range(vectored, len(out)):
        out[n] = (raw[3 * n] + 256.0 * raw[3 * n + 1] + 65536.0 * np.int8(raw[3 * n + 2])) * 2.0**-23


@kernel(_nrt=False)
def add_channels(
    address: int,
    size: int,
    stride: int,
    channel_stride: int,
    length: int,
    weights: np.ndarray,
    out: np.ndarray,
) -> float:
    """Put the channels' weighted sum into `out[:length]`. Return its energy over their mean energy.

    The samples lie at `address`, `size` bytes each. `out` needs 2 * RUN more values, as scratch space.
    """
    spare, zero = len(out) - RUN - LANES, splat(0.0)
    before = after = zero
    for first in range(0, length, RUN):
        count = min(RUN, length - first)
        for channel in range(len(weights)):
            copy_samples(address + channel * channel_stride, size, stride, length, 0, first, RUN, out, spare)
            weight = splat(weights[channel])
            for n in range(0, count, LANES):
                samples = load(out, spare + n)
                total = samples * weight + (load(out, first + n) if channel else zero)
                store(out, first + n, total)
                before = before + samples * samples
                if channel == len(weights) - 1:
                    after = after + total * total
    store(out, spare, before)
    store(out, spare + LANES, after)
    energy_before = energy_after = 0.0
    for lane in range(LANES):
        energy_before += out[spare + lane]
        energy_after += out[spare + LANES + lane]
    return energy_after * len(weights) / energy_before if energy_before else 1.0
