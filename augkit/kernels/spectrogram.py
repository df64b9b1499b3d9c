"""The fused spectrogram: LANES frames at a time go from samples to decibels without leaving the cache."""

import numpy as np

from augkit.kernels.fft import POINT
from augkit.kernels.fft_steps import real_bins, transform
from augkit.kernels.framing import EMPHASIS, copy_samples, emphasise_frames, transpose_frames
from augkit.kernels.jit import kernel
from augkit.kernels.lanes import (
    LANES,
    any_nonzero,
    decibels,
    load,
    load_splat,
    single,
    splat,
    square_root,
    store,
    store_first,
)


def work_size(n_fft: int) -> int:
    """The floats of scratch space that `spectrogram` needs."""
    return 2 * (n_fft + 2 * LANES) * LANES


@kernel(_nrt=False)
def spectrogram(
    address: int,
    size: int,
    channel_stride: int,
    stride: int,
    length: int,
    mirror: int,
    emphasis: bool,
    start: int,
    hop: int,
    window: np.ndarray,
    late_window: np.ndarray,
    passes: np.ndarray,
    twiddles: np.ndarray,
    places: np.ndarray,
    turns: np.ndarray,
    edges: np.ndarray,
    slopes: np.ndarray,
    magnitude: bool,
    floor: float,
    work: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Fill `out` (channels, rows, frames), and say whether every value was finite.

    The samples lie at `address`, `size` bytes each, and the first frame begins at sample `start`. Rows are
    mel bands in dB, or without `edges` the real parts of all bins followed by their imaginary parts.
    `window` is halved and padded to whole vectors. `passes`, `twiddles` and `places` plan an FFT of half the
    frame's length, which takes even samples as real parts and odd ones as imaginary parts.

    `mirror` is as for `copy_samples`. `emphasis` filters the samples first, which reads one more than
    `length`. With a `late_window`, `window` only cuts the frames out, and `emphasise_frames` follows.
    The FFT has the precision of `work`, which its tables share.
    """
    channels, rows, frames = out.shape
    half = len(places) - 1
    mel = len(edges) > 0
    # `work` holds the FFT's points on a cache line's boundary, and after them the samples, then the powers.
    points = (-work.ctypes.data % 64) // work.itemsize
    spare = points + len(window) * LANES
    pitch = hop if hop < 2 * half else 2 * half
    span = (LANES - 1) * pitch + len(window)
    zero = splat(0.0)
    check = zero
    for frame in range(0, frames, LANES):
        count = LANES if frame + LANES < frames else frames - frame
        for channel in range(channels):
            corner = channel * rows * frames + frame
            # Overlapping frames are copied as one run, and others one by one.
            run = span if pitch == hop else len(window)
            for lane in range(1 if pitch == hop else LANES):
                first = start + (frame + lane) * hop
                source = address + channel * channel_stride
                target = spare + lane * pitch
                copy_samples(
                    source + emphasis * stride, size, stride, length, mirror, first, run, work, target
                )
                if emphasis:
                    copy_samples(source, size, stride, length, mirror, first, run, work, points)
                    for n in range(0, run, LANES):
                        earlier = load(work, points + n) * splat(EMPHASIS)
                        store(work, target + n, load(work, target + n) - earlier)

            n = 0
            while n < span and not any_nonzero(load(work, spare + n)):
                n += LANES
            if n >= span:  # Padding or digital silence.
                for row in range(rows):
                    store_first(out, corner + row * frames, count, splat(floor if mel else 0.0))
                continue

            for n in range(0, len(window), LANES):
                transpose_frames(work, spare, pitch, window, n, points + n * LANES)
            if len(late_window):
                emphasise_frames(work, points, late_window)
            transform(work, points, passes, twiddles)

            for k in range(half // 2 + 1):
                a, b = points + places[k] * POINT, points + places[half - k] * POINT
                low_re, low_im, high_re, high_im = real_bins(work, a, b, turns, k)
                if mel:
                    store(work, spare + k * LANES, low_re * low_re + low_im * low_im)
                    store(work, spare + (half - k) * LANES, high_re * high_re + high_im * high_im)
                else:
                    store_first(out, corner + k * frames, count, low_re)
                    store_first(out, corner + (half - k) * frames, count, high_re)
                    store_first(out, corner + (half + 1 + k) * frames, count, low_im)
                    store_first(out, corner + (2 * half + 1 - k) * frames, count, high_im)

            if magnitude:
                for k in range(half + 1):
                    store(work, spare + k * LANES, square_root(single(load(work, spare + k * LANES))))

            # The bins between two edges lie on one band's rising slope and the last band's falling one.
            rising = zero
            for band in range(len(edges) - 1):
                power, rising = rising, zero
                for k in range(edges[band], edges[band + 1]):
                    value = single(load(work, spare + k * LANES))
                    rising = rising + value * load_splat(slopes, 2 * k)
                    power = power + value * load_splat(slopes, 2 * k + 1)
                if band:
                    if magnitude:
                        power = power * power
                    check = check + power * zero
                    store_first(out, corner + (band - 1) * frames, count, decibels(power, floor))
    return not any_nonzero(check)
