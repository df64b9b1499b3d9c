"""The control for every method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, Sound, SpectrogramMethod


@dataclass(frozen=True, kw_only=True)
class Copy(SpectrogramMethod):
    """Repeat rows unchanged: plain oversampling."""

    name: ClassVar = "copy"
    keeps: ClassVar = "directions"
    in_place: ClassVar = True
    filters_audio: ClassVar = True

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        np.copyto(out, batch.values)

    def filter(self, sound: Sound, drawn: Draws, band_hz: tuple[float, ...]) -> np.ndarray:
        return sound.samples
