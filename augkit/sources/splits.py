"""Reads the splits and folds that a source gives. Making new ones is the planner's job."""

import re
from collections.abc import Callable, Mapping

from augkit import limits
from augkit.errors import DataError, some
from augkit.sources.split_names import split_names
from augkit.tables.words import name_key

_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"0", "0.0", "false", "no", "n", ""}
_FOLD = re.compile(r"(?:fold(?:-|[ _]*))?(?:(-?\d+)(?:[.,]0*)?|(.*))", re.IGNORECASE | re.DOTALL)


def read_splits(cells: list[str], place: Callable[[int], str]) -> list[tuple[str, ...]]:
    """The split of each row of a split column."""
    distinct = dict.fromkeys(cells)
    splits = {cell: (split,) for cell, split in split_names(distinct).items()}
    for cell in distinct:
        if cell not in splits:
            raise DataError(
                f"{place(cells.index(cell))}: the split is {cell!r}, but it must be train, val or test; "
                "correct it, or pass --split-column none"
            )
    return list(map(splits.__getitem__, cells))


def flagged_splits(columns: Mapping[str, list[str]]) -> list[str] | None:
    """Each row's split from yes-or-no columns such as `is_valid`, or None if there are none."""
    flags = {
        split: [cell.casefold() in _YES for cell in cells]
        for name, cells in columns.items()
        if name_key(name).startswith("is")
        for split in split_names([name_key(name)[2:]]).values()
        if {cell.casefold() for cell in cells} <= _YES | _NO
    }
    if not flags:
        return None
    unmarked = "test" if "train" in flags else "train"
    ranked = [split for split in ("test", "val", "train") if split in flags]
    rows = zip(*map(flags.__getitem__, ranked), strict=True)
    return [ranked[marks.index(True)] if any(marks) else unmarked for marks in rows]


def read_folds(
    cells: list[str], splits: list[tuple[str, ...]], place: Callable[[int], str]
) -> list[tuple[str, ...]]:
    """The splits of each row of a fold column: tested in its own fold, and trained on in the others.

    Rows that `splits` holds out stay so in every fold. If some of those are test rows, a row's own
    fold validates on it instead. Fold -1 is always trained on, as in scikit-learn.
    """
    pairs = dict.fromkeys(zip(cells, splits, strict=True))
    own_fold = {cell: _fold_name(cell) for cell, split in pairs if split == ("train",)}
    for cell, name in own_fold.items():
        if not name:
            row = list(zip(cells, splits, strict=True)).index((cell, ("train",)))
            raise DataError(
                f"{place(row)}: the fold is {cell!r}; give every row one, or pass --fold-column none"
            )
    folds = sorted(set(own_fold.values()) - {"-1"})
    if len(folds) > limits.MAX_FOLDS:
        raise DataError(
            f"the source has {len(folds):,} folds ({some(folds)}), but the most is {limits.MAX_FOLDS:,}; "
            "make them groups instead, and pass --folds N"
        )
    if len(folds) + ("-1" in own_fold.values()) < 2:
        return splits
    held_out = "val" if any(split == ("test",) for _, split in pairs) else "test"

    def part(cell: str, split: str, fold: str) -> str:
        return held_out if split == "train" and own_fold[cell] == fold else split

    shared = {
        (c, split): tuple(f"fold{fold}/{part(c, split[0], fold)}" for fold in folds) for c, split in pairs
    }
    return list(map(shared.__getitem__, zip(cells, splits, strict=True)))


def _fold_name(cell: str) -> str:
    """ "1" for "1", "01", "1.0", "Fold 1" and "fold-1". Other names keep what is safe in a file's name."""
    number, name = _FOLD.findall(cell)[0]
    return (number.lstrip("0") or "0") if number else re.sub(r"[^\w.-]+", "_", name)
