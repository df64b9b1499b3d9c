"""Samples in memory as a decoder, so that an array takes the same steps as its file."""

from collections.abc import Iterator

import numpy as np


class ArrayDecoder:
    """A `Decoder` of (channels, samples) int16 or float32. Its blocks are views."""

    def __init__(self, samples: np.ndarray, sample_rate: int) -> None:
        self._frames, self.sample_rate, self.channels = samples.T, sample_rate, len(samples)
        self.deep = samples.itemsize > 2

    def seconds(self) -> float:
        return len(self._frames) / self.sample_rate

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        frames = self._frames[first : int(min(stop, len(self._frames)))]
        return (frames[at : at + size] for at in range(0, len(frames), size))

    def close(self) -> None:
        pass
