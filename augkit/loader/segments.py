"""Runs of frames with their frame targets, for training detection and localisation."""

from typing import Any, cast

import numpy as np

from augkit.errors import UsageError
from augkit.events import cut_events, labels_of
from augkit.loader.examples import Examples
from augkit.ragged import Ragged, ranks
from augkit.seld.targets import Targets, frame_targets


class Segments(Examples):
    """`segments[i]` is (features (planes, bands, frames), Targets). Make them with `Dataset.segments`.

    They tile each row's valid frames, and the last is aligned to the end.

    Attributes
    ----------
    rows, first_frames : (segments,)
        Where each segment lies.
    """

    def __init__(self, whole: Examples, frames: int | None, tracks: int | None) -> None:
        super().__init__(whole._pipeline, whole.seed, whole._draws, whole._prefetcher)
        output, stored = self._pipeline.output, self._stored
        self._tracks, self._cut = tracks, frames is not None
        self.frames = output.frames if frames is None else frames
        self.rows, self.first_frames = np.arange(len(stored)), np.zeros(len(stored), np.int64)
        if frames is None:
            return
        if output.crop or not output.as_stored or output.frontend.features.model.samples:
            raise UsageError(
                f"frames is {frames!r}, but crop or the front end already sets the length of an example; "
                "use segments(None), and crop= for the length"
            )
        if not (isinstance(frames, int | np.integer) and 1 <= frames <= stored.shape[-1]):
            raise UsageError(
                f"frames is {frames!r}, but a row has {stored.shape[-1]}; pass 1 to that, or None"
            )
        valid = np.maximum(stored.column("valid_frames").astype(np.int64), frames)
        counts = -(-valid // frames)
        self.rows = np.repeat(self.rows, counts)
        self.first_frames = np.minimum(ranks(counts) * frames, valid[self.rows] - frames)

    def __len__(self) -> int:
        return len(self.rows)

    def _fetch(self, indices: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, Targets]:
        cut = (self.first_frames[indices], self.frames) if self._cut else ()
        loaded = self._pipeline.make(self.rows[indices], keys, *cut)
        events, classes = cast(Ragged, loaded.events), len(self._stored.manifest["classes"])
        seconds = self._pipeline.output.frontend.features.frame_seconds
        targets = [
            frame_targets(events[position], self.frames, seconds, classes, self._tracks)
            for position in range(len(indices))
        ]
        return loaded.values, Targets(*(np.array([part[kind] for part in targets]) for kind in range(2)))

    def _rows_and_labels(self) -> tuple[np.ndarray, Ragged]:
        if not self._cut:
            return self.rows, self._stored.table.labels
        events, seconds = cast(Ragged, self._stored.table.events), self._stored.step_seconds
        labels = [
            labels_of(cut_events(events[row], first * seconds, (first + self.frames) * seconds))
            for row, first in zip(self.rows.tolist(), self.first_frames, strict=True)
        ]
        return self.rows, Ragged.from_numbers(labels)

    def _soft_targets(self, targets: Any) -> np.ndarray:
        raise UsageError("mixup cannot blend frame targets; use augment='mix-shuffle', which joins events")
