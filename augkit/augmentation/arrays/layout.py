"""What the axes, values and padding of a caller's spectrograms mean."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.method import EXPONENTS, Batch, Layout, Scale
from augkit.errors import UsageError, unknown_name
from augkit.frontend.mel import band_centres
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.planes import count_frames_before_padding


def batch_shape(shape: tuple[int, ...], batch: bool | None) -> tuple[int, ...]:
    """`shape` as (examples, channels, mels, frames)."""
    if len(shape) == 2 and not batch:
        return (1, 1, *shape)
    if len(shape) == 4 and (batch or batch is None):
        return shape
    if len(shape) == 3 and batch is not None:
        return (shape[0], 1, *shape[1:]) if batch else (1, *shape)
    if len(shape) == 3:
        raise UsageError(
            f"x is shaped {shape}, and three axes can be read two ways; "
            "pass batch=True for (batch, mels, frames) or batch=False for (channels, mels, frames)"
        )
    raise UsageError(
        f"x is shaped {shape}{'' if batch is None else f' with batch={batch}'}, but one example is "
        "(mels, frames) and a batch is (batch, channels, mels, frames); for a waveform, call log_mel first"
    )


@lru_cache(maxsize=256)
def layout_of(
    scale: Scale,
    bands: int,
    sample_rate: int | None = None,
    hop_length: int | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
) -> Layout:
    """The layout of a mel spectrogram; Hz and seconds are known only where a setting is given."""
    if scale not in EXPONENTS:
        raise unknown_name("scale", str(scale), EXPONENTS)
    features: dict[str, Any] = {
        "sample_rate": sample_rate,
        "hop_length": hop_length,
        "fmin": fmin,
        "fmax": fmax,
    }
    if not any(features.values()):
        return Layout(scale)
    settings = FeatureSettings(**{name: value for name, value in features.items() if value is not None})
    band_hz = band_centres(bands, settings.fmin, settings.fmax or settings.sample_rate / 2)
    return Layout(scale, None, tuple(band_hz), settings.hop_length / settings.sample_rate)


def as_batch(values: np.ndarray, layout: Layout, valid_frames: ArrayLike | None = None) -> Batch:
    """`values`, which has four axes, with each example's valid frames given or found."""
    _require_spectrograms(values, layout.scale)
    if valid_frames is None:
        valid = np.empty(len(values), np.int64)
        count_frames_before_padding(values, layout.floor, valid)
        return Batch(values, valid, layout)
    valid, frames = np.asarray(valid_frames), values.shape[3]
    if (
        valid.dtype.kind not in "iu"
        or valid.size not in (1, len(values))
        or ((valid < 0) | (valid > frames)).any()
    ):
        raise UsageError(
            f"valid_frames is {valid_frames!r}, but it must be whole numbers from 0 to {frames}: "
            f"one, or one for each of the {len(values)} examples"
        )
    return Batch(values, np.resize(valid, len(values)).astype(np.int64), layout)


def paddings_of(parents: Batch) -> dict[int, np.ndarray]:
    """A copy of each padded example's padding. What `valid_frames` marks as such need not be at the floor."""
    values, valid = parents.values, parents.valid
    return {n: values[n, ..., valid[n] :].copy() for n in (valid < values.shape[3]).nonzero()[0].tolist()}


def restore_paddings(children: Batch, paddings: dict[int, np.ndarray]) -> None:
    """Pad children as their parents were."""
    for example, padding in paddings.items():
        own = children.values[example, ..., children.valid[example] :]
        added = max(own.shape[-1] - padding.shape[-1], 0)
        own[..., :added] = padding[..., -1:]
        own[..., added:] = padding[..., padding.shape[-1] + added - own.shape[-1] :]


def _require_spectrograms(values: np.ndarray, scale: str) -> None:
    """Refuse (examples, channels, mels, frames) that are plainly something else.

    Only a few cells are read, since a pass over all of them would cost as much as most methods.
    """
    _, channels, bands, frames = values.shape
    if min(channels, bands) >= 32 and frames <= 4:
        raise UsageError(
            f"an example is shaped {values.shape[1:]}, which looks like (mels, frames, channels), but the "
            "axis order must be (channels, mels, frames); reorder it with np.moveaxis(x, -1, -3)"
        )
    like_audio = bands <= 4 and frames >= 4000
    if not values.size or (scale == "db" and not like_audio):
        return
    some = values.reshape(-1)[:: values.size // 64 | 1]
    lowest = some.min()
    if like_audio and -1 <= lowest < 0 < some.max() <= 1:
        raise UsageError(
            f"an example has {bands} x {frames:,} values between -1 and 1, which looks like a waveform, "
            "but it must be a spectrogram of (mels, frames); call log_mel first"
        )
    if scale != "db" and lowest < -1e-6:  # Rounding may leave a hair under zero.
        raise UsageError(
            f"the spectrogram holds {lowest:.4g}, but {scale} is never negative; for dB, pass scale='db'"
        )
