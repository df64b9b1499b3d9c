"""The array functions: `log_mel`, and `extract_features` for every kind of feature."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit import limits
from augkit.errors import UsageError
from augkit.frontend.extractor import Extractor, check_out
from augkit.frontend.model_input import pcen
from augkit.frontend.settings import FeatureKeywords, FeatureSettings


def log_mel(
    y: ArrayLike,
    *,
    sample_rate: int,
    n_fft: int = FeatureSettings.n_fft,
    hop_length: int = FeatureSettings.hop_length,
    n_mels: int = FeatureSettings.n_mels,
    win_length: int | None = None,
    fmin: float = FeatureSettings.fmin,
    fmax: float | None = None,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """The mel spectrogram in dB: `10 * log10(max(P, 1e-10))`, where P is librosa's power mel spectrogram.

    Frames are centred and zero-padded, the window is Hann, and the mel scale and norm are Slaney's. The
    reference is fixed, so no value depends on another clip or channel, and silence is exactly -100.

    Parameters
    ----------
    y : array_like, shape (..., samples)
        Floats with full scale at 1. Integers of 8, 16 and 32 bits are PCM and are divided by their full
        scale, so a file gives the same result however it was read. 64-bit integers count as plain numbers.
    sample_rate : int
        The rate of `y` in Hz. Nothing is resampled.
    n_fft, hop_length, win_length : int
        The FFT size, the step between frames and the window (default: `n_fft`), in samples.
    n_mels : int
        Mel bands.
    fmin, fmax : float
        The lowest and the highest frequency in Hz (default: half the sample rate).
    out : float32 array, optional
        Takes the result.

    Returns
    -------
    float32 array, shape (..., n_mels, 1 + samples // hop_length)

    Examples
    --------
    >>> log_mel(np.zeros((2, 160000)), sample_rate=16000).shape
    (2, 40, 501)
    """
    extractor = _extractor(
        sample_rate=sample_rate,
        n_fft=n_fft,
        hop_length=hop_length,
        n_mels=n_mels,
        win_length=win_length,
        fmin=fmin,
        fmax=fmax,
    )
    samples = as_waveform(y)
    shape = samples.shape[:-1] + extractor.shape(1, samples.shape[-1])[1:]
    return _extract(extractor, samples, shape, out)


def extract_features(
    y: ArrayLike, features: str, *, sample_rate: int, out: np.ndarray | None = None, **settings: Any
) -> np.ndarray:
    """Any kind of feature that the command stores: a plane of levels in dB for each channel, then the others.

    Parameters
    ----------
    y : array_like, shape (..., channels, samples) or (samples,)
        As for `log_mel`.
    features : {"log-mel", "pcen", "stft", "mel-iv", "mel-gcc"}
        "pcen" gives `librosa.pcen` of the mel magnitudes, times 2**31, in place of the levels.
        "stft" has `n_fft // 2 + 1` bands, and adds each channel's phase in radians.
        "mel-iv" takes the FOA channels W, Y, Z, X, and adds the intensity along y, z and x: each band's
        weighted mean of `Re(conj(W) * Y) / (|W|² + (|Y|² + |Z|² + |X|²) / 3)`, and so on.
        "mel-gcc" adds GCC-PHAT for the pairs (0, 1), (0, 2) ... (1, 2) ..., over `n_mels` lags. Row
        `n_mels // 2 + d` peaks where the pair's second channel is `d` samples late.
    sample_rate, out, **settings
        As for `log_mel`.

    Returns
    -------
    float32 array, shape (..., planes, bands, frames)

    Examples
    --------
    >>> extract_features(np.zeros((4, 16000)), "mel-iv", sample_rate=16000, n_mels=64).shape
    (7, 64, 51)
    """
    if "preset" in settings:
        raise UsageError("extract_features takes no preset; use augkit.Frontend.preset(name)(y, sample_rate)")
    extractor = _extractor(features=features, sample_rate=sample_rate, **settings)
    samples = np.atleast_2d(as_waveform(y))
    out = _extract(extractor, samples, samples.shape[:-2] + extractor.shape(*samples.shape[-2:]), out)
    if extractor.settings.features == "pcen":
        out[...] = pcen(out, extractor.settings)
    return out


def _extractor(**settings: Any) -> Extractor:
    try:
        return _kept_extractor(**settings)
    except TypeError:  # A list or an array cannot be a key of the cache.
        return _kept_extractor(**FeatureKeywords(**settings).values())


@lru_cache(maxsize=32, typed=True)
def _kept_extractor(**settings: Any) -> Extractor:
    extractor = Extractor(FeatureKeywords(**settings))
    if extractor.empty_bands:
        warnings.warn(
            f"{extractor.empty_bands} mel bands hold no FFT bin and stay at the floor; "
            "raise n_fft or lower n_mels",
            stacklevel=4,
        )
    return extractor


def as_waveform(y: ArrayLike) -> np.ndarray:
    """`y` in a type that the kernel reads, without a copy where it is in one already."""
    try:
        samples = np.asarray(y)
    except ValueError as error:
        raise UsageError("the waveforms differ in length; pad them, or pass one at a time") from error
    kind, size = samples.dtype.kind, samples.itemsize
    if kind not in "fiu" or samples.ndim == 0:
        hint = "; augkit.load_audio reads a file" if kind in "UO" else ""
        raise UsageError(
            f"the waveform is {samples.dtype} {samples.shape}, but it must be an array of real numbers{hint}"
        )
    if samples.shape[-1] == 0:
        raise UsageError(f"the waveform is empty: its shape is {samples.shape}, and time is the last axis")
    if samples.ndim > 1 and samples.shape[-1] <= limits.MAX_CHANNELS < samples.shape[-2]:
        raise UsageError(
            f"the waveform's shape is {samples.shape}, which looks like (samples, channels), but the axis "
            "order must be (..., channels, samples) with time last; transpose it with y.swapaxes(-1, -2)"
        )
    if samples.dtype in (np.float32, np.int16, np.float64):
        return samples
    if kind == "f" or size == 8:
        return samples.astype(np.float32)
    return samples.astype(np.float32) / 2.0 ** (8 * size - 1) - (kind == "u")


def _extract(
    extractor: Extractor, samples: np.ndarray, shape: tuple[int, ...], out: np.ndarray | None
) -> np.ndarray:
    if out is None:
        out = np.empty(shape, np.float32)
    else:
        check_out(out, shape)
        if np.may_share_memory(out, samples):
            samples = samples.copy()
    if samples.ndim == 1:
        extractor(samples[None], out[None])
    elif samples.ndim == 2 and out.size:
        extractor(samples, out)
    elif out.size:
        for example in np.ndindex(samples.shape[:-2]):
            extractor(samples[example], out[example])
    return out
