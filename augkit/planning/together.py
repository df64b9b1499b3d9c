"""Which rows must stay on one side of a split. The splitter, `verify` and the report all ask here."""

from typing import Literal

import numpy as np

from augkit.planning.rows import Rows

#: Why two rows belong together: one group, shared seconds of one file, equal features, or the same sound.
Tie = Literal["group", "overlap", "audio", "copy"]

#: Segments that only meet can overlap by this much, because their times are rounded.
_ROUNDING_SECONDS = 0.001


def ties(rows: Rows, among: np.ndarray) -> dict[Tie, np.ndarray]:
    """For each reason, (n, 2) indices of rows in the mask `among`: enough pairs to connect all tied rows."""
    chosen = np.flatnonzero(among)
    return {
        "group": _equal(rows.groups, chosen),
        "overlap": _overlapping(rows, chosen),
        "audio": _equal(rows.sounds, chosen),
        "copy": rows.copies[among[rows.copies].all(axis=1)],
    }


def together(rows: Rows, among: np.ndarray | None = None) -> np.ndarray:
    """A key for each row, equal for rows that ties connect. It is the lowest key among their groups.

    With the mask `among`, other rows connect nothing.
    """
    among = np.ones(len(rows), bool) if among is None else among
    pairs = np.concatenate([own for kind, own in ties(rows, among).items() if kind != "group"])
    if (rows.groups[pairs[:, 0]] == rows.groups[pairs[:, 1]]).all():
        return rows.groups
    keys, numbers = np.unique(rows.groups, return_inverse=True)
    return keys[lowest_connected(numbers[pairs], len(keys))[numbers]]


def lowest_connected(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each number under `count`, the lowest one that these (n, 2) pairs connect it with."""
    # scipy's connected_components takes longer to import than most jobs take to plan.
    lowest = np.arange(count)
    while len(pairs := pairs[pairs[:, 0] != pairs[:, 1]]):
        np.minimum.at(lowest, pairs.max(axis=1), pairs.min(axis=1))
        while (lowest != (further := lowest[lowest])).any():
            lowest = further
        pairs = lowest[pairs]
    return lowest


def _equal(keys: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    order = chosen[np.argsort(keys[chosen], kind="stable")]
    same = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    return np.column_stack([order[same], order[same + 1]])


def _overlapping(rows: Rows, chosen: np.ndarray) -> np.ndarray:
    """Each row with the one that ends last among those of its file that start before it, if they overlap."""
    if rows.spans is None:
        return np.empty((0, 2), np.int64)
    order = chosen[np.lexsort((rows.spans[chosen, 0], rows.recordings[chosen]))]
    files, (starts, ends) = rows.recordings[order], rows.spans[order].T
    by_end = np.lexsort((ends, files))
    places = np.argsort(by_end)
    latest = by_end[np.maximum.accumulate(places)[:-1]]
    later = np.flatnonzero((files[latest] == files[1:]) & (ends[latest] - starts[1:] > _ROUNDING_SECONDS))
    return np.column_stack([order[latest[later]], order[later + 1]])
