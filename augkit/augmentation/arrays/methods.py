"""The papers' spectrogram methods, each as a function whose keywords are its options."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.arrays.spectrograms import KEYWORDS, augment, check_keywords
from augkit.augmentation.method import Scale
from augkit.augmentation.policy import Step
from augkit.options import names_of


class Keywords(TypedDict, total=False):
    """The keywords of `augment` that each method's own function takes too."""

    batch: bool | None
    valid_frames: ArrayLike | None
    out: np.ndarray | None
    sample_rate: int | None
    hop_length: int | None
    fmin: float | None
    fmax: float | None


def rayleigh_gain(
    x: ArrayLike,
    *,
    scale: Scale,
    rng: Any = None,
    sigma: float = 1.0,
    lam: float = 1.0,
    min_gain: float = 0.5,
    max_gain: float = 5.0,
    bounds: str = "truncate",
    per_channel: bool = False,
    **keywords: Unpack[Keywords],
) -> np.ndarray:
    """Multiply each band by a ratio of two Rayleigh variables, of scales `sigma` and `lam`.

    The gain stays from `min_gain` to `max_gain`. The other arguments are those of `augment`.
    """
    step = _step(
        "rayleigh",
        sigma=sigma,
        lam=lam,
        min_gain=min_gain,
        max_gain=max_gain,
        bounds=bounds,
        per_channel=per_channel,
    )
    return _call(step, x, scale, rng, keywords)


def gaussian_gain(
    x: ArrayLike,
    *,
    scale: Scale,
    rng: Any = None,
    mean: float = 1.0,
    std: float = 1.0,
    per_channel: bool = False,
    **keywords: Unpack[Keywords],
) -> np.ndarray:
    """Multiply each band by |N(mean, std)|. The other arguments are those of `augment`."""
    return _call(_step("gaussian", mean=mean, std=std, per_channel=per_channel), x, scale, rng, keywords)


def spec_augment(
    x: ArrayLike,
    *,
    scale: Scale,
    rng: Any = None,
    policy: str = "light",
    axes: str = "both",
    freq_masks: int | None = None,
    max_bands: int | None = None,
    time_masks: int | None = None,
    max_frames: int | None = None,
    warp_frames: int | None = None,
    per_channel: bool = False,
    **keywords: Unpack[Keywords],
) -> np.ndarray:
    """Mask bands and frames, with the sizes of `policy` unless they are given.

    `augkit methods specaugment` explains each option. The other arguments are those of `augment`.
    """
    bands = {"freq_masks": freq_masks, "max_bands": max_bands, "per_channel": per_channel}
    frames = {"time_masks": time_masks, "max_frames": max_frames, "warp_frames": warp_frames}
    return _call(_step("specaugment", policy=policy, axes=axes, **bands, **frames), x, scale, rng, keywords)


def mix_shuffle(
    a: ArrayLike,
    b: ArrayLike,
    *,
    scale: Scale,
    rng: Any = None,
    chunks: int = 4,
    mode: str = "average",
    **keywords: Unpack[Keywords],
) -> np.ndarray:
    """Shuffle the chunks of two clips and mix them. The other arguments are those of `augment`."""
    return _call(_step("mix-shuffle", chunks=chunks, mode=mode), a, scale, rng, {**keywords, "partner": b})


_step = lru_cache(maxsize=256, typed=True)(Step)


def _call(step: Step, x: ArrayLike, scale: Scale, rng: Any, keywords: Mapping[str, Any]) -> np.ndarray:
    if not KEYWORDS.issuperset(keywords):
        check_keywords(keywords, KEYWORDS.union(names_of(type(step.method))), "rng")
    return augment(x, step, scale=scale, rng=rng, **keywords)
