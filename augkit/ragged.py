"""A list of arrays of unequal length, kept as two flat arrays so that millions of them stay small."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np


def ranks(sizes: np.ndarray) -> np.ndarray:
    """0 to size - 1 for each size, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True)
class Ragged:
    """Row i is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_sizes(cls, values: np.ndarray, sizes: Sequence[int] | np.ndarray) -> Self:
        return cls(values, np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]))

    @classmethod
    def from_numbers(cls, rows: Sequence[Sequence[int]]) -> Self:
        return cls.from_sizes(np.fromiter(chain.from_iterable(rows), np.int32), list(map(len, rows)))

    @classmethod
    def from_arrays(cls, rows: Sequence[np.ndarray], dtype: np.dtype) -> Self:
        return cls.from_sizes(np.concatenate([np.empty(0, dtype), *rows]), list(map(len, rows)))

    @classmethod
    def from_marks(cls, marks: np.ndarray) -> Self:
        """The columns that are set in each row of a multi-hot matrix."""
        return cls.from_sizes(np.nonzero(marks)[1].astype(np.int32), np.count_nonzero(marks, axis=1))

    @classmethod
    def grouped(cls, values: np.ndarray, owners: np.ndarray, count: int) -> Self:
        """`values` sorted into `count` rows by owner, keeping their order."""
        return cls.from_sizes(values[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=count))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls.from_sizes(
            np.concatenate([part.values for part in parts]), np.concatenate([part.sizes for part in parts])
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        starts, offsets = self.offsets[rows], np.zeros(len(rows) + 1, np.int64)
        sizes = self.offsets[1:][rows] - starts
        sizes.cumsum(out=offsets[1:])
        return type(self)(
            self.values[(starts - offsets[:-1]).repeat(sizes) + np.arange(offsets[-1])], offsets
        )

    def first(self, otherwise: int = -1) -> np.ndarray:
        """Each row's first value."""
        return np.where(self.sizes > 0, np.append(self.values, otherwise)[self.offsets[:-1]], otherwise)

    def marks(self, width: int, dtype: type = np.uint8) -> np.ndarray:
        """The multi-hot matrix."""
        marks: np.ndarray = np.zeros((len(self), width), dtype)
        marks[self.owners, self.values] = 1
        return marks

    def union(self, other: Self) -> Self:
        """Each row's whole numbers, followed by those of `other`'s row that it lacks."""
        values = np.concatenate([self.values, other.values])
        owners = np.concatenate([self.owners, other.owners])
        kept = np.sort(np.unique(owners << 32 | values, return_index=True)[1])
        return self.grouped(values[kept], owners[kept], len(self))
