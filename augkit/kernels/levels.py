"""Changes to levels in dB that depend on the clip or vary over time.

Batches are (examples, planes, bands, frames). Cells at the floor are padding or digital silence. Only the
`examples` with these numbers are read or changed.
"""

import numpy as np

from augkit.kernels.gain import gained
from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import NOTHING_DB, copy_row, sounds


@helper(fastmath={"reassoc", "contract", "nsz"}, forceinline=True)
def _band_mean(values: np.ndarray, example: int, band: int, planes: int, valid: int, floor: float) -> float:
    """The mean of the cells that are not silent, or NaN."""
    real = values.dtype.type
    count, total = real(0), real(0)
    for plane in range(planes):
        row = values[example, plane, band]
        for frame in range(valid):
            # Written without branches, so that it compiles to vector instructions.
            sounding = real(sounds(row[frame], floor))
            count += sounding
            total += sounding * max(row[frame], real(NOTHING_DB))
    return total / count


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def band_means(
    values: np.ndarray, valid: np.ndarray, examples: np.ndarray, planes: int, floor: float, out: np.ndarray
) -> None:
    """Fill the (examples, bands) `out` with means over the level planes and the valid frames."""
    lowest = values.dtype.type(floor)
    for example in examples:
        for band in range(values.shape[2]):
            out[example, band] = _band_mean(values, example, band, planes, valid[example], lowest)


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def scale_contrast(
    values: np.ndarray,
    valid: np.ndarray,
    examples: np.ndarray,
    factors: np.ndarray,
    planes: int,
    floor: float,
) -> None:
    """Multiply each band's deviations from its mean by the example's factor, in place."""
    real = values.dtype.type
    lowest = real(floor)
    for example in examples:
        factor = real(factors[example])
        for band in range(values.shape[2]):
            shift = (real(1) - factor) * _band_mean(values, example, band, planes, valid[example], lowest)
            if np.isnan(shift):  # The whole band is silent.
                continue
            for plane in range(planes):
                row = values[example, plane, band]
                for frame in range(valid[example]):
                    row[frame] = gained(row[frame], factor, shift, lowest)


@helper(forceinline=True)
def _between_knots(index: int, length: int, knots: int) -> tuple[int, float]:
    """The knot before `index`, and the share of the way to the next. Knots span `length` evenly."""
    place = index * (knots - 1) / max(length - 1, 1)
    before = min(int(place), knots - 2)
    return before, place - before


@kernel(fastmath={"contract"})
def add_field(
    values: np.ndarray,
    valid: np.ndarray,
    examples: np.ndarray,
    knots_db: np.ndarray,
    planes: int,
    floor: float,
) -> None:
    """Add gains that are interpolated between (examples, over bands, over frames) knots, in place."""
    real = values.dtype.type
    _, _, bands, frames = values.shape
    _, high, wide = knots_db.shape
    lowest, curves = real(floor), np.empty((high, frames), values.dtype)
    # For clips of this length: where the frames after each knot begin, and how far each is towards the next.
    length, ends, shares = 0, np.zeros(wide, np.uintp), np.empty(frames)
    for example in examples:
        knots = knots_db[example]
        if valid[example] != length:
            length = valid[example]
            for frame in range(length):
                left, shares[frame] = _between_knots(frame, length, wide)
                ends[left + 1 :] = frame + 1
        for knot in range(high):
            for left in range(wide - 1):
                first, rise = knots[knot, left], knots[knot, left + 1] - knots[knot, left]
                for frame in range(ends[left], ends[left + 1]):
                    curves[knot, frame] = first + shares[frame] * rise
        for band in range(bands):
            below, share = _between_knots(band, bands, high)
            lower, upper, weight = curves[below], curves[below + 1], real(share)
            for plane in range(planes):
                row = values[example, plane, band]
                for frame in range(valid[example]):
                    gain = lower[frame] + weight * (upper[frame] - lower[frame])
                    row[frame] = gained(row[frame], real(1), gain, lowest)


@kernel(fastmath={"contract"})
def move_bands(
    values: np.ndarray, examples: np.ndarray, places: np.ndarray, level_planes: int, lags: bool, floor: float
) -> None:
    """Replace each band with the fractional band that the (examples, bands) `places` name, in place.

    Silence, phase and direction cannot be interpolated, so they come from the nearer band. Lags stay.
    """
    real = values.dtype.type
    _, planes, bands, frames = values.shape
    lowest, old = real(floor), np.empty((bands, frames), values.dtype)
    for example in examples:
        for plane in range(level_planes if lags else planes):
            copy_row(values[example, plane], old)
            for band in range(bands):
                place = places[example, band]
                nearer = int(place + 0.5)
                other = min(int(place) + 1, bands - 1) if nearer <= place else nearer - 1
                near, far, row = old[nearer], old[other], values[example, plane, band]
                weight = real(abs(place - nearer) if plane < level_planes else 0)
                for frame in range(frames):
                    a, b = near[frame], far[frame]
                    row[frame] = a + weight * (b - a) if sounds(a, lowest) & sounds(b, lowest) else a
