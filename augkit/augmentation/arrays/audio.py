"""Policies as a function on waveforms."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit import limits
from augkit.audio.resample import as_float
from augkit.augmentation.arrays.runnable import runnable
from augkit.augmentation.method import Sound
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import Window
from augkit.errors import DataError, UsageError, require_known
from augkit.frontend.log_mel import as_waveform
from augkit.frontend.settings import FeatureKeywords
from augkit.kernels.waveform import all_finite


def augment_audio(
    y: ArrayLike,
    method: Any = "auto",
    *,
    sample_rate: int,
    rng: Any = None,
    batch: bool = False,
    lengths: ArrayLike | None = None,
    keep_length: bool = True,
    spatial: str | None = None,
) -> np.ndarray:
    """Apply a policy to one clip or to a batch of clips.

    Parameters
    ----------
    y : (samples,), (channels, samples) or (batch, channels, samples)
        Floats, or int16 at its full scale. Never modified. The channels of a clip share their draws.
    method
        A policy such as "pitch+noise:p=0.5", in any form that `balance` takes. Its steps are waveform
        methods, or those that draw a gain for each band: `rayleigh`, `filteraugment`, `gaussian`, `room`.
    sample_rate
        Of `y`, in Hz.
    rng
        Anything that `numpy.random.default_rng` takes.
    batch
        Whether two axes are (batch, samples).
    lengths : int or (batch,)
        The samples of each clip before its padding, which then stays zero.
    keep_length
        The result is as long as the input: a clip that a method lengthens is cut, and one that it shortens
        starts over. False gives one clip at whatever length the methods leave.
    spatial : {"foa", "mic"}
        What four channels are, for `rotate`.

    Returns
    -------
    float32, shaped like `y`. Nothing is clipped, so values can pass 1.

    Examples
    --------
    >>> augment_audio(np.ones(16000), "shift+rayleigh:p=0.5", sample_rate=16000, rng=0).shape
    (16000,)
    """
    rate = _checked_rate(np.asarray(sample_rate).tolist())
    if spatial:
        require_known("spatial value", [spatial], ["foa", "mic"])
    given = as_float(as_waveform(y))
    clips = np.ascontiguousarray(_as_batch(given, batch)).view()
    clips.flags.writeable = False
    count, channels, size = clips.shape
    if not (keep_length or given.ndim == 1 or (given.ndim == 2 and not batch)):
        raise UsageError("keep_length is False, but the clips of a batch need one length; pass one at a time")
    if not all_finite(clips.reshape(-1)):
        raise DataError("y holds NaN or infinity, but samples must be finite; check how it was loaded")
    policy, ends = runnable(method, "waveform"), _lengths(lengths, count, size)
    for step in policy.on_waveform:
        step.check_sound(channels, spatial)

    source = Source(
        sound=lambda row: Sound(clips[row, :, : ends[row]], rate, spatial),
        window=Window(size if keep_length else np.inf),
    )
    sounds = render(policy, source, np.arange(count)[:, None], Randomness.shared(rng, count)).audio
    size = size if keep_length else sounds[0].samples.shape[1]
    if count == 1 and (new := sounds[0].samples).flags.carray and new.shape[1] == size:
        return as_float(new).reshape(*given.shape[:-1], size)  # Not the input, which cannot be written to.
    out = np.empty((count, channels, size), np.float32)
    for row, (samples, *_) in zip(out, sounds, strict=True):
        row[:, : samples.shape[1]], row[:, samples.shape[1] :] = samples, 0
    return out.reshape(*given.shape[:-1], size)


@lru_cache(maxsize=64, typed=True)
def _checked_rate(sample_rate: int) -> int:
    return FeatureKeywords(features="waveform", sample_rate=sample_rate).sample_rate


def _as_batch(y: np.ndarray, batch: bool) -> np.ndarray:
    if y.ndim > 3 or (batch and y.ndim == 1) or not y.shape[-1]:
        raise UsageError(
            f"y is shaped {y.shape}{' with batch=True' * batch}, but one clip is (samples,) or (channels, "
            "samples), and a batch (batch, channels, samples) or, with batch=True, (batch, samples)"
        )
    clips = y[:, None] if batch and y.ndim == 2 else y[(None,) * (3 - y.ndim)]
    if not 0 < clips.shape[1] <= limits.MAX_CHANNELS:
        raise UsageError(
            f"y is shaped {y.shape}, which gives {clips.shape[1]:,} channels, and the limit is "
            f"{limits.MAX_CHANNELS}; put time last, or pass batch=True for (batch, samples)"
        )
    return clips


def _lengths(lengths: ArrayLike | None, count: int, size: int) -> list[int]:
    if lengths is None:
        return [size] * count
    ends = np.asarray(lengths)
    if ends.dtype.kind not in "iu" or ends.size not in (1, count) or ((ends < 1) | (ends > size)).any():
        raise UsageError(
            f"lengths is {lengths!r}, but it must be whole numbers from 1 to {size}: one, or one for each "
            f"of the {count} clips"
        )
    return np.resize(ends, count).tolist()
