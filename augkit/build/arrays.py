"""Balancing for spectrograms that are in memory already."""

import logging
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from augkit import limits
from augkit.augmentation.arrays.layout import as_batch, batch_shape, layout_of, paddings_of, restore_paddings
from augkit.augmentation.arrays.operands import as_real
from augkit.augmentation.arrays.spectrograms import FEATURE_KEYWORDS, check_keywords
from augkit.augmentation.auto.choice import choose
from augkit.augmentation.auto.sample import Examples
from augkit.augmentation.method import Batch, Scale
from augkit.augmentation.policy import Policy, as_policies, as_policy
from augkit.augmentation.randomness import Randomness, keys_of
from augkit.augmentation.render import Source, render
from augkit.errors import UsageError
from augkit.options import names_of
from augkit.planning.new_rows import child_labels
from augkit.planning.plan import plan_rows
from augkit.planning.rows import Rows
from augkit.planning.settings import BalanceSettings, SplitSettings
from augkit.planning.splits import make_splits
from augkit.ragged import Ragged

_BLOCK_CELLS = 2**19


def balance_arrays(
    X: ArrayLike,
    y: ArrayLike,
    target: int | str = 4800,
    method: Any = "auto",
    *,
    scale: Scale,
    seed: int = 0,
    threshold: int | None = None,
    cap: int | None = None,
    max_reuse: int | None = None,
    augment_all: bool = False,
    min_new_share: float | None = None,
    groups: ArrayLike | None = None,
    valid_frames: ArrayLike | None = None,
    sample_rate: int | None = None,
    hop_length: int | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    **misnamed: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Top classes up with the planner and methods of `augkit balance`. Pass training examples only.

    Parameters
    ----------
    X : (examples, mels, frames) or (examples, channels, mels, frames)
    y : (examples,) labels of any type, or (examples, classes) multi-hot
    target, method, seed, threshold, cap, max_reuse, augment_all, min_new_share
        As for `balance`. Methods must work on the spectrogram.
    groups : (examples,)
        Each example's speaker or recording. `auto` keeps a group whole when it checks its steps.
    scale, valid_frames, sample_rate, hop_length, fmin, fmax
        As for `augment`.

    Returns
    -------
    X, y
        The real examples in their order, then the new ones.

    Examples
    --------
    >>> X, y = balance_arrays(np.zeros((3, 40, 50)), ["dog", "dog", "rain"], target=4, scale="db")
    >>> X.shape
    (8, 40, 50)
    """
    check_keywords(
        misnamed, FEATURE_KEYWORDS | {*names_of(BalanceSettings), "method", "groups", "valid_frames"}, "seed"
    )
    growth = BalanceSettings(
        target=target,
        threshold=threshold,
        cap=cap,
        max_reuse=max_reuse,
        augment_all=augment_all,
        min_new_share=min_new_share,
    )
    methods, values, y = as_policies(method), as_real(X, "X"), np.asarray(y)
    for policy in methods:
        policy.require_spectrogram("balance_arrays")
    if values.ndim not in (3, 4) or y.ndim not in (1, 2) or len(y) != len(values) or not values.size:
        raise UsageError(
            f"X is shaped {values.shape} and y {y.shape}, but X must be (examples, mels, frames) or "
            "(examples, channels, mels, frames), not empty, with a label or multi-hot row in y for each"
        )
    shape = batch_shape(values.shape, True)
    layout = layout_of(scale, shape[2], sample_rate=sample_rate, hop_length=hop_length, fmin=fmin, fmax=fmax)
    real = as_batch(values.reshape(shape), layout, valid_frames)
    classes, labels = _labels(y)
    keys = np.arange(len(y), dtype=np.uint64)
    rows, everything = Rows(classes, labels, keys, keys, keys, keys), {"train": np.ones(len(y), bool)}

    def read(own: np.ndarray) -> Batch:
        return Batch(real.values[own], real.valid[own], real.layout)

    if auto := any(policy.has_auto for policy in methods):
        chosen = _checked_auto(Examples(read, labels, keys, _groups(groups, keys)), y.shape[1:] > (1,))
        methods = tuple(policy.with_auto(chosen) for policy in methods)
    splitting = SplitSettings(seed=seed)
    plan = plan_rows(
        rows, make_splits(rows, everything, splitting), growth, {"train": methods}, splitting.seed, auto
    )
    for notice in plan.notices:
        logging.getLogger("augkit").warning(notice)

    kept, new = np.flatnonzero(plan.splits["train"]), plan.new["train"]
    result = _allocate((len(kept) + len(new.keys), *shape[1:]), values.dtype)
    np.take(real.values, kept, axis=0, out=result[: len(kept)], mode="clip")
    new = new.take(np.argsort(new.method, kind="stable"))
    children, child_y = result[len(kept) :], y[new.parents[:, 0]]
    edges, step = new.method.searchsorted(np.arange(len(methods) + 1)), max(1, _BLOCK_CELLS // values[0].size)
    source = Source(read)
    for policy, first, end in zip(methods, edges, edges[1:], strict=False):
        for block in (slice(start, min(start + step, end)) for start in range(first, end, step)):
            parents = new.parents[block]
            made = render(policy, source, parents, Randomness.keyed(new.keys[block]), children[block])
            if valid_frames is not None and made.batch:
                restore_paddings(made.batch, paddings_of(read(parents[:, 0])))
            if y.shape[1:] > (1,):
                child_y[block] = child_labels(labels, parents, policy, made.record.ran).marks(len(classes))
    return result.reshape(-1, *values.shape[1:]), np.concatenate([y[kept], child_y])


def _checked_auto(examples: Examples, multi_label: bool) -> Policy:
    choice = choose(examples, label_kind="multi" if multi_label else "class")
    for line in (f"auto is {choice.text}", *choice.reasons):
        logging.getLogger("augkit").info(line)
    return as_policy(choice.text)


def _groups(groups: ArrayLike | None, keys: np.ndarray) -> np.ndarray:
    if groups is None:
        return keys
    if np.shape(groups) != keys.shape:
        raise UsageError(
            f"groups is shaped {np.shape(groups)}, but it needs one for each of {len(keys)} examples"
        )
    return keys_of(map(str, np.asarray(groups).tolist()))


def _labels(y: np.ndarray) -> tuple[tuple[str, ...], Ragged]:
    if y.shape[1:] > (1,):
        if not np.isin(y, (0, 1)).all():
            raise UsageError(
                "y has two axes, so it must be multi-hot, but it holds values other than 0 and 1"
            )
        return tuple(map(str, range(y.shape[1]))), Ragged.from_marks(y)
    if missing := [row for row, label in enumerate(y.ravel().tolist()) if label is None or label != label]:
        raise UsageError(
            f"y[{missing[0]}] is {y[missing[0]]}, but every example needs a label; drop those without"
        )
    names, numbers = np.unique(y.ravel(), return_inverse=True)
    if len(names) > limits.MAX_CLASSES:
        raise UsageError(
            f"y has {len(names):,} classes, and the limit is {limits.MAX_CLASSES:,}; pass class labels"
        )
    return tuple(map(str, names)), Ragged.from_sizes(numbers.astype(np.int32), np.ones(len(y), int))


def _allocate(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    try:
        return np.empty(shape, dtype)
    except MemoryError as error:
        raise UsageError(
            f"the result does not fit in memory ({error}); lower target, or use balance"
        ) from None
