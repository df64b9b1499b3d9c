"""A phase vocoder that changes a sound's length. Each lane of a vector holds another frame.

Each cell of the short-time spectrum is turned by an angle that it inherits from its strongest neighbour:
from the frame before, which keeps tones steady, or from the next bin, which keeps clicks sharp. This is the
phase gradient integration of Průša and Holighaus (2017), with two sweeps over the bins in place of their
heap. All channels turn by the same angle, so their relations stay. Angles are counted in turns.
"""

from typing import Any

import numpy as np

from augkit.kernels.fft import POINT, FftPlan
from augkit.kernels.fft_steps import real_bins, transform
from augkit.kernels.jit import helper, kernel
from augkit.kernels.lane_math import (
    angle_of,
    cos_and_sin,
    divided,
    larger,
    smaller,
    transpose,
    where_above,
    wrapped,
)
from augkit.kernels.lanes import LANES, load, load_splat, splat, store

#: The new frames in each vector. Lane 0 repeats the frame before them, so that each has its predecessor.
BLOCK = LANES - 1


@kernel
def vocode(
    samples: np.ndarray,
    starts: np.ndarray,
    hop: int,
    factor: float,
    analysis: np.ndarray,
    synthesis: np.ndarray,
    plan: FftPlan,
    turns: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the frames of `samples` that begin at `starts` to `out`, `hop` apart. Both are (channels, samples).

    There are whole blocks of frames after frame 0, about `hop / factor` apart, and frame 1 goes to the start
    of `out`. The windows' length is a multiple of LANES, `plan` is for half of it, and `turns` holds the real
    and imaginary parts of `exp(-2j * pi * k / length)`. A frame comes back multiplied by twice its length,
    and with its odd samples negated: `synthesis` undoes both.
    """
    channels, bins = len(samples), len(analysis) // 2 + 1
    spectra = _aligned(channels * bins * POINT).reshape(channels, bins * POINT)
    points, tile = _aligned(bins * POINT), _aligned(LANES * LANES)
    angles, sources, links = _aligned(bins * LANES), _aligned(bins * LANES), _aligned(3 * bins * LANES)
    carried, hops, in_order = np.zeros(bins, np.float32), np.ones(LANES, np.float32), np.arange(bins)
    places, rows = np.zeros(bins, np.intp), np.empty(len(analysis), np.intp)
    for k in range(bins - 1):
        places[k] = plan.places[k]
        rows[2 * k], rows[2 * k + 1] = places[k] * POINT, places[k] * POINT + LANES
    for first in range(0, len(starts) - 1, BLOCK):
        block = starts[first : first + LANES]
        for lane in range(1, LANES):
            hops[lane] = max(block[lane] - block[lane - 1], 1)
        for channel in range(channels):
            _frame(samples[channel], block, analysis, points)
            transform(points, 0, plan.passes, plan.twiddles)
            _untangle(points, places, turns, spectra[channel])
        _inherit(spectra, load(hops, 0), hop, factor, links, sources, angles)
        _accumulate(sources, carried, angles)
        _turn_and_conjugate(spectra, angles)
        for channel in range(channels):  # The forward steps, on conjugates, are their own inverse.
            _untangle(spectra[channel], in_order, turns, points)
            transform(points, 0, plan.passes, plan.twiddles)
            _overlap_add(points, rows, synthesis, hop, tile, out[channel], first * hop)


@helper
def _aligned(size: int) -> np.ndarray:
    """Zeros that begin on a cache line."""
    memory = np.zeros(size + 16, np.float32)
    first = np.intp(-memory.ctypes.data % 64) // 4
    return memory[first : first + size]


@helper(_nrt=False)
def _frame(samples: np.ndarray, starts: np.ndarray, window: np.ndarray, points: np.ndarray) -> None:
    """Windowed frames, with even samples as the real parts of points and odd ones as imaginary parts."""
    for first in range(0, len(window), LANES):
        transpose(samples, starts, first, points, first * LANES)
        for n in range(first, first + LANES):
            store(points, n * LANES, load(points, n * LANES) * load_splat(window, n))


@helper(_nrt=False)
def _untangle(points: np.ndarray, places: np.ndarray, turns: np.ndarray, out: np.ndarray) -> None:
    """Twice a real signal's spectrum, from the FFT of its even and odd samples."""
    half = len(places) - 1
    for k in range(half // 2 + 1):
        low_re, low_im, high_re, high_im = real_bins(
            points, places[k] * POINT, places[half - k] * POINT, turns, k
        )
        store(out, k * POINT, low_re)
        store(out, k * POINT + LANES, low_im)
        store(out, (half - k) * POINT, high_re)
        store(out, (half - k) * POINT + LANES, high_im)


@helper(_nrt=False, forceinline=True)
def _product(spectra: np.ndarray, at: int, other: int) -> tuple[Any, Any]:
    """One cell times the conjugate of another, summed over the channels."""
    real = imag = splat(0.0)
    for start in range(0, spectra.size, spectra.shape[1]):
        a_re, a_im = load(spectra, start + at), load(spectra, start + at + LANES)
        b_re, b_im = load(spectra, start + other), load(spectra, start + other + LANES)
        real, imag = real + a_re * b_re + a_im * b_im, imag + a_im * b_re - a_re * b_im
    return real, imag


@helper(_nrt=False)
def _inherit(
    spectra: np.ndarray,
    hops: Any,
    hop: int,
    factor: float,
    links: np.ndarray,
    sources: np.ndarray,
    angles: np.ndarray,
) -> None:
    """For each cell, the bin of the frame before whose angle it takes, and what it adds to that angle.

    A path from that bin is as strong as its weakest cell, and the strongest path wins. The first and last
    bins are real, so they never turn.
    """
    half = len(angles) // LANES - 1
    zero, gained, per_hop = splat(0.0), splat(hop) - hops, divided(splat(1.0), hops)
    offer, source, angle = _product(spectra, 0, 0)[0], zero, zero
    for k in range(1, half):
        at = k * POINT
        power, before = _product(spectra, at, at)[0], _product(spectra, at - 1, at - 1)[0]
        # Along time, a tone goes on at its own frequency for the samples that the hop gains.
        centre = splat(k / (2 * half))
        real, imag = _product(spectra, at, at - 1)
        frequency = centre + wrapped(angle_of(real, imag) - centre * hops) * per_hop
        # Along frequency, the phase's slope says how far a click is from the frame's middle. That distance
        # is stretched too, but never past the frame's edge, where it would wrap around.
        real, imag = _product(spectra, at, at - POINT)
        slope = angle_of(zero - real, zero - imag)
        room = splat(0.5) - larger(slope, zero - slope)
        step = larger(smaller(slope * splat(factor - 1), room), zero - room)

        source = where_above(offer, before, source, splat(k))
        angle = where_above(offer, before, angle + step, wrapped(frequency * gained))
        strength = larger(offer, before)
        offer = smaller(strength, power)
        store(sources, k * LANES, source)
        store(angles, k * LANES, angle)
        store(links, 3 * k * LANES, strength)
        store(links, (3 * k + 1) * LANES, power)
        store(links, (3 * k + 2) * LANES, step)

    offer = zero
    for k in range(half - 1, 0, -1):
        strength, power = load(links, 3 * k * LANES), load(links, (3 * k + 1) * LANES)
        source = where_above(offer, strength, source, load(sources, k * LANES))
        angle = where_above(offer, strength, angle, load(angles, k * LANES))
        store(sources, k * LANES, source)
        store(angles, k * LANES, angle)
        offer, angle = smaller(larger(offer, strength), power), angle - load(links, (3 * k + 2) * LANES)


@helper(_nrt=False)
def _accumulate(sources: np.ndarray, carried: np.ndarray, angles: np.ndarray) -> None:
    """Add to each cell's angle that of its source, frame after frame. `carried` links the blocks."""
    for k in range(len(carried)):
        angles[k * LANES] = carried[k]
    for lane in range(1, LANES):
        for k in range(len(carried)):
            at = np.uintp(k * LANES + lane)  # Unsigned indices need no check for counting from the end.
            angles[at] += angles[np.uintp(np.int32(sources[at]) * LANES + lane - 1)]
    for k in range(len(carried)):
        last = angles[k * LANES + BLOCK]
        carried[k] = last - np.floor(last)


@helper(_nrt=False)
def _turn_and_conjugate(spectra: np.ndarray, angles: np.ndarray) -> None:
    for k in range(len(angles) // LANES):
        cos, sin = cos_and_sin(load(angles, k * LANES))
        for at in range(k * POINT, spectra.size, spectra.shape[1]):
            real, imag = load(spectra, at), load(spectra, at + LANES)
            store(spectra, at, real * cos - imag * sin)
            store(spectra, at + LANES, splat(0.0) - real * sin - imag * cos)


@helper(_nrt=False)
def _overlap_add(
    points: np.ndarray,
    rows: np.ndarray,
    window: np.ndarray,
    hop: int,
    tile: np.ndarray,
    out: np.ndarray,
    at: int,
) -> None:
    """Add a block's windowed frames to `out` from `at` on. `rows` says where each sample's vector lies."""
    for first in range(0, len(window), LANES):
        transpose(points, rows[first:], 0, tile, 0)
        taper = load(window, first)
        for lane in range(1, LANES):
            place = at + (lane - 1) * hop + first
            store(out, place, load(out, place) + load(tile, lane * LANES) * taper)
