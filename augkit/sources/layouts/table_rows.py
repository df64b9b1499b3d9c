"""Gives each column of a table its role, and so makes rows of paths, labels and times."""

from augkit.errors import DataError, UsageError
from augkit.sources.columns.class_columns import class_columns, marked_labels
from augkit.sources.columns.names import (
    PLURAL_LABELS,
    find_column,
    is_none,
    no_column,
    path_column,
    usual_columns,
)
from augkit.sources.columns.roles import decides_split
from augkit.sources.columns.times import add_times
from augkit.sources.layouts.public_tables import Layout
from augkit.sources.rows import LabelRows, Reading, report
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import find_separator, label_sets, require_labels
from augkit.tables.table import Table
from augkit.tables.words import name_key, normal_name
from augkit.tables.workbook import UNCALCULATED


def table_rows(
    table: Table, layout: Layout, settings: SourceSettings, reading: Reading, *, need_labels: bool
) -> LabelRows:
    """The table's rows, with the paths as written. Notices and classes without clips go to `reading`."""
    path = path_column(table, settings.path_column or (None if table.audio_columns else layout.path))
    if path is None:
        raise no_column(table.file, table.names, "path")
    size = len(table.lines)
    rows = LabelRows(table.columns[path], [()] * size, files=[table.file] * size, lines=table.lines)
    used = {path} | _add_labels(rows, table, path, layout, settings, reading)
    if need_labels and len(used) == 1:
        raise no_column(table.file, table.names, "label")
    if is_timed(layout, settings):
        try:
            used |= add_times(rows, table, settings)
        except DataError as error:
            raise DataError(f"{error}. To take whole files, pass --start-column none") from error
    elif layout.label_kind == "multi":  # strong labels that serve as weak ones
        used |= {*usual_columns(table.names, "start"), *usual_columns(table.names, "end")}

    given = {
        name_key(name)
        for name in (settings.group_column, settings.fold_column, settings.split_column)
        if name
    }
    for at, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if at not in used or name_key(name) in given:
            if table.sheet and UNCALCULATED in cells and decides_split(name, settings):
                require_labels(table, at)
            rows.columns[f"{name} {at + 1}" if name in rows.columns else name] = cells
    return rows


def is_timed(layout: Layout, settings: SourceSettings) -> bool:
    """Whether columns of times, if there are any, say where in its file a row lies."""
    return bool(settings.start_column) or (layout.timed and not is_none(settings.end_column))


def _add_labels(
    rows: LabelRows, table: Table, path: int, layout: Layout, settings: SourceSettings, reading: Reading
) -> set[int]:
    """Give `rows` their labels, if the table has any. Returns the columns that held them."""
    if not layout.signature and (columns := class_columns(table, settings)):
        rows.labels, classes = marked_labels(table, columns)
        reading.empty_classes = [*reading.empty_classes, *classes]
        if not settings.label_kind and not all(rows.labels):
            reading.label_kind = "multi"  # a clip with none of the classes is an example too
        return set(columns)

    given = settings.label_column or layout.label
    if not given and len(table.class_columns) == 1 and "label" not in table.names:
        given = table.class_columns[0]
    label = find_column(table.file, table.names, "label", given)
    if label is None and not table.has_header and len(table.names) == 2:
        label = 1 - path
    if label is None:
        return set()
    if label == path:
        raise UsageError(
            f"{table.file}: the column {table.names[path]!r} cannot be both the path and the label"
        )
    rows.labels = _labels(table, label, settings, reading.notices)
    if layout.secondary_labels and settings.label_kind != "class" and not settings.label_column:
        secondary = list(map(name_key, table.names)).index(name_key(layout.secondary_labels))
        _add_secondary(rows, label_sets(table.columns[secondary], " "), reading)
        return {label, secondary}
    return {label}


def _labels(table: Table, column: int, settings: SourceSettings, notices: list[str]) -> list[tuple[str, ...]]:
    cells, name = table.columns[column], table.names[column]
    require_labels(table, column)
    if name in table.class_columns:  # declared names are whole, whatever marks they hold
        return label_sets(cells)
    if settings.label_kind == "class":
        whole = {cell: (normal_name(cell),) if cell else () for cell in set(cells)}
        return list(map(whole.__getitem__, cells))
    several = settings.label_kind == "multi" or name_key(name) in PLURAL_LABELS
    separator = find_separator(cells, several=several)
    if separator and not several:
        notices.append(
            f"{table.file}: {separator!r} is taken to join several labels in column {name!r}; "
            "pass --label-kind class if it is part of a name"
        )
    return label_sets(cells, separator)


def _add_secondary(rows: LabelRows, secondary: list[tuple[str, ...]], reading: Reading) -> None:
    """The classes are the primary labels. BirdCLEF also notes background birds that it does not score."""
    classes = {label for labels in set(rows.labels) for label in labels}
    pairs = list(zip(rows.labels, secondary, strict=True))
    joined = {
        pair: tuple(dict.fromkeys(filter(classes.__contains__, pair[0] + pair[1]))) for pair in set(pairs)
    }
    rows.labels = list(map(joined.__getitem__, pairs))
    others = sorted({label for labels in set(secondary) for label in labels} - classes)
    reading.notices += report("not classes, as they occur only as secondary labels", others)
