"""A small sample of a split's real training rows, whose size does not grow with the set."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.methods.spectrogram.decibels import in_decibels
from augkit.augmentation.randomness import subkeys
from augkit.frontend.settings import FLOOR_DB
from augkit.ragged import Ragged, ranks

FOLDS = 4
_MOST_CLASSES = 32
_MOST_ROWS = 512
_MOST_BANDS = 64
_MOST_FRAMES = 128
_ROWS_PER_READ = 16


class Examples(NamedTuple):
    """The real training rows of one split."""

    #: Gives the spectrograms of the rows at some ascending positions in the arrays below.
    read: Callable[[np.ndarray], Batch]
    #: Each row's classes, and 64-bit keys of the row and of its group.
    labels: Ragged
    keys: np.ndarray
    groups: np.ndarray


class Sample(NamedTuple):
    #: One plane in dB, with few bands and frames.
    batch: Batch
    #: Each row's class, numbered from 0, its fold and its key.
    classes: np.ndarray
    folds: np.ndarray
    keys: np.ndarray


def draw_sample(examples: Examples) -> Sample | None:
    """The same rows whatever their order. None unless two classes have two rows each."""
    keys, classes = subkeys(examples.keys, 0), _rarest_labels(examples.labels)
    counts = np.bincount(classes[classes >= 0])
    largest = np.argsort(-counts, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(counts > 1))]
    if len(largest) < 2:
        return None
    rows = np.flatnonzero(np.isin(classes, largest))
    rows = rows[np.lexsort((keys[rows], classes[rows]))]
    turns = ranks(counts[np.sort(largest)])
    rows = rows[np.lexsort((keys[rows], turns))[:_MOST_ROWS]]  # Classes take turns, so rare ones come whole.

    ascending, order = np.unique(rows, return_inverse=True)
    parts = [
        _shrunk(examples.read(part)) for part in np.array_split(ascending, -(-len(rows) // _ROWS_PER_READ))
    ]
    values, valid = (np.concatenate([part[field] for part in parts])[order] for field in (0, 1))
    classes = np.unique(classes[rows], return_inverse=True)[1]
    folds = _folds(classes, examples.groups[rows], keys[rows])
    return Sample(Batch(values, valid, parts[0].layout), classes, folds, keys[rows])


def _rarest_labels(labels: Ragged) -> np.ndarray:
    """One class for each row, or -1 where it has none."""
    order = np.lexsort((labels.values, np.bincount(labels.values)[labels.values], labels.owners))
    return Ragged(labels.values[order], labels.offsets).first()


def _folds(classes: np.ndarray, groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Groups stay whole, unless that would put a whole class in one fold."""

    def dealt(names: np.ndarray) -> np.ndarray:
        _, first, numbers = np.unique(names, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(classes[first], kind="stable"))[numbers] % FOLDS

    folds = dealt(groups)
    spread = np.bincount(np.unique(classes * FOLDS + folds) // FOLDS) > 1
    return np.where(spread[classes], folds, dealt(keys))


def _shrunk(batch: Batch) -> Batch:
    """The first channel, with frames skipped and neighbouring bands averaged where there are many."""
    layout, (_, _, bands, frames) = batch.layout, batch.values.shape
    step = -(-frames // _MOST_FRAMES)
    values = batch.values[:, :1, :, ::step].astype(np.float32)
    if layout.scale != "db":
        values = in_decibels(Batch(values, batch.valid, layout)).values
    values, hz = np.nan_to_num(values, nan=FLOOR_DB, posinf=FLOOR_DB, neginf=FLOOR_DB), layout.band_hz
    if bands > _MOST_BANDS:
        # Evenly on a mel scale, so that the bins of an STFT keep their detail where pitch shows.
        places = np.log1p(np.array(hz) / 700) if hz else np.arange(bands)
        starts = np.unique(
            np.searchsorted(places, np.linspace(places[0], places[-1], _MOST_BANDS, endpoint=False))
        )
        widths = np.diff(starts, append=bands)
        values = (np.add.reduceat(values, starts, axis=2) / widths[:, None]).astype(np.float32)
        hz = hz and tuple(np.add.reduceat(hz, starts) / widths)
    seconds = layout.frame_seconds and layout.frame_seconds * step
    valid = np.maximum(-(-batch.valid.astype(np.int64) // step), 1)
    return Batch(np.ascontiguousarray(values), valid, Layout("db", None, hz, seconds))
