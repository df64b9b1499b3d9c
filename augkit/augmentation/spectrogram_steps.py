"""Runs one step of a policy on a batch of spectrograms, or on some of its examples."""

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod


def apply_to_all(step: SpectrogramMethod, batch: Batch, draws: Draws, out: np.ndarray) -> Batch:
    """The batch after the step. Its values are `out`, which may be those of `batch`."""
    if out is batch.values and not step.in_place:
        batch = batch._replace(values=out.copy())
    step.apply(batch, draws, out)
    return Batch(out, step.valid_after(batch, draws), batch.layout)


def apply_to_some(
    step: SpectrogramMethod, batch: Batch, draws: Draws, chosen: np.ndarray, out: np.ndarray
) -> Batch:
    """The same, where only the examples in the mask `chosen` change."""
    if out is not batch.values:
        np.copyto(out, batch.values)
    batch = Batch(out, batch.valid, batch.layout, batch.partner, chosen)
    if step.skips:
        step.apply(batch, draws, out)
    else:
        some = _take(batch, chosen)
        result = some.values if step.in_place else np.empty_like(some.values)
        step.apply(some, {name: values[chosen] for name, values in draws.items()}, result)
        out[chosen] = result
    valid = step.valid_after(batch, draws)
    return Batch(out, valid if valid is batch.valid else np.where(chosen, valid, batch.valid), batch.layout)


def _take(batch: Batch, chosen: np.ndarray) -> Batch:
    partner = None if batch.partner is None else _take(batch.partner, chosen)
    return Batch(batch.values[chosen], batch.valid[chosen], batch.layout, partner)
