"""augkit's own audio export as a source. Its new files are only trained on, beside their parents."""

from collections import defaultdict
from dataclasses import replace

from augkit.errors import DataError
from augkit.sources.catalog import Catalog
from augkit.sources.rows import Reading, report
from augkit.tables.cells import label_sets
from augkit.tables.read import read_table

_METADATA = "metadata.csv"
_LINEAGE = {"group", "id", "method", "parent"}
_REAL = ("original", "")
#: How far above a class's folder the metadata may lie: OUT/fold1/train/dog.
_MOST_LEVELS = 3
#: The doubt of a set that stores new files as real rows.
NEW_FILES_DOUBT = (
    "the set holds an export's new files as real rows, so a split could part them from their parents; "
    "make the split with the export's folder as SOURCE"
)


def add_lineage(reading: Reading) -> None:
    """Give clips of an export the columns of its metadata, when they were read from its folders instead."""
    rows = reading.rows
    tops = [] if rows.files else [reading.root, *reading.root.parents[:_MOST_LEVELS]]
    for top in (top for top in tops if (top / _METADATA).is_file()):
        try:
            if not _LINEAGE | {"file_name"} <= set(read_table(top / _METADATA, most_rows=1).names):
                continue
        except DataError:  # another program's file
            continue
        table = read_table(top / _METADATA)
        columns = dict(zip(table.names, table.columns, strict=True))
        row_of = {name: row for row, name in enumerate(columns["file_name"])}
        prefix = "".join(f"{part}/" for part in reading.root.relative_to(top).parts)
        found = [row_of.get(prefix + path) for path in rows.paths]
        for name in sorted(columns.keys() & {*_LINEAGE, "parents"}):
            rows.columns[name] = ["" if row is None else columns[name][row] for row in found]
        return


def keep_with_parents(reading: Reading) -> frozenset[str]:
    """Take each new file out of the splits that are held out or lack a parent. Returns those that stay."""
    rows, columns = reading.rows, reading.rows.columns
    if not columns.keys() >= _LINEAGE or "original" not in columns["method"]:
        return frozenset()
    # An export has a file for each fold that holds a row, so one id may have several.
    splits_of = defaultdict(set)
    for name, splits in zip(columns["id"], rows.splits, strict=True):
        splits_of[name].update(splits)
    parents = (
        label_sets(columns["parents"], "|")
        if "parents" in columns
        else [(name,) for name in columns["parent"]]
    )
    for row, method in enumerate(columns["method"]):
        if method not in _REAL:
            # A parent that is absent, as after --cap, is not held out either.
            known = [splits_of[name] for name in parents[row] if name in splits_of]
            rows.splits[row] = tuple(
                split
                for split in rows.splits[row]
                if split.endswith("train") and all(split in own for own in known)
            )
    reading.keep(rows.splits, "they are new files that would be held out, or whose parents are")
    pairs = zip(reading.rows.paths, reading.rows.columns["method"], strict=True)
    return frozenset(path for path, method in pairs if method not in _REAL)


def without_new_files(catalog: Catalog) -> Catalog:
    """The catalog for a job that makes a split. Only real clips are divided, as in a stored set."""
    if not catalog.new_files:
        return catalog
    reason, names = "they are new files, and a split is made of real clips alone", sorted(catalog.new_files)
    return replace(
        catalog,
        clips=[clip for clip in catalog.clips if clip.path not in catalog.new_files],
        new_files=frozenset(),
        group_doubt="",
        left_out=catalog.left_out | {reason: names},
        notices=catalog.notices + report(f"left out, as {reason}", names, "left-out"),
    )
