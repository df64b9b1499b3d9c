"""Policies as a function on spectrograms."""

from collections.abc import Iterable, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.arrays.layout import as_batch, batch_shape, layout_of, paddings_of, restore_paddings
from augkit.augmentation.arrays.operands import as_real, finish, workspace
from augkit.augmentation.arrays.runnable import runnable
from augkit.augmentation.method import Scale
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Source, render
from augkit.errors import UsageError, unknown_name

FEATURE_KEYWORDS = frozenset({"sample_rate", "hop_length", "fmin", "fmax"})
KEYWORDS = FEATURE_KEYWORDS | {"batch", "partner", "valid_frames", "out"}
_SEED_KEYWORDS = frozenset({"rng", "seed", "random_state"})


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
        check_keywords(misnamed, KEYWORDS, "rng")
    policy = runnable(method, "spectrogram", partner is not None)
    policy.require_spectrogram("augment")
    values = as_real(x, "x")
    shape = batch_shape(values.shape, batch)
    layout = layout_of(scale, shape[2], sample_rate, hop_length, fmin, fmax)
    parents = as_batch(values.reshape(shape), layout, valid_frames)
    second = _partner(policy, partner, values) if policy.partners or partner is not None else None
    # Only the first step reads the input, and `render` copies it if that step cannot work in place.
    result = workspace(values, out, True, second)
    if (
        values is not x
        and isinstance(x, np.ndarray)
        and result is not out
        and not np.may_share_memory(x, values)
    ):
        result = values  # A copy that nobody else holds.
    if values.size:
        paddings = None if valid_frames is None else paddings_of(parents)
        # `render` loads the parents first, and then the partners for each step that takes them.
        batches = [parents] if second is None else [as_batch(second.reshape(shape), layout), parents]
        source = Source(lambda _: batches.pop() if batches[1:] else batches[0])
        rows = np.zeros((shape[0], 1 + len(policy.partners)), np.int64)
        target = parents.values if result is values else result.reshape(shape)
        children = render(policy, source, rows, Randomness.shared(rng, shape[0]), target).batch
        if paddings and children:
            restore_paddings(children, paddings)
    return finish(result, out)


def check_keywords(given: Iterable[str], known: Set[str], seed: str) -> None:
    """Refuse a keyword that is not `known`. The function that was called takes its randomness as `seed`."""
    for name in given:
        if name in _SEED_KEYWORDS:
            raise UsageError(f"unknown keyword {name!r}; this function takes {seed}=")
        if name not in known:
            raise unknown_name("keyword", name, sorted(known))


def _partner(policy: Policy, partner: ArrayLike | None, values: np.ndarray) -> np.ndarray:
    if partner is None:
        raise UsageError(f"{policy.name} takes a second parent; pass partner=, an array like x")
    if not policy.partners:
        raise UsageError(f"{policy.name} takes no second parent; leave partner= off")
    second = as_real(partner, "partner").astype(values.dtype, copy=False)
    if second.shape != values.shape:
        raise UsageError(
            f"the two parents are shaped {values.shape} and {second.shape}, but they must match; "
            "pad the shorter one at its end with -100 dB (or 0 on a linear scale)"
        )
    return second
