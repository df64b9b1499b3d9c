"""Summarises spectrograms for the linear model that checks a policy's steps."""

import numpy as np

from augkit.kernels.jit import kernel


@kernel(_nrt=False, fastmath=True)
def summarise(values: np.ndarray, valid: np.ndarray, by_band: np.ndarray, outlines: np.ndarray) -> None:
    """`values` is float32 (examples, bands, frames) in dB, with at least one valid frame in each example.

    `by_band`, (examples, 4, bands), gets each band's mean, spread, maximum and mean change between frames.
    `outlines`, (examples, ranges, frames) zeros, gets the sum of a range of bands' swings around their means.
    """
    examples, bands, _ = values.shape
    for example in range(examples):
        frames = valid[example]
        for band in range(bands):
            row, outline = values[example, band], outlines[example, band * outlines.shape[1] // bands]
            total, squares, change, peak = np.float32(0), np.float32(0), np.float32(0), row[0]
            for frame in range(frames):
                total += row[frame]
                peak = row[frame] if row[frame] > peak else peak
            mean = total / np.float32(frames)
            for frame in range(frames):
                swing = row[frame] - mean
                squares += swing * swing
                outline[frame] += swing
            for frame in range(frames - 1):
                change += abs(row[frame + 1] - row[frame])
            by_band[example, 0, band] = mean
            by_band[example, 1, band] = np.sqrt(squares / np.float32(frames))
            by_band[example, 2, band] = peak
            by_band[example, 3, band] = change / np.float32(frames)
