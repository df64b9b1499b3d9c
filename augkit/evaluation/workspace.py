"""A comparison's folder, and the real rows that it stores there once for all its runs."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from augkit.build.api import balance, extract
from augkit.build.summary import Summary
from augkit.errors import DataError, UsageError
from augkit.evaluation.held_out import HeldOut, training_splits
from augkit.evaluation.settings import DEFAULT_FOLDS
from augkit.frontend.settings import FeatureSettings
from augkit.loader.dataset import open_dataset
from augkit.planning.rows import role_of
from augkit.store.manifest import Manifest, is_set, read_manifest

log = logging.getLogger("augkit")


def _quietly(job: Callable[..., Summary], *places: Path, **options: Any) -> Summary:
    """Keep an inner job from speaking. Its summary holds its notices."""
    log.addFilter(drop := lambda record: False)
    try:
        return job(*places, **options)
    finally:
        log.removeFilter(drop)


def store_originals(source: Path, path: Path, options: Mapping[str, Any]) -> Summary:
    """The source's rows with no new ones. Unlike `extract`, `balance` insists on labels and training rows."""
    return _quietly(balance, source, path, **{"method": "copy", "target": 1, **options})


def with_held_out(source: Path, path: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options`, with folds if neither they nor the source hold anything out."""
    if options.get("folds") or options.get("val_fraction"):
        return dict(options)
    given = store_originals(source, path, {**options, "fold": None, "dry_run": True}).counts
    if set(map(role_of, given)) != {"train"}:
        return dict(options)
    for folds in range(DEFAULT_FOLDS, 2, -1):
        with suppress(UsageError):  # There may be too few groups.
            store_originals(source, path, {**options, "folds": folds, "fold": None, "dry_run": True})
            return {**options, "folds": folds}
    return {**options, "folds": 2}


def features_of(source: Path, given: Mapping[str, Any]) -> FeatureSettings:
    """Those of a set, or else those that the options ask for."""
    if is_set(source):
        return FeatureSettings.stored(read_manifest(source)["settings"]["features"])
    return FeatureSettings(**given)


def require_labels(path: Path, manifest: Manifest) -> None:
    """A set that `extract` made can hold rows without labels."""
    for split in training_splits(manifest["splits"]) if manifest["label_kind"] == "class" else ():
        rows = open_dataset(path, split)
        if (unlabelled := rows.ids[rows.labels < 0]).size:
            raise DataError(
                f"{split} of {manifest['source']['path']} has {unlabelled.size:,} rows without a label, "
                f"such as {unlabelled[0]}, and a model cannot learn from them; start from the labelled audio"
            )


def store_evaluation(
    source: Path, path: Path, originals: Path, options: Mapping[str, Any], label_options: Mapping[str, Any]
) -> tuple[HeldOut, list[str]]:
    """The evaluation source's test rows, or all its rows if it has no such split; and notices on them."""
    trained_on = read_manifest(originals)
    rows_of = features_of(originals, {}), trained_on["shape"]
    if is_set(source) and (features_of(source, {}), read_manifest(source)["shape"]) != rows_of:
        raise UsageError(
            f"--evaluate {source} is a set with other features, channels or another window than the training "
            "rows; give its audio instead, or make it with `augkit extract --like`"
        )
    from_audio = {} if is_set(source) else {"like": originals, "fold_column": "none", **label_options}
    notices = _quietly(extract, source, path, **options, **from_audio).notices
    filled = [split for split, shards in read_manifest(path)["splits"].items() if shards]
    if "test" not in filled and len(filled) > 1:
        raise UsageError(
            f"--evaluate {source} has the splits {', '.join(filled)}, so it is unclear which rows to score; "
            "give a folder or a table of only the evaluation audio"
        )
    splits = dict.fromkeys(training_splits(trained_on["splits"]), "test" if "test" in filled else filled[0])
    rows = HeldOut("evaluation", path, splits, trained_on)
    heard = np.concatenate([open_dataset(originals, split).column("row_hash") for split in splits])
    if (twins := rows.column("id")[np.isin(rows.column("row_hash"), heard) & ~rows.column("silent")]).size:
        notices.append(
            f"leakage: {twins.size:,} rows, such as {twins[0]}, are identical to training rows, "
            "so its scores are too high"
        )
    return rows, [f"--evaluate: {notice}" for notice in notices]
