"""Resampling by FFT: overlapping blocks go to the spectrum at one length and come back at another.

The filter is real, so the real and the imaginary parts of one complex FFT carry two blocks without mixing
them. With a pair in each lane, BLOCKS blocks are resampled at a time.
"""

import numpy as np

from augkit.kernels.fft import POINT
from augkit.kernels.fft_steps import transform
from augkit.kernels.framing import copy_samples
from augkit.kernels.jit import kernel
from augkit.kernels.lanes import LANES, load, load_splat, store
from augkit.kernels.transpose import turn_square

BLOCKS = 2 * LANES
#: This many samples of each block are converted at a time, so that they stay in the fastest cache.
_RUN = 256
_PITCH = _RUN + LANES


def work_size(size_in: int, size_out: int) -> int:
    """The floats of scratch space that `resample_channel` needs."""
    return (size_in + size_out + 2 * LANES) * POINT + LANES * _PITCH


@kernel(_nrt=False)
def resample_channel(
    address: int,
    size: int,
    stride: int,
    length: int,
    start: int,
    size_in: int,
    hop_in: int,
    passes_in: np.ndarray,
    twiddles_in: np.ndarray,
    sources: np.ndarray,
    gains: np.ndarray,
    passes_out: np.ndarray,
    twiddles_out: np.ndarray,
    kept: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, whose length is a multiple of BLOCKS hops, from blocks that begin at sample `start`.

    The `length` samples lie at `address`, `size` bytes each, with silence around them. Point k of the second
    FFT is point `sources[k]` of the first times `gains[k]`, and its points `kept` are one hop of output.
    """
    hop_out = len(kept)
    # `work` holds the points of both FFTs on a cache line's boundary, and after them a tile of samples.
    first_fft = (-work.ctypes.data % 64) // 4
    second_fft = first_fft + (size_in + LANES) * POINT
    tile = second_fft + len(sources) * POINT
    for block in range(0, len(out) // hop_out, BLOCKS):
        for run in range(0, size_in, _RUN):
            count = min(_RUN, size_in - run)
            for part in range(2):
                for lane in range(LANES):
                    first = start + (block + 2 * lane + part) * hop_in + run
                    copy_samples(address, size, stride, length, 0, first, count, work, tile + lane * _PITCH)
                for n in range(0, count, LANES):
                    turn_square(
                        work, tile + n, _PITCH, work, first_fft + (run + n) * POINT + part * LANES, POINT
                    )
        transform(work, first_fft, passes_in, twiddles_in)

        for k in range(len(sources)):
            source, target, gain = (
                first_fft + sources[k] * POINT,
                second_fft + k * POINT,
                load_splat(gains, k),
            )
            store(work, target, load(work, source) * gain)
            store(work, target + LANES, load(work, source + LANES) * gain)
        transform(work, second_fft, passes_out, twiddles_out)

        for next_n in range(0, hop_out, LANES):
            n = min(next_n, hop_out - LANES)  # The last square overlaps the one before it.
            for part in range(2):
                for row in range(LANES):
                    store(
                        work,
                        tile + row * LANES,
                        load(work, second_fft + kept[n + row] * POINT + part * LANES),
                    )
                turn_square(work, tile, LANES, out, (block + part) * hop_out + n, 2 * hop_out)
