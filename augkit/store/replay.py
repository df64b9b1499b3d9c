"""Recomputes new rows from their stored parents and drawn values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.policy import OneOf, Policy
from augkit.augmentation.registry import build_method
from augkit.augmentation.render import Source, render
from augkit.errors import UsageError
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import read_record

#: In dB. Processors round differently, and float16 holds a level to within 0.03.
_TOLERANCE = {"float32": 0.01, "float16": 0.2}


def stored_method(steps: Sequence[Mapping[str, Any]]) -> Policy:
    """A policy with the steps that the manifest lists. If it cannot be replayed, `UsageError` says why."""
    if any(step["domain"] == "waveform" for step in steps):
        raise UsageError("it has waveform steps, and only spectrogram steps are replayed")
    try:
        # Each row has recorded which steps ran, so the policy's own brackets and probabilities do not matter.
        return OneOf([build_method(step["name"], step["options"]) for step in steps])
    except UsageError:
        raise UsageError("it is not registered in this program") from None


def rows_that_differ(
    shard: Shard,
    rows: np.ndarray,
    parents: np.ndarray,
    method: Policy,
    originals: FeatureStore,
    valid: np.ndarray,
    layout: Layout,
) -> list[int]:
    """The `rows` of a shard that `method` does not make again. `parents` index `originals` and `valid`."""
    row_format, differing = originals.row_format, []
    stored, record = FeatureStore([shard], row_format), read_record(shard.path, len(method.steps), rows)
    source = Source(lambda own: Batch(originals.read(own), valid[own].astype(np.int64), layout))
    for block in row_format.blocks(len(rows)):
        again = render(method, source, parents[block], record.take(block)).values
        close = np.abs(again - stored.read(rows[block])).max(axis=(1, 2, 3)) <= _TOLERANCE[row_format.dtype]
        differing += rows[block][~close].tolist()
    return differing
