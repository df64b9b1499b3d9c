"""Reads tables of paths and labels, a user's own or a known layout's, and finds their audio."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX
from augkit.errors import DataError, some
from augkit.sources import dcase
from augkit.sources.columns import (
    PLURAL_LABELS,
    TIME_UNITS,
    find_column,
    header_names,
    is_none,
    no_column,
    usual_columns,
)
from augkit.sources.layouts import Home, Layout
from augkit.sources.locate import audio_folder, keep_found, locate, rebase
from augkit.sources.pattern import pattern_columns
from augkit.sources.rows import Reading, Rows, join_rows
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import find_separator, label_sets, numbers
from augkit.tables.read import read_table
from augkit.tables.table import Table
from augkit.tables.words import name_key, normal_name


def read_tables(
    root: Path,
    homes: Sequence[Home],
    layout: Layout,
    settings: SourceSettings,
    *,
    need_labels: bool,
    skip: Path | None,
) -> Reading:
    """Read the tables at `homes`, whose globs are plain paths from `root`, as one source."""
    reading = Reading(root, f"{layout.name} ({some([home.glob for home in homes])})", Rows([], []))
    reading.label_kind = settings.label_kind or layout.label_kind
    reading.rows_add_up = layout.label_kind == "multi" and not layout.timed
    given_folder = audio_folder(root, settings)
    parts, folders = [], []
    for home in homes:
        table = read_table(root / home.glob, header_names(settings))
        if not table.lines:
            raise DataError(f"{table.file} has no rows; it needs one for each clip, with a path and a label")
        if layout.unnamed:
            table = replace(table, names=list(layout.unnamed[: len(table.names)]))
        rows = _table_rows(table, layout, settings, need_labels, reading.notices)
        if layout.dcase_setup:
            dcase.add_true_names(rows, root)
        if home.split and len(homes) > 1 and not usual_columns(list(rows.columns), "split"):
            rows.columns["split"] = [home.split] * len(rows.paths)
        folder = given_folder or (root / home.audio if (root / home.audio).is_dir() else root)
        folder, found = locate(rows.paths, Path(os.path.abspath(folder)), nearby=not given_folder, skip=skip)
        parts.append(keep_found(rows, found, folder, reading.missing))
        folders.append(folder)

    reading.root = rebase(parts, folders, root)
    reading.rows = join_rows(parts)
    if not reading.rows.paths:
        raise DataError(
            f"{table.file} names {len(reading.missing):,} files, but none is in {folder}: "
            f"{some([name for name, _ in reading.missing], 3)}; "
            "pass --audio-root FOLDER, or --path-column NAME if those are not the paths"
        )
    if layout.pattern:
        reading.rows.columns |= pattern_columns(layout.pattern, reading.rows.paths, required=False)
    if name_key(layout.group or "") in map(name_key, reading.rows.columns):
        reading.group_column = layout.group
    if layout.dcase_setup:
        dcase.add_folds(reading.rows, root)
    return reading


def path_column(table: Table, given: str | None) -> int | None:
    """The column of paths: by its name, or else the only one that holds names of audio files."""
    audio = [at for at, cells in enumerate(table.columns) if any(map(AUDIO_SUFFIX.search, cells[:100]))]
    named = usual_columns(table.names, "path")
    if given is None and len(audio) == 1 and (not named or audio[0] in named):
        return audio[0]
    return find_column(table.file, table.names, "path", given)


def _table_rows(
    table: Table, layout: Layout, settings: SourceSettings, need_labels: bool, notices: list[str]
) -> Rows:
    path = path_column(table, settings.path_column or layout.path)
    if path is None:
        raise no_column(table.file, table.names, "path")
    label = find_column(table.file, table.names, "label", settings.label_column or layout.label)
    if label is None and not table.has_header and len(table.names) == 2:
        label = 1 - path
    if label is None and need_labels:
        raise no_column(table.file, table.names, "label")

    size = len(table.lines)
    rows = Rows(table.columns[path], [()] * size, files=[table.file] * size, lines=table.lines)
    used = {path, label}
    if label is not None:
        rows.labels = _labels(table, label, settings, notices)
    if layout.secondary_labels and settings.label_kind != "class" and not settings.label_column:
        secondary = list(map(name_key, table.names)).index(name_key(layout.secondary_labels))
        pairs = list(zip(rows.labels, label_sets(table.columns[secondary], " "), strict=True))
        joined = {pair: tuple(dict.fromkeys(pair[0] + pair[1])) for pair in set(pairs)}
        rows.labels = list(map(joined.__getitem__, pairs))
        used.add(secondary)
    if (layout.timed and not is_none(settings.end_column)) or settings.start_column:
        used |= _add_times(rows, table, settings)
    elif layout.label_kind == "multi":  # strong labels that serve as weak ones
        used |= {*usual_columns(table.names, "start"), *usual_columns(table.names, "end")}
    for at, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if at not in used or name_key(name) == name_key(settings.group_column or settings.fold_column or "-"):
            rows.columns[f"{name} {at + 1}" if name in rows.columns else name] = cells
    return rows


def _labels(table: Table, column: int, settings: SourceSettings, notices: list[str]) -> list[tuple[str, ...]]:
    cells, name = table.columns[column], table.names[column]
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


def _add_times(rows: Rows, table: Table, settings: SourceSettings) -> set[int]:
    """Give `rows` their starts and ends, if the table has both. Returns the columns that held them."""
    keys = list(map(name_key, table.names))
    start = find_column(table.file, table.names, "start", settings.start_column)
    end = find_column(table.file, table.names, "end", settings.end_column)
    length = next(iter(usual_columns(table.names, "duration")), None)
    if settings.start_column is None and start is None and end is not None and keys[end] == "offset":
        start, end = end, None  # speech toolkits give an offset and a duration
    if start is None or (end is None and length is None and not settings.start_column):
        if settings.end_column and not settings.start_column:
            raise no_column(table.file, table.names, "start")
        return set()

    def seconds(column: int) -> list[float]:
        try:
            values = numbers(table, column, blank=True)
        except DataError as error:
            raise DataError(f"{error}. To take whole files, pass --start-column none") from error
        return [value * TIME_UNITS["ms"] for value in values] if keys[column].endswith("ms") else values

    rows.starts, rows.ends = seconds(start), [math.nan] * len(rows.paths)
    if end is not None:
        rows.ends = seconds(end)
    elif length is not None:
        end = length
        rows.ends = [
            (0 if math.isnan(a) else a) + b for a, b in zip(rows.starts, seconds(length), strict=True)
        ]
    return {start} if end is None else {start, end}
