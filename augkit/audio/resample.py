"""Changes the sample rate: by FFT for the usual ratios, and with soxr at its high quality for the rest."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Protocol

import numpy as np

#: One step of 16-bit PCM, with full scale at 1.
PCM_STEP = 2.0**-15
#: More than soxr's filter reaches to either side, in samples at the lower rate.
_SOXR_REACH = 512


class Resampler(Protocol):
    """From one sample rate to another, without delay."""

    #: A stream that begins a multiple of these input and output samples later gives the same samples.
    step: tuple[int, int]
    #: How far from an output sample the input matters, in output samples.
    reach: int

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """float32 blocks from (frames, channels) int16 or float32 ones, whose sizes change nothing.

        The length is rounded to the nearest sample, but at least one is left.
        """

    def whole(self, frames: np.ndarray) -> np.ndarray:
        """The same for a single block."""


def as_float(samples: np.ndarray) -> np.ndarray:
    """float32 with full scale at 1, from int16 PCM or floats. It may be `samples` itself."""
    if samples.dtype == np.int16:
        return np.multiply(samples, PCM_STEP, dtype=np.float32)
    return samples.astype(np.float32, copy=False)


def resample(samples: np.ndarray, from_rate: float, to_rate: float) -> np.ndarray:
    """(channels, samples) or (samples,) at another rate, as float32. At least one sample is left."""
    if from_rate == to_rate or not samples.size:
        return as_float(samples)
    frames = np.atleast_2d(samples if samples.dtype == np.int16 else as_float(samples)).T
    result = resampler(from_rate, to_rate).whole(frames).T
    return np.ascontiguousarray(result if samples.ndim > 1 else result[0])


@lru_cache(maxsize=64)
def resampler(from_rate: float, to_rate: float) -> Resampler:
    """The quickest resampler that takes these rates."""
    from augkit.audio.fft_resampler import fft_resampler  # numba is slow to import.

    ratio = Fraction(from_rate) / Fraction(to_rate)
    return fft_resampler(ratio.numerator, ratio.denominator) or _Soxr(ratio)


class _Soxr:
    def __init__(self, ratio: Fraction) -> None:
        self._ratio = float(ratio)
        self.step = ratio.numerator, ratio.denominator
        self.reach = math.ceil(_SOXR_REACH * max(1, 1 / self._ratio))

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        import soxr

        stream, frames_in = None, 0
        for block in blocks:
            stream = stream or soxr.ResampleStream(self._ratio, 1, block.shape[1], "float32", "HQ")
            frames_in += len(block)
            yield stream.resample_chunk(np.ascontiguousarray(as_float(block)))
        if stream:
            missing = max(0, math.ceil(self._ratio) - frames_in)
            yield stream.resample_chunk(np.zeros((missing, block.shape[1]), np.float32), last=True)

    def whole(self, frames: np.ndarray) -> np.ndarray:
        import soxr

        if len(frames) < self._ratio:
            return np.concatenate(list(self.stream([frames])))
        # Unlike a stream, this call releases the GIL while it designs its filter.
        return soxr.resample(np.ascontiguousarray(as_float(frames)), self._ratio, 1, "HQ")
