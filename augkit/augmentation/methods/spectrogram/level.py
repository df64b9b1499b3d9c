"""One gain for the whole spectrogram."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.band_gain import BandGain
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Level(BandGain):
    """Make the whole clip louder or quieter."""

    name = "level"
    skips = True

    max_db: float = option(10.0, "The gain is uniform within plus or minus this.", least=0, most=100)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        channels, bands = self.gain_shape(batch)
        return {
            "gain_db": (self.max_db * (2 * uniform(channels, 1) - 1)).astype(np.float32).repeat(bands, axis=2)
        }
