"""Statistics for `normalize`, where a set holds waveforms and a front end makes the features."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from augkit.augmentation.method import Batch
from augkit.errors import UsageError
from augkit.frontend.normalization import Normalization
from augkit.loader.stored import StoredRows
from augkit.planning.rows import fold_of

_MEASURED_ROWS, _ROWS_PER_READ = 1024, 16
_REMEDY = "pass frontend=train.frontend alone, which holds its normalisation"


def measured_normalization(
    normalize: Any,
    stored: StoredRows,
    kinds: Sequence[str],
    levels: Callable[[np.ndarray, np.ndarray], Batch],
) -> Normalization:
    """What `normalize` means for the `levels` of the real training rows beside this split."""
    if isinstance(normalize, Normalization):
        if len(normalize.shift) != len(kinds):
            raise UsageError(
                f"normalize is for {len(normalize.shift)} planes, but frontend gives {len(kinds)}; {_REMEDY}"
            )
        return normalize
    split = f"{fold_of(stored.split, stored.manifest['splits'])}/train".lstrip("/")
    if not stored.manifest["splits"].get(split):
        raise UsageError(
            f"split {stored.split!r} has no training rows beside it to take statistics from; {_REMEDY}"
        )
    training = StoredRows(stored.path, split)
    rows, parts = np.flatnonzero(training.real), []
    rows = rows[:: -(-len(rows) // _MEASURED_ROWS)]
    for first in range(0, len(rows), _ROWS_PER_READ):
        values = levels(*training.load(rows[first : first + _ROWS_PER_READ])[:2]).values
        cells = values.reshape(len(values), len(kinds), -1).astype(float)
        parts.append(np.stack([cells.min(2), cells.max(2), cells.mean(2), (cells**2).mean(2)]))
    training.store.close()
    statistics = {}
    for kind in set(kinds):
        least, most, mean, square = np.concatenate(parts, axis=1)[:, :, np.array(kinds) == kind]
        std = max(square.mean() - mean.mean() ** 2, 0) ** 0.5
        statistics[kind] = {"min": least.min(), "max": most.max(), "mean": mean.mean(), "std": std}
    return Normalization.named(normalize, statistics, kinds)
