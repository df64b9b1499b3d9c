"""The Rayleigh-ratio gain of Appl. Sci. 2024, 14(21), 9644."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.band_gain import BandGain
from augkit.errors import UsageError
from augkit.kernels.gain import rayleigh_ratio_db
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Rayleigh(BandGain):
    """Multiply each band by a ratio of two Rayleigh variables, as if the microphone had moved."""

    name: ClassVar = "rayleigh"
    skips = True

    sigma: float = option(1.0, "Scale of the numerator.", least=1e-6, most=1e6)
    lam: float = option(1.0, "Scale of the denominator.", least=1e-6, most=1e6)
    min_gain: float = option(0.5, "Lowest gain, on magnitude.", least=0, most=1e6)
    max_gain: float = option(5.0, "Highest gain, on magnitude.", least=1e-6, most=1e6)
    bounds: str = option(
        "truncate", "Draw inside the range, or draw freely and clip to it.", choices=("truncate", "clip")
    )

    def check(self) -> None:
        if self.min_gain > self.max_gain:
            raise UsageError(
                f"rayleigh option min_gain={self.min_gain:g} is over max_gain={self.max_gain:g}; swap them"
            )

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        u = uniform(*self.gain_shape(batch))
        least, clip = self.min_gain or 1e-10, self.bounds == "clip"
        gain_db = np.empty(u.shape, np.float32)
        rayleigh_ratio_db(u, self.sigma / self.lam, least, self.max_gain, clip, gain_db)
        return {"gain_db": gain_db}
