"""Statistics of training rows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.frontend.normalization import Statistics
from augkit.store.writer import summed_measures


def pooled_statistics(
    receipts: Sequence[Mapping[str, Any]], kinds: Sequence[str], plane_cells: int
) -> Statistics:
    """min, max, mean and std over all cells of these shards, for each kind of plane.

    Channels share their statistics, so that differences between them survive normalisation.
    """
    planes = summed_measures(np.array([receipt["planes"] for receipt in receipts]))
    rows, statistics = sum(receipt["rows"] for receipt in receipts), {}
    for kind in dict.fromkeys(kinds):
        low, high, total, squares = summed_measures(planes[np.array(kinds) == kind]).tolist()
        cells = rows * plane_cells * kinds.count(kind)
        variance = max(squares / cells - (total / cells) ** 2, 0) if high > low else 0
        statistics[kind] = {"min": low, "max": high, "mean": total / cells, "std": math.sqrt(variance)}
    return statistics
