"""The inner loops of making noise, and of mixing and convolving waveforms."""

import numpy as np

from augkit.kernels.fast_math import F, cos_turns, log2
from augkit.kernels.jit import kernel
from augkit.kernels.streams import split_mix


@kernel(fastmath={"reassoc", "contract"})
def energy(samples: np.ndarray) -> float:
    """The sum of squares of (channels, samples), in float64 so that hours of audio add up rightly."""
    total = 0.0
    for channel in range(samples.shape[0]):
        for index in range(samples.shape[1]):
            total += np.float64(samples[channel, index]) ** 2
    return total


@kernel(_nrt=False)
def all_finite(samples: np.ndarray) -> bool:
    """`np.isfinite(samples).all()` for flat float32, in one pass and with no new array."""
    faults = False
    for index in range(samples.size):
        faults |= not abs(samples[index]) < F(np.inf)
    return not faults


@kernel(fastmath={"contract"})
def sum_delayed_products(ring: np.ndarray, first: int, partitions: np.ndarray, out: np.ndarray) -> None:
    """Row i of `out` becomes the sum over p of block `first + i - p` times `partitions[p]`.

    All rows are complex spectra. Block b is `ring[b % len(ring)]`, and blocks before 0 are silent.
    """
    for row in range(out.shape[0]):
        block, total = first + row, out[row]
        for index in range(total.size):
            total[index] = 0
        for partition in range(min(block + 1, partitions.shape[0])):
            spectrum, response = ring[(block - partition) % ring.shape[0]], partitions[partition]
            for index in range(total.size):
                total[index] += spectrum[index] * response[index]


@kernel(fastmath={"contract"}, _nrt=False)
def fill_normal(seed: int, first: np.ndarray, second: np.ndarray) -> None:
    """Independent standard normal values, by the Box-Muller transform of a SplitMix64 stream.

    Each pair depends on its index alone, so the loop runs on vectors, which numpy's generators cannot.
    """
    for i in range(first.size):
        bits = split_mix(np.uint64(seed), i)
        uniform = (F(np.int32(bits >> np.uint64(33))) + F(1)) * F(2.0**-31)
        radius = np.sqrt(abs(log2(uniform)) * F(2 * np.log(2)))
        first[i] = radius * cos_turns(F(np.int32(bits & np.uint64(0xFFFFFF))) * F(2.0**-24))
        second[i] = radius * cos_turns(
            F(np.int32(bits + np.uint64(3 << 22) & np.uint64(0xFFFFFF))) * F(2.0**-24)
        )
