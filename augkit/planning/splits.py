"""Makes folds and validation splits, before any balancing."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import key_of
from augkit.errors import UsageError, unknown_name
from augkit.planning.coverage import train_beside_validation, train_in_every_fold
from augkit.planning.deal import Groups, deal
from augkit.planning.rows import Rows, Splits, fold_of, memberships, role_of, sibling, training
from augkit.planning.settings import SplitSettings
from augkit.planning.together import together
from augkit.planning.update import Earlier, bridging_rows


class Division(NamedTuple):
    splits: Splits
    #: The names of the splits that were divided here rather than by the user.
    made: set[str]
    #: The mask of the rows that an update can put on neither side.
    left_out: np.ndarray


def holds_out(given: Splits, settings: SplitSettings) -> bool:
    """Whether some rows will train and others will be held out, so that a leak is possible."""
    return bool(settings.folds or settings.val_fraction) or len(set(map(role_of, given))) > 1


def make_splits(
    rows: Rows, given: Splits, settings: SplitSettings, earlier: Earlier | None = None
) -> Division:
    """The splits to build. The rows that `earlier` knows stay where they were."""
    splits, made, splitter = dict(given), set[str](), _Splitter(rows, settings.seed, earlier)
    if settings.folds and not _has_folds(given, settings.folds):
        splits, made = splitter.folded(given, settings.folds)
    if settings.val_fraction:
        divided = splitter.with_validation(splits, settings.val_fraction)
        splits, made = splits | divided, made | divided.keys()
    names = sorted(splits, key=_reading_order)
    if settings.fold is not None:
        names = _of_fold(names, settings.fold)
    kept = ~splitter.left_out
    return Division({name: splits[name] & kept for name in names}, made.intersection(names), ~kept)


class _Splitter:
    def __init__(self, rows: Rows, seed: int, earlier: Earlier | None) -> None:
        self._rows, self._seed, self._earlier = rows, seed, earlier
        self.left_out = np.zeros(len(rows), bool)

    def folded(self, given: Splits, folds: int) -> tuple[Splits, set[str]]:
        # The rows held out in turn take whichever role the source leaves free.
        free = [role for role in ("test", "val") if role not in given]
        if not free or "train" not in given:
            raise UsageError(
                f"--folds needs training rows and a free role, val or test, for those it holds out, but the "
                f"source has the splits {', '.join(given)}; drop --folds, or give only the training rows"
            )
        names = [f"fold{part + 1}/{free[0]}" for part in range(folds)]
        shares = np.full(folds, 1 / folds)
        if self._earlier and len(built := [name for name in names if name in self._earlier.splits]) == 1:
            # A set of one fold does not say which of the others held a row, so they count as one part.
            names, shares = built, np.array([1, folds - 1]) / folds
        was = self._kept_parts(names, -1 if len(names) == folds else 1)
        self._leave_out(given["train"], was)
        groups = self._groups(given["train"])
        kept = groups.highest(was)
        parts = deal(groups, shares, key_of(self._seed, "folds"), kept, f"--folds {folds}")
        if len(names) == folds:
            train_in_every_fold(parts, groups.classes, kept >= 0, folds)
        parts = groups.spread(parts, len(self._rows))
        splits, made = Splits(), set[str]()
        for part, name in enumerate(names):
            own = {"train": given["train"] & (parts != part), free[0]: parts == part}
            splits |= {
                role if "/" in role else sibling(name, role): mask for role, mask in (given | own).items()
            }
            made |= {sibling(name, role) for role in own}
        return splits, made

    def with_validation(self, splits: Splits, fraction: float) -> Splits:
        place, trains, count = f"--val-fraction {fraction:g}", training(splits), len(self._rows)
        if not trains or any(role_of(name) == "val" for name in splits):
            state = "a validation split already" if trains else "no training rows"
            raise UsageError(f"{place} divides the training rows, but there is {state}; drop --val-fraction")
        shares = np.array([1 - fraction, fraction])
        was = {name: self._kept_parts([sibling(name, "val")], 1) for name in trains}
        for name, train in trains.items():
            self._leave_out(train, was[name])
        # From here on, validation is part 1.
        was = {name: np.where(parts < 0, -1, 1 - parts) for name, parts in was.items()}

        # Groups are chosen once for all folds, so that few combinations of splits occur.
        groups = self._groups(np.logical_or.reduce(list(trains.values())))
        kept, strata = (
            groups.highest(own) for own in (np.max(list(was.values()), 0), memberships(trains, count)[0])
        )
        chosen = groups.spread(deal(groups, shares, key_of(self._seed, "val"), kept, place, strata), count)
        divided = Splits()
        for name, train in trains.items():
            groups = self._groups(train)
            kept = groups.highest(was[name])
            held_out = np.where(kept < 0, groups.highest(chosen), kept) == 1
            # With few groups, a fold's test rows can take all the chosen ones, or all the others.
            if held_out.all() or not held_out.any():
                held_out = deal(groups, shares, key_of(self._seed, name), kept, place) == 1
            train_beside_validation(held_out, groups.classes, kept >= 0)
            val = groups.spread(held_out, count) == 1
            divided |= {name: train & ~val, sibling(name, "val"): val}
        return divided

    def _kept_parts(self, held_out: list[str], otherwise: int) -> np.ndarray:
        return self._earlier.parts(held_out, otherwise) if self._earlier else np.full(len(self._rows), -1)

    def _leave_out(self, pool: np.ndarray, kept: np.ndarray) -> None:
        if self._earlier:
            self.left_out |= bridging_rows(self._rows, pool & ~self.left_out, kept)

    def _groups(self, pool: np.ndarray) -> Groups:
        pool = pool & ~self.left_out
        # In an update, a row of a given split must not connect two sides that are already fixed.
        return Groups.of(self._rows, pool, together(self._rows, pool) if self._earlier else self._together)

    @cached_property
    def _together(self) -> np.ndarray:
        return together(self._rows)


def _fold_names(splits: Splits | list[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(fold_of(name, splits) for name in splits)))


def _has_folds(given: Splits, folds: int) -> bool:
    own = len(_fold_names(given))
    if own not in (0, folds):
        raise UsageError(
            f"--folds is {folds}, but the source has {own} of its own, and those are kept; "
            "drop --folds, or pass --fold-column none to set them aside"
        )
    return own > 0


def _of_fold(names: list[str], fold: str) -> list[str]:
    folds = _fold_names(names)
    if not folds:
        raise UsageError(f"--fold is {fold}, but the source has no folds; add --folds N, or drop --fold")
    spellings = fold, f"fold{fold}", f"fold{fold.lstrip('0')}"
    wanted = next((name for name in spellings if name in folds), None)
    if wanted is None:
        raise unknown_name("--fold", fold, [name.removeprefix("fold") for name in folds])
    # An evaluation split beside the folds belongs to each of them.
    return [name for name in names if fold_of(name, names) in (wanted, "")]


def _reading_order(split: str) -> tuple[list[int | str], int]:
    """fold2 before fold10, and train before val before test."""
    parts = re.split(r"(\d+)", split.rpartition("/")[0])
    numbered = [int(part) if index % 2 else part for index, part in enumerate(parts)]
    return numbered, ("train", "val", "test").index(role_of(split))
