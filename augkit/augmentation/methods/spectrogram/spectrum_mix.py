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

    max_share: float = option(0.5, "Largest share of the way.", least=0, most=1)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"share": self.max_share * uniform()}

    def change(self, batch: Batch, draws: Draws, floor: float) -> None:
        assert batch.partner is not None
        examples, planes = batch.examples, batch.level_planes
        own, other = np.zeros((2, len(batch.values), batch.values.shape[2]), np.float32)
        band_means(batch.partner.values, batch.partner.valid, examples, planes, floor, other)
        band_means(batch.values, batch.valid, examples, planes, floor, own)
        gain_db = (other - own) * draws["share"].astype(np.float32)[:, None]
        gain_db[np.isnan(gain_db)] = 0  # One of the two is silent in that band.
        apply_gain(batch.values, examples, gain_db[:, None], planes, 0.0, floor, batch.values)
