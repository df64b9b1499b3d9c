"""SpecAugment: stripes along either axis, and a warp of time."""

import numpy as np

from augkit.kernels.fast_math import log2
from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import NOTHING_DB, copy_row, fetch_ahead, sounds

_STRETCH = 1024


@kernel
def place_stripes(
    u: np.ndarray, lengths: np.ndarray, fewest: int, narrowest: int, widest: int, share: float
) -> np.ndarray:
    """(start, width) for each of `u`'s (examples, planes, stripes, 3) draws, inside `lengths`.

    Between `fewest` and all of the stripes are used; the rest have no width.
    """
    examples, planes, most = u.shape[:3]
    stripes = np.zeros((examples, planes, most, 2), np.int32)
    for example in range(examples):
        length = lengths[example % lengths.size]
        high = min(widest, int(share * length + 1e-9))
        if high >= length:
            # Such stripes could hide the whole clip and leave only its label.
            high = max(length - 1, 0) // max(most, 2)
        low = min(narrowest, high)
        for plane in range(planes):
            draws = u[example, plane]
            for stripe in range(fewest + int(draws[0, 2] * (most - fewest + 1)) if most else 0):
                width = low + int(draws[stripe, 0] * (high - low + 1))
                stripes[example, plane, stripe, 0] = int(draws[stripe, 1] * (length - width + 1))
                stripes[example, plane, stripe, 1] = width
    return stripes


@helper(fastmath={"reassoc", "nsz", "contract"})
def _sum_levels(cells: np.ndarray, floor: float) -> tuple[float, float]:
    """The sum and count of the levels off the floor; on a linear scale, of their logarithms."""
    real = cells.dtype.type
    total, count, lowest = real(0), real(0), real(floor)
    if floor == 0:
        for i in range(cells.size):
            counts = real(cells[i] > 0)
            total, count = total + counts * log2(cells[i]), count + counts
    else:
        for i in range(cells.size):
            counts = real(sounds(cells[i], lowest))
            total, count = total + counts * max(cells[i], real(NOTHING_DB)), count + counts
    return total, count


@helper(forceinline=True)
def _fill(row: np.ndarray, start: int, width: int, level: float, floor: float) -> None:
    filling, lowest = row.dtype.type(level), row.dtype.type(floor)
    for i in range(np.uint64(start), np.uint64(min(start + width, row.size))):
        row[i] = filling if sounds(row[i], lowest) else row[i]


@kernel(_nrt=False)
def apply_masks(
    values: np.ndarray,
    valid: np.ndarray,
    bands: np.ndarray,
    frames: np.ndarray,
    level_planes: int,
    floor: float,
    out: np.ndarray,
) -> None:
    """Fill stripes with the example's mean level, or with zero outside the planes of levels.

    `bands` and `frames` are (examples, 1 or planes, stripes, 2). A floor of 0 marks a linear scale.
    """
    examples, planes, band_count, frame_count = values.shape
    for example in range(examples):
        total, count, end = 0.0, 0.0, valid[example]
        # Without padding, the rows run on from one another and are summed in longer stretches.
        step = frame_count if end < frame_count else _STRETCH
        for plane in range(planes):
            cells, copies = values[example, plane].reshape(-1), out[example, plane].reshape(-1)
            for first in range(0, cells.size, step):
                stretch, copy = cells[first : first + step], copies[first : first + step]
                fetch_ahead(copy)
                copy_row(stretch, copy)
                if plane < level_planes:
                    part, counted = _sum_levels(stretch[: end if end < frame_count else step], floor)
                    total, count = total + part, count + counted
        mean = total / max(count, 1)
        for plane in range(planes):
            level, silence = (2**mean if floor == 0 else mean), floor
            if plane >= level_planes:
                level = silence = 0.0
            # Every plane of phase or direction takes the last drawn masks.
            drawn = min(plane, bands.shape[1] - 1)
            for stripe in range(bands.shape[2]):
                start, width = bands[example, drawn, stripe, 0], bands[example, drawn, stripe, 1]
                for band in range(start, start + width):
                    _fill(out[example, plane, band], 0, end, level, silence)
            for stripe in range(frames.shape[2]):
                start, width = frames[example, drawn, stripe, 0], frames[example, drawn, stripe, 1]
                for band in range(band_count):
                    _fill(out[example, plane, band], start, width, level, silence)


@kernel
def warp_time(
    values: np.ndarray, valid: np.ndarray, warp: np.ndarray, level_planes: int, floor: float, out: np.ndarray
) -> None:
    """Move frame `warp[example, 0]` to `warp[example, 1]`, stretching the valid frames on either side."""
    frames = values.shape[3]
    before, weight = np.empty(frames, np.uint32), np.empty(frames, out.dtype)
    warped = np.empty(frames, out.dtype)
    for example in range(values.shape[0]):
        source, target, last = warp[example, 0], warp[example, 1], valid[example] - 1
        moving = last + 1 if source != target else 0
        for frame in range(moving):
            if frame < target:
                position = frame * source / target
            else:
                position = source + (frame - target) * (last - source) / (last - target)
            before[frame] = min(int(position), last - 1)
            weight[frame] = position - before[frame]
        for plane in range(values.shape[1]):
            for band in range(values.shape[2]):
                row = values[example, plane, band]
                copy_row(row, warped)
                for frame in range(moving):
                    left, right, share = row[before[frame]], row[before[frame] + np.uint32(1)], weight[frame]
                    # Halfway between two angles, or between sound and silence, is no real value.
                    if plane >= level_planes or not (sounds(left, floor) and sounds(right, floor)):
                        warped[frame] = left if share < 0.5 else right
                    elif floor == 0:
                        warped[frame] = left * (right / left) ** share
                    else:
                        warped[frame] = left + share * (right - left)
                copy_row(warped, out[example, plane, band])
