"""Partitioned overlap-save convolution.

A response is transformed once, whatever the clips' lengths, and the work goes in short FFTs that stay in
the cache and fill its vector lanes. `scipy.signal` does neither, and takes half a second to import.
"""

import numpy as np
from scipy import fft

from augkit.kernels.waveform import sum_delayed_products

_SMALLEST_BLOCK = 2048
_MOST_PARTITIONS = 16
_BLOCKS_AT_ONCE = 8


def partition(response: np.ndarray) -> np.ndarray:
    """(channels, samples) float32 -> (channels, partitions, block + 1) complex spectra."""
    channels, length = response.shape
    block = max(_SMALLEST_BLOCK, 1 << (length // _MOST_PARTITIONS).bit_length())
    whole_blocks = np.pad(response, ((0, 0), (0, -length % block)))
    return fft.rfft(whole_blocks.reshape(channels, -1, block), 2 * block)


def convolve(samples: np.ndarray, partitions: np.ndarray, skip: int, out: np.ndarray) -> None:
    """Fill `out` with the convolution of one channel, from its sample `skip` on."""
    block = partitions.shape[1] - 1
    blocks = -(-(skip + len(out)) // block)
    at_once = min(_BLOCKS_AT_ONCE, blocks)
    # Whole groups, so that no group wraps around the ring's end.
    ring = np.empty((at_once * (1 - (-len(partitions) // at_once)), block + 1), np.complex64)
    summed = np.empty((at_once, block + 1), np.complex64)
    recent = np.zeros((at_once + 1) * block, np.float32)
    overlapping = np.ndarray((at_once, 2 * block), np.float32, recent, strides=(4 * block, 4))
    for first in range(0, blocks, at_once):
        start, end = first * block, (first + at_once) * block
        new = samples[start:end]
        recent[:block] = recent[-block:]
        recent[block : block + len(new)] = new
        recent[block + len(new) :] = 0
        ring[first % len(ring) :][:at_once] = fft.rfft(overlapping)
        sum_delayed_products(ring, first, partitions, summed)
        if end > skip:
            wanted = out[max(start - skip, 0) : end - skip]
            wanted[:] = fft.irfft(summed)[:, block:].ravel()[max(skip - start, 0) :][: len(wanted)]
