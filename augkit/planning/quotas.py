"""How many rows each class keeps, and how many it should end with."""

import math
from dataclasses import replace

import numpy as np

from augkit.planning.parents import Classes
from augkit.planning.settings import BalanceSettings

_STEEP_SKEW, _NEW_SHARE = 20, 0.5


def capped(classes: Classes, cap: int) -> np.ndarray:
    """The mask of the rows that stay. Rare labels choose first, so a common label never crowds them out."""
    kept = np.zeros(len(classes.rows), bool)
    kept[classes.led_by(-1).members] = True
    for label in classes.rarest_first:
        candidates = classes.holding(label).spread()
        room = cap - np.count_nonzero(kept[candidates])
        kept[candidates[~kept[candidates]][: max(room, 0)]] = True
    return kept


def goals(counts: np.ndarray, settings: BalanceSettings) -> np.ndarray:
    """The rows that each class of this split rises to. One above the target keeps its own count."""
    target = _target(counts, settings)
    rows = np.maximum(counts, target)
    real_share = (counts / rows).max(initial=0)
    return np.ceil(rows * max(real_share / (1 - (settings.min_new_share or 0)), 1) - 1e-9).astype(np.int64)


def for_auto(counts: np.ndarray, settings: BalanceSettings) -> BalanceSettings:
    """At a steep skew, common classes get new rows too, or a model learns that augmented means rare."""
    present = counts[counts > 0]
    decided = settings.min_new_share is not None or settings.threshold is not None or settings.max_reuse
    steep = present.size and present.max() >= _STEEP_SKEW * present.min()
    return replace(settings, min_new_share=_NEW_SHARE) if steep and not decided else settings


def _target(counts: np.ndarray, settings: BalanceSettings) -> int:
    present = counts[counts > 0] if counts.any() else np.zeros(1, int)
    if isinstance(settings.target, int):
        rows = settings.target
    else:
        rows = int(present.max()) if settings.target == "max" else math.ceil(np.median(present))
    return max(rows, 2 * int(present.max())) if settings.augment_all else rows


def topped_up(counts: np.ndarray, settings: BalanceSettings) -> np.ndarray:
    """The mask of the classes that may get rows of their own."""
    return (counts > 0) & (counts <= (math.inf if settings.threshold is None else settings.threshold))
