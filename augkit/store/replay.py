"""Recomputes new rows from their stored parents and drawn values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.augmentation.chain import Chain
from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.spec import build_method
from augkit.errors import UsageError
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import read_draws

#: In dB. Processors round differently, and float16 holds a level to within 0.03.
_TOLERANCE = {"float32": 0.01, "float16": 0.2}


def stored_method(steps: Sequence[Mapping[str, Any]]) -> Chain:
    """The method that the manifest describes. If it cannot be replayed, `UsageError` says why."""
    if any(step["domain"] == "waveform" for step in steps):
        raise UsageError("it works on the waveform, which a set does not store")
    try:
        return Chain(tuple(build_method(step["name"], step["options"]) for step in steps))
    except UsageError:
        raise UsageError("it is not registered in this program") from None


def rows_that_differ(
    shard: Shard,
    rows: np.ndarray,
    parents: np.ndarray,
    method: Chain,
    originals: FeatureStore,
    valid: np.ndarray,
    layout: Layout,
) -> list[int]:
    """The `rows` of a shard that `method` does not make again. `parents` index `originals` and `valid`."""
    row_format, differing = originals.row_format, []
    stored, draws = FeatureStore([shard], row_format), read_draws(shard.path, len(method.steps), rows)
    for block in row_format.blocks(len(rows)):
        batches = [
            Batch(originals.read(own), valid[own].astype(np.int64), layout)
            for own in parents[block, : 1 + len(method.partners)].T
        ]
        again = np.empty_like(batches[0].values)
        method.run(
            batches[0], batches[1:], [{name: own[name][block] for name in own} for own in draws], again
        )
        close = np.abs(again - stored.read(rows[block])).max(axis=(1, 2, 3)) <= _TOLERANCE[row_format.dtype]
        differing += rows[block][~close].tolist()
    return differing
