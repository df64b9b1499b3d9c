"""`open_dataset`: one split of a set, as examples and batches."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from augkit import limits
from augkit.augmentation.mixup import soft_targets
from augkit.errors import UsageError, some, unknown_name
from augkit.frontend.normalization import Normalization
from augkit.inference import Frontend
from augkit.loader.draws import FreshDraws
from augkit.loader.examples import Examples, require_training
from augkit.loader.output import Output
from augkit.loader.pipeline import Pipeline
from augkit.loader.policies import settled_policy
from augkit.loader.prefetch import Prefetcher
from augkit.loader.segments import Segments
from augkit.loader.stored import StoredRows
from augkit.options import Options, option
from augkit.ragged import Ragged
from augkit.seld.targets import Targets, frame_targets
from augkit.store.table import COLUMNS, own_column


def open_dataset(
    path: str | os.PathLike,
    split: str = "train",
    *,
    normalize: str | Normalization | None = None,
    augment: Any = None,
    reaugment: bool = False,
    crop: float | None = None,
    frontend: Frontend | str | Callable[..., Any] | None = None,
    seed: int = 0,
) -> Dataset:
    """Open one split of a finished set.

    Parameters
    ----------
    path : str or path
        The set's folder.
    split : str
        "train", "val" or "test"; with folds, "fold1/train" and so on.
    normalize : {"minmax", "standard"} or Normalization, optional
        Scale to 0 to 1, or to mean 0 and deviation 1, by the statistics of that fold's training rows; or
        by the `normalization` of another data set. By default levels are in dB, or as a preset scales them.
    augment : str, Policy or list, optional
        A policy such as "auto", or a list to draw from, applied afresh at every access. Waveform methods
        need a waveform set. Training splits only.
    reaugment : bool
        Whether `augment` also applies to the new rows that the set stores.
    crop : float, optional
        Seconds in an example: from a random place in a training split, and from the middle in any other.
    frontend : Frontend, str or callable, optional
        For a waveform set: a `Frontend`, a preset's name, or a function of (channels, samples), which also
        gets the sample rate if it needs a second argument.
    seed : int
        Decides every draw of a run.
    """
    given = _Keywords(reaugment=reaugment, crop=crop, seed=seed)
    stored = StoredRows(Path(path).absolute(), split)
    output = Output(stored, frontend, normalize, given.crop)
    if augment is not None:
        require_training("augment", split)
    policy = None if augment is None else settled_policy(augment, stored, output)
    return Dataset(Pipeline(stored, output, policy, given.reaugment), given.seed)


@dataclass(frozen=True, kw_only=True)
class _Keywords(Options):
    reaugment: bool = option(False)
    crop: float | None = option(None, above=0, most=limits.MAX_WINDOW_SECONDS)
    seed: int = option(0, least=0)

    def spell(self, name: str) -> str:
        return name


class Dataset(Examples):
    """`dataset[i]` is (features, label), and `dataset[[i, j]]` a batch. Safe under threads, fork, pickling.

    Features are float32: (planes, bands, frames), (channels, samples), or the input of a preset's model.
    A label is a class index, or a float32 multi-hot vector where rows can have several labels.

    Attributes
    ----------
    classes : list of str
    shape : tuple
        Of one example's features.
    manifest : dict
    policy : Policy or None
        What `augment` stands for, with the steps that `auto` chose.
    frontend : Frontend or callable
        Makes the same input from new audio.
    normalization : Normalization or None
        Call it on fresh features to scale them as this data set's are.
    """

    def __init__(self, pipeline: Pipeline, seed: int) -> None:
        super().__init__(pipeline, seed, FreshDraws(), Prefetcher())
        stored, output = pipeline.stored, pipeline.output
        self.path, self.split, self.manifest = stored.path, stored.split, stored.manifest
        self.classes, self.policy, self.shape = stored.manifest["classes"], pipeline.policy, pipeline.shape()
        self.frontend, self.normalization = output.function or output.frontend, output.frontend.normalization

    def __len__(self) -> int:
        return len(self._stored)

    def __repr__(self) -> str:
        new = self.manifest["counts"][self.split]["new"]
        return (
            f"<augkit.Dataset {self.split!r} of {self.path}: {len(self):,} rows ({new:,} new) shaped "
            f"{self.shape}; {len(self.classes)} classes: {some(self.classes)}>"
        )

    @property
    def labels(self) -> np.ndarray:
        """Each stored row's class index, or (rows, classes) multi-hot where rows can have several labels."""
        return self._targets(np.arange(len(self)), self._stored.table.labels)

    @property
    def ids(self) -> np.ndarray:
        return self.column("id")

    def column(self, name: str) -> np.ndarray:
        """One value for each row, from a column of the source or of the stored format.

        Where both have the name, the source's is "columns/<name>".
        """
        own = self.manifest["column_names"]
        stored = {text: own_column(text) for text in own} | {
            f"columns/{text}": own_column(text) for text in own
        }
        stored |= {text: text for text in COLUMNS}
        if name not in stored:
            raise unknown_name("column", name, [*own, *COLUMNS])
        values = self._stored.column(stored[name]).view()
        values.flags.writeable = False
        return values

    def class_weights(self) -> np.ndarray:
        """float32 (classes,): the mean class size over each class's size, and 0 for a class with no rows."""
        counts = np.bincount(self._stored.table.labels.values, minlength=len(self.classes))
        mean_size = counts.sum() / max(int(np.count_nonzero(counts)), 1)
        return np.where(counts > 0, mean_size / np.maximum(counts, 1), 0).astype(np.float32)

    def events(self, row: int) -> np.ndarray:
        """The `augkit.events.EVENT` records of what `dataset[row]` gave last, or else will give first."""
        self._require_open()
        rows, events = self._indices(row)[:1], self._require_events(self._stored.table.events)
        if self._pipeline.policy is None and not self._pipeline.output.crop:
            return events[rows[0]].copy()
        key = self._draws.latest_key((self.seed, self.split), int(rows[0]))
        return self._require_events(self._pipeline.make(rows, key).events)[0]

    def frame_targets(self, row: int, tracks: int | None = None) -> Targets:
        """Activity and direction of each class in each frame, from `events(row)`."""
        output = self._pipeline.output
        seconds = output.frontend.features.frame_seconds
        return frame_targets(self.events(row), output.frames, seconds, len(self.classes), tracks)

    def segments(self, frames: int | None = 128, tracks: int | None = None) -> Segments:
        """The rows cut into runs of `frames`, or whole examples for None, each with its frame targets."""
        self._require_events(self._stored.table.events)
        return Segments(self, frames, tracks)

    def _fresh_keys(self, indices: np.ndarray) -> np.ndarray:
        if self._stored.table.events is None:
            return super()._fresh_keys(indices)
        return self._draws.remembered_keys((self.seed, self.split), indices)

    def _fetch(self, indices: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stored = self._stored
        if self._pipeline.is_plain and not stored.multi_hot:  # One row is read sooner without lists.
            return stored.store.read(indices, self.normalization), stored.table["label"][indices]
        loaded = self._pipeline.make(indices, keys)
        return loaded.values, self._targets(indices, loaded.labels)

    def _targets(self, rows: np.ndarray, labels: Ragged) -> np.ndarray:
        stored = self._stored
        return (
            labels.marks(len(self.classes), np.float32) if stored.multi_hot else stored.table["label"][rows]
        )

    def _rows_and_labels(self) -> tuple[np.ndarray, Ragged]:
        return np.arange(len(self)), self._stored.table.labels

    def _soft_targets(self, targets: np.ndarray) -> np.ndarray:
        return soft_targets(targets, len(self.classes))

    def _require_events(self, events: Ragged | None) -> Ragged:
        if events is None:
            raise UsageError(f"the labels of {self.path} have no times; use the labels of dataset[i] instead")
        return events
