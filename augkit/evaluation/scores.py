"""F1 scores. Needs no PyTorch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from augkit.errors import UsageError


class F1(NamedTuple):
    """F1 scores from 0 to 1."""

    micro: float
    macro: float
    weighted: float
    #: (classes,). NaN for a class that is neither present nor predicted, which `macro` leaves out.
    per_class: np.ndarray


def f1_scores(labels: ArrayLike, probabilities: ArrayLike) -> F1:
    """Score predictions.

    Parameters
    ----------
    labels
        (rows,) class indices: the likeliest class is the prediction. Or (rows, classes) multi-hot:
        every class with a probability of at least 0.5 is.
    probabilities
        (rows, classes).
    """
    labels, probabilities = np.asarray(labels), np.asarray(probabilities)
    if probabilities.ndim != 2 or labels.shape not in (probabilities.shape[:1], probabilities.shape):
        raise UsageError(
            f"labels are shaped {labels.shape} and probabilities {probabilities.shape}, but they must be "
            "(rows,) or (rows, classes), and (rows, classes)"
        )
    if labels.ndim == 1:
        classes = np.arange(probabilities.shape[1])
        present, predicted = labels[:, None] == classes, probabilities.argmax(axis=1)[:, None] == classes
    else:
        present, predicted = labels > 0, probabilities >= 0.5
    hits, support = (present & predicted).sum(axis=0), present.sum(axis=0)
    mentions = support + predicted.sum(axis=0)
    with np.errstate(invalid="ignore"):
        per_class = 2 * hits / mentions
        return F1(
            micro=float(2 * hits.sum() / mentions.sum()),
            macro=float(np.nansum(per_class) / np.count_nonzero(mentions)),
            weighted=float(np.nansum(per_class * support) / support.sum()),
            per_class=per_class,
        )
