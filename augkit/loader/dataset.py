"""The reader: one split of a set, as examples and batches."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from augkit.augmentation.mixup import Mixing, draw_mixing, soft_targets
from augkit.augmentation.policy import as_policies
from augkit.errors import DataError, UsageError, some, unknown_name
from augkit.frontend.normalization import Normalization
from augkit.loader.batching import Epoch
from augkit.loader.examples import Examples
from augkit.loader.fresh import FreshAugmenter, Loaded, RowSource
from augkit.loader.segments import Segments
from augkit.planning.rows import role_of, sibling
from augkit.ragged import Ragged
from augkit.seld.targets import Targets, frame_targets
from augkit.store.manifest import Manifest, layout_of, read_manifest, read_rows, store_of
from augkit.store.table import COLUMNS, own_column


def open_dataset(
    path: str | os.PathLike,
    split: str = "train",
    *,
    normalize: str | Normalization | None = None,
    augment: Any = None,
    seed: int = 0,
) -> "Dataset":
    """Open one split of a finished set.

    Parameters
    ----------
    path
        The set's folder.
    split
        "train", "val" or "test"; with folds, "fold1/train" and so on.
    normalize
        "minmax" (0 to 1) or "standard", from the statistics of that fold's training rows; or the
        `normalization` of another data set. None gives dB.
    augment
        A spectrogram method, or a list to draw from, applied afresh in each epoch. Training splits only.
    seed
        Decides, with the epoch, what `augment` draws for `dataset[i]`.
    """
    return Dataset(Path(path).absolute(), split, normalize, augment, seed)


class Dataset(Examples):
    """`dataset[i]` is (features, label), and `dataset[[i, j]]` a batch. Safe under threads, fork, pickling.

    Features are float32 (planes, bands, frames). A label is a class index, or a float32 multi-hot vector
    where rows can have several labels.

    Attributes
    ----------
    classes : list of str
    shape : (planes, bands, frames)
    manifest : dict
    normalization : Normalization or None
        Call it on fresh features to scale them as this data set's are.
    """

    def __init__(
        self, path: Path, split: str, normalize: str | Normalization | None, augment: Any, seed: int
    ) -> None:
        self.path, self.split, self.seed, self.manifest = path, split, seed, read_manifest(path)
        if split not in self.manifest["splits"]:
            raise _unknown_split(split, list(self.manifest["splits"]))
        if not self.manifest["splits"][split]:
            raise DataError(f"split {split} of {path} has no rows; `augkit inspect` shows the others")
        self.classes: list[str] = self.manifest["classes"]
        self._store = store_of(path, self.manifest, self.manifest["splits"][split])
        self.shape, self._multi_hot = self._store.row_format.shape, self._store.row_format.multi_hot_width > 0
        self._table = read_rows(self._store, () if augment is None else ("valid_frames",))
        self.normalization = _normalization(normalize, self.manifest, split)
        self._augmenter = None
        if augment is not None:
            self._require_training("augment")
            self._augmenter = FreshAugmenter(
                as_policies(augment), self._table, layout_of(self.manifest), self.manifest["label_kind"]
            )

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        new = self.manifest["counts"][self.split]["new"]
        return (
            f"<augkit.Dataset {self.split!r} of {self.path}: {len(self):,} rows ({new:,} new) shaped "
            f"{self.shape}; {len(self.classes)} classes: {some(self.classes)}>"
        )

    @property
    def labels(self) -> np.ndarray:
        """(rows,) class indices, or (rows, classes) multi-hot where rows can have several labels."""
        return self._labels(np.arange(len(self)), self._table.labels)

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
        if stored[name] not in self._table.columns:
            self._table.columns[stored[name]] = read_rows(self._store, [stored[name]])[stored[name]]
        values = self._table[stored[name]].view()
        values.flags.writeable = False
        return values

    def class_weights(self) -> np.ndarray:
        """float32 (classes,): the mean class size over each class's size, and 0 for a class with no rows."""
        counts = np.bincount(self._table.labels.values, minlength=len(self.classes))
        mean_size = counts.sum() / max(np.count_nonzero(counts), 1)
        return np.where(counts > 0, mean_size / np.maximum(counts, 1), 0).astype(np.float32)

    def batches(
        self, batch_size: int, *, mixup: float | None = None, **epoch: Any
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """One epoch of (features, labels). With `mixup`, its alpha, the labels are soft (batch, classes).

        Takes `shuffle`, `seed`, `epoch`, `rank`, `world_size` and `drop_last`.
        """
        plan = self._epoch(batch_size, mixup=mixup, **epoch)
        if not plan.mixup:
            return self._batches(plan)
        self._require_training("mixup")
        rng = np.random.default_rng([plan.seed, plan.epoch, plan.rank])
        return (
            self._mixed(rows, draw_mixing(len(rows), plan.mixup, rng), plan)
            for rows in plan.batches(len(self))
        )

    def events(self, row: int) -> np.ndarray:
        """A row's `augkit.events.EVENT` records, matching the features of `dataset[row]`."""
        rows = self._indices(row)
        events = self._load(rows, self.seed, self.epoch).events if self._augmenter else self._table.events
        return self._require_events(events)[0 if self._augmenter else rows[0]].copy()

    def frame_targets(self, row: int, tracks: int | None = None) -> Targets:
        """Activity and direction of each class in each frame of `dataset[row]`."""
        seconds = self.manifest["frame_seconds"]
        return frame_targets(self.events(row), self.shape[2], seconds, len(self.classes), tracks)

    def segments(self, frames: int | None = 128, tracks: int | None = None) -> Segments:
        """The rows cut into runs of `frames`, or whole for None, each with its frame targets."""
        self._require_events(self._table.events)
        return Segments(self, self._load, self.shape[2] if frames is None else frames, tracks)

    def _fetch(self, rows: np.ndarray, seed: int, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        if self._augmenter or self._multi_hot:
            features, labels, _ = self._load(rows, seed, epoch)
            return features, self._labels(rows, labels)
        return self._store.read(rows, self.normalization), self._table["label"][rows]

    def _mixed(self, rows: np.ndarray, mixing: Mixing, plan: Epoch) -> tuple[np.ndarray, np.ndarray]:
        if self._augmenter:
            features, labels = self._fetch(rows, plan.seed, plan.epoch)
            features = mixing.apply(features)
        else:  # Blending while reading saves a pass over the batch.
            features = self._store.read(rows, self.normalization, mixing=mixing)
            labels = self._labels(rows, self._table.labels.take(rows))
        return features, mixing.apply(soft_targets(labels, len(self.classes)))

    def _labels(self, rows: np.ndarray, labels: Ragged) -> np.ndarray:
        return labels.marks(len(self.classes), np.float32) if self._multi_hot else self._table["label"][rows]

    def _load(
        self,
        rows: np.ndarray,
        seed: int,
        epoch: int,
        first: np.ndarray | None = None,
        frames: int | None = None,
    ) -> Loaded:
        source = RowSource(self._store, self._table, self.manifest["frame_seconds"], frames)
        if self._augmenter is None:
            return source.load(rows, first, self.normalization)
        loaded = self._augmenter.load(source, rows, first, (seed, self.split, epoch))
        if self.normalization:
            self.normalization(loaded.features, out=loaded.features)
        return loaded

    def _require_training(self, what: str) -> None:
        if role_of(self.split) != "train":
            raise UsageError(
                f"{what} would alter the held-out rows of {self.split!r}; use it on "
                f"{sibling(self.split, 'train')!r} only"
            )

    def _require_events(self, events: Ragged | None) -> Ragged:
        if events is None:
            raise UsageError(f"the labels of {self.path} have no times; use the labels of dataset[i] instead")
        return events


def _normalization(
    normalize: str | Normalization | None, manifest: Manifest, split: str
) -> Normalization | None:
    if isinstance(normalize, Normalization):
        if any(np.shape(part) != (len(manifest["kinds"]),) for part in normalize):
            raise UsageError(
                f"normalize is for {len(normalize.shift)} planes, but this set has {len(manifest['kinds'])}; "
                "make both sets with the same features (augkit extract --like SET)"
            )
        return Normalization(*(np.array(part, np.float32) for part in normalize))
    if normalize is None:
        return None
    if sibling(split, "train") not in manifest["statistics"]:
        raise UsageError(
            f"split {split!r} has no training rows beside it to take statistics from; "
            "pass normalize=train.normalization from the data set that the model trained on"
        )
    return Normalization.named(normalize, manifest["statistics"][sibling(split, "train")], manifest["kinds"])


def _unknown_split(split: str, known: list[str]) -> UsageError:
    # The nearest name to half of one is a toss-up, and could send a trainer to the test rows.
    if whole := [name for name in known if split in name.split("/")]:
        return UsageError(f"the set has folds, so split {split!r} is half a name; pass one of: {some(whole)}")
    return unknown_name("split", split, known)
