"""Indexing and batching, as whole rows and their segments both offer them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from augkit.errors import require_known
from augkit.loader.batching import Epoch
from augkit.options import names_of


class Examples:
    """A map-style data set, as PyTorch and Grain expect one. Subclasses give `__len__` and `_fetch`."""

    seed = 0
    epoch = 0

    def __len__(self) -> int:
        raise NotImplementedError

    def _fetch(self, indices: np.ndarray, seed: int, epoch: int) -> tuple[np.ndarray, Any]:
        """A batch of features and targets. The targets are an array, or a named tuple of arrays."""
        raise NotImplementedError

    def set_epoch(self, epoch: int) -> None:
        """Make `augment` draw afresh. Call it before each pass of a loader, as for a distributed sampler."""
        self.epoch = epoch

    def __getitem__(self, index: Any) -> tuple[np.ndarray, Any]:
        batch = self._fetch(self._indices(index), self.seed, self.epoch)
        return batch if isinstance(index, slice) or np.ndim(index) else _example(batch, 0)

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[np.ndarray, Any]]:
        batch = self[indices]
        return [_example(batch, position) for position in range(len(batch[0]))]

    def batches(self, batch_size: int, **epoch: Any) -> Iterator[tuple[np.ndarray, Any]]:
        """One epoch. Takes `shuffle`, `seed`, `epoch`, `rank`, `world_size` and `drop_last`."""
        return self._batches(self._epoch(batch_size, mixup=None, **epoch))

    def _epoch(self, batch_size: int, **given: Any) -> Epoch:
        require_known("keyword", given, names_of(Epoch))
        return Epoch(batch_size=batch_size, **{"seed": self.seed, "epoch": self.epoch, **given})

    def _batches(self, plan: Epoch) -> Iterator[tuple[np.ndarray, Any]]:
        return (self._fetch(indices, plan.seed, plan.epoch) for indices in plan.batches(len(self)))

    def _indices(self, index: Any) -> np.ndarray:
        """Checked, non-negative indices from an integer, a slice, a list or a mask."""
        count = len(self)
        if isinstance(index, slice):
            return np.arange(*index.indices(count))
        if type(index) is int and 0 <= index < count:
            return np.array([index])
        indices = np.array(index, ndmin=1)
        if indices.dtype == bool and indices.shape == (count,):
            return np.flatnonzero(indices)
        if indices.ndim > 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise IndexError(
                f"{index!r} is not an integer, a slice, a list of integers or a mask of the rows"
            )
        if indices.size and not -count <= indices.min() <= indices.max() < count:
            outside = indices[(indices < -count) | (indices >= count)][0]
            raise IndexError(f"index {outside} is out of range for {count:,} examples")
        return indices.astype(np.int64) % max(count, 1)


def _example(batch: tuple[np.ndarray, Any], position: int) -> tuple[np.ndarray, Any]:
    features, targets = batch
    if isinstance(targets, tuple):
        return features[position], type(targets)(*(part[position] for part in targets))
    return features[position], targets[position]
