"""The methods as functions on arrays."""

from collections.abc import Iterable, Set
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.chain import Chain, parse_method
from augkit.augmentation.method import EXPONENTS, Batch, Layout, Scale
from augkit.augmentation.operands import as_real, finish, require_spectrograms, workspace
from augkit.augmentation.spec import build_method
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
    **features: Any,
) -> np.ndarray:
    """Apply any spectrogram method, or a chain of them.

    Parameters
    ----------
    x : (mels, frames), (batch, channels, mels, frames), or three axes with `batch` given
        Never modified, unless it is also `out`.
    method
        As on the command line, such as "room" or "rayleigh:sigma=2+specaugment"; or a `Method`.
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
    **features
        `sample_rate`, `hop_length`, `fmin` and `fmax` of the features, for methods set in Hz and seconds.

    Returns
    -------
    An array like `x`: float64 for 64-bit input, otherwise float32.

    Examples
    --------
    >>> augment(np.zeros((40, 101)), "rayleigh+specaugment", scale="db", rng=0).shape
    (40, 101)
    """
    if features:
        check_keywords(features, _CALL_KEYWORDS, "rng")
    steps = method
    if type(steps) is not Chain:
        steps = (type(method) is str and _built_in_chain(method)) or parse_method(method)
    steps.require_spectrogram("augment")
    values = as_real(x, "x")
    shape = batch_shape(values.shape, batch)
    layout = layout_of(scale, shape[2], **features)
    parents = as_batch(values.reshape(shape), layout, valid_frames)
    second = _partner(steps, partner, values) if steps.partners or partner is not None else None
    partners = [] if second is None else [as_batch(second.reshape(shape), layout)] * len(steps.partners)
    result = workspace(values, out, steps.in_place, second)
    random = np.random.default_rng(rng).random
    if values.size:
        steps.run(parents, partners, lambda *size: random((shape[0], *size)), result.reshape(shape))
    return finish(result, out)


def rayleigh_gain(x: ArrayLike, *, scale: Scale, rng: Any = None, **options: Any) -> np.ndarray:
    """Multiply each band by a ratio of two Rayleigh variables.

    Takes the keywords of `augment`, and `sigma`, `lam`, `min_gain`, `max_gain`, `bounds`, `per_channel`.
    """
    return _call("rayleigh", x, scale, rng, options)


def gaussian_gain(x: ArrayLike, *, scale: Scale, rng: Any = None, **options: Any) -> np.ndarray:
    """Multiply each band by |N(mean, std)|. Takes the keywords of `augment`, `mean`, `std`, `per_channel`."""
    return _call("gaussian", x, scale, rng, options)


def spec_augment(x: ArrayLike, *, scale: Scale, rng: Any = None, **options: Any) -> np.ndarray:
    """Mask bands and frames. Takes the keywords of `augment`, `policy`, and the method's other options."""
    return _call("specaugment", x, scale, rng, options)


def mix_shuffle(a: ArrayLike, b: ArrayLike, *, scale: Scale, rng: Any = None, **options: Any) -> np.ndarray:
    """Shuffle the chunks of two clips and mix them. Takes the keywords of `augment`, `chunks` and `mode`."""
    return _call("mix-shuffle", a, scale, rng, {**options, "partner": b})


FEATURE_KEYWORDS = frozenset({"sample_rate", "hop_length", "fmin", "fmax"})
_CALL_KEYWORDS = FEATURE_KEYWORDS | {"batch", "partner", "valid_frames", "out"}
_SEED_KEYWORDS = frozenset({"rng", "seed", "random_state"})


def _call(name: str, x: ArrayLike, scale: Scale, rng: Any, keywords: dict[str, Any]) -> np.ndarray:
    if _CALL_KEYWORDS.issuperset(keywords):
        return augment(x, _built_in_chain(name), scale=scale, rng=rng, **keywords)
    # A misnamed seed goes on to `augment`, which names the right keyword.
    options = {key: keywords.pop(key) for key in keywords.keys() - _CALL_KEYWORDS - _SEED_KEYWORDS}
    return augment(x, _built(name, **options), scale=scale, rng=rng, **keywords)


@lru_cache(maxsize=256, typed=True)
def _built(name: str, /, **options: Any) -> Chain:
    return Chain((build_method(name, options),))


@lru_cache(maxsize=256)
def _built_in_chain(text: str) -> Chain | None:
    """None where the text names a user's method, which may yet be registered anew."""
    steps = parse_method(text)
    return steps if all(type(step).__module__.startswith("augkit.") for step in steps.steps) else None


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


def _partner(steps: Chain, partner: ArrayLike | None, values: np.ndarray) -> np.ndarray:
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
