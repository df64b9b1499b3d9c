"""Runs of frames with their frame targets, for training detection and localisation."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np

from augkit.errors import UsageError
from augkit.loader.examples import Examples
from augkit.loader.fresh import Loaded
from augkit.ragged import Ragged, ranks
from augkit.seld.targets import Targets, frame_targets

if TYPE_CHECKING:
    from augkit.loader.dataset import Dataset


class Segments(Examples):
    """`segments[i]` is (features (planes, bands, frames), Targets). Make them with `Dataset.segments`.

    They tile each row's valid frames, and the last is aligned to the end.

    Attributes
    ----------
    rows, first_frames : (segments,)
        Where each segment lies.
    """

    def __init__(
        self, dataset: "Dataset", load: Callable[..., Loaded], frames: int, tracks: int | None
    ) -> None:
        if not (isinstance(frames, int | np.integer) and 1 <= frames <= dataset.shape[2]):
            raise UsageError(
                f"frames is {frames!r}, but a row has {dataset.shape[2]}; pass 1 to that, or None"
            )
        self.frames, self.seed, self.epoch = frames, dataset.seed, dataset.epoch
        self._load, self._tracks = load, tracks
        self._frame_seconds, self._classes = dataset.manifest["frame_seconds"], len(dataset.classes)
        valid = np.maximum(dataset.column("valid_frames").astype(np.int64), frames)
        counts = -(-valid // frames)
        self.rows = np.repeat(np.arange(len(valid)), counts)
        self.first_frames = np.minimum(ranks(counts) * frames, valid[self.rows] - frames)

    def __len__(self) -> int:
        return len(self.rows)

    def _fetch(self, indices: np.ndarray, seed: int, epoch: int) -> tuple[np.ndarray, Targets]:
        loaded = self._load(self.rows[indices], seed, epoch, self.first_frames[indices], self.frames)
        events = cast(Ragged, loaded.events)
        targets = [
            frame_targets(events[position], self.frames, self._frame_seconds, self._classes, self._tracks)
            for position in range(len(indices))
        ]
        return loaded.features, Targets(*(np.array([part[kind] for part in targets]) for kind in range(2)))
