"""Moves each band's mean and spread over time towards a partner's."""

import numpy as np

from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import sounds

_SMALLEST_VARIANCE = 1e-6


@helper(fastmath={"reassoc", "contract"})
def _moments(levels: np.ndarray, band: int, valid: int, floor: float) -> tuple[int, float, float]:
    """Count, mean and standard deviation of one band's cells that are not silent, over planes and frames."""
    count, total, squares = 0, 0.0, 0.0
    for plane in range(levels.shape[0]):
        cells = levels[plane, band]
        for frame in range(valid):
            sounding = sounds(cells[frame], floor)
            level = np.float64(cells[frame]) if sounding else 0.0
            count += sounding
            total += level
            squares += level * level
    mean = total / max(count, 1)
    return count, mean, np.sqrt(max(squares / max(count, 1) - mean * mean, 0.0) + _SMALLEST_VARIANCE)


@kernel
def mix_band_style(
    levels: np.ndarray,
    valid: np.ndarray,
    partner: np.ndarray,
    partner_valid: np.ndarray,
    own_weight: np.ndarray,
    level_planes: int,
    floor: float,
    out: np.ndarray,
) -> None:
    """All three batches are (examples, planes, bands, frames) in dB. `out` may be `levels`."""
    examples, planes, bands, frames = levels.shape
    real = out.dtype.type
    lowest = real(floor)
    for example in range(examples):
        own, other = levels[example, :level_planes], partner[example, :level_planes]
        for band in range(bands):
            _, mean, spread = _moments(own, band, valid[example], floor)
            heard, other_mean, other_spread = _moments(other, band, partner_valid[example], floor)
            share = 1 - own_weight[example] if heard else 0.0
            stretch = real(1 + share * (other_spread / spread - 1))
            own_mean, new_mean = real(mean), real(mean + share * (other_mean - mean))
            for plane in range(planes):
                cells, new = levels[example, plane, band], out[example, plane, band]
                changed = valid[example] if plane < level_planes else 0
                for frame in range(changed):
                    level = cells[frame]
                    moved = (level - own_mean) * stretch + new_mean
                    # Levels under the floor come from another dB reference, and simply move.
                    moved = lowest if (moved < lowest) & (level > lowest) else moved
                    new[frame] = moved if sounds(level, lowest) else level
                rest, new_rest = cells[changed:], new[changed:]
                for frame in range(frames - changed):
                    new_rest[frame] = rest[frame]
