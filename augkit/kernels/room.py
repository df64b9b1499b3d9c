"""The response of a drawn room and microphone, and the decay of its reverberation."""

import numpy as np

from augkit.kernels.fast_math import cos_turns, log2
from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import sounds

#: A band's frames depend on one another, so several bands run side by side to keep the processor busy.
_BANDS_AT_ONCE = 8


@helper(forceinline=True)
def _normal(radius: float, angle: float) -> float:
    """A standard normal value from two uniform draws, by the Box-Muller transform."""
    return np.sqrt(log2(1 - radius) * np.float32(-2 * np.log(2))) * cos_turns(angle)


@kernel(_nrt=False)
def response_db(u: np.ndarray, curves_db: np.ndarray, ripple_db: np.ndarray, out: np.ndarray) -> None:
    """Fill (rows, bands) with ripple plus a sum of the (terms, bands) curves, all weighted by normal draws.

    `u` is (rows, 2, bands + terms).
    """
    terms, bands = curves_db.shape
    for row in range(len(out)):
        radii, angles, gains = u[row, 0], u[row, 1], out[row]
        for band in range(bands):
            gains[band] = ripple_db[band] * _normal(radii[band], angles[band])
        for term in range(terms):
            weight = np.float32(_normal(radii[bands + term], angles[bands + term]))
            for band in range(bands):
                gains[band] += weight * curves_db[term, band]


@kernel(fastmath={"contract"})
def add_decay(
    values: np.ndarray,
    valid: np.ndarray,
    rt60_seconds: np.ndarray,
    direct_db: np.ndarray,
    frame_seconds: float,
    level_planes: int,
    exponent: float,
    floor: float,
) -> None:
    """Raise each level, in place, to the decaying tail of the loudest one before it in its band.

    `rt60_seconds` and `direct_db` are (examples, 1 or planes); an RT60 of 0 means no decay. `exponent` is
    0 on dB, 1 on magnitude, 2 on power.
    """
    real = values.dtype.type
    lowest = real(floor)
    peaks = np.empty(_BANDS_AT_ONCE, values.dtype)
    for example in range(len(values)):
        for plane in range(level_planes):
            drawn = example, plane % rt60_seconds.shape[1]
            if rt60_seconds[drawn] == 0:
                continue
            step_db = -60 * frame_seconds / rt60_seconds[drawn]
            # A click's tail starts at one frame's share of the reverberant energy and a steady sound's at
            # all of it. One start has to serve both, so it lies midway.
            tail_db = 5 * np.log10(1 - 10 ** (step_db / 10)) - 10 * np.log10(
                1 + 10 ** (direct_db[drawn] / 10)
            )
            step_shift, tail_shift = (real(0), real(0)) if exponent else (real(step_db), real(tail_db))
            step, tail = real(10 ** (step_db * exponent / 20)), real(10 ** (tail_db * exponent / 20))
            for first in range(0, values.shape[2], _BANDS_AT_ONCE):
                rows = values[example, plane, first : first + _BANDS_AT_ONCE]
                peaks[:] = 0 if exponent else -np.inf
                for frame in range(valid[example]):
                    for band in range(len(rows)):
                        level = rows[band, frame]
                        peaks[band] = peak = max(peaks[band] * step + step_shift, level)
                        rows[band, frame] = (
                            max(level, peak * tail + tail_shift) if sounds(level, lowest) else level
                        )
