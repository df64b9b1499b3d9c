"""Reduces the rows of any front end to one kind of small, smooth spectrogram."""

from typing import NamedTuple

import numpy as np

from augkit.frontend.extractor import Extractor
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.landmarks import sketch_rows

#: Detail is taken from the bands under this, which every sample rate from 8 kHz and every codec keeps.
_DETAIL_HZ, _DETAIL_BANDS, _UPPER_BANDS = 3600, 24, 8
_STEP_SECONDS = 0.02
#: Above this rate the sound is taken to be ultrasound, and frequencies and times are scaled with the rate.
_AUDIBLE_RATE = 48_000


class Sketches(NamedTuple):
    #: (rows, bands, steps) in dB. Steps past a row's length are undefined.
    levels: np.ndarray
    lengths: np.ndarray

    def each(self) -> list[np.ndarray]:
        return [levels[:, :length] for levels, length in zip(*self, strict=True)]


class Sketcher:
    """Sums channels and neighbouring bands, and smooths in time, so that a shift between frames is small.

    Attributes
    ----------
    detail_bands : int
        The lowest bands, whose fine detail tells a copy from another take. The rest only have to agree.
    floor_db : ndarray
        The lowest level of each band.
    step_seconds : float
        The time from one step of a sketch to the next.
    """

    def __init__(self, features: FeatureSettings, channels: int) -> None:
        self._from_samples, self._channels = features.features == "waveform", channels
        speed = max(features.sample_rate / _AUDIBLE_RATE, 1)
        if self._from_samples:
            size = 2 ** max(round(np.log2(features.sample_rate / speed * 0.064)), 6)
            features = FeatureSettings(
                sample_rate=features.sample_rate, n_fft=size, hop_length=size * 5 // 16
            )
        self._extractor, self._frame_seconds = Extractor(features), features.frame_seconds
        step = max(_STEP_SECONDS / speed, features.window_seconds / 3.2)
        self._stride = max(round(step / self._frame_seconds), 1)
        self.step_seconds = self._stride * self._frame_seconds
        taps = np.hanning(4 * self._stride + 1)[1:-1]
        self._taps = (taps / taps.sum()).astype(np.float32)

        hz = np.array(self._extractor.band_hz)
        self.detail_bands = min(_DETAIL_BANDS, len(hz))
        low = max(int(hz.searchsorted(_DETAIL_HZ * speed)), self.detail_bands)
        upper = np.linspace(low, len(hz), min(_UPPER_BANDS, len(hz) - low) + 1)[1:]
        # The bins of an STFT are evenly spaced in Hz, so those are gathered as mel bands would be.
        order = np.arange(self.detail_bands + 1)
        curve = (order / self.detail_bands) ** (1.7 if features.features == "stft" else 1)
        self._edges = np.append(order + curve * (low - self.detail_bands), upper).round().astype(np.int64)

        # Under the noise of 16-bit samples, a copy has nothing in common with its source.
        noise = (
            np.random.default_rng(0).uniform(-1, 1, (channels, 64 * features.hop_length + features.n_fft))
            / 2**16
        )
        power = (10 ** (self._extractor(noise)[0] / 10)).mean(axis=1) * channels
        self._floors = np.add.reduceat(power, self._edges[:-1]).astype(np.float32)
        self.floor_db = 10 * np.log10(self._floors)

    def __call__(self, rows: np.ndarray, seconds: np.ndarray) -> Sketches:
        """The sketches of float32 stored rows, which hold `seconds` of audio before their padding."""
        if self._from_samples:
            rows = np.stack([self._extractor(row.reshape(self._channels, -1)) for row in rows])
        frames = np.minimum((seconds / self._frame_seconds).astype(np.int64) + 1, rows.shape[-1])
        lengths = np.maximum((frames - len(self._taps)) // self._stride + 1, 0)
        levels = np.empty((len(rows), len(self._edges) - 1, lengths.max()), np.float32)
        sketch_rows(
            rows, self._channels, self._edges, self._floors, self._taps, self._stride, lengths, levels
        )
        return Sketches(levels, lengths)
