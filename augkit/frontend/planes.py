"""Planes of features from complex spectra, given as (channels, 2, bins, frames) real and imaginary parts."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from augkit.frontend.mel import MelFilters
from augkit.frontend.settings import FLOOR_DB
from augkit.kernels.bands import add_bands
from augkit.kernels.lags import LAGS_AT_ONCE, sum_lags
from augkit.kernels.lanes import LANES

_FLOOR_POWER = np.float32(10 ** (FLOOR_DB / 10))


def mel_levels(spectra: np.ndarray, filters: MelFilters, magnitude: bool, out: np.ndarray) -> None:
    """Each channel's mel bands in dB, as sums of magnitudes or of powers."""
    power = _power(spectra)
    _to_decibels(_bands(np.sqrt(power), filters) ** 2 if magnitude else _bands(power, filters), out)


def levels_and_phases(spectra: np.ndarray, out: np.ndarray) -> None:
    """Each channel's bins in dB, then their phases in radians. A bin at the floor has phase zero."""
    power = _power(spectra)
    np.multiply(np.arctan2(spectra[:, 1], spectra[:, 0]), power > _FLOOR_POWER, out=out[len(spectra) :])
    _to_decibels(power, out[: len(spectra)])


def intensity_vectors(spectra: np.ndarray, filters: MelFilters, out: np.ndarray) -> None:
    """From FOA channels W, Y, Z, X: the active intensity along y, z and x over the energy, by mel band."""
    power = _power(spectra)
    energy = power[0] + power[1:].sum(axis=0) / 3 + _FLOOR_POWER
    intensity = np.einsum("pbf,cpbf->cbf", spectra[0], spectra[1:])
    intensity /= energy
    weights = _bands(np.ones((1, len(energy), 1), np.float32), filters)
    np.divide(_bands(intensity, filters), np.where(weights > 0, weights, 1), out=out)


def cross_correlations(spectra: np.ndarray, n_fft: int, out: np.ndarray) -> None:
    """GCC-PHAT of each pair of channels. Zero lag is the middle row; past it, the second is late."""
    channels, _, bins, frames = spectra.shape
    power = _power(spectra)
    unit = np.zeros((channels, 2, bins, frames + -frames % LANES), np.float32)
    scale = (power > _FLOOR_POWER) / np.sqrt(np.maximum(power, _FLOOR_POWER))
    np.multiply(spectra, scale[:, None], out=unit[..., :frames])
    middle, work = out.shape[1] // 2, np.empty((bins, 2, LANES), np.float32)
    sums = np.empty(((middle // LAGS_AT_ONCE + 1) * LAGS_AT_ONCE, 2, unit.shape[-1]), np.float32)
    even, odd = sums[:, 0, :frames], sums[:, 1, :frames]
    for plane, (first, second) in zip(out, combinations(unit, 2), strict=True):
        sum_lags(first, second, _circle(n_fft), work, sums)
        np.add(even[middle:0:-1], odd[middle:0:-1], out=plane[:middle])
        np.subtract(even[: len(plane) - middle], odd[: len(plane) - middle], out=plane[middle:])


@lru_cache(maxsize=8)
def _circle(n_fft: int) -> np.ndarray:
    angles = 2 * np.pi / n_fft * np.arange(n_fft)
    return (2 / n_fft * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.float32)


def _power(spectra: np.ndarray) -> np.ndarray:
    return np.einsum("cpbf,cpbf->cbf", spectra, spectra)


def _bands(values: np.ndarray, filters: MelFilters) -> np.ndarray:
    bands = np.zeros((len(values), len(filters.edges) - 2, values.shape[2]), np.float32)
    add_bands(np.ascontiguousarray(values), *filters, bands)
    return bands


def _to_decibels(power: np.ndarray, out: np.ndarray) -> None:
    """Overwrites `power`. Values are clamped after the logarithm too, so that the floor is exact."""
    np.log10(np.maximum(power, _FLOOR_POWER / 2, out=power), out=power)
    power *= 10
    np.maximum(power, FLOOR_DB, out=out)
