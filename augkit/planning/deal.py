"""Deals rows into parts, keeping tied rows together and giving each part its share of every class."""

from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import subkeys
from augkit.errors import UsageError
from augkit.kernels.stratify import deal_groups
from augkit.planning.rows import Rows
from augkit.ragged import Ragged


class Groups(NamedTuple):
    """Some rows, gathered into the groups that cannot be divided. Arrays have one entry a group."""

    #: The indices of the rows, and the number of each one's group.
    rows: np.ndarray
    numbers: np.ndarray
    keys: np.ndarray
    #: Unlabelled rows count as one more class.
    classes: Ragged
    #: For each value of `classes`, the group's fraction of that class.
    weights: np.ndarray

    @classmethod
    def of(cls, rows: Rows, pool: np.ndarray, keys: np.ndarray) -> Groups:
        """The groups of the mask `pool`. `keys` are equal for rows that stay together."""
        chosen = np.flatnonzero(pool)
        keys, numbers = np.unique(keys[chosen], return_inverse=True)
        labels = rows.labels.take(chosen)
        bare = numbers[labels.sizes == 0]
        pairs = np.concatenate([numbers[labels.owners] << 32 | labels.values, bare << 32 | len(rows.classes)])
        pairs, counts = np.unique(pairs, return_counts=True)
        classes = pairs & 0xFFFFFFFF
        weights = counts / np.bincount(classes, counts)[classes]
        return cls(chosen, numbers, keys, Ragged.from_sizes(classes, np.bincount(pairs >> 32)), weights)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """The highest of each group's `values`, which has an entry of at least -1 for every real row."""
        highest = np.full(len(self.keys), -1)
        np.maximum.at(highest, self.numbers, values[self.rows])
        return highest

    def spread(self, values: np.ndarray, row_count: int) -> np.ndarray:
        """Each real row's group's value, or -1 for a row that is in none."""
        spread = np.full(row_count, -1)
        spread[self.rows] = values[self.numbers]
        return spread


def deal(
    groups: Groups,
    shares: np.ndarray,
    key: np.uint64,
    kept: np.ndarray,
    place: str,
    strata: np.ndarray | None = None,
) -> np.ndarray:
    """Each group's part. No part is empty, and a group stays in the part that `kept` gives unless that is -1.

    Groups of one size are dealt stratum by stratum, so that each stratum is shared out too.
    """
    count = len(groups.keys)
    if count < len(shares):
        raise UsageError(
            f"{place} needs at least {len(shares)} groups, but the training rows form {count}; ask for fewer "
            "parts or add recordings. A group is a speaker or session that a column or the file names give "
            "(--group-column none sets those aside), the windows of a file, or the copies of a recording "
            "(--ignore-copies)"
        )
    # Groups that hold much of a class go first, while smaller ones are left to even things out.
    heaviest = np.maximum.reduceat(groups.weights, groups.classes.offsets[:-1])
    strata = np.zeros(count, np.int64) if strata is None else strata
    order = np.lexsort((subkeys(key, groups.keys), strata, -heaviest, kept < 0))
    parts = kept.copy()
    classes = groups.classes
    deal_groups(
        order, classes.offsets, classes.values, groups.weights, shares, int(classes.values.max()) + 1, parts
    )
    for empty in np.flatnonzero(np.bincount(parts, minlength=len(shares)) == 0):
        sizes = np.bincount(parts)[parts[order]] * (kept[order] < 0)
        if sizes.max() > 1:
            fullest = parts[order][sizes == sizes.max()].min()
            parts[order[parts[order] == fullest][-1]] = empty
    return parts
