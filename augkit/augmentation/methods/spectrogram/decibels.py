"""The base of the methods that are defined on levels in dB."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod


@dataclass(frozen=True, kw_only=True)
class DecibelMethod(SpectrogramMethod):
    """Subclasses write `apply_db`, and so give the same sound on every scale."""

    def apply_db(self, batch: Batch, draws: Draws, floor: float, out: np.ndarray) -> None:
        """As `apply`, with the batch and its partner in dB and their silence at `floor`."""
        raise NotImplementedError

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        if batch.layout.scale == "db":
            return self.apply_db(batch, draws, batch.layout.floor, out)
        self.apply_db(in_decibels(batch), draws, -np.inf, out)
        levels = out[:, : batch.level_planes]
        np.power(10, levels * (batch.layout.exponent / 20), out=levels)


def in_decibels(batch: Batch) -> Batch:
    """A batch on a linear scale, converted. Its silence becomes minus infinity."""
    values = batch.values.copy()
    levels = values[:, : batch.level_planes]
    with np.errstate(divide="ignore"):
        levels[:] = np.log10(np.maximum(levels, 0)) * (20 / batch.layout.exponent)
    partner = batch.partner and in_decibels(batch.partner)
    return Batch(values, batch.valid, batch.layout._replace(scale="db"), partner)


def starting_from(batch: Batch, out: np.ndarray) -> np.ndarray:
    """`out`, holding the batch's values, for a kernel that works in place."""
    if out is not batch.values:
        np.copyto(out, batch.values)
    return out
