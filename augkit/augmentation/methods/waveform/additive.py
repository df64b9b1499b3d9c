"""What `noise` and `background` share: adding a sound at a drawn signal-to-noise ratio."""

import math
from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.ranged import RangedMethod
from augkit.kernels.waveform import energy


@dataclass(frozen=True, kw_only=True)
class AdditiveMethod(RangedMethod):
    """Subclasses declare `min_snr_db` and `max_snr_db`, and give the noise."""

    keeps = "directions"
    quantity = "snr_db"

    def noise(self, sound: Sound, drawn: Draws) -> np.ndarray:
        """Float32 at any level, as long as the sound, with its channels or with one for all."""
        raise NotImplementedError

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        samples, noise = sound.samples, self.noise(sound, drawn)
        noise_energy = energy(noise) * len(samples) / len(noise)
        if noise_energy == 0:
            return samples.copy()
        factor = math.sqrt(energy(samples) / noise_energy) * 10 ** (-float(drawn["snr_db"]) / 20)
        # Noise that has died away to float32's smallest values would need a factor past its largest.
        mixed = np.multiply(noise, min(factor, 1e30), out=np.empty(samples.shape, np.float32))
        mixed += samples
        return mixed
