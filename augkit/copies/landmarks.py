"""Proposes copies: tracks that have alike landmarks at one distance in time."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np

from augkit.copies.sketch import Sketches
from augkit.kernels.landmarks import SUBSTEPS, alike_neighbours, find_landmarks, sort_entries
from augkit.limits import usable_cpus
from augkit.ragged import ranks

#: `place` counts `SUBSTEPS` to a step, from the start of `holder`: at first a row, and then its track.
LANDMARK = np.dtype([("signature", np.uint64), ("holder", np.int32), ("place", np.int32)])
#: What `first` has at some place, `second` has `lag` later.
CANDIDATE = np.dtype([("first", np.int32), ("second", np.int32), ("lag", np.float64), ("score", np.float64)])

#: In each sort that pairs two landmarks, they score this many points less one for each differing bit.
_TOO_MANY_ERRORS, _LEAST_SCORE = 15, 11
_MOST_CANDIDATES = 32
_SORTED_AT_ONCE = 2**23


def landmarks_of(sketches: Sketches, detail_bands: int, first_row: int) -> np.ndarray:
    """The landmarks of a block of rows that starts with the row `first_row`."""
    found = np.empty((sketches.lengths.sum() + 1, 3), np.int64)
    found = found[: find_landmarks(*sketches, detail_bands, found)]
    landmarks = np.empty(len(found), LANDMARK)
    landmarks["holder"], landmarks["place"], landmarks["signature"] = found.T
    landmarks["holder"] += first_row
    return landmarks


def candidates_among(landmarks: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The likely copies among tracks with different `owners`, the likeliest first.

    Signatures of copies differ in a few bits, so they are sorted eight times, each time from another byte.
    """
    candidates = np.empty(0, CANDIDATE)
    part_bits = ((len(landmarks) - 1) // _SORTED_AT_ONCE).bit_length()
    sorts = product(range(0, 64, 8), range(2**part_bits))
    with ThreadPoolExecutor(max(1, min(usable_cpus(), _SORTED_AT_ONCE // len(landmarks)))) as pool:
        for found in pool.map(
            lambda sort: _neighbours(landmarks, owners, sort[0], sort[1], part_bits), sorts
        ):
            candidates = np.concatenate([candidates, found])
            if len(candidates) > 2 * _MOST_CANDIDATES * len(owners):
                candidates = _best(_merged(candidates))
    candidates = _merged(candidates)
    return _best(candidates[candidates["score"] >= _LEAST_SCORE])


def _neighbours(
    landmarks: np.ndarray, owners: np.ndarray, first_bit: int, part: int, part_bits: int
) -> np.ndarray:
    """The alike landmarks that one sort brings together. A large sort is made in parts that fit in memory."""
    signatures, tracks = landmarks["signature"], landmarks["holder"]
    # The shortest keys that keep chance meetings under one a landmark.
    key_bits = min(len(landmarks).bit_length() + 1, 32)
    too_many = min(_TOO_MANY_ERRORS, (64 - key_bits) // 3)
    entries = np.empty(len(landmarks), np.uint64)  # Only the pages that the part fills take memory.
    entries = entries[: sort_entries(signatures, first_bit, part, part_bits, entries)]
    entries.sort()
    alike = np.empty((2 * len(entries), 3), np.uint32)
    count = alike_neighbours(entries, signatures, tracks, owners, key_bits, too_many, alike)
    ours, theirs = landmarks[alike[:count, 0]], landmarks[alike[:count, 1]]
    swapped = ours["holder"] > theirs["holder"]
    ours[swapped], theirs[swapped] = theirs[swapped], ours[swapped]
    found = np.empty(count, CANDIDATE)
    found["first"], found["second"] = ours["holder"], theirs["holder"]
    found["lag"], found["score"] = theirs["place"] - ours["place"], too_many - alike[:count, 2]
    return found


def _merged(candidates: np.ndarray) -> np.ndarray:
    """One candidate for each two tracks and each run of lags less than a step apart."""
    if not len(candidates):
        return candidates
    pairs = candidates["first"].astype(np.int64) << 32 | candidates["second"]
    order = np.lexsort((candidates["lag"], pairs))
    pairs, lags, scores = pairs[order], candidates["lag"][order], candidates["score"][order]
    starts = np.flatnonzero(np.append(True, (np.diff(pairs) != 0) | (np.diff(lags) >= SUBSTEPS)))
    merged = candidates[order[starts]]
    merged["score"] = np.add.reduceat(scores, starts)
    merged["lag"] = np.add.reduceat(lags * scores, starts) / merged["score"]
    return merged


def _best(candidates: np.ndarray) -> np.ndarray:
    """Those that are among the best few of either of their tracks, in falling order of score."""
    candidates = candidates[np.argsort(-candidates["score"], kind="stable")]
    tracks = np.column_stack([candidates["first"], candidates["second"]]).ravel()
    places = np.empty(len(tracks), np.int64)
    places[np.argsort(tracks, kind="stable")] = ranks(np.bincount(tracks))
    return candidates[places.reshape(-1, 2).min(axis=1) < _MOST_CANDIDATES]
