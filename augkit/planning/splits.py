"""Makes folds and validation splits, before any balancing."""

import re

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.errors import UsageError, unknown_name
from augkit.kernels.stratify import deal_groups
from augkit.planning.rows import Rows, Splits, memberships, role_of, sibling, training
from augkit.planning.settings import SplitSettings
from augkit.ragged import Ragged


def make_splits(rows: Rows, given: Splits, settings: SplitSettings) -> tuple[Splits, set[str]]:
    """The splits to build, and the names of those that were divided here rather than by the user."""
    splits, made = dict(given), set[str]()
    if settings.folds and not _has_folds(given, settings.folds):
        splits, made = _folded(rows, given, settings.folds, settings.seed)
    if settings.val_fraction:
        divided = _with_validation(rows, splits, settings.val_fraction, settings.seed)
        splits, made = splits | divided, made | divided.keys()
    names = sorted(splits, key=_reading_order)
    if settings.fold is not None:
        names = _of_fold(names, settings.fold)
    return {name: splits[name] for name in names}, made.intersection(names)


def _fold_names(splits: Splits | list[str]) -> list[str]:
    return list(dict.fromkeys(name.rpartition("/")[0] for name in splits if "/" in name))


def _has_folds(given: Splits, folds: int) -> bool:
    own = len(_fold_names(given))
    if own not in (0, folds):
        raise UsageError(
            f"--folds is {folds}, but the source has {own} of its own, and those are kept; "
            "drop --folds, or pass --fold-column none to set them aside"
        )
    return own > 0


def _folded(rows: Rows, given: Splits, folds: int, seed: int) -> tuple[Splits, set[str]]:
    # The rows held out in turn take whichever role the source leaves free.
    free = [role for role in ("test", "val") if role not in given]
    if not free or "train" not in given:
        raise UsageError(
            f"--folds needs training rows and a free role, val or test, for those it holds out, but the "
            f"source has the splits {', '.join(given)}; drop --folds, or give only the training rows"
        )
    parts = _deal(rows, given["train"], np.full(folds, 1 / folds), key_of(seed, "folds"), f"--folds {folds}")
    splits, made = Splits(), set[str]()
    for part in range(folds):
        own = {"train": given["train"] & (parts != part), free[0]: parts == part}
        splits |= {f"fold{part + 1}/{role}": mask for role, mask in (given | own).items()}
        made |= {f"fold{part + 1}/{role}" for role in own}
    return splits, made


def _with_validation(rows: Rows, splits: Splits, fraction: float, seed: int) -> Splits:
    place, trains = f"--val-fraction {fraction:g}", training(splits)
    if not trains or any(role_of(name) == "val" for name in splits):
        state = "a validation split already" if trains else "no training rows"
        raise UsageError(f"{place} divides the training rows, but there is {state}; drop --val-fraction")
    # Groups are chosen once for all folds, so that few combinations of splits occur.
    pool = np.logical_or.reduce(list(trains.values()))
    shares, folds = np.array([1 - fraction, fraction]), memberships(trains, len(rows))[0]
    held_out = _deal(rows, pool, shares, key_of(seed, "val"), place, folds) == 1
    divided = Splits()
    for name, train in trains.items():
        val = train & held_out
        # With few groups, a fold's test rows can take all the chosen ones, or all the others.
        if not val.any() or val.sum() == train.sum():
            val = _deal(rows, train, shares, key_of(seed, name), place) == 1
        divided |= {name: train & ~val, sibling(name, "val"): val}
    return divided


def _deal(
    rows: Rows,
    pool: np.ndarray,
    shares: np.ndarray,
    key: np.uint64,
    place: str,
    strata: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's part, or -1 outside `pool`. No part is empty, and no group or identical audio is divided.

    Groups of one size are dealt stratum by stratum, so that each stratum is shared out too.
    """
    chosen = np.flatnonzero(pool)
    unit_keys, units = np.unique(_linked_groups(rows)[chosen], return_inverse=True)
    if len(unit_keys) < len(shares):
        raise UsageError(
            f"{place} needs at least {len(shares)} groups, but the training rows form {len(unit_keys)} "
            "(a file's windows, and identical audio, count as one); ask for fewer parts or give finer groups"
        )
    labels, unlabelled = rows.labels.take(chosen), len(rows.classes)
    bare = units[labels.sizes == 0]
    pairs = np.concatenate([units[labels.owners] << 32 | labels.values, bare << 32 | unlabelled])
    pairs, counts = np.unique(pairs, return_counts=True)
    owners, classes = pairs >> 32, pairs & 0xFFFFFFFF
    weights = counts / np.bincount(classes, counts)[classes]
    offsets = Ragged.from_sizes(classes, np.bincount(owners)).offsets
    # Groups that hold much of a class go first, while smaller ones are left to even things out.
    heaviest = np.maximum.reduceat(weights, offsets[:-1])
    unit_strata = np.zeros(len(unit_keys), np.int64)
    if strata is not None:
        np.maximum.at(unit_strata, units, strata[chosen])
    order = np.lexsort((subkeys(key, unit_keys), unit_strata, -heaviest))
    unit_parts = deal_groups(order, offsets, classes, weights, shares)
    for empty in np.flatnonzero(np.bincount(unit_parts, minlength=len(shares)) == 0):
        fullest = np.bincount(unit_parts).argmax()
        unit_parts[order[unit_parts[order] == fullest][-1]] = empty
    parts = np.full(len(rows), -1)
    parts[chosen] = unit_parts[units]
    return parts


def _linked_groups(rows: Rows) -> np.ndarray:
    """For each row, the lowest key among its group and those that identical audio ties to it."""
    groups, sounds = rows.group_numbers, rows.sound_numbers
    twins = np.flatnonzero(np.bincount(sounds)[sounds] > 1)
    leaders = np.arange(groups.max() + 1)
    if twins.size:
        # Slow to import, and most sets have no identical audio.
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        nodes = len(leaders) + len(rows)
        links = coo_array(
            (np.ones(twins.size), (groups[twins], len(leaders) + sounds[twins])), (nodes, nodes)
        )
        components = connected_components(links, directed=False)[1][: len(leaders)]
        _, lowest, components = np.unique(components, return_index=True, return_inverse=True)
        leaders = lowest[components]
    keys = np.empty(len(leaders), np.uint64)
    keys[groups] = rows.groups
    return keys[leaders[groups]]


def _of_fold(names: list[str], fold: str) -> list[str]:
    folds = _fold_names(names)
    if not folds:
        raise UsageError(f"--fold is {fold}, but the source has no folds; add --folds N, or drop --fold")
    spellings = fold, f"fold{fold}", f"fold{fold.lstrip('0')}"
    wanted = next((name for name in spellings if name in folds), None)
    if wanted is None:
        raise unknown_name("--fold", fold, [name.removeprefix("fold") for name in folds])
    # An evaluation split beside the folds belongs to each of them.
    return [name for name in names if name.rpartition("/")[0] in (wanted, "")]


def _reading_order(split: str) -> tuple[list[int | str], int]:
    """fold2 before fold10, and train before val before test."""
    parts = re.split(r"(\d+)", split.rpartition("/")[0])
    numbered = [int(part) if index % 2 else part for index, part in enumerate(parts)]
    return numbered, ("train", "val", "test").index(role_of(split))
