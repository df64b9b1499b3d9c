"""The base of the methods that are defined on levels in dB."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod

_DB_PER_NEPER = 20 / math.log(10)


@dataclass(frozen=True, kw_only=True)
class DecibelMethod(SpectrogramMethod):
    """Subclasses write `change`, and so give the same sound on every scale."""

    in_place: ClassVar = True
    skips: ClassVar = True

    def change(self, batch: Batch, draws: Draws, floor: float) -> None:
        """Change `batch.examples` in place. The batch and its partner are in dB, with silence at `floor`."""
        raise NotImplementedError

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        if batch.layout.scale == "db":
            if out is not batch.values:
                np.copyto(out, batch.values)
            self.change(batch._replace(values=out), draws, batch.layout.floor)
            return
        converted = in_decibels(batch)
        self.change(converted, draws, -np.inf)
        levels = converted.values[:, : batch.level_planes]
        np.exp(levels * (batch.layout.exponent / _DB_PER_NEPER), out=levels)
        out[batch.examples] = converted.values[batch.examples]


def in_decibels(batch: Batch) -> Batch:
    """A copy of a batch on a linear scale. Its silence becomes minus infinity."""
    values = batch.values.copy()
    levels = values[:, : batch.level_planes]
    with np.errstate(divide="ignore"):
        levels[:] = np.log(np.maximum(levels, 0)) * (_DB_PER_NEPER / batch.layout.exponent)
    partner = batch.partner and in_decibels(batch.partner)
    return batch._replace(values=values, layout=batch.layout._replace(scale="db"), partner=partner)
