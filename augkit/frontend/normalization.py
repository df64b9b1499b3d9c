"""The scaling of features by statistics of the training rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from augkit.errors import unknown_name

#: min, max, mean and std for each kind of plane.
Statistics = Mapping[str, Mapping[str, float]]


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
