"""Policies and methods as functions on spectrograms."""

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.method import EXPONENTS, Batch, Layout, Scale
from augkit.augmentation.operands import as_real, finish, require_spectrograms, workspace
from augkit.augmentation.policy import Policy, Step, as_policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Rendered, Source, render
from augkit.errors import UsageError, unknown_name
from augkit.frontend.mel import band_centres
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.planes import count_frames_before_padding


def augment(
    x: ArrayLike,
    method: Any,
    *,
    scale: Scale,
    rng: Any = None,
    batch: bool | None = None,
    partner: ArrayLike | None = None,
    valid_frames: ArrayLike | None = None,
    out: np.ndarray | None = None,
    sample_rate: int | None = None,
    hop_length: int | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    **misnamed: Any,
) -> np.ndarray:
    """Apply a policy of spectrogram methods.

    Parameters
    ----------
    x : (mels, frames), (batch, channels, mels, frames), or three axes with `batch` given
        Never modified, unless it is also `out`.
    method
        As on the command line, such as "auto" or "(rayleigh|room)+specaugment:p=0.5"; or as objects.
    scale : {"db", "power", "magnitude"}
        What the values are.
    rng
        Anything that `numpy.random.default_rng` takes.
    batch
        Whether the first of three axes counts examples (True) or channels (False).
    partner
        An array like `x`, for methods that take a second parent.
    valid_frames : int or (batch,)
        Frames before the padding. By default, trailing frames at -100 dB (or linear 0) are padding.
    out
        An array like `x` to fill.
    sample_rate, hop_length, fmin, fmax
        Of the features, for methods set in Hz and seconds.

    Returns
    -------
    An array like `x`: float64 for 64-bit input, otherwise float32.

    Examples
    --------
    >>> augment(np.zeros((40, 101)), "rayleigh+specaugment", scale="db", rng=0).shape
    (40, 101)
    """
    if misnamed:
        check_keywords(misnamed, _CALL_KEYWORDS, "rng")
    steps = runnable(method, "spectrogram", partner is not None)
    steps.require_spectrogram("augment")
    values = as_real(x, "x")
    shape = batch_shape(values.shape, batch)
    layout = layout_of(scale, shape[2], sample_rate=sample_rate, hop_length=hop_length, fmin=fmin, fmax=fmax)
    parents = as_batch(values.reshape(shape), layout, valid_frames)
    second = _partner(steps, partner, values) if steps.partners or partner is not None else None
    # Only the first step reads the input, and `render` copies it if that step cannot work in place.
    result = workspace(values, out, True, second)
    if values.size:
        rows = np.arange(shape[0])[:, None].repeat(1 + len(steps.partners), axis=1)
        # The first call loads the parents, and each later one the partners.
        batches = iter([parents])
        others = parents if second is None else as_batch(second.reshape(shape), layout)
        target = parents.values if result is values else result.reshape(shape)
        padded = None if valid_frames is None else parents._replace(values=parents.values.copy())
        source = Source(lambda _: next(batches, others))
        made = render(steps, source, rows, Randomness.shared(rng, shape[0]), target)
        if padded:
            restore_padding(made, padded)
    return finish(result, out)


def restore_padding(made: Rendered, parents: Batch) -> None:
    """Pad children as their parents are. What `valid_frames` marks as padding need not be at the floor."""
    assert made.batch
    for child, end, parent, start in zip(*made.batch[:2], *parents[:2], strict=True):
        child[..., end:start] = parent[..., -1:]
        child[..., max(end, start) :] = parent[..., max(end, start) :]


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
    limits = {"min_gain": min_gain, "max_gain": max_gain, "bounds": bounds}
    return _call("rayleigh", x, scale, rng, keywords, sigma=sigma, lam=lam, per_channel=per_channel, **limits)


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
    return _call("gaussian", x, scale, rng, keywords, mean=mean, std=std, per_channel=per_channel)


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
    return _call("specaugment", x, scale, rng, keywords, policy=policy, axes=axes, **bands, **frames)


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
    return _call("mix-shuffle", a, scale, rng, {**keywords, "partner": b}, chunks=chunks, mode=mode)


