"""A DCASE download's evaluation_setup folder: lists of folds, and the names behind numbered files."""

import re
from pathlib import Path

from augkit.audio.files import list_folder, name_of
from augkit.errors import DataError
from augkit.sources.paths.pattern import pattern_columns
from augkit.sources.rows import LabelRows
from augkit.sources.splits.lists import read_lists, splits_of_lists
from augkit.tables.read import read_table

_FOLD_LIST = re.compile(r"(fold\d+)_(train|test|evaluate)\.(txt|csv)")
NODE_PATTERN = r"Node(?P<node>\d+)_"
#: The nodes of the SINS evaluation set that also recorded the development set.
_KNOWN_NODES = ("1", "2", "3", "4")


def add_folds(rows: LabelRows, folder: Path) -> None:
    """Give `rows` the official folds, if the download in `folder` has them."""
    files = sorted(Path(entry) for entry in list_folder(folder / "evaluation_setup"))
    if lists := splits_of_lists(file for file in files if _FOLD_LIST.fullmatch(file.name)):
        rows.splits = read_lists(lists, rows.paths, by_name=True)[0]


def add_true_names(rows: LabelRows, folder: Path) -> None:
    """Make `rows` the SINS evaluation set if `folder` has its map: numbered files, held out, with nodes."""
    file = folder / "evaluation_setup" / "map.txt"
    if not file.is_file():
        return
    table = read_table(file)
    if len(table.columns) != 2:
        raise DataError(f"{file} has {len(table.columns)} columns, but it must pair two names on each line")
    # Either column may come first, and the labels may use either name. Only one of them has the node.
    pairs = {}
    for pair in zip(*table.columns, strict=True):
        pairs[_key(pair[0])] = pairs[_key(pair[1])] = sorted(pair, key=lambda name: "Node" in name)
    numbered, true = ([pairs.get(_key(path), (path, path))[side] for path in rows.paths] for side in (0, 1))
    if any((folder / path).exists() for path in numbered):
        rows.paths = numbered
    rows.splits = [("test",)] * len(true)
    if nodes := pattern_columns(NODE_PATTERN, true, required=False).get("node"):
        rows.columns["node"] = nodes
        rows.columns["microphones"] = [
            node and ("known" if node in _KNOWN_NODES else "unknown") for node in nodes
        ]


def _key(path: str) -> str:
    return name_of(path.replace("\\", "/")).casefold()
