"""The control for the Rayleigh-ratio gain."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.band_gain import BandGain
from augkit.kernels.gain import folded_normal_db
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Gaussian(BandGain):
    """Multiply each band by the absolute value of a Gaussian variable."""

    name: ClassVar = "gaussian"

    mean: float = option(1.0, "Mean of the gain, on magnitude.", least=0, most=1e6)
    std: float = option(1.0, "Its standard deviation.", least=0, most=1e6)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        u = uniform(*self.gain_shape(batch), 2)
        gain_db = np.empty(u.shape[:-1], np.float32)
        folded_normal_db(u, self.mean, self.std, gain_db)
        return {"gain_db": gain_db}
