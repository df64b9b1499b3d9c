"""Triangular mel filters: Slaney's, as librosa makes them, and Kaldi's."""

import math
from typing import NamedTuple

import numpy as np

# Slaney's scale is linear up to 1 kHz, which is mel 15, and logarithmic above.
_HZ_PER_MEL = 200 / 3
_KNEE_HZ, _KNEE_MEL = 1000.0, 15.0
_LOG_STEP = math.log(6.4) / 27


class MelFilters(NamedTuple):
    """Overlapping triangles, stored by FFT bin."""

    #: (n_mels + 2,): band m rises over bins `edges[m]:edges[m + 1]` and falls until `edges[m + 2]`.
    edges: np.ndarray
    #: (bins, 2) float32: each bin's weight in the band that rises there, and in the one that falls.
    slopes: np.ndarray

    @property
    def empty_bands(self) -> int:
        """How many bands are so narrow that no bin falls in them."""
        rising, falling = (np.append(0, np.cumsum(slope > 0))[self.edges] for slope in self.slopes.T)
        return int(np.sum(np.diff(rising)[:-1] + np.diff(falling)[1:] == 0))


def band_centres(n_mels: int, fmin: float, fmax: float, scale: str = "slaney") -> tuple[float, ...]:
    """The frequency in Hz at which each mel band peaks."""
    return tuple(_corners_hz(n_mels, fmin, fmax, scale)[1:-1].tolist())


def mel_filters(
    sample_rate: int, n_fft: int, n_mels: int, fmin: float, fmax: float, scale: str = "slaney"
) -> MelFilters:
    """The non-zero weights of a mel bank.

    Slaney's triangles are straight in Hz and have equal areas. Kaldi's, which TensorFlow shares, are straight
    in mel and peak at 1.
    """
    corners = _corners_hz(n_mels, fmin, fmax, scale)
    bins = np.arange(n_fft // 2 + 1) * (sample_rate / n_fft)
    heights = np.pad(2 / (corners[2:] - corners[:-2]), 1)
    if scale == "kaldi":
        corners, bins, heights = _kaldi_mel(corners), _kaldi_mel(bins), np.sign(heights)
    edges = np.searchsorted(bins, corners)
    covered = slice(edges[0], edges[-1])
    below = np.repeat(np.arange(n_mels + 1), np.diff(edges))
    climbed = (bins[covered] - corners[below]) / np.diff(corners)[below]
    slopes = np.zeros((len(bins), 2), np.float32)
    slopes[covered, 0] = climbed * heights[below + 1]
    slopes[covered, 1] = (1 - climbed) * heights[below]
    return MelFilters(edges, slopes)


def _corners_hz(n_mels: int, fmin: float, fmax: float, scale: str) -> np.ndarray:
    if scale == "kaldi":
        return 700 * np.expm1(np.linspace(_kaldi_mel(fmin), _kaldi_mel(fmax), n_mels + 2) / 1127)
    mels = np.linspace(_slaney_mel(fmin), _slaney_mel(fmax), n_mels + 2)
    return np.where(mels < _KNEE_MEL, mels * _HZ_PER_MEL, _KNEE_HZ * np.exp(_LOG_STEP * (mels - _KNEE_MEL)))


def _kaldi_mel(hz: float | np.ndarray) -> np.ndarray:
    return 1127 * np.log1p(hz / 700)


def _slaney_mel(hz: float) -> float:
    return hz / _HZ_PER_MEL if hz < _KNEE_HZ else _KNEE_MEL + math.log(hz / _KNEE_HZ) / _LOG_STEP
