"""The base of every method that draws one gain for each band."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, Sound, SpectrogramMethod
from augkit.kernels.gain import apply_gain
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class BandGain(SpectrogramMethod):
    """Subclasses draw `gain_db`: float32 shaped (examples, *self.gain_shape(batch))."""

    keeps: ClassVar = "directions"
    in_place: ClassVar = True
    filters_audio: ClassVar = True

    per_channel: bool = option(False, "Draw for each channel apart.")

    def gain_shape(self, batch: Batch) -> tuple[int, int]:
        """(channels that draw, bands)."""
        return batch.level_planes if self.per_channel else 1, batch.values.shape[2]

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        layout = batch.layout
        apply_gain(
            batch.values,
            batch.examples,
            draws["gain_db"],
            batch.level_planes,
            layout.exponent,
            layout.floor,
            out,
        )

    def filter(self, sound: Sound, drawn: Draws, band_hz: tuple[float, ...]) -> np.ndarray:
        # Loaded here, because it needs scipy.fft and most jobs do not.
        from augkit.augmentation.methods.spectrogram.band_filter import band_filters, filtered

        filters = band_filters(drawn["gain_db"], band_hz, sound.sample_rate)
        return filtered(sound, filters, filters.shape[1] // 2)