FEATURE_KEYWORDS = frozenset({"sample_rate", "hop_length", "fmin", "fmax"})
_CALL_KEYWORDS = Keywords.__optional_keys__ | {"partner"}
_SEED_KEYWORDS = frozenset({"rng", "seed", "random_state"})


def _call(
    name: str, x: ArrayLike, scale: Scale, rng: Any, keywords: Mapping[str, Any], **options: Any
) -> np.ndarray:
    if not _CALL_KEYWORDS.issuperset(keywords):
        check_keywords(keywords, _CALL_KEYWORDS | options.keys(), "rng")
    return augment(x, _built(name, **options), scale=scale, rng=rng, **keywords)


@lru_cache(maxsize=256, typed=True)
def _built(name: str, /, **options: Any) -> Policy:
    return Step(name, **options)


def runnable(method: Any, output: Literal["spectrogram", "waveform"], partners: bool = False) -> Policy:
    """The policy that `method` names, with `auto` as it is where no labels can check it."""
    return (type(method) is str and _built_in(method, output, partners)) or _runnable(
        method, output, partners
    )


def _runnable(method: Any, output: Literal["spectrogram", "waveform"], partners: bool) -> Policy:
    policy = as_policy(method)
    if not policy.has_auto:
        return policy
    from augkit.augmentation.auto.choice import choose  # It imports many methods.

    return policy.with_auto(as_policy(choose(output=output, partners=partners).text))


@lru_cache(maxsize=256)
def _built_in(text: str, output: Literal["spectrogram", "waveform"], partners: bool) -> Policy | None:
    """None where the text names a user's method, which may yet be registered anew."""
    policy = _runnable(text, output, partners)
    return policy if all(type(step).__module__.startswith("augkit.") for step in policy.steps) else None


def check_keywords(given: Iterable[str], known: Set[str], seed: str) -> None:
    """Refuse a keyword that is not `known`. The function that was called takes its randomness as `seed`."""
    for name in given:
        if name in _SEED_KEYWORDS:
            raise UsageError(f"unknown keyword {name!r}; this function takes {seed}=")
        if name not in known:
            raise unknown_name("keyword", name, sorted(known))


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
def layout_of(scale: Scale, bands: int, **features: Any) -> Layout:
    """The layout of a mel spectrogram; Hz and seconds are known only where `features` are given."""
    if scale not in EXPONENTS:
        raise unknown_name("scale", str(scale), EXPONENTS)
    if not any(features.values()):
        return Layout(scale)
    settings = FeatureSettings(**{name: value for name, value in features.items() if value is not None})
    band_hz = band_centres(bands, settings.fmin, settings.fmax or settings.sample_rate / 2)
    return Layout(scale, None, tuple(band_hz), settings.hop_length / settings.sample_rate)


def as_batch(values: np.ndarray, layout: Layout, valid_frames: ArrayLike | None = None) -> Batch:
    """`values`, which has four axes, with each example's valid frames given or found."""
    require_spectrograms(values, layout.scale)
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


def _partner(steps: Policy, partner: ArrayLike | None, values: np.ndarray) -> np.ndarray:
    if partner is None:
        raise UsageError(f"{steps.name} takes a second parent; pass partner=, an array like x")
    if not steps.partners:
        raise UsageError(f"{steps.name} takes no second parent; leave partner= off")
    second = as_real(partner, "partner").astype(values.dtype, copy=False)
    if second.shape != values.shape:
        raise UsageError(
            f"the two parents are shaped {values.shape} and {second.shape}, but they must match; "
            "pad the shorter one at its end with -100 dB (or 0 on a linear scale)"
        )
    return second
