"""A shift in time, on the spectrogram."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.retiming import Retiming, as_pieces, frame_seconds
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Roll(Retiming):
    """Move the frames earlier or later; what leaves at one end of the clip returns at the other."""

    name = "roll"

    max_share: float = option(0.5, "Largest shift either way, as a share of the clip.", least=0, most=1)
    max_seconds: float | None = option(None, "Largest shift either way, if that is less.", least=0)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        most = self.max_share * batch.valid
        if self.max_seconds is not None:
            most = np.minimum(most, self.max_seconds / frame_seconds(batch))
        return {"delay_frames": np.rint(most * (2 * uniform() - 1)).astype(np.int32)}

    def pieces(self, draws: Draws, valid: np.ndarray, frames: int) -> np.ndarray:
        seam = draws["delay_frames"] % np.maximum(valid, 1)
        lengths = np.column_stack([seam, valid - seam])
        return as_pieces(lengths[:, 1:] * (1, 0), lengths, lengths)
