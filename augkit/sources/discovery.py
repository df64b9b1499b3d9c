"""Looks through a folder's listing for the files that hold its labels."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from posixpath import dirname

from augkit.audio.files import Tree, is_sidecar, list_folder, name_of, stem_of
from augkit.errors import AugkitError, DataError, some
from augkit.sources.columns.class_columns import class_columns, is_opensoundscape
from augkit.sources.columns.names import names_clips, usual_columns, with_ids_as_paths
from augkit.sources.layouts.folders import has_class_folders
from augkit.sources.layouts.label_studio import is_label_studio
from augkit.sources.layouts.public_tables import (
    AUDIOFOLDER,
    LAYOUTS,
    PLAIN_TABLE,
    LabelFile,
    Layout,
    layout_of,
)
from augkit.sources.layouts.selections import pair_with_audio, selection_format
from augkit.sources.layouts.sheets import glance
from augkit.sources.paths.pattern import pattern_gives
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.lists import list_files
from augkit.sources.splits.names import FOLD, are_splits, splits_in_names
from augkit.tables.read import TABLE_SUFFIXES
from augkit.tables.table import Table
from augkit.tables.words import name_key
from augkit.tables.workbook import WORKBOOK_SUFFIXES

#: A folder may hold a file beside every clip. So many of them tell what they are.
_GLANCES = 30
_SHARD = re.compile(r"(.*)-(\d{5})-of-(\d{5})")


def known_layout(root: Path, settings: SourceSettings) -> tuple[list[LabelFile], Layout] | None:
    """The tables and the layout of a public data set, if `root` is its top folder."""
    for layout in LAYOUTS:
        files = [
            known._replace(glob=file.relative_to(root).as_posix())
            for known in layout.files
            for file in sorted(root.glob(known.glob))
        ]
        if files and files[0].split in ("", "train") and layout.fits(glance(root / files[0].glob, settings)):
            return (files if files[0].split and len(files) > 1 else [files[0]._replace(split="")]), layout
    return None


def tables_in(root: Path, tree: Tree, settings: SourceSettings) -> dict[str, Table]:
    """A glance at each table that names audio files. Tables among the clips of a class do not count."""
    class_folders = {dirname(path) for path in tree.clips} - {""}
    if len(class_folders) < 2:
        class_folders = set()
    clips = tree.clips if any(path.endswith(".json") for path in tree.sidecars) else ()
    own_notes = {f"{name}.json" for path in clips for name in (path, path.rpartition(".")[0])}
    files = [
        path
        for path in tree.sidecars
        if path.lower().endswith(TABLE_SUFFIXES if class_folders else (*TABLE_SUFFIXES, ".txt"))
        and (stem_of(path) == "metadata" or dirname(path) not in class_folders)
        and path not in own_notes
        and stem_of(path) != "sample_submission"  # Kaggle's, whose labels are made up
    ]
    files.sort(key=lambda path: (path.endswith((".txt", ".json")), path.count("/")))
    many = [path for path in files[_GLANCES:] if stem_of(path) == "metadata" or path.endswith(".parquet")]
    tables = {}
    for file in files[:_GLANCES] + many:
        try:
            table = glance(root / file, settings)
        except AugkitError as error:
            # Most such files are notes, transcripts or settings, in any encoding.
            note = file.lower().endswith((".txt", ".json")) and isinstance(error, DataError)
            # Class folders must not need an extra because a workbook lies beside them.
            optional = class_folders and not (settings.layout or settings.sheet or settings.label_column)
            if note or (optional and file.lower().endswith((".parquet", *WORKBOOK_SUFFIXES))):
                continue
            place = "" if isinstance(error, DataError) else f"{root / file}: "
            raise type(error)(
                f"{place}{error}. If it does not hold the labels, pass --layout folders"
            ) from error
        if layout_of(table) is PLAIN_TABLE and not settings.path_column:
            table = with_ids_as_paths(table, tree.clips)
        # One JSON object with a path is more often a program's settings than a table.
        rows = len(table.lines) > file.endswith(".json") or is_label_studio(table)
        if rows and (names_clips(table, settings) or layout_of(table) is not PLAIN_TABLE):
            tables[file] = table
    found = {
        file: table for file, table in tables.items() if settings.path_column or not selection_format(table)
    }
    # Notes and logs start their lines with the names of clips too.
    return {file: table for file, table in found.items() if table.delimiter != " "} or found


def beside(file: Path, clips: list[str], settings: SourceSettings) -> tuple[list[str], list[Path]]:
    """The tables without labels that lie beside a label file, and the lists of splits there."""
    names = sorted(entry.name for entry in list_folder(file.parent) if is_sidecar(entry.name))
    tree = Tree(clips, [name for name in names if not name.startswith((".", "~$"))])
    lists, tables = list_files(tree), []
    if file.name in lists:  # Beside a train.csv that holds labels, a test.csv names other audio.
        return [], []
    others = [name for name in tree.sidecars if name != file.name and name.lower().endswith(TABLE_SUFFIXES)]
    for name in others[:_GLANCES]:
        with suppress(AugkitError):  # Only the label file was asked for.
            table = with_ids_as_paths(glance(file.parent / name, settings), clips)
            if has_labels(table, settings) or class_columns(table, settings):
                lists = [other for other in lists if other != name]
            elif names_clips(table):
                tables.append(name)
    return tables, [file.parent / name for name in lists]


def without_split_lists(tables: dict[str, Table], tree: Tree, settings: SourceSettings) -> dict[str, Table]:
    """Files such as testing_list.txt only hold clips out, unless nothing else lists the training clips."""
    lists = [file for file in list_files(tree) if file in tables and not has_labels(tables[file], settings)]
    if not has_class_folders(tree) and "train" in splits_in_names(lists).values():
        return tables
    return {file: table for file, table in tables.items() if file not in lists}


def has_labels(table: Table, settings: SourceSettings) -> bool:
    """Whether a table plainly has labels."""
    if is_label_studio(table) or (settings.label_column and class_columns(table, settings)):
        return True
    if settings.label_column:
        return (
            name_key(settings.label_column) in map(name_key, table.names)
            or name_key(settings.label_column) == "sheet"
        )
    named = layout_of(table).named(table).names
    unnamed_pair = not table.has_header and len(table.names) == 2 and not any(map(are_splits, table.columns))
    by_class = is_opensoundscape(table) and class_columns(table, settings)
    unnamed_pair = unnamed_pair and not pattern_gives(settings.pattern, "label")
    return bool(usual_columns(named, "label") or table.class_columns or unnamed_pair or by_class)


def refuse_rival_columns(root: Path, tables: dict[str, Table], settings: SourceSettings) -> None:
    """Columns of 0 and 1 beside class folders may be the classes, or only notes on the clips."""
    for file, table in tables.items():
        if columns := class_columns(table, settings):
            names = some([table.names[at] for at in columns])
            raise DataError(
                f"{root} has both folders and {file}, whose columns {names} could be the classes; "
                "pass --layout folders or --layout table"
            )


def label_files(root: Path, tables: dict[str, Table]) -> tuple[list[LabelFile], Layout]:
    """The only table, or one for each split: train.csv and test.csv, or train/metadata.csv and the like.

    Parquet files come in shards, so one split may have any number of them. Beside the shards of a training
    split, those of no split, such as Common Voice's "other", are not read.
    """
    layout = layout_of(next(iter(tables.values())))
    shards = all(file.lower().endswith(".parquet") for file in tables)
    splits = splits_in_names(tables) if shards or len(tables) > 1 else {}
    folders = splits_in_names(sorted(entry.name for entry in list_folder(root) if entry.is_dir()))
    folders_of, places = defaultdict(list), defaultdict(set)
    for folder, split in folders.items():
        folders_of[split].append(folder)
    files = []
    for file in splits if shards and "train" in splits.values() else tables:
        split = splits.get(file, "")
        audio = folders_of[split or splits_in_names([file]).get(file, "")]
        if split and (fold := FOLD.search(file)):
            split = f"fold{fold[1]}/{split}"
        files.append(LabelFile(file, dirname(file) or (audio[0] if len(audio) == 1 else ""), split))
        places[split].add(_configuration(file) if shards else file)
    rivals = layout is not AUDIOFOLDER and any(len(found) > 1 for found in places.values())
    if rivals or ("" in places and len(places) > 1):
        names = sorted({place or "." for own in places.values() for place in own}) if rivals else list(tables)
        raise DataError(
            f"{root} has several label tables: {some(names, 10)}; name one as SOURCE, "
            "or pass --layout folders to label by folder names"
        )
    return files, layout


def _configuration(shard: str) -> str:
    """A shard's folder, or the one above if that is a split's, such as test.clean."""
    folder = dirname(shard)
    return dirname(folder) if splits_in_names([name_of(folder)]) else folder


def absent_shards(files: Collection[str]) -> list[str]:
    """The shards that names such as train-00001-of-00004.parquet promise, and `files` lacks."""
    present = {match.groups() for match in map(_SHARD.match, files) if match}
    series = sorted({(start, count) for start, _, count in present})
    promised = ((start, f"{n:05}", count) for start, count in series for n in range(int(count)))
    return ["{}-{}-of-{}".format(*shard) for shard in promised if shard not in present]


def selections_in(root: Path, tree: Tree, clips: list[str], settings: SourceSettings) -> dict[str, list[str]]:
    """The folder's files of selections, if they are its labels, with their recordings among `clips`."""
    texts = [
        path for path in tree.sidecars if path.lower().endswith((".txt", ".csv", ".tsv", *WORKBOOK_SUFFIXES))
    ]
    pairs = pair_with_audio(texts, clips) if texts else {}

    def format_of(file: str) -> str | None:
        try:
            return selection_format(glance(root / file, settings))
        except AugkitError:  # a note or a transcript, in any encoding
            return None

    # Any log has columns of numbers, so Audacity's are a sign only where a recording goes with them.
    likely = sorted(texts, key=lambda file: not pairs[file])[:_GLANCES]
    signs = (kind and (pairs[file] or kind != "Audacity") for file in likely for kind in [format_of(file)])
    if not settings.layout and not any(signs):
        return {}
    return {file: found for file, found in pairs.items() if found or format_of(file)}
