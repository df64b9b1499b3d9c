"""The steps in the scaling of a model's input that numpy does slowly."""

import numpy as np

from augkit.kernels.fast_math import F, exp2, log2
from augkit.kernels.jit import kernel


@kernel(fastmath={"contract"})
def add_under_logarithm(levels: np.ndarray, gain_db: float, octaves_per_db: float, added: float) -> None:
    """Turn flat levels, in place, into log2(value + added) of the values that they stand for."""
    for n in range(len(levels)):
        levels[n] = log2(exp2((levels[n] - F(gain_db)) * F(octaves_per_db)) + F(added))


@kernel(fastmath={"reassoc", "contract"})
def standardise(waveforms: np.ndarray, lengths: np.ndarray, epsilon: float) -> None:
    """In place, over each waveform's first `lengths` samples. The rest become zero."""
    for row in range(len(waveforms)):
        real = waveforms[row, : lengths[row]]
        total = squares = 0.0
        for n in range(len(real)):
            sample = np.float64(real[n])
            total += sample
            squares += sample * sample
        mean = total / len(real)
        shift = np.float32(mean)
        scale = np.float32((max(squares / len(real) - mean * mean, 0.0) + epsilon) ** -0.5)
        for n in range(len(real)):
            real[n] = (real[n] - shift) * scale
        waveforms[row, len(real) :] = 0
