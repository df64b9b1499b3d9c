"""Turns predictions into F1 scores, with intervals on their differences from a control."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from augkit.evaluation.differences import crossed_interval

AVERAGES = ("micro", "macro", "weighted")
_BLOCKS_OF_GROUPS = 20


class Trial(NamedTuple):
    """Rows that every variant is scored on. Each array's first axis is the row."""

    name: str
    labels: np.ndarray
    #: The number of the fold that held the row out. All alike where folds do not divide the rows.
    folds: np.ndarray
    groups: np.ndarray
    #: The columns that results are split by.
    columns: Mapping[str, np.ndarray]
    #: For a variant's name, each seed's (rows, classes) probabilities.
    probabilities: Callable[[str], Iterator[np.ndarray]]


class _Part(NamedTuple):
    column: str | None
    value: str | None
    rows: np.ndarray
    blocks: np.ndarray
    blocks_are: str
    by_fold: bool = False


def score_trial(trial: Trial, variants: Sequence[str], against: str, classes: Sequence[str]) -> list[dict]:
    """Results on all rows, then on each value of each column. F1 runs from 0 to 100; None is undefined."""
    parts = [_part(trial, None, None, np.arange(len(trial.labels)))]
    for column, values in trial.columns.items():
        parts += [
            _part(trial, column, str(value), np.flatnonzero(values == value)) for value in np.unique(values)
        ]
    # Seed by seed, so that only one matrix of probabilities is in memory.
    scores = {
        name: [
            [_jackknife(trial.labels[part.rows], probabilities[part.rows], part.blocks) for part in parts]
            for probabilities in trial.probabilities(name)
        ]
        for name in variants
    }
    results = []
    for index, part in enumerate(parts):
        of_part = {name: np.array([seed[index] for seed in scores[name]]) for name in variants}
        labels = trial.labels[part.rows]
        support = np.count_nonzero(labels, 0) if labels.ndim == 2 else np.bincount(labels, None, len(classes))
        guesses = _guesses(labels, support)
        best_guess = np.full(of_part[against].shape[-1], max(guess[1] for guess in guesses.values()))
        results.append(
            {
                "set": trial.name,
                "column": part.column,
                "value": part.value,
                "rows": len(part.rows),
                "class_rows": dict(zip(classes, support.tolist(), strict=True)),
                "blocks": part.blocks_are,
                "guesses": {name: averages(points) for name, points in guesses.items()},
                "variants": {
                    name: _summary(of_part[name], of_part[against], classes, part.by_fold)
                    | {"over_guessing": _summary(of_part[name], best_guess, classes, part.by_fold)["macro"]}
                    for name in variants
                },
            }
        )
    return results


def f1_points(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The `AVERAGES`, then each class's F1, from 0 to 100. NaN for a class without rows.

    With (rows,) class indices, the likeliest class is predicted. With (rows, classes) multi-hot labels, every
    class from 0.5 is. As in scikit-learn, macro leaves out a class that is neither present nor predicted.
    """
    present, predicted, classes = labels > 0, probabilities >= 0.5, np.arange(probabilities.shape[1])
    if labels.ndim == 1:
        present, predicted = labels[:, None] == classes, probabilities.argmax(axis=1)[:, None] == classes
    hits, support = (present & predicted).sum(axis=0), present.sum(axis=0)
    mentions = support + predicted.sum(axis=0)
    with np.errstate(invalid="ignore"):
        f1, micro = 2 * hits / mentions, 2 * hits.sum() / mentions.sum()
        macro, weighted = np.nansum(f1) / np.count_nonzero(mentions), np.nansum(f1 * support) / support.sum()
    return 100 * np.array([micro, macro, weighted, *np.where(support, f1, np.nan)])


def averages(points: np.ndarray) -> dict[str, float | None]:
    """The `AVERAGES` among `f1_points`, by name."""
    return dict(zip(AVERAGES, map(_plain_number, points), strict=False))


def _guesses(labels: np.ndarray, support: np.ndarray) -> dict[str, np.ndarray]:
    """The `AVERAGES` that can be had without listening.

    The constant guess is the commonest class, or every class that occurs where rows have several. With one
    class a row, guessing each as often as it occurs gets a higher macro F1, so a model must beat that too.
    """
    constant = support > 0 if labels.ndim == 2 else np.arange(len(support)) == support.argmax()
    guesses = {"constant": f1_points(labels, np.tile(constant, (len(labels), 1)))}
    if labels.ndim == 1:
        shares = support[support > 0] / len(labels)
        guesses["random"] = 100 * np.array([shares @ shares, shares.mean(), shares @ shares])
    return guesses


def _plain_number(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else round(float(value), 4) + 0.0


def _part(trial: Trial, column: str | None, value: str | None, rows: np.ndarray) -> _Part:
    """Divides the rows into blocks that vary independently: folds, or else sets of whole groups."""
    folds, blocks = np.unique(trial.folds[rows], return_inverse=True)
    if len(folds) > 1:
        return _Part(column, value, rows, blocks, f"{len(folds)} folds", by_fold=True)
    groups, numbers = np.unique(trial.groups[rows], return_inverse=True)
    count = min(len(groups), _BLOCKS_OF_GROUPS)
    return _Part(column, value, rows, numbers % count, f"{len(groups):,} groups" if count > 1 else "")


def _jackknife(labels: np.ndarray, probabilities: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """(1 + blocks, scores): on all rows, then without each block. A lone block cannot be left out."""
    kept = [blocks != block for block in range(blocks.max() + 1)] if blocks.any() else []
    return np.array([f1_points(labels[rows], probabilities[rows]) for rows in [slice(None), *kept]])


def _summary(
    scores: np.ndarray, control: np.ndarray, classes: Sequence[str], by_fold: bool
) -> dict[str, Any]:
    """Both arrays are (seeds, 1 + blocks, scores)."""
    entries, differences = [], scores - control
    if by_fold:  # Each fold's runs draw apart from the others', so the spread of folds holds that of seeds.
        differences = differences.mean(axis=0, keepdims=True)
    for own, difference in zip(np.moveaxis(scores, 2, 0), np.moveaxis(differences, 2, 0), strict=True):
        interval = crossed_interval(difference[:, 0], difference[:, 1:])
        numbers = zip(("f1", "difference", "low", "high"), (own[:, 0].mean(), *interval), strict=True)
        entry = {key: _plain_number(number) for key, number in numbers}
        entries.append({**entry, "by_seed": [_plain_number(number) for number in own[:, 0]]})
    per_class = dict(zip(classes, entries[len(AVERAGES) :], strict=True))
    return {**dict(zip(AVERAGES, entries, strict=False)), "per_class": per_class}
