"""Another tempo for the whole clip."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.retiming import Retiming, as_pieces
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Tempo(Retiming):
    """Play the whole clip faster or slower, at the same pitch."""

    name = "tempo"

    max_factor: float = option(1.25, "The clip gets longer or shorter by up to this factor.", least=1, most=2)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"stretch": self.max_factor ** (2 * uniform() - 1), "cut_at_start": uniform()}

    def pieces(self, draws: Draws, valid: np.ndarray, frames: int) -> np.ndarray:
        stretched = np.ceil(valid * draws["stretch"])
        shown = np.minimum(stretched, frames)
        # A clip that filled its window starts again, since padding would mark the row as new.
        new_lengths = np.column_stack([shown, (valid == frames) * (frames - shown)])
        rate = (valid / np.maximum(stretched, 1))[:, None]
        lost = (stretched - shown) * draws["cut_at_start"]
        return as_pieces(lost[:, None] * rate * (1, 0), new_lengths * rate, new_lengths)

    def valid_after(self, batch: Batch, draws: Draws) -> np.ndarray:
        return self.pieces(draws, batch.valid, batch.values.shape[3])[..., 2].sum(axis=1).astype(np.int64)
