"""Reads the splits and folds that a source gives. Making new ones is the planner's job.

One odd row never cancels a split: what looks like a split column is read as one, and the row is an error.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain

from augkit import limits
from augkit.audio.files import stem_of
from augkit.errors import DataError, some
from augkit.sources.columns.names import is_none
from augkit.sources.columns.roles import (
    FLAG_COLUMN,
    POSSIBLE_SPLIT_COLUMN,
    SPLIT_COLUMN,
    take_column,
)
from augkit.sources.paths.pattern import pattern_gives
from augkit.sources.rows import LabelRows, Reading, printable, report
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.folders import Folder, find_split_folders
from augkit.sources.splits.lists import read_lists, splits_of_lists
from augkit.sources.splits.names import EVALUATION, ROLES, are_splits, split_names, splits_in_names
from augkit.tables.words import name_key

_TRAIN = ("train",)
_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"0", "0.0", "false", "no", "n", ""}
_FOLD_CELL = re.compile(r"(?:fold(?:-|[ _]*))?(?:(-?\d+)(?:[.,]0*)?|(.*))", re.IGNORECASE | re.DOTALL)
_POSITIONS = {"idx", "indices"}
_OWNERS = re.compile("(speaker|spk|subject|patient|participant|actor|session|site)s?|users")
_SPLIT_WORD = re.compile("train|test|val|dev|h[eo]ld", re.IGNORECASE)


def add_splits(reading: Reading, settings: SourceSettings) -> None:
    """Give each row its splits: from the layout, a column, its path, or lists. Else it is for training."""
    rows = reading.rows
    asks_for_splits = settings.split_column or pattern_gives(settings.pattern, "split")
    asks_for_folds = settings.fold_column or pattern_gives(settings.pattern, "fold")
    if asks_for_splits or not rows.splits:
        holds_folds = not settings.split_column and name_key(settings.fold_column or "") == "split"
        cells = None if holds_folds else take_column(reading, "split", settings.split_column)
        cells = cells if any(cells or ()) else None
        if cells is None and not is_none(settings.split_column):
            cells = _in_a_column(rows, settings.fold_column) or _in_flags(rows)
            cells = cells or _in_folders(rows.paths, rows) or _in_file_names(rows)
            cells = cells or (_in_folders(rows.files, rows) if len(set(rows.files)) > 1 else None)
        rows.splits = _read_splits(cells, rows.place) if cells else [_TRAIN] * len(rows.paths)
        if reading.split_lists and not asks_for_splits:
            _apply_lists(reading)
    if asks_for_folds:  # Other folds divide the same rows anew. What is held out beside the folds stays so.
        rows.splits = [own if own and not _is_fold(own) else _TRAIN for own in rows.splits]
    reading.keep(rows.splits, "no list of a split names them")

    rows, folds = reading.rows, take_column(reading, "fold", settings.fold_column)
    given = set(rows.splits)
    if folds is None or any(map(_is_fold, given)) or split_names(set(folds)).keys() == set(folds):
        return
    if len(given) > 1 and not asks_for_folds:
        reading.notices.append("the split column is used and the fold column is not; --fold-column uses both")
    elif (in_folds := _read_folds(folds, rows.splits, rows.place)) is rows.splits:
        reading.notices.append("every row is in the same fold, so the fold is not used")
    else:
        rows.splits = in_folds


def _is_fold(splits: tuple[str, ...]) -> bool:
    return bool(splits) and splits[0].startswith("fold")


def _read_splits(cells: list[str], place: Callable[[int], str]) -> list[tuple[str, ...]]:
    """The split of each row, from cells such as "Training", "test_clean" and "fold1/val"."""
    distinct = dict.fromkeys(cells)
    roles = splits_in_names(distinct)
    odd = [row for row, cell in enumerate(cells) if cell not in roles] if len(roles) < len(distinct) else []
    if odd:
        what = f"the split is {cells[odd[0]]!r}" if cells[odd[0]] else "this clip is in no split"
        others = f" (also {some([place(row) for row in odd[1:]], 3)})" if odd[1:] else ""
        if_folds = "" if roles else ". If these are folds, name their column with --fold-column"
        raise DataError(
            f"{printable(place(odd[0]))}: {what}, but each must be in train, val or test{printable(others)}; "
            f"give it a split, or pass --split-column none to set all splits aside{if_folds}"
        )
    folds = {cell: cell.rpartition("/")[0] for cell in distinct}
    roles |= {EVALUATION: EVALUATION}
    splits = {
        cell: (f"fold{_fold_name(fold)}/{roles[cell]}" if fold.lower().startswith("fold") else roles[cell],)
        for cell, fold in folds.items()
    }
    return list(map(splits.__getitem__, cells))


def _in_a_column(rows: LabelRows, folds: str | None) -> list[str] | None:
    """A column under any name, in which most cells are splits and some of those are held out."""
    found = {}
    for name, cells in rows.columns.items():
        distinct = set(cells)
        if SPLIT_COLUMN.fullmatch(name_key(name)) and name_key(name) != name_key(folds or ""):
            divides = len(distinct) > 1
        elif POSSIBLE_SPLIT_COLUMN.fullmatch(name_key(name)):
            divides = len(distinct) > 1 and bool(set(splits_in_names(distinct).values()) - {"train"})
        else:
            divides = are_splits(cells)
        if divides:
            found[name] = cells
    if len({tuple(cells) for cells in found.values()}) > 1:
        raise DataError(
            f"{rows.place(0)}: the split could be in any of the columns {some(list(found))}; "
            "pass --split-column NAME"
        )
    return next(iter(found.values()), None)


def _in_flags(rows: LabelRows) -> list[str] | None:
    """Each row's split from yes-or-no columns such as `is_valid` and `holdout`."""
    named = {name: match[1] for name in rows.columns if (match := FLAG_COLUMN.fullmatch(name_key(name)))}
    roles, flags = split_names([*named.values(), "train"]), {}
    for name in (name for name, word in named.items() if word in roles):
        cells = [cell.casefold() for cell in rows.columns[name]]
        odd = [row for row, cell in enumerate(cells) if cell not in _YES and cell not in _NO]
        if 0 < 2 * len(odd) < len(cells):
            raise DataError(
                f"{rows.place(odd[0])}: column {name!r} is {rows.columns[name][odd[0]]!r}, but it must be "
                "yes or no; correct it, or pass --split-column none"
            )
        if not odd:
            flags[roles[named[name]]] = [cell in _YES for cell in cells]
    if not flags:
        return None
    unmarked = "test" if "train" in flags else "train"
    ranked = [role for role in reversed(ROLES) if role in flags]
    marked = zip(*map(flags.__getitem__, ranked), strict=True)
    return [ranked[marks.index(True)] if any(marks) else unmarked for marks in marked]


