"""Checks a source's rows against each other and makes them a catalog."""

import math
import re
import shlex
import unicodedata
from collections import defaultdict
from itertools import chain, repeat

from augkit import limits
from augkit.errors import DataError, some
from augkit.notices import Notice
from augkit.sources.catalog import Catalog, Clip
from augkit.sources.columns import find_column, is_none
from augkit.sources.pattern import pattern_columns, pattern_gives
from augkit.sources.repeats import each_once, with_events
from augkit.sources.rows import Reading, Rows, printable, report
from augkit.sources.settings import SourceSettings
from augkit.sources.split_names import split_names
from augkit.sources.splits import flagged_splits, read_folds, read_splits
from augkit.tables.cells import label_sets
from augkit.tables.words import name_key, one_spelling

_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_LIKELY_GROUP = re.compile(r"(speaker|spk|subject|participant|patient|individual|session|site)(id|name)?")


def assemble(reading: Reading, settings: SourceSettings, *, labelled: bool) -> Catalog:
    """Apply `--pattern`, choose the group, fold and split columns, and keep each clip once."""
    _drop_unstorable_names(reading)
    if settings.pattern:
        _apply_pattern(reading, settings.pattern)
    kind = settings.label_kind or reading.label_kind
    kind = kind or ("multi" if any(len(labels) > 1 for labels in set(reading.rows.labels)) else "class")
    if kind == "events" and not reading.rows.starts:
        raise DataError(f"{reading.layout} has no start and end columns, which --label-kind events needs")
    if labelled and kind == "class":
        _drop_unlabelled(reading)
    _check_times(reading.rows)
    _drop_unlisted(reading, settings)

    rows = reading.rows
    splits = rows.splits or _splits(reading, settings)
    groups = _groups(reading, settings.group_column, splits) or repeat("")
    starts = [0.0 if math.isnan(start) else start for start in rows.starts] or repeat(0.0)
    ends = [None if math.isnan(end) else end for end in rows.ends] or repeat(None)
    fields = zip(rows.paths, rows.labels, groups, splits, starts, ends, _other_values(rows), repeat(None))
    clips = list(map(Clip._make, fields))

    classes = _classes(reading)
    if settings.label_kind:
        reading.rows_add_up = kind == "multi" or (kind == "events" and reading.rows_add_up)
    clips = with_events(clips, reading, classes) if kind == "events" else each_once(clips, reading)
    if kind == "class" and reading.rows_add_up and any(len(clip.labels) > 1 for clip in clips):
        kind = "multi"
    if not clips or (labelled and not classes):
        reasons = [f"{path} ({reason})" for path, reason in reading.missing] + reading.notices
        raise DataError(
            f"{reading.root} has no labelled audio that can be used: "
            + some(reasons or ["every label is blank; fill them in, or pass --label-column"], 3)
        )
    return Catalog(
        reading.root,
        reading.layout,
        classes,
        clips,
        tuple(rows.columns),
        kind if classes else "none",
        settings.spatial,
        missing=sorted(reading.missing),
        left_out=reading.left_out,
        notices=reading.notices,
    )


def _drop_unstorable_names(reading: Reading) -> None:
    paths = reading.rows.paths
    if not all(map(str.isascii, paths)):
        fine = [printable(path) == path for path in paths]
        reason = "its path is not valid UTF-8, which an id must be; rename it, or use a UTF-8 locale"
        reading.missing += [(printable(path), reason) for path, ok in zip(paths, fine, strict=True) if not ok]
        reading.rows = reading.rows.where(fine)


def _drop_unlabelled(reading: Reading) -> None:
    rows = reading.rows
    if not all(rows.labels):
        blank = (row for row, labels in enumerate(rows.labels) if not labels)
        reading.missing += [(rows.paths[row], f"{rows.place(row)}: the label is blank") for row in blank]
        reading.rows = rows.where(rows.labels)


def _drop_unlisted(reading: Reading, settings: SourceSettings) -> None:
    """Keep to a layout's own lists of splits, unless the user asks for other ones."""
    rows = reading.rows
    if settings.split_column or pattern_gives(settings.pattern, "split"):
        rows.splits = []
    elif rows.splits and (settings.fold_column or pattern_gives(settings.pattern, "fold")):
        # Other folds divide the same rows anew. Those that the layout holds out beside its folds stay out.
        rows.columns["split"] = [own[0] if own and "/" not in own[0] else "train" for own in rows.splits]
        rows.splits = []
    if not all(rows.splits):
        unlisted = sorted({path for path, splits in zip(rows.paths, rows.splits, strict=True) if not splits})
        reading.leave_out("no official fold lists them", unlisted)
        reading.rows = rows.where(rows.splits)


