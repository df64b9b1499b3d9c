"""Indexing, batching and sampling, as whole rows and their segments both offer them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from augkit import limits
from augkit.augmentation.mixup import Mixing, draw_mixing
from augkit.augmentation.randomness import key_of, keys_of
from augkit.errors import UsageError
from augkit.loader.balancing import BalancedSampler, Chances, even_chances
from augkit.loader.batching import Epoch
from augkit.loader.draws import FreshDraws, example_keys
from augkit.loader.pipeline import Pipeline
from augkit.loader.prefetch import Prefetcher
from augkit.planning.rows import role_of, sibling
from augkit.ragged import Ragged

_MOST_THREADS = 4


class Examples:
    """A map-style data set, as PyTorch and Grain expect one."""

    def __init__(self, pipeline: Pipeline, seed: int, draws: FreshDraws, prefetcher: Prefetcher) -> None:
        self.seed = seed
        self._pipeline, self._stored = pipeline, pipeline.stored
        self._draws, self._prefetcher = draws, prefetcher

    def __len__(self) -> int:
        raise NotImplementedError

    def _fetch(self, indices: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, Any]:
        """A batch of features and targets. The targets are an array, or a named tuple of arrays."""
        raise NotImplementedError

    def _rows_and_labels(self) -> tuple[np.ndarray, Ragged]:
        """Each example's stored row and classes."""
        raise NotImplementedError

    def _soft_targets(self, targets: Any) -> np.ndarray:
        """Targets that mixup can blend."""
        raise NotImplementedError

    def __getitem__(self, index: Any) -> tuple[np.ndarray, Any]:
        self._require_open()
        indices = self._indices(index)
        batch = self._fetch(indices, self._fresh_keys(indices) if self._pipeline.is_random else indices)
        is_one = isinstance(index, int) or not (isinstance(index, slice) or np.ndim(index))
        return _example(batch, 0) if is_one else batch

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[np.ndarray, Any]]:
        features, targets = self[indices]
        if isinstance(targets, tuple):
            targets = map(type(targets), *targets, strict=True)
        return list(zip(features, targets, strict=True))

    def batches(
        self,
        batch_size: int,
        *,
        shuffle: bool = False,
        balanced: bool = False,
        seed: int | None = None,
        epoch: int | None = None,
        mixup: float | None = None,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
        threads: int | None = None,
    ) -> Iterator[tuple[np.ndarray, Any]]:
        """One epoch of (features, targets).

        Parameters
        ----------
        batch_size : int
        shuffle : bool
            Whether the order is random.
        balanced : bool
            Draw classes evenly from the real rows, and recordings evenly within a class, in random order.
            The epoch still has `len(self)` examples.
        seed : int, optional
            By default that of `open_dataset`.
        epoch : int, optional
            With `seed`, it decides the order and every draw. By default each call takes the next epoch.
        mixup : float, optional
            The alpha of mixup. The targets are then soft, shaped (batch, classes).
        rank, world_size : int
            Give only this rank's share. Every rank gets the same number of batches.
        drop_last : bool
            Give only full batches.
        threads : int, optional
            Threads that make batches ahead; they change no value. By default up to 4, or none where a
            batch is only read. With 0, each batch is made when it is asked for.
        """
        self._require_open()
        if is_next := epoch is None:  # Each rank counts for itself, so that one process can serve several.
            epoch = self.epoch + self._draws.earlier_calls("batches", rank, world_size)
        plan = Epoch(
            batch_size=batch_size,
            shuffle=shuffle and not balanced,
            balanced=balanced,
            seed=self.seed if seed is None else seed,
            epoch=epoch,
            mixup=mixup,
            rank=rank,
            world_size=world_size,
            drop_last=drop_last,
            threads=threads,
        )
        if plan.mixup:
            self._require_training("mixup")
            self._soft_targets(np.empty(0, np.int64))
        drawn = self._chances.draw(len(self), plan.seed, plan.epoch) if plan.balanced else None
        return self._epoch(plan, drawn, self._draws.process if is_next else ())

    def sampler(
        self, examples: int | None = None, *, seed: int | None = None, rank: int = 0, world_size: int = 1
    ) -> BalancedSampler:
        """A sampler for PyTorch's `DataLoader` that draws as `batches(balanced=True)` does.

        Parameters
        ----------
        examples : int, optional
            The examples in an epoch, over all ranks. By default `len(self)`.
        seed : int, optional
            All ranks need the same. By default it follows from that of `open_dataset`, and each new sampler
            draws differently.
        rank, world_size : int
            Give only this rank's share. Leave them out under Lightning and Hugging Face's Trainer, which
            divide a sampler themselves.
        """
        if not (examples is None or (isinstance(examples, int | np.integer) and examples > 0)):
            raise UsageError(f"examples is {examples!r}, but it must be a whole number above 0")
        if seed is None:  # A loop that makes a loader for each epoch must not get one order every time.
            earlier = self._draws.earlier_calls("sampler", rank, world_size)
            seed = int(key_of(self.seed, "sampler", earlier)) if earlier else self.seed
        plan = Epoch(batch_size=1, seed=seed, epoch=self.epoch, rank=rank, world_size=world_size)
        return BalancedSampler(self._chances, examples or len(self), plan)

    @property
    def epoch(self) -> int:
        """What `set_epoch` was last given."""
        return self._draws.epoch

    def set_epoch(self, epoch: int) -> None:
        """Go to the start of an epoch's draws. Only a resumed run needs it: every access is fresh anyway."""
        self._draws.restart(Epoch(batch_size=1, epoch=epoch).epoch)

    def close(self) -> None:
        """End the threads and let go of the set's files. Nothing can be read afterwards."""
        self._prefetcher.close()
        self._stored.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _epoch(
        self, plan: Epoch, drawn: np.ndarray | None, process: tuple
    ) -> Iterator[tuple[np.ndarray, Any]]:
        names = plan.seed, self._stored.split, plan.epoch, *process
        seeds = [plan.seed, plan.epoch, plan.rank, *([key_of(*process)] if process else ())]
        rng = np.random.default_rng(seeds) if plan.mixup else None

        def make(job: tuple[np.ndarray, Mixing | None]) -> tuple[np.ndarray, Any]:
            self._require_open()
            places, mixing = job
            keys = example_keys(names, places, plan.balanced) if self._pipeline.is_random else places
            features, targets = self._fetch(places if drawn is None else drawn[places], keys)
            if not mixing:
                return features, targets
            return mixing.apply(features, features), mixing.apply(self._soft_targets(targets))

        jobs = (
            (places, draw_mixing(len(places), plan.mixup, rng) if plan.mixup else None)
            for places in plan.batches(len(self))
        )
        usual = 0 if self._pipeline.is_plain else min(limits.usable_cpus(), _MOST_THREADS)
        yield from self._prefetcher.map(make, jobs, usual if plan.threads is None else plan.threads)
        self._require_open()  # An epoch that `close` cut short must not look whole.

    @cached_property
    def _chances(self) -> Chances:
        self._require_training("balanced sampling")
        stored, (rows, labels) = self._stored, self._rows_and_labels()
        if not labels.take(np.flatnonzero(stored.real[rows])).values.size:
            raise UsageError(f"{stored.path} has no labels to balance; use shuffle=True instead")
        if stored.multi_hot:  # Examples in which no class sounds teach something too, so they take a turn.
            empty = labels.sizes == 0
            labels = labels.union(Ragged.from_sizes(np.full(empty.sum(), labels.values.max() + 1), empty))
        recordings, silent = keys_of(stored.column("path")), stored.column("silent")
        return even_chances(labels, recordings[rows], stored.real[rows], silent[rows])

    def _fresh_keys(self, indices: np.ndarray) -> np.ndarray:
        return self._draws.keys((self.seed, self._stored.split), indices)

    def _require_open(self) -> None:
        if self._prefetcher.closed:
            raise UsageError(f"the data set of {self._stored.path} is closed; call open_dataset again")

    def _require_training(self, what: str) -> None:
        require_training(what, self._stored.split)

    def _indices(self, index: Any) -> np.ndarray:
        """Checked, non-negative indices from an integer, a slice, a list or a mask."""
        count = len(self)
        if isinstance(index, slice):
            return np.arange(*index.indices(count))
        if (type(index) is int or isinstance(index, np.integer)) and 0 <= index < count:
            return np.array([index], np.int64)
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


def require_training(what: str, split: str) -> None:
    if role_of(split) != "train":
        raise UsageError(
            f"{what} would alter the held-out rows of {split!r}; use it on {sibling(split, 'train')!r} only"
        )