def _in_folders(files: list[str], rows: LabelRows) -> list[str] | None:
    """Each row's split from the folders of its audio or label file. One named after its label is none."""
    pairs = list(zip([path.rpartition("/")[0] for path in files], rows.labels, strict=True))
    folders, clips_in = {}, Counter[Folder]()
    for (folder, labels), count in Counter(pairs).items():
        folders[folder, labels] = tuple("" if name in labels else name for name in folder.split("/"))
        clips_in[folders[folder, labels]] += count
    found = find_split_folders(clips_in, among_classes=False)
    if not found.splits:
        return None
    splits = {pair: found.place(folder).split for pair, folder in folders.items()}
    return list(map(splits.__getitem__, pairs))


def _in_file_names(rows: LabelRows) -> list[str] | None:
    """Each row's split from names such as train_001.wav and test_001.wav, if most files are named so."""
    some_paths = rows.paths[:: len(rows.paths) // 1000 + 1]
    if 3 * sum(1 for path in some_paths if _SPLIT_WORD.search(stem_of(path))) <= len(some_paths):
        return None
    classes = set(splits_in_names(set(chain.from_iterable(set(rows.labels)))).values())
    names = [re.sub(r"\d+", "_", stem_of(path)) for path in rows.paths]
    roles = splits_in_names(set(names))
    cells = [roles.get(name, "") for name in names]
    return cells if len(set(roles.values()) - classes) > 1 and 2 * cells.count("") < len(cells) else None


def _apply_lists(reading: Reading) -> None:
    """Divide the training rows as the lists beside the audio say."""
    rows = reading.rows
    given = {split.rpartition("/")[2] for split in chain.from_iterable(set(rows.splits))}
    lists = splits_of_lists(reading.split_lists)
    if given != {"train"}:
        lists = {file: split for file, split in lists.items() if split in ROLES and split not in given}
    others = [*chain.from_iterable(reading.left_out.values()), *(path for path, _ in reading.missing)]
    listed, unmatched = read_lists(lists, rows.paths + others)
    if unmatched and not any(map(_is_fold, set(rows.splits))):
        rows.splits = [new if own == _TRAIN else own for own, new in zip(rows.splits, listed, strict=False)]
        reading.layout += f" with {some([file.name for file in unmatched])}"
    reading.leave_out("no file has the name that a list gives", list(chain.from_iterable(unmatched.values())))
    for file in lists:
        words = re.findall("[a-z]+", file.stem.lower())
        by_position = not _POSITIONS.isdisjoint(words)
        if by_position or (file not in unmatched and any(map(_OWNERS.fullmatch, words))):
            what = "row numbers" if by_position else "speakers or the like"
            raise DataError(
                f"{file} seems to give a split by {what}, but a list must name clips; list their files "
                "instead, or pass --split-column none"
            )
    unused = [file.name for file in reading.split_lists if file not in unmatched]
    reading.notices += report("not taken as lists of a split's clips", unused)


def _read_folds(
    cells: list[str], splits: list[tuple[str, ...]], place: Callable[[int], str]
) -> list[tuple[str, ...]]:
    """The splits of each row of a fold column: tested in its own fold, and trained on in the others.

    Rows that `splits` holds out stay so in every fold. If some of those are test rows, a row's own
    fold validates on it instead. Fold -1 is always trained on, as in scikit-learn.
    """
    pairs = dict.fromkeys(zip(cells, splits, strict=True))
    own_fold = {cell: _fold_name(cell) for cell, split in pairs if split == _TRAIN}
    for cell, name in own_fold.items():
        if not name:
            row = list(zip(cells, splits, strict=True)).index((cell, _TRAIN))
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

    def in_folds(cell: str, split: str) -> tuple[str, ...]:
        if split == EVALUATION:
            return (split,)
        own = own_fold[cell] if split == "train" else None
        return tuple(f"fold{fold}/{held_out if fold == own else split}" for fold in folds)

    shared = {(cell, split): in_folds(cell, split[0]) for cell, split in pairs}
    return list(map(shared.__getitem__, zip(cells, splits, strict=True)))


def _fold_name(cell: str) -> str:
    """Gives 1 for "1", "01", "1.0", "Fold 1" and "fold-1". Other names keep what is safe in a file's name."""
    number, name = _FOLD_CELL.findall(cell)[0]
    return (number.lstrip("0") or "0") if number else re.sub(r"[^\w.-]+", "_", name)
