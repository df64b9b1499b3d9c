"""Speed perturbation, by resampling."""

from dataclasses import dataclass

import numpy as np

from augkit.audio.resample import resample
from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.ranged import RangedMethod
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Speed(RangedMethod):
    """Play the clip faster or slower, like a tape: tempo and pitch change together."""

    name = "speed"
    # The delays between an array's microphones change with the rate, and they carry direction.
    keeps = "events"
    quantity = "rate"

    min_rate: float = option(0.9, "Slowest rate; 1 changes nothing.", least=0.1, most=10)
    max_rate: float = option(1.1, "Fastest rate.", least=0.1, most=10)

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        rate = float(drawn["rate"])
        if rate == 1:
            return sound.samples.copy()
        if sound.samples.shape[1] < rate:  # Not even one sample would be left.
            return sound.samples[:, :1].copy()
        return self.played_at(rate, sound)

    def played_at(self, rate: float, sound: Sound) -> np.ndarray:
        """The sound in 1 / `rate` of its time."""
        return resample(sound.samples, sound.sample_rate * rate, sound.sample_rate)

    def move_events(self, events: np.ndarray, drawn: Draws, sound: Sound) -> np.ndarray:
        moved = events.copy()
        moved["onset"] /= drawn["rate"]
        moved["offset"] /= drawn["rate"]
        return moved
