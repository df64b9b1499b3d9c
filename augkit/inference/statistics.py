"""Finds the training statistics of a set that a front end normalises by."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from augkit.errors import UsageError, some, unknown_name
from augkit.frontend.normalization import Normalization
from augkit.planning.rows import fold_of


def training_split(manifest: Mapping[str, Any], fold: str | None, needs_statistics: bool) -> str:
    """The name of a fold's training split, or of the set's only one."""
    folds = sorted({fold_of(name, manifest["splits"]) for name in manifest["splits"]} - {""})
    if fold is None and folds and needs_statistics:
        raise UsageError(
            f"the set has folds, and each has its own statistics; pass fold= with one of: {some(folds)}"
        )
    if fold is not None and not folds:
        raise UsageError(f"fold is {fold!r}, but the set has no folds; leave it out")
    if fold is not None and fold not in folds:
        raise unknown_name("fold", str(fold), folds)
    return f"{fold}/train" if fold else "train"


def normalization_of(
    normalize: str | Normalization | None, manifest: Mapping[str, Any], split: str
) -> Normalization | None:
    """What a caller's `normalize` means for one split."""
    kinds = manifest["kinds"]
    if isinstance(normalize, Normalization):
        if any(np.shape(part) != (len(kinds),) for part in normalize):
            raise UsageError(
                f"normalize is for {len(normalize.shift)} planes, but this set has {len(kinds)}; "
                "make both sets with the same features (augkit extract --like SET)"
            )
        return Normalization(*(np.array(part, np.float32) for part in normalize))
    if normalize is None:
        return None
    training = f"{fold_of(split, manifest['splits'])}/train".lstrip("/")
    if training not in manifest["statistics"]:
        raise UsageError(
            f"split {split!r} has no training rows beside it to take statistics from; "
            "pass normalize=train.normalization from the data set that the model trained on"
        )
    return Normalization.named(normalize, manifest["statistics"][training], kinds)
