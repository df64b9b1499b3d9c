"""Statistics of training rows, and the scaling that the reader derives from them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from augkit.errors import unknown_name
from augkit.store.writer import summed_measures

Statistics = Mapping[str, Mapping[str, float]]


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


class Normalization(NamedTuple):
    """`(features - shift) / scale`, with one float32 of each for every plane."""

    shift: np.ndarray
    scale: np.ndarray

    @classmethod
    def identity(cls, planes: int) -> Self:
        return cls(np.zeros(planes, np.float32), np.ones(planes, np.float32))

    @classmethod
    def named(cls, name: str, statistics: Statistics, kinds: Sequence[str]) -> Self:
        if name not in ("minmax", "standard"):
            raise unknown_name("normalize value", str(name), ("minmax", "standard"))
        planes = [statistics[kind] for kind in kinds]
        shift = [plane["min" if name == "minmax" else "mean"] for plane in planes]
        scale = [plane["max"] - plane["min"] if name == "minmax" else plane["std"] for plane in planes]
        return cls(np.array(shift, np.float32), np.array([value or 1 for value in scale], np.float32))

    def __call__(self, features: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Normalise (..., planes, bands, frames), such as fresh features at inference."""
        shifted = np.subtract(features, self.shift[:, None, None], out=out)
        return np.divide(shifted, self.scale[:, None, None], out=shifted)
