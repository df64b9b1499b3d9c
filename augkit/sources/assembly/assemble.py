"""Checks a source's rows against each other and makes them a catalog."""

import math
from itertools import repeat

from augkit.errors import DataError, some
from augkit.sources.assembly.classes import find_classes, require_shared_classes, unify_labels
from augkit.sources.assembly.groups import find_groups
from augkit.sources.assembly.new_files import NEW_FILES_DOUBT, keep_with_parents
from augkit.sources.assembly.repeats import each_once, with_events
from augkit.sources.catalog import Catalog, Clip
from augkit.sources.paths.pattern import pattern_columns
from augkit.sources.rows import LabelRows, Reading, printable
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.given import add_splits
from augkit.tables.cells import label_sets
from augkit.tables.words import name_key


def assemble(reading: Reading, settings: SourceSettings, *, labelled: bool) -> Catalog:
    """Apply `--pattern`, choose the group, fold and split columns, and keep each clip once."""
    _drop_unstorable_names(reading)
    if settings.pattern:
        _apply_pattern(reading, settings.pattern)
    unify_labels(reading)
    kind = settings.label_kind or reading.label_kind
    kind = kind or ("multi" if any(len(labels) > 1 for labels in set(reading.rows.labels)) else "class")
    if kind == "events" and not reading.rows.starts:
        raise DataError(f"{reading.layout} has no start and end columns, which --label-kind events needs")
    if labelled and kind == "class":
        _drop_unlabelled(reading)
    _check_times(reading.rows)
    add_splits(reading, settings)
    new_files = keep_with_parents(reading)

    rows = reading.rows
    groups = find_groups(reading, settings, whole_files=kind == "events")
    starts = [0.0 if math.isnan(start) else start for start in rows.starts] or repeat(0.0)
    ends = [None if math.isnan(end) else end for end in rows.ends] or repeat(None)
    columns = _other_values(rows)
    fields = zip(rows.paths, rows.labels, groups.cells, rows.splits, starts, ends, columns, repeat(None))
    clips = list(map(Clip._make, fields))

    classes = find_classes(reading)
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
    if labelled:
        require_shared_classes(clips, reading, settings)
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
        groups_from=groups.origin,
        group_doubt=NEW_FILES_DOUBT if new_files else groups.doubt,
        new_files=new_files,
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


def _check_times(rows: LabelRows) -> None:
    for row, (start, end) in enumerate(zip(rows.starts, rows.ends, strict=True)):
        if start < 0 or end <= 0 or end <= start:
            raise DataError(
                f"{rows.place(row)}: {rows.paths[row]} runs from {start:g} s to {end:g} s, but a start must "
                "be 0 or more and its end later; correct it, or pass --start-column none to take whole files"
            )


def _other_values(rows: LabelRows) -> list[tuple[str, ...]]:
    if not rows.columns:
        return [()] * len(rows.paths)
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    return [shared.setdefault(values, values) for values in zip(*rows.columns.values(), strict=True)]
