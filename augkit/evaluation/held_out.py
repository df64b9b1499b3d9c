"""The rows that a comparison scores on, and which folds' models predict them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from augkit import limits
from augkit.errors import DataError, UsageError, require_known, some
from augkit.loader.dataset import open_dataset
from augkit.planning.rows import role_of, sibling
from augkit.store.manifest import Manifest, read_manifest

#: Columns of every set that it makes sense to split results by.
STORED_COLUMNS = ("group", "channel")


class HeldOut:
    """Labelled rows of the set in `path`, each once, in the order of their ids.

    `splits` says, for each training split, which split of this set its model predicts. A row that several
    models predict gets the mean of their probabilities. Labels are as `trained_on` numbers them.
    """

    def __init__(self, name: str, path: Path, splits: Mapping[str, str], trained_on: Manifest) -> None:
        self.name, self.path, self.splits, self.manifest = name, path, splits, read_manifest(path)
        self._parts = {split: open_dataset(path, split) for split in dict.fromkeys(splits.values())}
        ids, self._firsts = np.unique(
            np.concatenate([part.ids for part in self._parts.values()]), return_index=True
        )
        self._rows = {fold: ids.searchsorted(self._parts[split].ids) for fold, split in splits.items()}
        self._votes = np.bincount(np.concatenate(list(self._rows.values())))
        labels = np.concatenate([part.labels for part in self._parts.values()])[self._firsts]
        self._labelled = np.flatnonzero(labels >= 0) if labels.ndim == 1 else np.arange(len(labels))
        self.unlabelled = len(labels) - len(self._labelled)
        self.labels = self._renumbered(labels[self._labelled], trained_on)

    @property
    def folds(self) -> np.ndarray:
        """The number of the one fold that predicts each row, or all zeros where folds share rows."""
        folds = np.zeros(len(self._votes), int)
        for number, rows in enumerate(self._rows.values() if self._votes.max() == 1 else ()):
            folds[rows] = number
        return folds[self._labelled]

    @property
    def column_names(self) -> list[str]:
        return [*self.manifest["column_names"], *STORED_COLUMNS]

    def column(self, name: str) -> np.ndarray:
        """A stored column, or with "columns/" before its name one of the source's."""
        values = np.concatenate([part.column(name) for part in self._parts.values()])
        return values[self._firsts[self._labelled]]

    def values_of(self, name: str) -> np.ndarray:
        """A column by the name that the user knows. The source's own wins over a stored one."""
        return self.column(f"columns/{name}" if name in self.manifest["column_names"] else name)

    def audio_files(self) -> set[Path]:
        return {Path(self.manifest["source"]["root"], name) for name in set(self.column("path"))}

    def with_labels(self, fold: str, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of the labelled rows among those that this fold predicts."""
        rows = self._rows[fold]
        labelled = np.isin(rows, self._labelled)
        return self.labels[self._labelled.searchsorted(rows[labelled])], probabilities[labelled]

    def pooled(self, by_fold: Mapping[str, np.ndarray]) -> np.ndarray:
        """(rows, classes) probabilities, from each fold's on the rows that it predicts."""
        total = np.zeros((len(self._votes), next(iter(by_fold.values())).shape[1]), np.float32)
        for fold, rows in self._rows.items():
            total[rows] += by_fold[fold]
        total /= self._votes[:, None]
        return total[self._labelled]

    def _renumbered(self, labels: np.ndarray, trained_on: Manifest) -> np.ndarray:
        own, numbers = self.manifest["classes"], {name: n for n, name in enumerate(trained_on["classes"])}
        place = f"the {self.name} rows of {self.manifest['source']['path']}"
        used = np.unique(labels) if labels.ndim == 1 else np.flatnonzero(labels.any(axis=0))
        if not used.size:
            raise DataError(f"{place} have no labels, so there is nothing to score; give labelled audio")
        if unknown := [own[label] for label in used if own[label] not in numbers]:
            raise DataError(
                f"{place} have classes that the training source lacks: {some(unknown)}; "
                f"rename or remove them, to match {some(list(numbers))}"
            )
        renumbering = np.array([numbers.get(name, -1) for name in own])
        if labels.ndim == 1 and trained_on["label_kind"] == "class":
            return renumbering[labels]
        if trained_on["label_kind"] == "class":
            raise DataError(
                f"{place} can have several labels and the training rows one; pass --label-kind multi"
            )
        marks = np.zeros((len(labels), len(numbers)), bool)
        marks[:, renumbering[used]] = labels[:, None] == used if labels.ndim == 1 else labels[:, used]
        return marks


def training_splits(splits: Iterable[str]) -> list[str]:
    """The folds' training splits, or else the only one."""
    trains = [split for split in splits if role_of(split) == "train"]
    return [split for split in trains if "/" in split] or trains


def own_held_out(path: Path, manifest: Manifest, folds: Sequence[str]) -> list[HeldOut]:
    """The validation rows and the test rows of a set, where it has them."""
    filled, found = {split for split, shards in manifest["splits"].items() if shards}, []
    for role in ("val", "test"):
        choices = {
            fold: [split for split in (sibling(fold, role), role) if split in filled] for fold in folds
        }
        if splits := {fold: own[0] for fold, own in choices.items() if own}:
            found.append(HeldOut(role, path, splits, manifest))
    return found


def columns_of(held_out: Sequence[HeldOut], by: Sequence[str]) -> dict[HeldOut, dict[str, np.ndarray]]:
    """Each column of `by`, for the rows that have it."""
    known = [name for rows in held_out for name in rows.column_names]
    require_known("--by column", by, known)
    columns = {
        rows: {name: rows.values_of(name) for name in by if name in rows.column_names} for rows in held_out
    }
    for name, values in (column for own in columns.values() for column in own.items()):
        if (count := len(set(values))) > limits.MAX_RESULT_PARTS:
            raise UsageError(
                f"--by {name} has {count:,} values, but results split into at most "
                f"{limits.MAX_RESULT_PARTS}; choose a coarser column"
            )
    return columns
