"""Keeps the new files of augkit's own export in training, beside their parents."""

from collections import defaultdict
from dataclasses import replace

from augkit.sources.catalog import Catalog
from augkit.sources.rows import Reading, report

#: The columns that say where an exported file came from.
LINEAGE = {"group", "id", "method", "parent"}
_REAL = ("original", "")
#: The doubt of a set that stores new files as real rows.
NEW_FILES_DOUBT = (
    "the set holds an export's new files as real rows, so a split could part them from their parents; "
    "make the split with the export's folder as SOURCE"
)


def keep_with_parents(reading: Reading) -> frozenset[str]:
    """Take each new file out of the splits that are held out or lack its parent. Returns those that stay."""
    rows, columns = reading.rows, reading.rows.columns
    if not columns.keys() >= LINEAGE or "original" not in columns["method"]:
        return frozenset()
    # An export has a file for each fold that holds a row, so one id may have several.
    splits_of = defaultdict[str, set[str]](set)
    for name, splits in zip(columns["id"], rows.splits, strict=True):
        splits_of[name].update(splits)
    for row, (method, parent) in enumerate(zip(columns["method"], columns["parent"], strict=True)):
        if method not in _REAL:
            # A parent that is absent, as after --cap, is not held out either.
            allowed = splits_of.get(parent, rows.splits[row])
            rows.splits[row] = tuple(
                own for own in rows.splits[row] if own.endswith("train") and own in allowed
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
