"""A change of level."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.ranged import RangedMethod
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Gain(RangedMethod):
    """Make the whole clip louder or quieter, without clipping."""

    name = "gain"
    keeps = "directions"
    quantity = "gain_db"

    min_gain_db: float = option(-12.0, "Lowest gain.", least=-120, most=120)
    max_gain_db: float = option(12.0, "Highest gain.", least=-120, most=120)

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        return sound.samples * 10 ** (float(drawn["gain_db"]) / 20)
