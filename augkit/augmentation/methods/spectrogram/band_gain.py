"""The base of every method that draws one gain for each band."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod
from augkit.kernels.gain import apply_gain
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class BandGain(SpectrogramMethod):
    """Subclasses draw `gain_db`: float32 shaped (examples, *self.gain_shape(batch))."""

    keeps: ClassVar = "directions"
    in_place: ClassVar = True

    per_channel: bool = option(False, "Draw for each channel apart.")

    def gain_shape(self, batch: Batch) -> tuple[int, int]:
        """(channels that draw, bands)."""
        return batch.level_planes if self.per_channel else 1, batch.values.shape[2]

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        layout = batch.layout
        apply_gain(batch.values, draws["gain_db"], batch.level_planes, layout.exponent, layout.floor, out)
