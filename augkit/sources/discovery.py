"""Looks through a folder's listing for the files that hold its labels."""

import re
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree, list_folder, name_of, stem_of
from augkit.errors import DataError, some
from augkit.sources.columns import header_names, usual_columns
from augkit.sources.layouts import AUDIOFOLDER, LAYOUTS, Home, Layout, layout_of
from augkit.sources.selections import pair_with_audio, selection_format
from augkit.sources.settings import SourceSettings
from augkit.sources.split_names import split_names
from augkit.tables.read import TABLE_SUFFIXES, read_table
from augkit.tables.table import Table
from augkit.tables.words import name_key

#: A folder may hold a file beside every clip. So many of them tell what they are.
_GLANCES = 30


def glance(file: Path, settings: SourceSettings) -> Table:
    """A table's header and first rows."""
    return read_table(file, header_names(settings), most_rows=100)


def known_layout(root: Path, settings: SourceSettings) -> tuple[list[Home], Layout] | None:
    """The tables and the layout of a public data set, if `root` is its top folder."""
    for layout in LAYOUTS:
        homes = [
            home._replace(glob=file.relative_to(root).as_posix())
            for home in layout.homes
            for file in sorted(root.glob(home.glob))
        ]
        if homes and homes[0].split in ("", "train") and layout.fits(glance(root / homes[0].glob, settings)):
            return (homes if homes[0].split else homes[:1]), layout
    return None


def has_class_folders(tree: Tree) -> bool:
    """Whether the clips lie in several folders that could be classes."""
    folders = {path.rpartition("/")[0] for path in tree.clips} - {""}
    return sum(not split_names([name_of(folder)]) for folder in folders) > 1


def tables_in(root: Path, tree: Tree, settings: SourceSettings) -> dict[str, Table]:
    """A glance at each table that names audio files. Tables among the clips of a class do not count."""
    class_folders = {path.rpartition("/")[0] for path in tree.clips} - {""}
    if len(class_folders) < 2:
        class_folders = set()
    files = [
        path
        for path in tree.sidecars
        if path.lower().endswith(TABLE_SUFFIXES if class_folders else (*TABLE_SUFFIXES, ".txt"))
        and (stem_of(path) == "metadata" or path.rpartition("/")[0] not in class_folders)
    ]
    tables = {}
    files.sort(key=lambda path: (path.endswith(".txt"), path.count("/")))
    for file in files[:_GLANCES] + [path for path in files[_GLANCES:] if stem_of(path) == "metadata"]:
        try:
            table = glance(root / file, settings)
        except DataError as error:
            if file.lower().endswith(".txt"):  # most are notes or transcripts, in any encoding
                continue
            raise DataError(f"{error}. If it does not hold the labels, pass --layout folders") from error
        named = settings.path_column or usual_columns(table.names, "path")
        if table.lines and (named or any(AUDIO_SUFFIX.search(cells[0]) for cells in table.columns)):
            tables[file] = table
    return {file: table for file, table in tables.items() if not selection_format(table)}


def has_labels(table: Table, settings: SourceSettings) -> bool:
    """Whether a table has a column of labels."""
    if settings.label_column:
        return name_key(settings.label_column) in map(name_key, table.names)
    return bool(usual_columns(table.names, "label")) or (not table.has_header and len(table.names) == 2)


def homes_of(root: Path, tables: dict[str, Table]) -> tuple[list[Home], Layout]:
    """The only table, or one for each split: train.csv and test.csv, or train/metadata.csv and the like."""
    layout = layout_of(next(iter(tables.values())))
    words = {file: [*re.split(r"[-_. ]", stem_of(file)), *file.split("/")[-2::-1]] for file in tables}
    splits = split_names({word for found in words.values() for word in found})
    folders = split_names(sorted(entry.name for entry in list_folder(root) if entry.is_dir()))
    folder_of = {split: folder for folder, split in folders.items()}
    homes = []
    for file, found in words.items():
        split = next((splits[word] for word in found if word in splits), "")
        homes.append(Home(file, file.rpartition("/")[0] or folder_of.get(split, ""), split))
    if len(homes) > max(1, len({home.split for home in homes} - {""})) and layout is not AUDIOFOLDER:
        raise DataError(
            f"{root} has several label tables: {some(list(tables), 10)}; name one as SOURCE, "
            "or pass --layout folders to label by folder names"
        )
    return homes, layout


def selections_in(root: Path, tree: Tree, clips: list[str], settings: SourceSettings) -> dict[str, list[str]]:
    """The folder's Audacity or Raven files, if they are its labels, with their recordings among `clips`."""
    texts = [path for path in tree.sidecars if path.lower().endswith((".txt", ".csv", ".tsv"))]
    pairs = pair_with_audio(texts, clips) if texts else {}

    def format_of(file: str) -> str | None:
        try:
            return selection_format(glance(root / file, settings))
        except DataError:  # a note or a transcript, in any encoding
            return None

    # Any log has columns of numbers, so Audacity's are a sign only where a recording goes with them.
    likely = sorted(texts, key=lambda file: not pairs[file])[:_GLANCES]
    signs = (format_of(file) in (("Audacity", "Raven") if pairs[file] else ("Raven",)) for file in likely)
    if not settings.layout and not any(signs):
        return {}
    return {file: found for file, found in pairs.items() if found or format_of(file)}
