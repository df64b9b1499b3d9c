"""Reads augkit's own audio export: metadata.csv, and events.csv if the labels have times."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from augkit.errors import DataError
from augkit.events import EVENT
from augkit.sources.assembly.new_files import LINEAGE
from augkit.sources.catalog import Catalog
from augkit.sources.paths.locate import keep_found, locate
from augkit.sources.rows import LabelRows, Reading
from augkit.tables.cells import numbers
from augkit.tables.read import read_table
from augkit.tables.table import Table
from augkit.tables.words import normal_name

METADATA = "metadata.csv"
#: How far above a class's folder the metadata may lie: OUT/fold1/train/dog.
_MOST_LEVELS = 3
#: One of several labels. A backslash protects a semicolon or a backslash in its name.
_LABEL = re.compile(r"(?:\\.|[^;\\])+")
_EVENT_NUMBERS = ("source", "onset", "offset", "azimuth", "elevation")


def find_export(folder: Path) -> Path | None:
    """The top folder of the export that `folder` is, or is a part of."""
    for top in (folder, *folder.parents[:_MOST_LEVELS]):
        try:
            if (top / METADATA).is_file() and {"file_name", *LINEAGE} <= set(
                read_table(top / METADATA, most_rows=1).names
            ):
                return top
        except DataError:  # another program's file
            continue
    return None


def read_export(top: Path, folder: Path) -> Reading:
    """The files of the export in `top` that lie under `folder`."""
    table = _rows_under(top / METADATA, folder)
    columns, size = dict(zip(table.names, table.columns, strict=True)), len(table.lines)
    kind = "multi" if "labels" in columns or (top / "events.csv").is_file() else None
    if "labels" in columns:
        names = [
            [re.sub(r"\\(.)", r"\1", name) for name in _LABEL.findall(cell)] for cell in columns.pop("labels")
        ]
    else:
        names = [[cell] if cell else [] for cell in columns.pop("label", [""] * size)]
    labels = [tuple(map(normal_name, own)) for own in names]
    rows = LabelRows(columns.pop("file_name"), labels, columns, files=[table.file] * size, lines=table.lines)
    reading = Reading(folder, "augkit export", rows, kind)
    reading.rows = keep_found(rows, locate(rows.paths, folder)[1], folder, reading.missing)
    return reading


def add_lineage(reading: Reading, top: Path) -> None:
    """Give clips that were labelled in another way the export's record of where they came from."""
    table = _rows_under(top / METADATA, reading.root)
    columns = dict(zip(table.names, table.columns, strict=True))
    row_of = {name: row for row, name in enumerate(columns["file_name"])}
    for name in sorted(LINEAGE):
        cells = columns[name]
        reading.rows.columns[name] = [
            cells[row_of[path]] if path in row_of else "" for path in reading.rows.paths
        ]


def with_exported_events(catalog: Catalog, top: Path) -> Catalog:
    """`catalog` with the times and directions of the export's events, if it has any."""
    if not (top / "events.csv").is_file():
        return catalog
    table = _rows_under(top / "events.csv", catalog.root)
    if absent := sorted({"label", *_EVENT_NUMBERS} - set(table.names)):
        raise DataError(f"{table.file} has no column {absent[0]!r}; export the set again")
    labels = list(map(normal_name, table.columns[table.names.index("label")]))
    classes = tuple(sorted({*catalog.classes, *labels}))
    index = {name: at for at, name in enumerate(classes)}
    events = np.zeros(len(labels), EVENT)
    events["label"] = [index[label] for label in labels]
    for name in _EVENT_NUMBERS:
        events[name] = numbers(table, table.names.index(name), blank=name in ("azimuth", "elevation"))
    rows_of = defaultdict(list)
    for row, path in enumerate(table.columns[table.names.index("file_name")]):
        rows_of[path].append(row)
    clips = [clip._replace(events=events[rows_of[clip.path]]) for clip in catalog.clips]
    kind = "directions" if np.isfinite(events["azimuth"]).any() else "events"
    return replace(catalog, classes=classes, clips=clips, label_kind=kind)


def _rows_under(file: Path, folder: Path) -> Table:
    """The rows about files under `folder`, with their paths from there."""
    table = read_table(file, ["filename"])
    if "file_name" not in table.names:
        raise DataError(f"{file} has no column 'file_name'; export the set again")
    # An apostrophe before a cell keeps a spreadsheet from running it as a formula.
    columns = [[cell.removeprefix("'") for cell in cells] for cells in table.columns]
    at, prefix = (
        table.names.index("file_name"),
        "".join(f"{part}/" for part in folder.relative_to(file.parent).parts),
    )
    inside = [path.startswith(prefix) for path in columns[at]]
    columns[at] = [path.removeprefix(prefix) for path in columns[at]]
    return replace(table, columns=columns).where(inside)
