"""A gain that drifts over frequency and time."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.decibels import DecibelMethod
from augkit.kernels.levels import add_field
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class GainField(DecibelMethod):
    """A smooth random gain over frequency and time, as if the source moved while it sounds."""

    name = "gain-field"
    keeps = "directions"

    max_db: float = option(
        6.0, "Gains at the knots are uniform within plus or minus this.", least=0, most=100
    )
    band_knots: int = option(6, "Knots from the lowest band to the highest.", least=2, most=64)
    time_knots: int = option(6, "Knots from the clip's start to its end.", least=2, most=64)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {
            "knots_db": (self.max_db * (2 * uniform(self.band_knots, self.time_knots) - 1)).astype(np.float32)
        }

    def change(self, batch: Batch, draws: Draws, floor: float) -> None:
        add_field(batch.values, batch.valid, batch.examples, draws["knots_db"], batch.level_planes, floor)
