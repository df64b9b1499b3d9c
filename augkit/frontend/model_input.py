"""The steps after augmentation: from rows of levels or samples to the input of a model."""

import math
from functools import lru_cache

import numpy as np

from augkit.errors import UsageError
from augkit.frontend.extractor import Extractor
from augkit.frontend.normalization import Normalization
from augkit.frontend.presets import Scaling
from augkit.frontend.settings import FLOOR_DB, FeatureSettings
from augkit.kernels.lanes import LANES
from augkit.kernels.scaling import add_under_logarithm, standardise
from augkit.kernels.transpose import transpose_planes

#: librosa's constants for PCEN suit samples at the scale of 32-bit integers.
_PCEN_SCALE = 2.0**31
_PERCH_PEAK = 0.25
_WAV2VEC2_EPSILON = 1e-7


def model_input(
    rows: np.ndarray, valid_frames: np.ndarray, extractor: Extractor, normalization: Normalization | None
) -> np.ndarray:
    """Pad a float32 batch of rows to the model's length, scale it and order its axes. May overwrite `rows`.

    A `normalization` takes the place of the model's own scaling.
    """
    settings, model = extractor.settings, extractor.settings.model
    rows = np.require(rows, np.float32, ["C", "W"])  # The kernels take raw memory.
    if model.samples:
        rows = _padded(rows, extractor.shape(1, model.samples)[-1], settings)
    if normalization:
        planes = rows if rows.ndim == 4 else rows[:, :, None]
        normalization(planes, out=planes)
    elif isinstance(model.scaling, Scaling):
        _scale_logarithms(rows, valid_frames, model.scaling, settings)
    elif model.scaling == "pcen":
        rows = pcen(rows, settings)
    elif model.scaling == "unit variance":
        standardise(rows[:, 0], np.array(valid_frames, np.int64), _WAV2VEC2_EPSILON)
    elif model.scaling == "peak":
        rows -= rows.mean(axis=-1, keepdims=True)
        peaks = np.maximum(rows.max(axis=-1, keepdims=True), -rows.min(axis=-1, keepdims=True))
        rows /= np.where(peaks > 0, peaks / _PERCH_PEAK, 1)
    if model.axes.endswith("TF"):
        rows = _transposed(rows)
    return np.ascontiguousarray(rows if "C" in model.axes else rows[:, 0])


def _padded(rows: np.ndarray, frames: int, settings: FeatureSettings) -> np.ndarray:
    found = rows.shape[-1]
    if found > frames:
        raise UsageError(
            f"the examples last {found * settings.frame_seconds:.3g} s, but {settings.preset} takes at most "
            f"{(settings.model.samples or 0) / settings.sample_rate:g} s; use a shorter crop or duration"
        )
    if found == frames:
        return rows
    padded = np.empty((*rows.shape[:-1], frames), np.float32)
    padded[..., :found], padded[..., found:] = rows, 0 if settings.features == "waveform" else FLOOR_DB
    return padded


def _transposed(rows: np.ndarray) -> np.ndarray:
    if min(rows.shape[-2:]) < LANES:
        return rows.mT
    out = np.empty(rows.mT.shape, np.float32)
    transpose_planes(*(side.reshape(-1, *side.shape[-2:]) for side in (rows, out)))
    return out


def _nepers_per_db(settings: FeatureSettings) -> float:
    return math.log(10) / (20 if settings.model.analysis.magnitude else 10)


def _scale_logarithms(
    levels: np.ndarray, valid: np.ndarray, scaling: Scaling, settings: FeatureSettings
) -> None:
    slope, gain_db = _nepers_per_db(settings), settings.model.analysis.gain_db
    if scaling.range_db:
        np.maximum(levels, levels.max(axis=(1, 2, 3), keepdims=True) - scaling.range_db, out=levels)
    if scaling.least:
        np.maximum(levels, math.log(scaling.least) / slope + gain_db, out=levels)
    if scaling.added:
        if scaling.sample_offset:
            np.copyto(levels, _levels_of_constant(settings, scaling.sample_offset), where=levels <= FLOOR_DB)
        add_under_logarithm(levels.reshape(-1), gain_db, slope / math.log(2), float(scaling.added))
        slope, gain_db = math.log(2), 0.0
    if scaling.pads_logarithms:
        for example, frames in zip(levels, valid, strict=True):
            example[..., frames:] = gain_db
    slope /= math.log(scaling.base)
    levels *= slope / scaling.std
    levels -= (gain_db * slope + scaling.mean) / scaling.std


@lru_cache
def _levels_of_constant(settings: FeatureSettings, sample: float) -> np.ndarray:
    """They may lie under the floor, so they are scaled down from those of ones."""
    return Extractor(settings)(np.ones((1, settings.model.samples or 0), np.float32)) + 20 * math.log10(
        sample
    )


def pcen(levels: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    """Per-channel energy normalisation of (..., bands, frames) levels."""
    import librosa  # Slow to import, and only PCEN needs it.

    magnitudes = np.exp((levels - settings.model.analysis.gain_db) * _nepers_per_db(settings))
    magnitudes *= (levels > FLOOR_DB) * np.float32(_PCEN_SCALE)
    return librosa.pcen(magnitudes, sr=settings.sample_rate, hop_length=settings.hop_length).astype(
        np.float32
    )
