"""Makes new rows again from their stored parents and drawn values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.augmentation.policy import OneOf, Policy
from augkit.augmentation.registry import build_method
from augkit.augmentation.render import render
from augkit.errors import UsageError
from augkit.store.originals import Originals
from augkit.store.steps import known_method
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import read_record

#: In dB. Processors round differently, and float16 holds a level to within 0.03.
_LEVEL_TOLERANCE = {"float32": 0.01, "float16": 0.2}
#: For waveforms: a share of the row's level, and the rounding of 16-bit samples.
_SHARE, _ROUNDING = 0.01, 2.0**-15


def stored_policy(steps: Sequence[Mapping[str, Any]], waveforms: bool) -> Policy:
    """A policy with the steps that the manifest lists. If it cannot be replayed, `UsageError` says why."""
    if not waveforms and any(step["domain"] == "waveform" for step in steps):
        raise UsageError("it has waveform steps, and the set does not hold the audio")
    if any("folder" in step["options"] for step in steps):
        raise UsageError("it mixes in files that the set does not hold")
    if not all(map(known_method, steps)):
        raise UsageError("it is not registered in this program")
    # Each row has recorded which steps ran, so the policy's own brackets and probabilities do not matter.
    return OneOf([build_method(step["name"], step["options"]) for step in steps])


def rows_that_differ(
    shard: Shard, rows: np.ndarray, parents: np.ndarray, policy: Policy, originals: Originals
) -> list[int]:
    """The `rows` of a shard that `policy` does not make again from `parents`, which index `originals`."""
    row_format, source, differing = originals.store.row_format, originals.as_source(), []
    stored, record = FeatureStore([shard], row_format), read_record(shard.path, len(policy.steps), rows)
    for block in row_format.blocks(len(rows)):
        made = render(policy, source, parents[block], record.take(block))
        again, found = (made.batch or originals.recipe.row_maker(made.audio)).values, stored.read(rows[block])
        close = (_close_samples if row_format.is_waveform else _close_levels)(again, found, row_format.dtype)
        differing += rows[block][~close].tolist()
    return differing


def _close_levels(again: np.ndarray, found: np.ndarray, dtype: str) -> np.ndarray:
    return np.abs(again - found).max(axis=(1, 2, 3)) <= _LEVEL_TOLERANCE[dtype]


def _close_samples(again: np.ndarray, found: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "int16":  # A row that would pass full scale was turned down.
        again = again / np.maximum(np.abs(again).max(axis=(1, 2), keepdims=True), 1)
    error, level = (np.sqrt(np.square(own).mean(axis=(1, 2))) for own in (again - found, again))
    return error <= _SHARE * level + _ROUNDING
