"""Synthetic noise."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.additive import AdditiveMethod
from augkit.kernels.waveform import fill_normal
from augkit.options import option

#: Power falls as frequency to the minus this.
_EXPONENTS = {"white": 0, "pink": 1, "brown": 2}
#: Coloured noise is flat below this, or inaudible rumble would take up most of the noise's level.
_LOWEST_HZ = 20.0


@dataclass(frozen=True, kw_only=True)
class Noise(AdditiveMethod):
    """Add Gaussian noise at a drawn signal-to-noise ratio, independently in each channel."""

    name = "noise"

    min_snr_db: float = option(10.0, "Lowest signal-to-noise ratio.", least=-100, most=200)
    max_snr_db: float = option(40.0, "Highest signal-to-noise ratio.", least=-100, most=200)
    color: str = option("white", "Flat, or falling by 3 or 6 dB an octave.", choices=tuple(_EXPONENTS))

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        return {**super().draw(rng, sound), "seed": int(rng.integers(2**53))}

    def noise(self, sound: Sound, drawn: Draws) -> np.ndarray:
        if self.color == "white":
            return _white(int(drawn["seed"]), *sound.samples.shape)
        from scipy import fft  # Only here: white noise need not wait for the import.

        channels, length = sound.samples.shape
        size = fft.next_fast_len(length, real=True)
        hz = np.maximum(fft.rfftfreq(size, 1 / sound.sample_rate), _LOWEST_HZ).astype(np.float32)
        spectrum = _white(int(drawn["seed"]), channels, 2 * len(hz)).view(np.complex64)
        spectrum *= hz ** (-_EXPONENTS[self.color] / 2)
        return np.ascontiguousarray(fft.irfft(spectrum, size)[:, :length])


def _white(seed: int, channels: int, length: int) -> np.ndarray:
    pairs = np.empty((2, -(-channels * length // 2)), np.float32)
    fill_normal(seed, *pairs)
    return pairs.ravel()[: channels * length].reshape(channels, length)
