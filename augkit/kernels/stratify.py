"""Deals groups into parts so that every class is shared out evenly."""

import numpy as np

from augkit.kernels.jit import kernel


@kernel
def deal_groups(
    order: np.ndarray,
    offsets: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    class_count: int,
    parts: np.ndarray,
) -> None:
    """Fill in `parts` for each group that has -1 there, taking the groups greedily in `order`.

    Group g holds the fraction `weights[i]` of class `classes[i]`, for i in `offsets[g]:offsets[g + 1]`. It
    goes where it least raises the sum of held² / share, which is lowest when each part holds its share.
    """
    held = np.zeros((class_count, shares.size))
    sizes = np.zeros(shares.size)
    for group in order:
        best, lowest = 0, np.inf
        for part in range(shares.size):
            cost = 0.0
            for i in range(offsets[group], offsets[group + 1]):
                cost += weights[i] * (2 * held[classes[i], part] + weights[i]) / shares[part]
            tied = abs(cost - lowest) <= 1e-9 * cost
            if sizes[part] / shares[part] < sizes[best] / shares[best] if tied else cost < lowest:
                best, lowest = part, cost
        if parts[group] >= 0:
            best = parts[group]
        parts[group] = best
        sizes[best] += 1
        for i in range(offsets[group], offsets[group + 1]):
            held[classes[i], best] += weights[i]
