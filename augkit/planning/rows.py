"""All that planning knows about the real rows."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from augkit.ragged import Ragged

#: Which rows each split holds, as a mask, by the split's name.
Splits = dict[str, np.ndarray]


@dataclass(frozen=True)
class Rows:
    """Rows are known by 64-bit keys made from their names, so their order never changes a plan."""

    classes: tuple[str, ...]
    #: Each row's classes, the main one first.
    labels: Ragged
    #: Keys of each row's id, of its audio file and of its group.
    keys: np.ndarray
    recordings: np.ndarray
    groups: np.ndarray
    #: Equal for rows with identical audio. A silent or undecoded row has its own key here.
    sounds: np.ndarray
    #: The mask of the rows that hold only digital silence, where that is known.
    silent: np.ndarray | None = None
    #: (rows, 2): the seconds at which each row starts and ends in its file, where that is known.
    spans: np.ndarray | None = None
    #: (n, 2): the indices of rows that were found to hold the same recording.
    copies: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))

    def __len__(self) -> int:
        return len(self.keys)

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the rows with these indices each class has."""
        return np.bincount(self.labels.take(chosen).values, minlength=len(self.classes))


def role_of(split: str) -> str:
    """One of "train", "val" and "test"."""
    return split.rpartition("/")[2]


def sibling(split: str, role: str) -> str:
    """The split of the same fold that has this role."""
    return split.removesuffix(role_of(split)) + role


def fold_of(split: str, splits: Collection[str]) -> str:
    """The name of a split's fold, or "" for one that stands beside the folds, such as test or eval/test."""
    prefix = split.rpartition("/")[0]
    return prefix if f"{prefix}/train" in splits or "train" not in map(role_of, splits) else ""


def training(splits: Splits) -> Splits:
    return {name: mask for name, mask in splits.items() if role_of(name) == "train"}


def held_out_from(splits: Splits, split: str) -> np.ndarray:
    """The mask of the rows that a model trained on `split` is tested on."""
    folds = fold_of(split, splits), ""
    masks = [
        mask for name, mask in splits.items() if role_of(name) != "train" and fold_of(name, splits) in folds
    ]
    return np.logical_or.reduce([np.zeros_like(splits[split]), *masks])


def memberships(splits: Splits, rows: int) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """For each row an index into the list of the combinations of splits that occur."""
    codes, examples = np.zeros(rows, np.int64), np.zeros(1, np.int64)
    for position, mask in enumerate(splits.values(), 1):
        codes = codes * 2 + mask
        if position % 32 == 0 or position == len(splits):
            _, examples, codes = np.unique(codes, return_index=True, return_inverse=True)
    return codes, [tuple(name for name, mask in splits.items() if mask[row]) for row in examples]
