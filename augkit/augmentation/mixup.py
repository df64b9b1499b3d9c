"""Mixup (Zhang et al. 2018), which works on a batch and its targets while training."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from augkit.augmentation.arrays.operands import as_real, finish, workspace
from augkit.errors import UsageError
from augkit.kernels.mixing import blend_rows


class Mixing(NamedTuple):
    """What mixup draws for one batch."""

    #: The examples in random order. Each one's partner is the one before it, so none is its own.
    cycle: np.ndarray
    #: Each example's share of its own blend.
    weights: np.ndarray

    def apply(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The blend of a C-contiguous batch, or of its targets."""
        result, examples = workspace(values, out, in_place=True), len(values)
        if not (self.weights < 1).any():
            result[...] = values
        else:
            blend_rows(values.reshape(examples, -1), *self, result.reshape(examples, -1))
        return finish(result, out)


def draw_mixing(examples: int, alpha: float, rng: Any) -> Mixing:
    if not 0 <= alpha < np.inf:
        raise UsageError(f"alpha is {alpha}, but it must be 0 or more; the usual value is 0.2")
    generator = np.random.default_rng(rng)
    weights = generator.beta(alpha, alpha, examples) if alpha else np.ones(examples)
    return Mixing(generator.permutation(examples), weights)


def mixup(
    batch: ArrayLike,
    targets: ArrayLike,
    alpha: float = 0.2,
    *,
    rng: Any = None,
    classes: int | None = None,
    out: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Blend each example and its target with another of the batch, by a weight from Beta(alpha, alpha).

    Parameters
    ----------
    batch : (examples, ...)
        Blended as it is, on whatever scale it has.
    targets : (examples, ...)
        One-hot, multi-hot or soft targets. Integer labels, flat or as a column, need `classes`.
    alpha
        0 leaves the batch unchanged.
    rng
        Anything that `numpy.random.default_rng` takes.
    classes
        The number of classes, for integer labels.
    out
        An array like `batch` to fill.

    Returns
    -------
    The blended batch and its soft targets.

    Examples
    --------
    >>> x, soft = mixup(np.zeros((4, 40, 50)), [0, 1, 2, 1], classes=3, rng=0)
    >>> soft.shape
    (4, 3)
    """
    values, soft = as_real(batch, "batch"), soft_targets(np.asarray(targets), classes)
    if values.ndim == 0 or soft.shape[:1] != values.shape[:1]:
        raise UsageError(
            f"batch is shaped {values.shape} and targets {soft.shape}, but both need the examples on their "
            "first axis; pass one target for each example"
        )
    if classes and classes not in soft.shape[1:]:
        raise UsageError(
            f"classes is {classes}, but targets shaped {soft.shape} are neither whole labels nor one number "
            "for each class; drop classes, or pass labels shaped (examples,)"
        )
    mixing = draw_mixing(len(values), alpha, rng)
    return mixing.apply(values, out), mixing.apply(soft)


def soft_targets(targets: np.ndarray, classes: int | None) -> np.ndarray:
    """Integer labels as one-hot rows, and any other targets as floats."""
    values = as_real(targets, "targets")
    if values.shape[1:] == (1,) and (
        classes != 1 if classes else targets.dtype.kind in "iu" and (values > 1).any()
    ):
        targets, values = targets[:, 0], values[:, 0]  # a column of labels
    if values.ndim != 1 or not (targets.dtype.kind in "iu" or (classes and not (values % 1).any())):
        return values
    if classes is None:
        raise UsageError(
            "targets are integer labels, and a batch need not hold every class; "
            "pass classes=<number of classes>, or one-hot targets"
        )
    if targets.size and not 0 <= targets.min() <= targets.max() < classes:
        raise UsageError(
            f"labels run from {targets.min()} to {targets.max()}, but classes={classes} allows 0 to "
            f"{classes - 1}; raise classes"
        )
    return (targets[:, None] == np.arange(classes)).astype(np.float32)
