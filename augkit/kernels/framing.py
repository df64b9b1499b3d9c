"""Brings consecutive frames of a waveform into the lanes of vectors."""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from augkit.kernels.jit import helper, intrinsic
from augkit.kernels.lanes import (
    LANES,
    VECTOR,
    load,
    load_splat,
    locate,
    read,
    shuffle,
    splat,
    store,
    transposed,
    write,
)

EMPHASIS = 0.97
#: The samples that are read where they lie, by their size in bytes: int16, float32 and float64.
_SAMPLE_TYPES = {2: ir.IntType(16), 4: ir.FloatType(), 8: ir.DoubleType()}


def _gather(builder: Any, address: Any, stride: Any, size: int, step: int | None) -> Any:
    """LANES samples as float32. `step` is the stride in samples, where it is known while compiling."""
    kind = _SAMPLE_TYPES[size]
    if step:
        run = ir.VectorType(kind, (LANES - 1) * step + 1)
        loaded = builder.load(builder.inttoptr(address, run.as_pointer()), align=1)
        samples = shuffle(builder, loaded, loaded, list(range(0, LANES * step, step)))
    else:
        samples = ir.VectorType(kind, LANES)(ir.Undefined)
        for lane in range(LANES):
            sample = builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)
            samples = builder.insert_element(samples, sample, ir.IntType(32)(lane))
            address = builder.add(address, stride)
    if size == 2:
        return builder.fmul(builder.sitofp(samples, VECTOR), VECTOR(2.0**-15))
    return samples if size == 4 else builder.fptrunc(samples, VECTOR)


@intrinsic
def _copy_vectors(typing: Any, address: Any, size: Any, stride: Any, count: Any, out: Any, at: Any) -> Any:
    """`count` vectors of samples into `out[at:]`. Sizes and strides are values, so one kernel serves all."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, size, stride, count, array, at = values
        number, done = size.type, builder.append_basic_block()
        # Mono, stereo and four interleaved channels get whole-vector loads.
        for case, step in product(_SAMPLE_TYPES, (1, 2, 4, None)):
            fits = builder.icmp_signed("==", size, number(case))
            if step:
                fits = builder.and_(fits, builder.icmp_signed("==", stride, number(case * step)))
            with builder.if_then(fits):
                with cgutils.for_range(builder, count) as loop:
                    first = builder.mul(loop.index, number(LANES))
                    source = builder.add(address, builder.mul(first, stride))
                    target = locate(context, builder, out, array, builder.add(at, first))
                    write(builder, target, _gather(builder, source, stride, case, step))
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)

    return types.void(types.intp, types.intp, types.intp, types.intp, out, types.intp), emit


@helper(_nrt=False)
def copy_samples(
    address: int,
    size: int,
    stride: int,
    length: int,
    mirror: int,
    first: int,
    count: int,
    out: np.ndarray,
    at: int,
) -> None:
    """`count` samples from `first` on into `out[at:]`. May spill LANES - 1.

    Outside 0..length there are zeros. With `mirror`, the first that many samples are reflected at both ends.
    """
    index, end = first, first + count
    while index < end:
        source = (
            index if not mirror or 0 <= index < mirror else -index if index < 0 else 2 * mirror - 2 - index
        )
        if 0 <= source < length:
            vectors = (length - index if length < end + LANES else end + LANES - 1 - index) // LANES
            vectors *= source == index
            # The last few samples and mirrored ones go one at a time, each filling a vector that the next
            # overwrites.
            step = stride if vectors else 0
            _copy_vectors(address + source * stride, size, step, vectors or 1, out, at + index - first)
            index += vectors * LANES or 1
        else:
            store(out, at + index - first, splat(0.0))
            near_mirror = mirror and source >= 0 and not 0 <= index < mirror - LANES
            index += 1 if near_mirror else -index if -LANES < index < 0 else LANES


@helper(_nrt=False)
def emphasise_frames(work: np.ndarray, at: int, window: np.ndarray) -> None:
    """Kaldi's steps on the transposed frames at `work[at:]`: remove the mean, pre-emphasise and window."""
    total = load(work, at)
    for n in range(1, len(window)):
        total = total + load(work, at + n * LANES)
    mean = total * splat(1 / len(window))
    previous = load(work, at) - mean
    for n in range(len(window)):
        sample = load(work, at + n * LANES) - mean
        store(work, at + n * LANES, (sample - previous * splat(EMPHASIS)) * load_splat(window, n))
        previous = sample


@intrinsic
def transpose_frames(
    typing: Any, work: Any, source: Any, pitch: Any, window: Any, n: Any, target: Any
) -> Any:
    """Window samples n..n+LANES of frames that start `pitch` apart, and store a vector for each."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, source, pitch, weights, n, target = values
        taper = read(builder, locate(context, builder, window, weights, n))
        rows = []
        for lane in range(LANES):
            index = builder.add(builder.add(source, n), builder.mul(pitch, pitch.type(lane)))
            rows.append(builder.fmul(read(builder, locate(context, builder, work, array, index)), taper))
        for sample, vector in enumerate(transposed(builder, rows)):
            index = builder.add(target, target.type(sample * LANES))
            write(builder, locate(context, builder, work, array, index), vector)

    return types.void(work, types.intp, types.intp, window, types.intp, types.intp), emit