def _apply_pattern(reading: Reading, pattern: str) -> None:
    rows = reading.rows
    for name, cells in pattern_columns(pattern, rows.paths).items():
        key = name_key(name)
        rows.columns = {other: kept for other, kept in rows.columns.items() if name_key(other) != key}
        if key == "label":
            rows.labels = label_sets(cells)
            reading.empty_classes = ()
            reading.layout = (
                reading.layout.replace("class folders", "audio files") + ", labelled by --pattern"
            )
        else:
            rows.columns[name] = cells
        if key == "group":
            reading.group_column = name


def _check_times(rows: Rows) -> None:
    for row, (start, end) in enumerate(zip(rows.starts, rows.ends, strict=True)):
        if start < 0 or end <= 0 or end <= start:
            raise DataError(
                f"{rows.place(row)}: {rows.paths[row]} runs from {start:g} s to {end:g} s, but a start must "
                "be 0 or more and its end later; correct it, or pass --start-column none to take whole files"
            )


def _take(reading: Reading, role: str, given: str | None) -> list[str] | None:
    """The cells of a role's column. The column still travels with the rows if its name says more."""
    columns = reading.rows.columns
    names = list(columns)
    at = find_column(reading.rows.files[0] if reading.rows.files else reading.layout, names, role, given)
    if at is None:
        return None
    name = names[at]
    return one_spelling(columns.pop(name) if name_key(name) in ("group", "split") else columns[name])


def _groups(reading: Reading, given: str | None, splits: list[tuple[str, ...]]) -> list[str] | None:
    rows, cells = reading.rows, _take(reading, "group", given or reading.group_column)
    if cells is None:
        likely = [] if given else [name for name in rows.columns if _LIKELY_GROUP.fullmatch(name_key(name))]
        if likely and set(splits) == {("train",)}:
            text = (
                f"the column {likely[0]!r} is not used as the group; to keep its rows on one side of a "
                f"split, pass --group-column {shlex.quote(likely[0])}"
            )
            reading.notices.append(Notice(text, "unused-group"))
    elif rows.starts and not all(cells):
        # A group that is typed once for a file holds for its other segments, which may overlap that one.
        of_file = {path: cell for cell, path in sorted(set(zip(cells, rows.paths, strict=True)))}
        cells = [cell or of_file[path] for cell, path in zip(cells, rows.paths, strict=True)]
    return cells


def _splits(reading: Reading, settings: SourceSettings) -> list[tuple[str, ...]]:
    rows = reading.rows
    splits: list[tuple[str, ...]] = [("train",)] * len(rows.paths)
    cells = _take(reading, "split", settings.split_column)
    if cells is None and not is_none(settings.split_column):
        cells = _unnamed_splits(rows) or flagged_splits(rows.columns)
    if cells is not None:
        splits = read_splits(cells, rows.place)
    folds = _take(reading, "fold", settings.fold_column)
    if folds is None or folds == cells:
        return splits
    if len(set(splits)) > 1 and not (settings.fold_column or pattern_gives(settings.pattern, "fold")):
        reading.notices.append("the split column is used and the fold column is not; --fold-column uses both")
        return splits
    in_folds = read_folds(folds, splits, rows.place)
    if in_folds is splits:
        reading.notices.append("every row is in the same fold, so the fold is not used")
    return in_folds


def _unnamed_splits(rows: Rows) -> list[str] | None:
    """A column under any name, or else a level of the paths, that holds train and another split, only."""
    folders = {folder: folder.split("/") for folder in {path.rpartition("/")[0] for path in rows.paths}}

    def divides(distinct: set[str]) -> bool:
        splits = split_names(distinct) if len(distinct) < 10 else {}
        return len(splits) == len(distinct) and {"train"} < set(splits.values())

    for cells in rows.columns.values():
        if split_names(cells[:1]) and divides(set(cells)):
            return cells
    for level in range(min(map(len, folders.values()), default=0)):
        if divides({parts[level] for parts in folders.values()}):
            return [folders[path.rpartition("/")[0]][level] for path in rows.paths]
    return None


def _other_values(rows: Rows) -> list[tuple[str, ...]]:
    if not rows.columns:
        return [()] * len(rows.paths)
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    return [shared.setdefault(values, values) for values in zip(*rows.columns.values(), strict=True)]


def _classes(reading: Reading) -> tuple[str, ...]:
    classes = sorted({*chain.from_iterable(set(reading.rows.labels)), *map(printable, reading.empty_classes)})
    if len(classes) > limits.MAX_CLASSES:
        raise DataError(
            f"{reading.layout} has {len(classes):,} classes ({some(classes, 3)}), but the most is "
            f"{limits.MAX_CLASSES:,}; pass --label-column if these are not the labels"
        )
    spellings = defaultdict(list)
    for name in classes:
        spellings[unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")].append(name)
    alike = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    reading.notices += report(
        "kept as separate classes, though they are spelt nearly alike", alike, "alike-classes"
    )
    failed = list(filter(_FORMULA_ERROR.fullmatch, classes))
    reading.notices += report(
        "kept as classes, though they look like a spreadsheet's errors", failed, "alike-classes"
    )
    return tuple(classes)
