"""Freq-MixStyle (Kim et al. 2022; Schmid et al. 2022)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod, Uniform
from augkit.kernels.band_style import mix_band_style
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class FreqMixStyle(SpectrogramMethod):
    """Move each band's mean and spread over time towards those of a clip of any class."""

    name = "freq-mixstyle"
    # Widening a band's spread also widens the level differences between channels, which carry direction.
    keeps = "events"
    partner = "any-class"

    alpha: float = option(0.4, "The clip's own weight is drawn from Beta(alpha, alpha).", above=0, most=1000)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"own_weight": betaincinv(self.alpha, self.alpha, uniform())}

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        assert batch.partner is not None
        in_db = batch.layout.scale == "db"
        planes = batch.level_planes
        mix_band_style(
            _logarithmic(batch),
            batch.valid,
            _logarithmic(batch.partner),
            batch.partner.valid,
            draws["own_weight"],
            planes,
            batch.layout.floor if in_db else -np.inf,
            out,
        )
        if not in_db:
            np.exp(out[:, :planes], out=out[:, :planes])


def _logarithmic(batch: Batch) -> np.ndarray:
    """Means and spreads mix alike in any multiple of dB, so one logarithm serves both linear scales."""
    if batch.layout.scale == "db":
        return batch.values
    values = batch.values.copy()
    levels = values[:, : batch.level_planes]
    with np.errstate(divide="ignore"):
        np.log(np.maximum(levels, 0), out=levels)
    return values
