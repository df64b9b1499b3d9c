"""One gain for each band, constant over time."""

import numpy as np

from augkit.kernels.fast_math import DB_PER_OCTAVE, cos_turns, log2
from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import copy_row


@kernel(_nrt=False)
def rayleigh_ratio_db(
    u: np.ndarray, ratio: float, least: float, most: float, clip: bool, out: np.ndarray
) -> None:
    """Gains in dB from uniform draws, by the inverse of the CDF z² / (ratio² + z²)."""
    # Odds u / (1 - u) equal (z / ratio)². Carrying u and 1 - u apart keeps them exact for extreme ratios.
    low, high = (least / ratio) ** 2, (most / ratio) ** 2
    u_low, u_high = (0.0, 1.0) if clip else (low / (1 + low), high / (1 + high))
    rest_low, rest_high = (1.0, 0.0) if clip else (1 / (1 + low), 1 / (1 + high))
    draws, gains = u.flat, out.flat
    for i in range(out.size):
        odds = (u_low + draws[i] * (u_high - u_low)) / (rest_low + draws[i] * (rest_high - rest_low))
        gains[i] = DB_PER_OCTAVE * log2(min(max(odds, low), high) * ratio * ratio)


@kernel(_nrt=False)
def folded_normal_db(u: np.ndarray, mean: float, std: float, out: np.ndarray) -> None:
    """|N(mean, std)| in dB, from pairs of uniform draws on the last axis."""
    pairs, gains = u.flat, out.flat
    for i in range(out.size):
        normal = np.sqrt(log2(1 - pairs[2 * i]) * np.float32(-2 * np.log(2))) * cos_turns(pairs[2 * i + 1])
        gains[i] = 2 * DB_PER_OCTAVE * log2(max(abs(mean + std * normal), 1e-10))


@helper(forceinline=True)
def gained(level: float, factor: float, shift: float, floor: float) -> float:
    moved = level * factor + shift
    # Levels under the floor come from another dB reference, and simply move.
    return floor if (level == floor) | ((moved < floor) & (level > floor)) else moved


@kernel(_nrt=False, fastmath={"contract"})
def apply_gain(
    values: np.ndarray,
    examples: np.ndarray,
    gain_db: np.ndarray,
    level_planes: int,
    exponent: float,
    floor: float,
    out: np.ndarray,
) -> None:
    """`gain_db` is (examples, 1 or planes, bands). `exponent` is 0 on dB, 1 on magnitude, 2 on power."""
    real = out.dtype.type
    _, planes, bands, frames = values.shape
    lowest, in_place = real(floor), values.ctypes.data == out.ctypes.data
    for example in examples:
        for plane in range(level_planes):
            gains = gain_db[example, plane % gain_db.shape[1]]
            for band in range(bands):
                factor, shift = real(1), real(gains[band])
                if exponent:
                    factor, shift = real(10 ** (gains[band] * exponent / 20)), real(0)
                old, row = values[example, plane, band], out[example, plane, band]
                if in_place:  # A loop over two arrays that overlap would not run on vectors.
                    for frame in range(frames):
                        row[frame] = gained(row[frame], factor, shift, lowest)
                else:
                    for frame in range(frames):
                        row[frame] = gained(old[frame], factor, shift, lowest)
        for plane in range(level_planes, planes):
            copy_row(values[example, plane], out[example, plane])
