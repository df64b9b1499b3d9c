"""Part of another clip's long-term spectrum."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.decibels import DecibelMethod
from augkit.kernels.gain import apply_gain
from augkit.kernels.levels import band_means
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class SpectrumMix(DecibelMethod):
    """Move each band's mean level part of the way towards that of a clip of any class."""

    name = "spectrum-mix"
    keeps = "directions"
    partner = "any-class"
    in_place = True

    max_share: float = option(0.5, "Largest share of the way.", least=0, most=1)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"share": self.max_share * uniform()}

    def apply_db(self, batch: Batch, draws: Draws, floor: float, out: np.ndarray) -> None:
        assert batch.partner is not None
        gain_db = (_means(batch.partner, floor) - _means(batch, floor)) * draws["share"][:, None]
        gain_db[np.isnan(gain_db)] = 0  # One of the two is silent in that band.
        apply_gain(batch.values, gain_db.astype(np.float32)[:, None], batch.level_planes, 0.0, floor, out)


def _means(batch: Batch, floor: float) -> np.ndarray:
    means = np.empty((len(batch.values), batch.values.shape[2]), batch.values.dtype)
    band_means(batch.values, batch.valid, batch.level_planes, floor, means)
    return means
