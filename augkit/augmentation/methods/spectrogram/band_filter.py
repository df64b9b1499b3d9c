"""The one filter through which every gain for each band reaches a waveform."""

from functools import lru_cache

import numpy as np

from augkit.augmentation.method import Sound
from augkit.augmentation.methods.waveform.convolution import convolve, partition

#: Long enough to tell the narrowest of 40 mel bands apart at any sample rate.
_SECONDS = 0.064
#: Mel bands overlap, so a curve through the gains gives each band less contrast than was drawn. A few rounds
#: add what white noise would lack, up to a limit, since a pure tone needs no such help.
_ROUNDS, _MOST_CORRECTION_DB = 3, 3.0


def band_filters(gain_db: np.ndarray, band_hz: tuple[float, ...], sample_rate: int) -> np.ndarray:
    """(channels, taps) float32 filters of linear phase, from (channels, bands) gains."""
    triangles, taper = _design(band_hz, sample_rate)
    curve = triangles / np.maximum(triangles.sum(axis=0), 1e-30)
    knots = gain_db.astype(np.float64)
    for _ in range(_ROUNDS):
        heard = 10 ** (knots @ curve / 10) @ triangles.T / triangles.sum(axis=1)
        knots = gain_db + np.clip(knots - 10 * np.log10(heard), -_MOST_CORRECTION_DB, _MOST_CORRECTION_DB)
    taps = np.fft.irfft(10 ** (knots @ curve / 20))
    return (np.fft.fftshift(taps, axes=-1) * taper).astype(np.float32)


def filtered(sound: Sound, filters: np.ndarray, delay: int) -> np.ndarray:
    """The samples through one filter, or one for each channel, with `delay` samples taken out."""
    out, partitions = np.empty(sound.samples.shape, np.float32), partition(filters)
    for channel, samples in enumerate(sound.samples):
        convolve(samples, partitions[channel % len(partitions)], delay, out[channel])
    return out


@lru_cache(maxsize=16)
def _design(band_hz: tuple[float, ...], sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Each band's (bands, bins) weights, flat beyond the outer centres, and a window for the taps."""
    taps = 2 ** max(round(np.log2(_SECONDS * sample_rate)), 8)
    hz = np.fft.rfftfreq(taps, 1 / sample_rate)
    triangles = np.array([np.interp(hz, band_hz, one) for one in np.eye(len(band_hz))])
    edge = np.clip(4 - 8 * np.abs(np.arange(taps) / taps - 0.5), 0, 1)
    return triangles, np.sin(np.pi / 2 * edge) ** 2
