"""Tables without labels that say who is in each clip, or which split or fold it is for."""

from collections.abc import Iterable
from pathlib import Path
from posixpath import dirname, join

from augkit.audio.files import stem_of
from augkit.errors import DataError
from augkit.sources.columns.names import path_column, usual_columns, with_ids_as_paths
from augkit.sources.columns.roles import decides_split
from augkit.sources.layouts.sheets import glance, label_sheets
from augkit.sources.paths.locate import match_names
from augkit.sources.rows import Reading, report
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.lists import is_outcome
from augkit.sources.splits.names import are_splits
from augkit.tables.table import Table
from augkit.tables.words import name_key


def add_side_tables(reading: Reading, root: Path, files: Iterable[str], settings: SourceSettings) -> None:
    """Give the rows those columns of `files` that decide a split and that the rows lack."""
    own, unused = set(map(name_key, reading.rows.columns)), []
    clips = sorted(set(reading.rows.paths))
    found: dict[str, tuple[str, dict[str, tuple[str, str]]]] = {}
    for file in files:
        if is_outcome(stem_of(file)) or not _wanted(glance(root / file, settings), own, settings):
            unused += [file] * (root / file not in reading.split_lists)
            continue
        for table in label_sheets(root / file, settings, reading.notices):
            paths = _paths(with_ids_as_paths(table, clips), dirname(file), clips, settings)
            for at, name in _wanted(table, own, settings).items() if any(paths) else ():
                _gather(table, at, paths, found.setdefault(name_key(name), (name, {}))[1])
            reading.layout += f" with {file}" * any(paths)
            unused += [file] * (not any(paths))
    for name, cells in found.values():
        reading.rows.columns[name] = [cells.get(path, ("",))[0] for path in reading.rows.paths]
    reading.notices += report("tables not used; to take labels from one, pass --label-column", unused)


def _wanted(table: Table, own: set[str], settings: SourceSettings) -> dict[int, str]:
    """The columns to take, and the names that they get."""
    wanted = {
        at: name if table.has_header else "split"
        for at, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
        if are_splits(cells) or (table.has_header and decides_split(name, settings))
    }
    return {at: name for at, name in wanted.items() if name_key(name) not in own}


def _paths(table: Table, folder: str, clips: list[str], settings: SourceSettings) -> list[str]:
    """The clip that each row is about, if any. A path from the table's own `folder` counts first."""
    at, known = (
        path_column(table, settings.path_column if settings.path_column in table.names else None),
        {*clips},
    )
    if at is None:
        return []
    names = table.columns[at]
    for inner in usual_columns(table.names, "folder")[:1]:
        names = [
            name if "/" in name else join(own, name)
            for own, name in zip(table.columns[inner], names, strict=True)
        ]
    names = [join(folder, name) if join(folder, name) in known else name for name in names]
    return match_names(names, clips, Path(table.file))


def _gather(table: Table, column: int, paths: list[str], cells: dict[str, tuple[str, str]]) -> None:
    """Add each clip's cell, and the place that gave it, to `cells`."""
    for row, (path, cell) in enumerate(zip(paths, table.columns[column], strict=True)):
        if path and cell and (first := cells.setdefault(path, (cell, table.place(row))))[0] != cell:
            raise DataError(
                f"{path} has the {table.names[column]} {first[0]!r} in {first[1]}, but {cell!r} in "
                f"{table.place(row)}; correct one, or move a table that is not meant out of the folder"
            )
