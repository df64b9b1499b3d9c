"""Recomputes the new rows of a waveform set from their stored parents and drawn values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.augmentation.method import Sound
from augkit.augmentation.policy import OneOf, Policy
from augkit.augmentation.registry import build_method
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import RowMaker
from augkit.errors import UsageError
from augkit.frontend.extractor import Extractor
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.store.manifest import Manifest, layout_of
from augkit.store.steps import known_method
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import read_record

#: The error allowed: a share of the row's level, and the rounding of 16-bit samples.
_SHARE, _ROUNDING = 0.01, 2.0**-15


def stored_audio_method(steps: Sequence[Mapping[str, Any]]) -> Policy:
    """A policy with the steps that the manifest lists. If it cannot be replayed, `UsageError` says why."""
    if any("folder" in step["options"] for step in steps):
        raise UsageError("it mixes in files that the set does not hold")
    if not all(map(known_method, steps)):
        raise UsageError("it is not registered in this program")
    return OneOf([build_method(step["name"], step["options"]) for step in steps])


def sounds_that_differ(
    shard: Shard,
    rows: np.ndarray,
    parents: np.ndarray,
    method: Policy,
    originals: FeatureStore,
    seconds: np.ndarray,
    manifest: Manifest,
) -> list[int]:
    """The `rows` of a shard that `method` does not make again. `parents` index `originals` and `seconds`."""
    features = FeatureSettings.stored(manifest["settings"]["features"])
    maker = RowMaker(Extractor(features), RowSettings(**manifest["settings"]["rows"]), layout_of(manifest))

    def sound(row: int) -> Sound:
        samples = originals.read(np.array([row]))[0, :, : round(seconds[row] * features.sample_rate)]
        return Sound(samples, features.sample_rate, manifest["spatial"])

    stored, record = (
        FeatureStore([shard], originals.row_format),
        read_record(shard.path, len(method.steps), rows),
    )
    source, differing = Source(sound=sound, window=maker.window), []
    for block in originals.row_format.blocks(len(rows)):
        again = maker(render(method, source, parents[block], record.take(block)).audio).values
        if manifest["dtype"] == "int16":  # A row that would pass full scale was turned down.
            again /= np.maximum(np.abs(again).max(axis=(1, 2), keepdims=True), 1)
        error, level = (
            np.sqrt(np.square(own).mean(axis=(1, 2))) for own in (again - stored.read(rows[block]), again)
        )
        differing += rows[block][~(error <= _SHARE * level + _ROUNDING)].tolist()
    return differing
