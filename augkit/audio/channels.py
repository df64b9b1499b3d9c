"""Picks or averages the channels of (frames, channels) blocks."""

from typing import Literal

import numpy as np

#: None keeps all channels.
Channels = Literal["mean"] | tuple[int, ...] | None

#: Two channels cancel where their average keeps less than this share of their energy.
_CANCELLED = 0.03


def choose_channels(block: np.ndarray, channels: Channels) -> np.ndarray:
    """The block with only these channels, or with their average."""
    if channels is None or (channels == "mean" and block.shape[1] == 1):
        return block
    if channels == "mean":
        return _average(block)
    return block[:, channels[0], None] if len(channels) == 1 else block[:, channels]


def _average(block: np.ndarray) -> np.ndarray:
    """Stereo that was wired or saved in anti-phase would vanish, so its second channel is inverted first."""
    from augkit.kernels.pcm import RUN, add_channels  # numba is slow to import.

    length, channels = block.shape
    out, weights = np.empty(length + 2 * RUN, np.float32), np.full(channels, 1 / channels, np.float32)
    samples = block.ctypes.data, block.itemsize, *block.strides, length
    if add_channels(*samples, weights, out) < _CANCELLED and channels == 2:
        weights[1] *= -1
        add_channels(*samples, weights, out)
    return out[:length, None]
