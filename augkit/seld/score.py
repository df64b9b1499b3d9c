"""The official scores of DCASE 2019 task 3, quirks included. docs/seld.md lists those."""

import math
from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from augkit.errors import DataError, UsageError
from augkit.events import EVENT
from augkit.seld.detections import FRAMES_PER_SECOND, as_detections, reference_detections
from augkit.seld.geometry import degrees_between, to_vectors

#: Every file counts as this long, whatever its audio or labels say.
FILE_FRAMES = 3000
_SEGMENTS = FILE_FRAMES // FRAMES_PER_SECOND
_GRID = to_vectors(*np.mgrid[-180:180:10, -40:50:10].reshape(2, -1))
_ELEVATIONS = 9
# Up to here, trying every matching in all frames at once beats calling a solver frame by frame.
_MOST_MATCHINGS_TRIED = 150


class Scores(NamedTuple):
    """Lower is better for `error_rate`, `doa_error` (degrees) and `seld_score`; higher for the others."""

    error_rate: float
    f_score: float
    doa_error: float
    frame_recall: float
    seld_score: float


class _Sources(NamedTuple):
    """The reference or the predictions of one file, a row for each source and frame, in order of frame."""

    frame: np.ndarray
    label: np.ndarray
    vectors: np.ndarray


def score_events(files: Iterable[tuple[np.ndarray, ArrayLike]], grid: bool = True) -> Scores:
    """The five DCASE 2019 scores, pooled over files.

    Parameters
    ----------
    files
        For each file, its reference `EVENT` records and its predicted rows of frame (20 ms), class, azimuth
        and elevation.
    grid
        Clip angles and floor them to 10 degrees, as the official script does. False takes them as they are.
    """
    totals = np.zeros(8)
    for events, rows in files:
        if getattr(events, "dtype", None) != EVENT or np.isnan(events["azimuth"] + events["elevation"]).any():
            raise UsageError("each reference must be augkit.events.EVENT records with azimuth and elevation")
        rows = as_detections(rows)
        reference = _sources(reference_detections(events, FILE_FRAMES), grid)
        predicted = _sources(rows.compress(rows["frame"] < FILE_FRAMES), grid)
        totals += (*_segment_counts(reference, predicted), *_frame_counts(reference, predicted), FILE_FRAMES)
    errors, hits, wanted, reported, degrees, directions, right_frames, frames = totals.tolist()
    if not wanted:
        raise DataError("the references hold no event in their first 60 s, so there is no error rate")
    error_rate, f_score = errors / wanted, 2 * hits / (wanted + reported)
    # The official script divides by zero here. The worst value keeps silence from scoring well.
    doa_error = degrees / directions if directions else 180.0
    frame_recall = right_frames / frames
    overall = (error_rate + (1 - f_score) + doa_error / 180 + (1 - frame_recall)) / 4
    return Scores(error_rate, f_score, doa_error, frame_recall, overall)


def _sources(detections: np.ndarray, grid: bool) -> _Sources:
    """On the grid, each class and cell counts once in a frame."""
    frame, label = detections["frame"].astype(np.int64), detections["label"]
    if not grid:
        order = np.argsort(frame)
        return _Sources(
            frame[order], label[order], to_vectors(detections["azimuth"], detections["elevation"])[order]
        )
    cell = (np.floor(detections["azimuth"].clip(-180, 170) / 10) + 18) * _ELEVATIONS
    cell += np.floor(detections["elevation"].clip(-40, 40) / 10) + 4
    # One number holds the frame, 31 bits of class and 9 bits of cell, so that one sort finds the repeats.
    keys = np.sort(frame << 40 | label.astype(np.int64) << 9 | cell.astype(np.int64))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return _Sources(keys >> 40, keys >> 9 & 2**31 - 1, _GRID.take(keys & 2**9 - 1, axis=0))


def _segment_counts(reference: _Sources, predicted: _Sources) -> tuple[int, int, int, int]:
    """Over seconds and classes: errors, hits, and how many were wanted and reported."""
    labels = np.concatenate([reference.label, predicted.label])
    labels.sort()
    classes = labels[np.diff(labels, prepend=-1) > 0]
    wanted, reported = np.zeros((2, _SEGMENTS, len(classes)), bool)
    for active, (frame, label, _) in ((wanted, reference), (reported, predicted)):
        segment = frame // FRAMES_PER_SECOND
        # The official script never looks at a second's last frame.
        seen = segment == (frame + 1) // FRAMES_PER_SECOND
        active[segment[seen], classes.searchsorted(label[seen])] = True
    # Substitutions, deletions and insertions add up to the larger of the two kinds of mistake.
    errors = np.maximum((reported & ~wanted).sum(axis=1), (wanted & ~reported).sum(axis=1))
    return errors.sum(), int((wanted & reported).sum()), wanted.sum(), reported.sum()


def _frame_counts(reference: _Sources, predicted: _Sources) -> tuple[float, int, int]:
    """Degrees between matched directions, predicted directions, and frames with the right count."""
    sides = reference, predicted
    counts = [np.bincount(side.frame, minlength=FILE_FRAMES) for side in sides]
    starts = [count.cumsum() - count for count in counts]
    # Frames with the same two counts are matched together.
    shapes = (counts[0] << 32 | counts[1]) * (counts[0] * counts[1] > 0)
    degrees, waiting = 0.0, np.flatnonzero(shapes)
    while waiting.size:
        alike = shapes[waiting] == shapes[waiting[0]]
        frames, waiting = waiting[alike], waiting[~alike]
        true, guessed = (
            side.vectors.take(start[frames] + np.arange(count[frames[0]])[:, None], axis=0)
            for side, start, count in zip(sides, starts, counts, strict=True)
        )
        degrees += _matched_cost(degrees_between(true[:, None], guessed))
    return degrees, len(predicted.frame), int(np.count_nonzero(counts[0] == counts[1]))


def _matched_cost(costs: np.ndarray) -> float:
    """The least cost of a one-to-one matching in each frame of `costs` (rows, columns, frames), summed."""
    if costs.shape[0] > costs.shape[1]:
        costs = costs.swapaxes(0, 1)
    rows, columns, _ = costs.shape
    if math.perm(columns, rows) <= _MOST_MATCHINGS_TRIED:
        matchings = np.array(list(permutations(range(columns), rows)))
        return costs[np.arange(rows), matchings].sum(axis=1).min(axis=0).sum()
    from scipy.optimize import linear_sum_assignment  # Its import takes longer than most scoring.

    return sum(cost[linear_sum_assignment(cost)].sum() for cost in np.moveaxis(costs, 2, 0))
