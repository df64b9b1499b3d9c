"""A set's real rows as they are stored. New rows are made from them, and checks read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from augkit.audio.load import load_audio
from augkit.augmentation.method import Batch, Sound
from augkit.augmentation.render import Source
from augkit.errors import DataError
from augkit.planning.rows import Splits
from augkit.store.manifest import Manifest, original_shards, read_rows, split_masks, store_of
from augkit.store.recipe import Recipe
from augkit.store.store import FeatureStore
from augkit.store.table import PLANNING_COLUMNS, RowTable

#: The mean gap allowed between stored levels and fresh ones, which seeking in a lossy file can change.
_SAME_AUDIO_DB = 0.5


@dataclass(frozen=True)
class Originals:
    recipe: Recipe
    table: RowTable
    #: The features of row i of `table` are row `places[i]` of `store`.
    store: FeatureStore
    places: np.ndarray

    def take(self, rows: np.ndarray) -> Originals:
        """These rows, with only the shards that they lie in."""
        return Originals(self.recipe, self.table.take(rows), *self.store.holding(self.places[rows]))

    def features(self, rows: np.ndarray) -> Batch:
        valid = self.table["valid_frames"][rows].astype(np.int64)
        return Batch(self.store.read(self.places[rows]), valid, self.recipe.layout)

    def sound(self, row: int) -> Sound:
        """A row's samples without its padding. Unless the set holds waveforms, they are decoded again."""
        if self.recipe.row_format.is_waveform:
            length = round(self.table["duration"][row] * self.recipe.features.sample_rate)
            samples = self.features(np.array([row])).values[0, :, :length]
        else:
            samples = self._decode(row)
        samples.flags.writeable = False
        return Sound(samples, self.recipe.features.sample_rate, self.recipe.spatial)

    def as_source(self) -> Source:
        """The rows as parents for `render`."""
        table, maker = self.table, self.recipe.row_maker
        source = Source(
            sound=lru_cache(maxsize=1)(self.sound),  # The children of one parent come in a run.
            events=table.events.__getitem__ if table.events else None,
            window=maker.window,
            name=table["id"].__getitem__,
        )
        return source if maker.gives_audio else source._replace(features=self.features, front_end=maker)

    def _decode(self, row: int) -> np.ndarray:
        recipe, table, rate = self.recipe, self.table, self.recipe.features.sample_rate
        path, channel, start = recipe.root / table["path"][row], table["channel"][row], table["start"][row]
        channels = recipe.rows.decoded_channels if channel < 0 else (int(channel),)
        span = {"start": float(start), "end": float(start + table["duration"][row])}
        samples, _ = load_audio(path, sample_rate=rate, channels=channels, **span)
        gap = recipe.row_maker([Sound(samples, rate)]).values - self.features(np.array([row])).values
        if np.abs(gap[:, : recipe.channel_count]).mean() > _SAME_AUDIO_DB:
            raise DataError(
                f"{path} is no longer the audio that the real rows were made from; "
                "restore it, or bring the set of those rows up to date with --update"
            )
        return samples


def read_originals(
    folder: Path, manifest: Manifest, columns: Sequence[str] = PLANNING_COLUMNS
) -> tuple[Originals, Splits]:
    """All real rows of a finished set, and the splits that they are in."""
    names = original_shards(manifest)
    store = store_of(folder, manifest, names)
    table = read_rows(store, columns)
    originals = Originals(Recipe.stored_in(manifest), table, store, np.arange(len(table)))
    return originals, split_masks(manifest, names)
