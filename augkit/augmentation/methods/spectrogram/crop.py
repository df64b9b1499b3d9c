"""A part of the clip."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.retiming import Retiming, as_pieces
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Crop(Retiming):
    """Keep a random stretch of the clip, as if the recording had started later or stopped sooner."""

    name = "crop"

    min_share: float = option(0.7, "Least share of the clip that is kept.", least=0.5, most=1)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        kept = np.ceil(batch.valid * (1 - (1 - self.min_share) * uniform()))
        first = (batch.valid - kept + 1) * uniform()
        return {"first_frame": first.astype(np.int32), "frames": kept.astype(np.int32)}

    def pieces(self, draws: Draws, valid: np.ndarray, frames: int) -> np.ndarray:
        kept = draws["frames"]
        # A clip that filled its window starts again, since padding would mark the row as new.
        lengths = np.column_stack([kept, (valid == frames) * (frames - kept)])
        return as_pieces(draws["first_frame"][:, None], lengths, lengths)

    def valid_after(self, batch: Batch, draws: Draws) -> np.ndarray:
        return np.where(batch.valid == batch.values.shape[3], batch.valid, draws["frames"])
