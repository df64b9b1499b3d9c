"""Slaney's mel scale and its triangular filters."""

import math
from typing import NamedTuple

import numpy as np

# The scale is linear up to 1 kHz, which is mel 15, and logarithmic above.
_HZ_PER_MEL = 200 / 3
_KNEE_HZ, _KNEE_MEL = 1000.0, 15.0
_LOG_STEP = math.log(6.4) / 27


class MelFilters(NamedTuple):
    """Overlapping triangles of equal area, stored by FFT bin."""

    #: (n_mels + 2,): band m rises over bins `edges[m]:edges[m + 1]` and falls until `edges[m + 2]`.
    edges: np.ndarray
    #: (bins, 2) float32: each bin's weight in the band that rises there, and in the one that falls.
    slopes: np.ndarray

    @property
    def empty_bands(self) -> int:
        """How many bands are so narrow that no bin falls in them."""
        rising, falling = (np.append(0, np.cumsum(slope > 0))[self.edges] for slope in self.slopes.T)
        return int(np.sum(np.diff(rising)[:-1] + np.diff(falling)[1:] == 0))


def band_centres(n_mels: int, fmin: float, fmax: float) -> tuple[float, ...]:
    """The frequency in Hz at which each mel band peaks."""
    return tuple(_corners_hz(n_mels, fmin, fmax)[1:-1].tolist())


def mel_filters(sample_rate: int, n_fft: int, n_mels: int, fmin: float, fmax: float) -> MelFilters:
    """The non-zero weights of `librosa.filters.mel` with `htk=False, norm="slaney"`."""
    corners = _corners_hz(n_mels, fmin, fmax)
    bin_hz = np.arange(n_fft // 2 + 1) * (sample_rate / n_fft)
    edges = np.searchsorted(bin_hz, corners)
    heights = np.pad(2 / (corners[2:] - corners[:-2]), 1)
    covered = slice(edges[0], edges[-1])
    below = np.repeat(np.arange(n_mels + 1), np.diff(edges))
    climbed = (bin_hz[covered] - corners[below]) / np.diff(corners)[below]
    slopes = np.zeros((len(bin_hz), 2), np.float32)
    slopes[covered, 0] = climbed * heights[below + 1]
    slopes[covered, 1] = (1 - climbed) * heights[below]
    return MelFilters(edges, slopes)


def _corners_hz(n_mels: int, fmin: float, fmax: float) -> np.ndarray:
    mels = np.linspace(_mel(fmin), _mel(fmax), n_mels + 2)
    return np.where(mels < _KNEE_MEL, mels * _HZ_PER_MEL, _KNEE_HZ * np.exp(_LOG_STEP * (mels - _KNEE_MEL)))


def _mel(hz: float) -> float:
    return hz / _HZ_PER_MEL if hz < _KNEE_HZ else _KNEE_MEL + math.log(hz / _KNEE_HZ) / _LOG_STEP
