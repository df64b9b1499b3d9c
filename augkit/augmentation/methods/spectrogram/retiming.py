"""The base of the methods that only move frames in time."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod
from augkit.events import cut_events
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.retiming import play_pieces

#: Assumed for arrays that come without their settings.
_DEFAULT_FRAME_SECONDS = FeatureSettings().hop_length / FeatureSettings().sample_rate


@dataclass(frozen=True, kw_only=True)
class Retiming(SpectrogramMethod):
    """Subclasses say which `pieces` of the clip are played, and for how long. Frames and events follow.

    Frames are repeated or skipped, never blended, so that phase, direction and silence stay exact.
    """

    keeps: ClassVar = "directions"
    in_place: ClassVar = True
    skips: ClassVar = True

    def pieces(self, draws: Draws, valid: np.ndarray, frames: int) -> np.ndarray:
        """(examples, pieces, 3), in frames: where each piece starts, its length, and its new length."""
        raise NotImplementedError

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        pieces = self.pieces(draws, batch.valid, out.shape[3])
        play_pieces(
            batch.values, batch.valid, batch.examples, pieces, batch.level_planes, batch.layout.floor, out
        )

    def move_events(
        self, events: np.ndarray, partner_events: np.ndarray | None, drawn: Draws, batch: Batch, example: int
    ) -> np.ndarray:
        draws = {name: np.asarray(value)[None] for name, value in drawn.items()}
        [pieces] = self.pieces(draws, batch.valid[example : example + 1], batch.values.shape[3])
        return _played(events, pieces[pieces[:, 2] > 0] * frame_seconds(batch))


def frame_seconds(batch: Batch) -> float:
    return batch.layout.frame_seconds or _DEFAULT_FRAME_SECONDS


def as_pieces(starts: np.ndarray, lengths: np.ndarray, new_lengths: np.ndarray) -> np.ndarray:
    """Three (examples, pieces) arrays, as `Retiming.pieces` returns them."""
    pieces = np.empty((*lengths.shape, 3))
    pieces[..., 0], pieces[..., 1], pieces[..., 2] = starts, lengths, new_lengths
    return pieces


def _played(events: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """The events of pieces in seconds. An event stays whole while the pieces follow on in the clip."""
    moved, now = [events[:0]], 0.0
    jumps = np.flatnonzero(np.abs(pieces[1:, 0] - pieces[:-1, 0] - pieces[:-1, 1]) > 1e-9) + 1
    for run in np.split(pieces, jumps) if len(pieces) else ():
        old, new = (np.cumsum([start, *run[:, axis]]) for start, axis in ((run[0, 0], 1), (now, 2)))
        heard = cut_events(events, old[0], old[-1], to=old[0])
        for edge in ("onset", "offset"):
            heard[edge] = np.interp(heard[edge], old, new)
        moved.append(heard)
        now = new[-1]
    return np.concatenate(moved)
