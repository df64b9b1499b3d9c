"""Steps that were tried for `auto` and are no methods of augkit. Rows are (rows, 1, bands, frames) in dB."""

import numpy as np

from augkit.frontend.mel import band_centres


def _uniform(rng: np.random.Generator, most: float, rows: np.ndarray) -> np.ndarray:
    return rng.uniform(-most, most, (len(rows), 1, 1, 1)).astype(np.float32)


def bend(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A frequency warp that differs from low to high: four knots within two semitones."""
    count, _, bands, _ = rows.shape
    hz, numbers = np.array(band_centres(bands, 0.0, 8000.0)), np.arange(bands)
    weights = np.maximum(1 - np.abs(np.linspace(0, 3, bands) - np.arange(4)[:, None]), 0)
    places = np.interp(hz * 2 ** (rng.uniform(-2, 2, (count, 4)) @ weights / 12), hz, numbers)
    return np.maximum(1 - np.abs(places[:, None, :, None] - numbers), 0).astype(np.float32) @ rows


def slide(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move a padded clip later within its window."""
    padding = (rows[:, 0, 0, ::-1] > -100).argmax(axis=1)
    for row, delay in zip(rows, rng.integers(padding + 1), strict=True):
        if delay:
            row[..., delay:], row[..., :delay] = row[..., :-delay].copy(), -100
    return rows


def focus(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur or sharpen over the bands."""
    rows[:, :, 1:-1] += _uniform(rng, 0.35, rows) * np.diff(rows, 2, axis=2)
    return np.maximum(rows, -100)


def grain(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise in every cell, of up to 6 dB either way."""
    noise = (2 * rng.random(rows.shape, np.float32) - 1) * _uniform(rng, 6, rows)
    return np.where(rows > -100, np.maximum(rows + noise, -100), rows)


def level(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One gain within 10 dB."""
    return np.where(rows > -100, np.maximum(rows + _uniform(rng, 10, rows), -100), rows)


def depth(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Scale every cell's distance from the clip's peak."""
    peaks = rows.max(axis=(2, 3), keepdims=True)
    return np.where(
        rows > -100, np.maximum(peaks + (rows - peaks) * np.exp(_uniform(rng, 0.3, rows)), -100), rows
    )
