"""Sketches of spectrograms, the landmarks in them, and the search for landmarks that are alike."""

from typing import Any

import numpy as np
from numba import types

from augkit.kernels.fast_math import DB_PER_OCTAVE, F, exp2, log2
from augkit.kernels.jit import helper, intrinsic, kernel

#: Places are counted in this many parts of a sketch's step.
SUBSTEPS = 8
_NARROW_BANDS, _SHORT_STEPS = 6, 128
_BLOCK = 1024


@kernel(fastmath={"contract"})
def sketch_rows(
    levels: np.ndarray,
    planes: int,
    edges: np.ndarray,
    floors: np.ndarray,
    taps: np.ndarray,
    stride: int,
    lengths: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sum the power of the first `planes` of (rows, planes, bands, frames) dB between the bands `edges`.

    Each band starts from the power `floors`. `out` is (rows, bands, steps) in dB, smoothed in time by `taps`.
    Each row gets `lengths` steps.
    """
    power, smooth = np.empty(levels.shape[3], np.float32), np.empty(levels.shape[3], np.float32)
    for row in range(len(levels)):
        steps = lengths[row]
        frames = (steps - 1) * stride + len(taps) if steps else 0
        for band in range(len(edges) - 1):
            line = out[row, band]
            for frame in range(frames):
                power[frame] = floors[band]
            for plane in range(planes):
                for source in range(edges[band], edges[band + 1]):
                    cells = levels[row, plane, source]
                    for frame in range(frames):
                        power[frame] += exp2(cells[frame] * (F(1) / DB_PER_OCTAVE))
            # Smoothing every frame takes vector instructions, and is quicker than skipping some.
            places = max(frames - len(taps) + 1, 0)
            for frame in range(places):
                smooth[frame] = 0
            for tap in range(len(taps)):
                weight, later = taps[tap], power[tap:]
                for frame in range(places):
                    smooth[frame] += weight * later[frame]
            if stride > 1:
                for step in range(steps):
                    smooth[step] = smooth[step * stride]
            for step in range(steps):
                line[step] = log2(smooth[step]) * DB_PER_OCTAVE


@kernel(fastmath={"reassoc"})
def find_landmarks(sketches: np.ndarray, lengths: np.ndarray, detail_bands: int, out: np.ndarray) -> int:
    """Fill `out` with (row, place, signature) for the peaks of level in each row. Returns how many.

    Peaks are sought in the `detail_bands`, and again in the loudest few bands: in a dull or a narrow sound,
    a codec or a lower level leaves little of the others.
    """
    bands, narrow = sketches.shape[1], min(_NARROW_BANDS, detail_bands)
    loudness, work = np.empty(bands, np.float32), np.empty((3, sketches.shape[2]), np.float32)
    count = 0
    for row in range(len(sketches)):
        sketch, steps = sketches[row], lengths[row]
        for band in range(bands):
            total, line = F(0), sketch[band]
            for step in range(steps):
                total += line[step]
            loudness[band] = total
        loudest, highest = 0, F(-np.inf)
        for first in range(0, bands - narrow + 1, 2):
            total = F(0)
            for band in range(first, first + narrow):
                total += loudness[band]
            if total > highest:
                loudest, highest = first, total
        for zone in range(2 if narrow < detail_bands else 1):
            zone_bands = sketch[loudest : loudest + narrow] if zone else sketch[:detail_bands]
            count = _add_landmarks(zone_bands, steps, row, work, out, count)
    return count


@helper
def _add_landmarks(
    sketch: np.ndarray, steps: int, row: int, work: np.ndarray, out: np.ndarray, count: int
) -> int:
    total, bends, peaks = work[0], work[1], work[2]
    times = -(-64 // max(len(sketch) - 1, 1))
    for step in range(steps):
        total[step] = bends[step] = 0
    for band in range(len(sketch)):
        line = sketch[band]
        for step in range(steps):
            total[step] += line[step]
    for step in range(steps - 4):
        bends[step + 2] = F(2) * total[step + 2] - total[step] - total[step + 4]
    # A short row has few peaks, so its valleys count too.
    deep = F(-0.5) if steps < _SHORT_STEPS else F(-np.inf)
    for step in range(steps - 6):
        a, b, c, bend = bends[step], bends[step + 1], bends[step + 2], bends[step + 3]
        d, e, f = bends[step + 4], bends[step + 5], bends[step + 6]
        peak = (bend > max(a, b, c, F(0.5))) & (bend >= max(d, e, f))
        peaks[step + 3] = peak | ((bend < min(a, b, c, deep)) & (bend <= min(d, e, f)))
    for step in range(times + 1, steps - times - 1):
        if peaks[step]:
            before, after = bends[step - 1], bends[step + 1]
            place = step + F(0.5) * (before - after) / (before - F(2) * bends[step] + after)
            out[count, 0], out[count, 1] = row, int(place * SUBSTEPS + 0.5)
            out[count, 2], clear = _signature(sketch, place, times, total)
            count += clear >= 16
    return count


@helper(forceinline=True, fastmath={"contract"})
def _signature(sketch: np.ndarray, place: float, times: int, below: np.ndarray) -> tuple[Any, int]:
    """64 bits that say whether a band rises more than the one below it, and how many of them are clear."""
    first, one, two = np.uint64(int(place) - times), np.uint64(1), np.uint64(2)
    share, signature, clear, bit = F(place - int(place)), 0, 0, -times
    for band in range(len(sketch)):
        at = first
        earlier = sketch[band, at] + (sketch[band, at + one] - sketch[band, at]) * share
        for time in range(min(times, 64 - bit)):
            at += two
            level = sketch[band, at] + (sketch[band, at + one] - sketch[band, at]) * share
            rise, earlier = level - earlier, level
            if band:
                signature |= int(rise > below[time]) << (bit + time)
                clear += abs(rise - below[time]) > F(0.1)
            below[time] = rise
        bit += times
    return signature, clear


@kernel
def sort_entries(signatures: np.ndarray, first_bit: int, part: int, part_bits: int, out: np.ndarray) -> int:
    """Fill `out` with 32 bits of each signature above its index, where they start with `part`."""
    count, left, half = 0, np.uint64(first_bit), np.uint64(32)
    for index in range(len(signatures)):
        key = (signatures[index] << left | signatures[index] >> np.uint64(-first_bit & 63)) >> half
        out[np.uint64(count)] = key << half | np.uint64(index)
        count += key >> np.uint64(32 - part_bits) == np.uint64(part)
    return count


@intrinsic
def _count_ones(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@kernel
def alike_neighbours(
    entries: np.ndarray,
    signatures: np.ndarray,
    tracks: np.ndarray,
    owners: np.ndarray,
    key_bits: int,
    too_many: int,
    out: np.ndarray,
) -> int:
    """Fill `out` with (landmark, landmark, differing bits) for alike neighbours. Returns how many.

    `entries` are sorted, with part of a signature in their upper half and the landmark's index in the lower.
    Each is compared with the next few that share its first `key_bits` and whose track has another owner.
    """
    count, shift, lower = 0, np.uint64(64 - key_bits), np.uint64(0xFFFFFFFF)
    # Whether an entry has a neighbour is a toss-up, so those that do are listed first, without a branch.
    places = np.empty(_BLOCK, np.uint64)
    for first in range(0, len(entries) - 1, _BLOCK):
        listed = 0
        for place in range(np.uint64(first), np.uint64(min(first + _BLOCK, len(entries) - 1))):
            after = entries[min(place + np.uint64(2), np.uint64(len(entries) - 1))]
            places[np.uint64(listed)] = place
            listed += _near(entries[place], entries[place + np.uint64(1)], key_bits) | (
                (entries[place] ^ after) >> shift == 0
            )
        for place in places[:listed].view(np.int64):
            ours, found = entries[place] & lower, 0
            for other in range(place + 1, min(place + 9, len(entries))):
                if (entries[place] ^ entries[other]) >> shift or found == 2:
                    break
                if _near(entries[place], entries[other], key_bits):
                    theirs = entries[other] & lower
                    errors = _count_ones(signatures[ours] ^ signatures[theirs])
                    if errors < too_many and owners[tracks[ours]] != owners[tracks[theirs]]:
                        out[count, 0], out[count, 1], out[count, 2] = ours, theirs, errors
                        count, found = count + 1, found + 1
    return count


@helper(forceinline=True)
def _near(entry: Any, other: Any, key_bits: int) -> bool:
    """Most chance meetings show in the bits at hand, which spares a read from far memory."""
    differing = (entry ^ other) >> np.uint64(32)
    return (differing >> np.uint64(32 - key_bits) == 0) & (3 * _count_ones(differing) <= 32 - key_bits)
