"""Reads tables of paths and labels, a user's own or a known layout's, and finds their audio."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from augkit.audio.files import name_of, walk
from augkit.errors import DataError, UsageError, some
from augkit.sources.columns.names import names_clips, usual_columns, with_ids_as_paths
from augkit.sources.columns.times import in_samples, samples_to_seconds
from augkit.sources.layouts import audioset, dcase
from augkit.sources.layouts.label_studio import label_studio_rows, local_names
from augkit.sources.layouts.public_tables import AUDIOSET, LABEL_STUDIO, PLAIN_TABLE, LabelFile, Layout
from augkit.sources.layouts.sheets import label_sheets
from augkit.sources.layouts.table_rows import is_timed, table_rows
from augkit.sources.paths.locate import audio_folder, keep_found, locate, rebase
from augkit.sources.paths.pattern import pattern_columns
from augkit.sources.rows import LabelRows, Reading, join_rows
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.names import FOLD, splits_in_names
from augkit.tables.table import Table
from augkit.tables.words import name_key


def read_tables(
    root: Path,
    files: Sequence[LabelFile],
    layout: Layout,
    settings: SourceSettings,
    *,
    need_labels: bool,
    skip: Path | None,
) -> Reading:
    """Read `files`, whose globs are plain paths from `root`, as one source."""
    reading = Reading(root, f"{layout.name} ({some([file.glob for file in files])})", LabelRows([], []))
    reading.label_kind = settings.label_kind or layout.label_kind
    reading.rows_add_up = layout.rows_add_up
    reader = _TableReader(reading, layout, settings, need_labels, skip)
    if settings.annotator and layout is not LABEL_STUDIO:
        raise UsageError(f"--annotator is for Label Studio exports, and this is a {reading.layout}; drop it")
    parts, folders = [], []
    for file in files:
        tables = label_sheets(root / file.glob, settings, reading.notices)
        splits = splits_in_names(table.sheet for table in tables) if len(tables) > 1 else {}
        for table in tables:
            if len(tables) > 1:
                sheet = [table.sheet] * len(table.lines)
                table = replace(table, names=[*table.names, "sheet"], columns=[*table.columns, sheet])
            split = splits.get(table.sheet, "train") if splits else file.split
            folder, rows = reader.read(table, root / file.glob, root / file.audio, split)
            parts.append(rows)
            folders.append(folder)

    _spell_columns_alike(parts)
    reading.root = rebase(parts, folders, root)
    reading.rows = join_rows(parts)
    if not reading.rows.paths:
        absent = [name for name, _ in reading.missing]
        if not absent:
            raise DataError(f"{table.file} gives no clip: {some(reading.notices or ['it has no rows'], 3)}")
        raise DataError(
            f"{table.file} names {len(absent):,} files, but none is in {folder}: {some(absent, 3)}; "
            "pass --audio-root FOLDER, or --path-column NAME if those are not the paths"
        )
    if settings.label_kind == "class":
        _require_single_labels(reading.rows)
    if layout.pattern:
        reading.rows.columns |= pattern_columns(layout.pattern, reading.rows.paths, required=False)
    if name_key(layout.group or "") in map(name_key, reading.rows.columns):
        reading.group_column = layout.group
    if layout.dcase_setup:
        dcase.add_folds(reading.rows, root)
    return reading


@dataclass(frozen=True)
class _TableReader:
    reading: Reading
    layout: Layout
    settings: SourceSettings
    need_labels: bool
    skip: Path | None

    def read(self, table: Table, file: Path, audio: Path, split: str) -> tuple[Path, LabelRows]:
        """A folder, and the table's rows whose audio was found, with their paths from there."""
        reading, layout, settings = self.reading, self.layout, self.settings
        given = audio_folder(reading.root, settings)
        folder = Path(os.path.abspath(given or (audio if audio.is_dir() else reading.root)))
        if not table.lines and not (split and table.has_header):
            raise DataError(f"{table.file} has no rows; it needs one for each clip, with a path and a label")
        table = self._wanted_rows(layout.named(table))
        if layout is PLAIN_TABLE and not names_clips(table, settings):
            table = with_ids_as_paths(table, walk(folder, self.skip).clips)
        if layout is LABEL_STUDIO:
            rows = label_studio_rows(table, settings, reading)
            rows.paths = local_names(rows.paths, folder, walk(folder, self.skip).clips)
            reading.rows_add_up = bool(rows.starts)
        else:
            rows = table_rows(table, layout, settings, reading, need_labels=self.need_labels)
        if layout.dcase_setup:
            dcase.add_true_names(rows, reading.root)
        if split and not usual_columns(list(rows.columns), "split"):
            rows.columns["split"] = [split] * len(rows.paths)
        fold = None if split or not table.audio_columns else FOLD.match(file.name)  # fold1-00000.parquet
        if fold and not usual_columns(list(rows.columns), "fold"):
            rows.columns["fold"] = [fold[1]] * len(rows.paths)
        if layout is AUDIOSET and not table.audio_columns:
            audioset.name_classes(rows, [file.parent, reading.root])
            return folder, audioset.fetched_rows(rows, folder, walk(folder, self.skip).clips, reading)

        if table.audio_columns and any(path.startswith(file.name + "/") for path in rows.paths):
            folder, found = reading.root, self._with_embedded(rows.paths, file)
        else:
            folder, found = self._locate(rows, folder, nearby=not given)
            if given and not any(found):  # It stands for the one folder that the table names.
                names = [path.replace("\\", "/") for path in rows.paths]
                shared = posixpath.commonprefix(list(filter(None, names))).rfind("/") + 1
                folder, found = locate([name[shared:] for name in names], folder, skip=self.skip)
        if self.need_labels and (layout.optional_labels or (split and not any(rows.labels))):
            rows, found = self._labelled(rows, found, folder)
        for row in (row for row, path in enumerate(found) if not path) if layout.home else ():
            cells = {name_key(name): cells[row] for name, cells in rows.columns.items()}
            rows.paths[row] = f"{layout.home.format_map(cells)}/{rows.paths[row]}"
        rows = keep_found(rows, found, folder, reading.missing)
        if layout is not LABEL_STUDIO and is_timed(layout, settings) and in_samples(table, settings):
            samples_to_seconds(rows, folder)
        return folder, rows

    def _wanted_rows(self, table: Table) -> Table:
        column, value = self.layout.ignored
        if column not in table.names:
            return table
        wanted = [cell != value for cell in table.columns[table.names.index(column)]]
        ignored = [table.place(row) for row, kept in enumerate(wanted) if not kept]
        self.reading.leave_out(f"their {column} is {value}", ignored)
        return table.where(wanted)

    def _labelled(self, rows: LabelRows, found: list[str], folder: Path) -> tuple[LabelRows, list[str]]:
        """Without the rows that a data set publishes with no label, such as those of a withheld test set."""
        paths = [
            path or name
            for path, name, labels in zip(found, rows.paths, rows.labels, strict=True)
            if not labels
        ]
        prefix = Path(os.path.relpath(folder, self.reading.root)).as_posix() + "/"
        self.reading.leave_out("they have no label", [prefix.removeprefix("./") + path for path in paths])
        return rows.where(rows.labels), [
            path for path, labels in zip(found, rows.labels, strict=True) if labels
        ]

    def _locate(self, rows: LabelRows, folder: Path, *, nearby: bool) -> tuple[Path, list[str]]:
        """A column of folders counts as part of the paths, if that finds the files."""
        names = list(rows.columns)
        for at in usual_columns(names, "folder"):
            pairs = zip(rows.columns[names[at]], rows.paths, strict=True)
            paths = [f"{inner}/{path}" if inner and path == name_of(path) else path for inner, path in pairs]
            where, found = locate(paths, folder, nearby=nearby, skip=self.skip)
            if any(path for path, inner in zip(found, rows.columns[names[at]], strict=True) if inner):
                rows.paths = paths
                return where, found
        return locate(rows.paths, folder, nearby=nearby, skip=self.skip)

    def _with_embedded(self, paths: list[str], file: Path) -> list[str]:
        """Paths through the Parquet file stand. Those of rows without bytes are looked for beside it."""
        outside = [path for path in paths if not path.startswith(file.name + "/")]
        found = (
            dict(zip(outside, locate(outside, file.parent, skip=self.skip)[1], strict=True))
            if outside
            else {}
        )
        prefix = file.relative_to(self.reading.root).as_posix().removesuffix(file.name)
        located = (found.get(path, path) for path in paths)
        return [path and posixpath.join(prefix, path) for path in located]


def _spell_columns_alike(parts: list[LabelRows]) -> None:
    """Speaker in one file and speaker in another are one column."""
    first: dict[str, str] = {}
    for part in parts if len(parts) > 1 else ():
        spelt = {first.setdefault(name_key(name), name): cells for name, cells in part.columns.items()}
        part.columns = spelt if len(spelt) == len(part.columns) else part.columns


def _require_single_labels(rows: LabelRows) -> None:
    for row, labels in enumerate(rows.labels):
        if len(labels) > 1:
            raise DataError(
                f"{rows.place(row)}: {rows.paths[row]} has the labels {some(labels)}, but --label-kind class "
                "allows one; pass --label-kind multi"
            )
