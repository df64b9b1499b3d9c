"""Intervals on a paired gain that respect shared test sets."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Gain(NamedTuple):
    mean: float
    #: Half the width of the 95% interval. NaN where a task has only one test set.
    margin: float

    def __str__(self) -> str:
        return f"{self.mean:+.1f}" + ("" if np.isnan(self.margin) else f" ± {self.margin:.1f}")


def mean_gain(differences: Iterable[tuple[str, int, float]]) -> Gain:
    """The mean over tasks of (task, test set, difference).

    Models and seeds that were scored on one test set share its luck, so they are averaged first. A task's
    test sets share no clip, and their spread gives its variance. The tasks are taken as fixed.
    """
    by_task: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task, test_set, difference in differences:
        by_task[task][test_set].append(difference)
    tasks = [np.array([np.mean(values) for values in sets.values()]) for sets in by_task.values()]
    mean, sizes = float(np.mean([task.mean() for task in tasks])), np.array([len(task) for task in tasks])
    if sizes.min() < 2:
        return Gain(mean, np.nan)
    variances = np.array([task.var(ddof=1) for task in tasks]) / sizes
    if not variances.any():
        return Gain(mean, 0.0)
    satterthwaite = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return Gain(mean, float(stdtrit(satterthwaite, 0.975) * np.sqrt(variances.sum()) / len(tasks)))
