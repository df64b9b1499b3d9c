"""Changes a sound's length and keeps its pitch."""

import math
from functools import lru_cache
from typing import cast

import numpy as np

from augkit.kernels.fft import FftPlan, plan_fft
from augkit.kernels.vocoder import BLOCK, vocode
from augkit.kernels.waveform import energy

#: Long enough to tell the notes of a chord apart, and short enough to follow a voice.
_WINDOW_SECONDS = 0.096
_KAISER_BETA = 8
_OVERLAP = 4


def stretched(samples: np.ndarray, sample_rate: int, factor: float, length: int) -> np.ndarray:
    """`length` samples in which what was at time t is at `factor` t, with the same mean power."""
    channels, given = samples.shape
    if not (power := energy(samples) / given):
        return np.zeros((channels, length), np.float32)
    # Notes that share bins grow rough as they are drawn out, so a long stretch tells them apart more finely.
    size = _window_size(_WINDOW_SECONDS * sample_rate * min(max(factor, 1), 2) ** 0.5)
    hop = max(1, round(size / _OVERLAP * min(factor, 1)))
    analysis, synthesis, plan, turns = _tables(size, hop)
    # Frame n is centred on sample n * hop of the result. The first ones reach into it from before its start.
    early = size // 2 // hop
    frames = -(-(early + (length + size // 2) // hop + 1) // BLOCK) * BLOCK
    centres = np.rint(np.arange(-early - 1, frames - early) * (hop / factor)).astype(np.intp)
    lead = size // 2 - centres[0]
    padded = np.zeros((channels, max(lead + given, centres[-1] - centres[0] + size)), np.float32)
    # At unit power, no product of two spectra leaves float32's range.
    np.multiply(samples, min(power**-0.5, 1e30), out=padded[:, lead : lead + given])
    out = np.zeros((channels, frames * hop + size), np.float32)
    vocode(padded, centres - centres[0], hop, factor, analysis, synthesis, plan, turns, out)
    result = out[:, early * hop + size // 2 :][:, :length]
    return result * math.sqrt(power * length / (energy(result) or 1))


def _window_size(samples: float) -> int:
    """The nearest multiple of 64 that is a power of two, or three or five times one."""
    wanted = samples / 64
    sizes = (odd << max(round(math.log2(wanted / odd)), 0) for odd in (1, 3, 5))
    return 64 * min(sizes, key=lambda size: abs(size - wanted))


@lru_cache(maxsize=8)
def _transform(size: int) -> tuple[np.ndarray, FftPlan, np.ndarray]:
    turns = np.exp(-2j * np.pi / size * np.arange(size))
    window = np.kaiser(size + 1, _KAISER_BETA)[:-1].astype(np.float32)
    return window, cast(FftPlan, plan_fft(size // 2)), turns.astype(np.complex64).view(np.float32)


@lru_cache(maxsize=256)
def _tables(size: int, hop: int) -> tuple[np.ndarray, np.ndarray, FftPlan, np.ndarray]:
    window, plan, turns = _transform(size)
    phases = np.arange(size) % hop
    synthesis = window / np.bincount(phases, window**2)[phases] / (2 * size)
    synthesis[1::2] *= -1
    return window, synthesis.astype(np.float32), plan, turns
