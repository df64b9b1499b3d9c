"""Divides the clips that a job decodes into batches. A batch is one task, and usually becomes one shard."""

import re
from collections.abc import Iterator

import numpy as np

from augkit.augmentation.randomness import key_of
from augkit.build.executors.partition import partition
from augkit.build.tasks.decoding import PART
from augkit.planning.rows import Splits, memberships
from augkit.ragged import ranks
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable

#: Workers share a long file in parts of about this length, if its header is exact and seeking is cheap.
_PART_SECONDS = 120
_SEEKABLE = re.compile(r"\.(wav|w64|rf64|aiff?|flac)$", re.IGNORECASE)


class Batches:
    """The `chosen` clips in batches that are numbered from `first`.

    The rows of a batch share their `splits`, which are those of the forecast. If it is right, the shard that
    they are decoded into need never be copied.
    """

    def __init__(
        self, clips: RowTable, chosen: np.ndarray, splits: Splits, recipe: Recipe, first: int
    ) -> None:
        self.first, (self._parts, self._rows) = first, _parts(clips, chosen, recipe)
        of_part, first_rows = self._parts["clip"], np.cumsum(clips["rows"]) - clips["rows"]
        kinds = memberships(splits, clips["rows"].sum())[0][first_rows[of_part]]
        seconds = (clips["seconds"] / clips["rows"])[of_part] * self._rows
        work = np.maximum(seconds, recipe.window_seconds) * clips["channels"][of_part]
        self._batches = partition(kinds, self._rows * recipe.row_format.row_bytes, work)

    def to_decode(self, done: np.ndarray) -> Iterator[tuple[str, np.ndarray, int]]:
        """For each batch that has other clips than those `done`: a shard's name, their `PART`s and rows."""
        missing = ~np.isin(self._parts["clip"], done)
        for number, batch in enumerate(self._batches, self.first):
            if (own := batch[missing[batch]]).size:
                # Part of a batch is stored aside, until its other rows are copied beside it.
                name = (
                    f"originals-{number:05}"
                    if own.size == batch.size
                    else f"decoded-{key_of(*own.tolist()):020}"
                )
                yield f"{name}.h5", self._parts[own], int(self._rows[own].sum())

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The batch of each `CUT`."""
        of_part = np.zeros(len(self._parts), np.int64)
        for number, batch in enumerate(self._batches, self.first):
            of_part[batch] = number
        firsts = self._parts["clip"] << 32 | self._parts["window"]
        return of_part[firsts.searchsorted(rows["clip"] << 32 | rows["window"], "right") - 1]


def _parts(clips: RowTable, chosen: np.ndarray, recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
    """The `PART`s of the chosen clips, and the rows that each is expected to give."""
    rate, size = recipe.features.sample_rate, recipe.window_samples
    step, windows = max(2, round(_PART_SECONDS / recipe.window_seconds)), clips["windows"][chosen]
    # The last part takes the rest, so that its last window can reach back as it does in the whole clip.
    counts = np.maximum(windows // step, 1)
    for long in np.flatnonzero(counts > 1):
        counts[long] = counts[long] if _SEEKABLE.search(clips["path"][chosen[long]]) else 1
    parts = np.zeros(counts.sum(), PART)
    parts["clip"], parts["window"] = np.repeat(chosen, counts), ranks(counts) * step
    start, last = clips["start"][parts["clip"]], ranks(counts) == np.repeat(counts - 1, counts)
    first_sample = np.round(start * rate) + parts["window"] * size
    parts["start"] = np.where(parts["window"] > 0, first_sample / rate, start)
    parts["end"] = np.where(last, clips["end"][parts["clip"]], (first_sample + step * size) / rate)
    own = np.where(last, np.repeat(windows, counts) - parts["window"], step)
    return parts, own * (clips["rows"] // clips["windows"])[parts["clip"]]
