"""Samples in memory as a decoder, so that an array takes the same steps as its file."""

from collections.abc import Iterator

import numpy as np


class ArrayDecoder:
    """A `Decoder` of (channels, samples) int16 or float32. Its blocks are views."""

    def __init__(self, samples: np.ndarray, sample_rate: int) -> None:
        self._frames, self.sample_rate, self.channels = samples.T, sample_rate, len(samples)

    def seconds(self) -> float:
        return len(self._frames) / self.sample_rate

    def blocks(self, first: int, size: int) -> Iterator[np.ndarray]:
        return (self._frames[at : at + size] for at in range(first, len(self._frames), size))

    def close(self) -> None:
        pass
