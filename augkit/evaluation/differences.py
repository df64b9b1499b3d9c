"""Intervals on a difference that varies both with the seed and with the test data.

Runs that share a fold share its test rows, so a t interval over all runs would shrink to nothing as seeds
are added. Here seeds and blocks of test rows are crossed random effects, estimated from jackknife
pseudo-values by a two-way analysis of variance, with Satterthwaite's degrees of freedom.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def crossed_interval(whole: np.ndarray, without_block: np.ndarray) -> Interval:
    """The mean of `whole`, with an interval. Its ends are NaN with one seed and under two blocks.

    Parameters
    ----------
    whole
        (seeds,): each seed's difference on all the test rows.
    without_block
        (seeds, blocks): the same with one block of rows left out. Where that leaves a difference undefined
        (NaN), as when one block holds a whole class, the test data's part is unknown and the ends are NaN.
        With no blocks, the interval is Student's t over the seeds.
    """
    seeds, blocks = without_block.shape
    mean = float(whole.mean())
    cells = blocks * whole[:, None] - (blocks - 1) * without_block if blocks > 1 else whole[:, None]
    if cells.size < 2 or np.isnan(cells).any():
        return Interval(mean, math.nan, math.nan)

    # Each term is a mean square with its degrees of freedom.
    by_seed, by_block = cells.mean(axis=1, keepdims=True), cells.mean(axis=0, keepdims=True)
    effects = [
        (means.var(ddof=1) * cells.size / means.size, means.size - 1)
        for means in (by_seed, by_block)
        if means.size > 1
    ]
    terms = [max(effects)]
    if len(effects) == 2:
        freedom = (seeds - 1) * (blocks - 1)
        shared = np.sum((cells - by_seed - by_block + cells.mean()) ** 2) / freedom
        if min(effects)[0] > shared:  # Both effects hold the residual, which must count only once.
            terms += [min(effects), (-shared, freedom)]
    total = sum(square for square, _ in terms)
    if total < 1e-20:  # Equal predictions differ by exactly 0. Any other lack of spread is a lack of rows.
        return Interval(mean, math.nan, math.nan) if abs(mean) > 1e-9 else Interval(0.0, 0.0, 0.0)
    satterthwaite = total**2 / sum(square**2 / freedom for square, freedom in terms)
    margin = float(stdtrit(satterthwaite, (1 + CONFIDENCE) / 2) * math.sqrt(total / cells.size))
    return Interval(mean, mean - margin, mean + margin)
