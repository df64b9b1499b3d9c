"""Gives every access to a data set random draws of its own, in a way that a second run repeats.

A worker holds a copy of the data set, often a new one in each epoch, so counting accesses is not enough.
Copies are counted too: each fork or pickle gets the next name under its parent's. So the draws depend
neither on a framework's generator nor on when a worker runs.
"""

import itertools
import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys

_RANK_VARIABLES = ("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "LOCAL_RANK")
_living: weakref.WeakSet[FreshDraws] = weakref.WeakSet()


def example_keys(names: tuple, indices: np.ndarray, visits: np.ndarray | int) -> np.ndarray:
    """The key that decides all draws for each example. `visits` tells repeats of one index apart."""
    return subkeys(subkeys(key_of(*names), indices), visits)


class FreshDraws:
    """Hands out keys that never repeat, in this process or in any copy of it."""

    def __init__(self, epoch: int = 0, ancestry: tuple | None = None) -> None:
        self._ancestry = self._child = _worker() if ancestry is None else ancestry
        self.restart(epoch)
        _living.add(self)

    def restart(self, epoch: int) -> None:
        """Go to the start of an epoch, whatever was drawn before."""
        self.epoch = epoch
        # `next` on these is atomic, and unlike a lock they cannot be left held by a fork.
        self._accesses, self._copies = itertools.count(1), itertools.count()
        self._calls: dict[tuple, Iterator[int]] = {}
        self._latest: dict[int, int] = {}
        self._promised: dict[int, int] = {}

    @property
    def process(self) -> tuple:
        """Names that no other rank or worker has. The first rank's own process has none."""
        return (*self._ancestry, f"rank {rank}") if (rank := _rank()) else self._ancestry

    def earlier_calls(self, *call: object) -> int:
        """How often this was asked since the start of the epoch."""
        return next(self._calls.setdefault(call, itertools.count()))

    def keys(self, names: tuple, indices: np.ndarray) -> np.ndarray:
        visits = np.fromiter(self._accesses, np.uint64, len(indices))
        return example_keys((*names, "access", self.epoch, *self.process), indices, visits)

    def remembered_keys(self, names: tuple, indices: np.ndarray) -> np.ndarray:
        """`keys`, which `latest_key` gives again."""
        keys = self.keys(names, indices)
        for position, index in enumerate(indices.tolist()):
            keys[position] = self._latest[index] = self._promised.pop(index, int(keys[position]))
        return keys

    def latest_key(self, names: tuple, index: int) -> np.ndarray:
        """The key of an example's latest access or, if there was none, of its first."""
        if index not in self._latest:
            self._latest[index] = self._promised[index] = int(self.keys(names, np.array([index]))[0])
        return np.array([self._latest[index]], np.uint64)

    def __reduce__(self) -> tuple[Any, ...]:
        return FreshDraws, (self.epoch, self._name_a_copy())

    def _name_a_copy(self) -> tuple:
        return (*self.process, f"copy {next(self._copies)} of epoch {self.epoch}")

    def before_fork(self) -> None:
        self._child = self._name_a_copy()

    def after_fork(self) -> None:
        self._ancestry = self._child
        self.restart(self.epoch)


def _rank() -> str:
    """This process's rank in distributed training, or "" for the first or only one."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        rank = str(distributed.get_rank())
    else:
        rank = next((os.environ[name] for name in _RANK_VARIABLES if name in os.environ), "0")
    return "" if rank == "0" else rank


def _worker() -> tuple:
    """A name for the PyTorch worker that opens a data set itself, and so has no parent to name it."""
    loading = sys.modules.get("torch.utils.data")
    return (f"worker {worker.seed}",) if loading and (worker := loading.get_worker_info()) else ()


def _before_fork() -> None:
    for draws in list(_living):
        draws.before_fork()


def _after_fork() -> None:
    for draws in list(_living):
        draws.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
