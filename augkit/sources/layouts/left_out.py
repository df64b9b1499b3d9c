"""Accounts for the files of a folder that its labels do not use."""

import os
from itertools import chain
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree
from augkit.errors import DataError
from augkit.sources.layouts.folders import has_class_folders, leave_out_unread
from augkit.sources.rows import Reading
from augkit.sources.splits.lists import list_files


def leave_out_unnamed(reading: Reading, root: Path, tree: Tree, *, guessed: bool = False) -> None:
    """Name the audio under `root` that its label files leave out, and note the lists of splits there.

    If it was only `guessed` that those files hold the labels, they must name most of it.
    """
    named = {*reading.rows.paths, *chain.from_iterable(reading.left_out.values())}
    if reading.root != root:
        named = {Path(os.path.relpath(reading.root / path, root)).as_posix() for path in named}
    unnamed = [path for path in tree.clips if path not in named and AUDIO_SUFFIX.search(path)]
    count = len(set(reading.rows.paths))
    if guessed and reading.root == root and len(unnamed) > count and has_class_folders(tree):
        kind = "selections" if reading.rows_add_up and reading.rows.starts else "table"
        raise DataError(
            f"{root} has both folders and {reading.layout}, which labels only {count:,} of "
            f"its {count + len(unnamed):,} audio files; pass --layout folders or --layout {kind}"
        )
    reading.leave_out("the labels do not name them", unnamed)
    leave_out_unread(reading, tree)
    # Beside a train.csv that holds labels, a test.csv names other audio.
    lists, label_files = [root / file for file in list_files(tree)], set(map(Path, set(reading.rows.files)))
    if label_files.isdisjoint(lists):
        reading.split_lists = lists
