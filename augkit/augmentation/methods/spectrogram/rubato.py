"""A tempo that varies within the clip."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.retiming import Retiming, as_pieces
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Rubato(Retiming):
    """Hurry through some parts of the clip and linger on others. Its length stays."""

    name = "rubato"

    max_factor: float = option(1.6, "A part gets longer or shorter by up to this factor.", least=1, most=10)
    parts: int = option(6, "Equal parts that the clip is cut into.", least=2, most=256)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"stretch": (self.max_factor ** (2 * uniform(self.parts) - 1)).astype(np.float32)}

    def pieces(self, draws: Draws, valid: np.ndarray, frames: int) -> np.ndarray:
        # Stored draws are zero for the rows that skipped this step.
        stretch, whole = np.maximum(draws["stretch"], 1e-9, dtype=np.float64), valid[:, None]
        lengths = np.broadcast_to(whole / self.parts, stretch.shape)
        return as_pieces(
            lengths * np.arange(self.parts), lengths, whole * stretch / stretch.sum(1, keepdims=True)
        )
