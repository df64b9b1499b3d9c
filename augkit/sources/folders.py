"""Class folders, by themselves under train, val and test, or under fold1, fold2 and so on."""

import os
import re
from itertools import chain
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree
from augkit.errors import DataError, some
from augkit.notices import Notice
from augkit.sources.discovery import has_class_folders
from augkit.sources.rows import Reading, Rows, printable, report
from augkit.sources.settings import SourceSettings
from augkit.sources.split_names import split_names
from augkit.tables.read import read_table
from augkit.tables.words import normal_name


def read_folders(root: Path, tree: Tree, settings: SourceSettings, *, need_labels: bool) -> Reading:
    """Label each clip by its folder. Clips outside any class folder are left out if `need_labels`."""
    audio = [path for path in tree.clips if AUDIO_SUFFIX.search(path)] or tree.clips
    top = _wrapper(audio)
    folders = {path.rpartition("/")[0] for path in tree.clips}
    parts = {
        folder: [name for name in folder[len(top) :].split("/") if name]
        for folder in [*folders, *tree.empty_folders]
        if (folder + "/").startswith(top)
    }
    splits = _split_folders([parts[folder] for folder in folders if parts.get(folder)])
    depth = 1 if splits else 0
    inside = {
        folder: names for folder, names in parts.items() if not splits or (names and names[0] in splits)
    }
    labels = {folder: tuple(map(normal_name, names[depth : depth + 1])) for folder, names in inside.items()}

    column = "split" if split_names(splits) else "fold"
    rows = Rows([], [], {column: []} if splits else {})
    outside = []
    for path in tree.clips:
        folder = path.rpartition("/")[0]
        label = labels.get(folder)
        if label or (label == () and not need_labels and (audio is tree.clips or AUDIO_SUFFIX.search(path))):
            rows.paths.append(path)
            rows.labels.append(label)
            if splits:
                rows.columns[column].append(splits[inside[folder][0]])
        else:
            outside.append(path)
    if not rows.paths:
        raise DataError(
            f"{root} has no labels for its {len(outside):,} files ({printable(some(outside, 3))}); "
            "put them in one folder per class, name a label table as SOURCE, or take labels from their "
            "names with --pattern '(?P<label>...)'. For features alone, use augkit extract"
        )

    lists = {} if splits else _split_lists(top, tree)
    if lists:
        listed = {
            top + path.replace("\\", "/"): split
            for file, split in lists.items()
            for cells in read_table(root / file, set()).columns
            for path in cells
        }
        rows.columns["split"] = [listed.get(path, "train") for path in rows.paths]

    classes = {labels[folder] for folder in folders if labels.get(folder)}
    layout = "class folders" if classes else "audio files"
    layout += f" under {', '.join(sorted(splits))}" if splits else ""
    layout += f" with {', '.join(lists)}" if lists else ""
    reading = Reading(root, layout + (f" in {printable(top)}" if top else ""), rows)
    reading.empty_classes = [name for folder in tree.empty_folders for name in labels.get(folder, ())]
    reading.leave_out("they lie in no class folder", outside)
    reading.notices += report("not taken as audio", [file for file in tree.sidecars if file not in lists])
    reading.notices += report(
        "links not followed, as they lead to a folder already read", tree.repeated_folders
    )
    if need_labels and len(classes) == 1:
        text = (
            f"the only class is the folder {printable(rows.labels[0][0])!r}; if the labels are in the file "
            "names, pass --pattern '(?P<label>...)'"
        )
        reading.notices.append(Notice(text, "one-class"))
    return reading


def leave_out_unnamed(reading: Reading, root: Path, tree: Tree, *, guessed: bool = False) -> None:
    """Name the audio under `root` that its label files leave out.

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


def _wrapper(paths: list[str]) -> str:
    """The folders, such as an archive's "data/", that hold all of the sorted `paths` above their classes."""
    top = ""
    while paths:
        name, slash, _ = paths[0][len(top) :].partition("/")
        inner = top + name + slash
        if not slash or split_names([name]) or not paths[-1].startswith(inner):
            break
        if any("/" not in path[len(inner) :] for path in paths):
            break
        top = inner
    return top


def _split_lists(top: str, tree: Tree) -> dict[str, str]:
    """The files that list held-out clips, as Speech Commands' testing_list.txt does, with their splits."""
    named = {
        file[len(top) :].removesuffix("_list.txt"): file
        for file in tree.sidecars
        if file.endswith("_list.txt")
    }
    return {named[name]: split for name, split in sorted(split_names(named).items(), reverse=True)}


def _split_folders(folders: list[list[str]]) -> dict[str, str]:
    """The top folders that are splits or folds. Beside "car" and "bus", a "train" of clips is a class."""
    tops = {names[0] for names in folders}
    if len(tops) > 1 and all(re.fullmatch(r"fold[ _-]?\d+", top, re.IGNORECASE) for top in tops):
        return {top: top[4:].strip(" _-") for top in tops}
    splits = split_names(tops)
    nested = any(len(names) > 1 and splits.get(names[0]) == "train" for names in folders)
    if len(set(splits.values())) > 1:
        return splits if nested or len(splits) == len(tops) else {}
    return splits if len(splits) == len(tops) and any(len(names) > 1 for names in folders) else {}
