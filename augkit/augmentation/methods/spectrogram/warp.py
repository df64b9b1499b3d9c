"""A shift of every frequency by one ratio."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.decibels import DecibelMethod
from augkit.frontend.mel import band_centres
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.levels import move_bands
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Warp(DecibelMethod):
    """Move the spectrum up or down by a few semitones, as if the source were smaller or larger."""

    name = "warp"
    # A phase difference means another delay, and so another direction, at another frequency.
    keeps = "events"

    max_semitones: float = option(3.0, "Largest move either way.", least=0, most=48)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"semitones": self.max_semitones * (2 * uniform() - 1)}

    def change(self, batch: Batch, draws: Draws, floor: float) -> None:
        hz = _centres(batch.values.shape[2], batch.layout.band_hz)
        places = np.interp(hz * np.exp2(draws["semitones"][:, None] / -12), hz, np.arange(len(hz)))
        move_bands(batch.values, batch.examples, places, batch.level_planes, batch.layout.lags, floor)


@lru_cache(maxsize=64)
def _centres(bands: int, band_hz: tuple[float, ...] | None) -> np.ndarray:
    """Arrays that come without their settings are taken to be mel bands at the default sample rate."""
    return np.array(band_hz or band_centres(bands, 0.0, FeatureSettings().sample_rate / 2))
