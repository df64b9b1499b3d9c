"""Divides rows among shards. The number of workers plays no part, so any number can resume a job."""

import math

import numpy as np

from augkit.ragged import Ragged

MOST_SHARD_BYTES = 2**27
_MOST_TASKS_FOR_SPEED = 128


def partition(kinds: np.ndarray, sizes: np.ndarray, work: np.ndarray) -> list[np.ndarray]:
    """Runs of items, each of one kind, with about equal work and about `MOST_SHARD_BYTES` at most.

    `sizes` are bytes, and `work` is in seconds of one channel to decode.
    """
    if not len(kinds):
        return []
    # More shards keep more cores busy, but each costs milliseconds: they grow as the root of the work.
    tasks = min(2 ** int(math.log2(max(work.sum() / 30, 1)) / 2), _MOST_TASKS_FOR_SPEED)
    weights = np.maximum(work / work.sum() * tasks, sizes / MOST_SHARD_BYTES)
    numbers = np.unique(kinds, return_inverse=True)[1]
    by_kind, parts = Ragged.grouped(np.arange(len(kinds)), numbers, 0), []
    for items in map(by_kind.__getitem__, range(len(by_kind))):
        reached = np.cumsum(weights[items])
        shard = (reached - weights[items] / 2) / reached[-1] * math.ceil(reached[-1] - 1e-6)
        parts += np.split(items, np.flatnonzero(np.diff(shard.astype(np.int64))) + 1)
    return parts
