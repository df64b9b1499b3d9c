"""Works out which layout a folder or file has, and reads it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree, is_sidecar, list_folder, only_folder, walk
from augkit.errors import DataError, UsageError, some
from augkit.seld.labels import event_names
from augkit.sources import discovery
from augkit.sources.assembly.assemble import assemble
from augkit.sources.catalog import Catalog
from augkit.sources.columns.names import is_none
from augkit.sources.layouts import exports
from augkit.sources.layouts.folders import has_class_folders, read_folders
from augkit.sources.layouts.label_tables import read_tables
from augkit.sources.layouts.left_out import leave_out_unnamed
from augkit.sources.layouts.public_paths import read_named_set
from augkit.sources.layouts.public_seld import find_seld_set, read_seld_set
from augkit.sources.layouts.public_tables import LAYOUTS, LabelFile, Layout, layout_of
from augkit.sources.layouts.selections import pair_with_audio, read_selections, selection_format
from augkit.sources.layouts.sheets import glance
from augkit.sources.layouts.side_tables import add_side_tables
from augkit.sources.paths.locate import audio_folder, rebase
from augkit.sources.paths.pattern import pattern_gives, require_spelt_right
from augkit.sources.rows import LabelRows, Reading, printable, report
from augkit.sources.settings import SourceSettings
from augkit.tables.table import Table

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz")


def read_source(
    source: Path, settings: SourceSettings, *, skip: Path | None = None, labelled: bool = True
) -> Catalog:
    """List the clips of a folder, a label file or one audio file. No audio is opened.

    Parameters
    ----------
    source : Path
    settings : SourceSettings
    skip : Path, optional
        The output folder, which is never searched for audio.
    labelled : bool
        If false, labels are used where they are recognised, but clips need none.
    """
    if not os.path.exists(source):
        raise UsageError(f"{printable(str(source))} does not exist; name a folder of audio or a label file")
    if settings.pattern:
        columns = settings.group_column, settings.fold_column, settings.split_column
        require_spelt_right(settings.pattern, list(filter(None, columns)))
    source = Path(os.path.abspath(source))
    # An archive often unpacks into one more folder.
    unpacked = only_folder(source, skip) or source
    top = None if settings.layout else find_seld_set(source) or find_seld_set(unpacked)
    if top and (catalog := read_seld_set(top, source, settings, labelled=labelled)):
        return catalog
    reader = _Reader(settings, skip, need_labels=not pattern_gives(settings.pattern, "label") and labelled)
    folder = source.parent if source.name == exports.METADATA else source
    export = exports.find_export(folder) if folder.is_dir() else None
    if export and not (settings.layout or settings.label_column or settings.path_column):
        reading = exports.read_export(export, folder)
        leave_out_unnamed(reading, folder, walk(folder, skip))
        return exports.with_exported_events(assemble(reading, settings, labelled=labelled), export)
    reading = reader.folder(source, unpacked) if source.is_dir() else reader.file(source)
    _refuse_unused_options(reading, settings)
    if export and reading.root == folder:
        exports.add_lineage(reading, export)
    return assemble(reading, settings, labelled=labelled)


def _refuse_unused_options(reading: Reading, settings: SourceSettings) -> None:
    for name in (
        () if reading.rows.files else ("audio_root", "sheet", "start_column", "end_column", "annotator")
    ):
        if getattr(settings, name) and not is_none(getattr(settings, name)):
            raise UsageError(
                f"{settings.spell(name)} is for label files, but {reading.root} is read as {reading.layout}; "
                "drop it, or name a label file as SOURCE"
            )


@dataclass(frozen=True)
class _Reader:
    settings: SourceSettings
    skip: Path | None
    need_labels: bool

    def file(self, file: Path) -> Reading:
        if not file.is_file():
            raise UsageError(f"{file} is not a regular file; save the labels to one and name that")
        if file.suffix.lower() in (".numbers", ".xlsb"):
            raise DataError(
                f"{file} is a workbook of another kind; save it for Excel, as .xlsx, and name that"
            )
        if file.suffix.lower() in _ARCHIVE_SUFFIXES:
            raise DataError(f"{file} is an archive; unpack it and name the folder")
        if AUDIO_SUFFIX.search(file.name) or not (self.need_labels or is_sidecar(file.name)):
            if self.need_labels:
                raise UsageError(
                    f"{file} is one clip without a label; name a folder of class folders or a label file, "
                    "or use augkit extract for features alone"
                )
            return Reading(file.parent, "one audio file", LabelRows([file.name], [()]))
        table = glance(file, self.settings)
        plain = self.settings.layout or self.settings.path_column
        if self.settings.layout == "selections" or (not plain and selection_format(table)):
            return self._selection_file(file)
        if event_names(table) is not None:
            raise DataError(
                f"{file} holds SELD labels; put it in a folder metadata_dev, beside foa_dev or mic_dev"
            )
        for layout in LAYOUTS:
            for known in sorted(layout.files, key=lambda known: -known.glob.count("/")):
                if file.match(known.glob) and layout.fits(table):
                    root = file.parents[known.glob.count("/")]
                    return self._tables(
                        root, [LabelFile(file.relative_to(root).as_posix(), known.audio)], layout
                    )
        reading = self._tables(file.parent, [LabelFile(file.name)], layout_of(table))
        tables, reading.split_lists = discovery.beside(file, reading.rows.paths, self.settings)
        add_side_tables(reading, file.parent, tables, self.settings)
        return reading

    def folder(self, root: Path, unpacked: Path) -> Reading:
        settings = self.settings
        wanted = settings.layout or ("table" if settings.path_column else None)
        tree = walk(root, self.skip)
        if wanted in (None, "table") and (reading := self._public_set(root, unpacked, tree)):
            return reading

        tables = discovery.tables_in(root, tree, settings) if wanted in (None, "table") else {}
        with_labels = {file: table for file, table in tables.items() if discovery.has_labels(table, settings)}
        side_tables = [file for file in tables if file not in with_labels]
        if not (wanted or settings.label_column):
            tables = discovery.without_split_lists(tables, tree, settings)
        folder = audio_folder(root, settings) or root
        clips = tree.clips if folder == root or with_labels else walk(folder, self.skip).clips
        if with_labels:
            reading = self._found_tables(root, with_labels)
        elif wanted in (None, "selections") and (
            pairs := discovery.selections_in(root, tree, clips, settings)
        ):
            reading = read_selections(root, folder, pairs, settings, self.skip)
        elif named := not wanted and read_named_set(root, tree, settings, need_labels=self.need_labels):
            add_side_tables(named, root, side_tables, settings)
            return named
        elif tables and (wanted or settings.label_column or not has_class_folders(tree)):
            reading, side_tables = self._found_tables(root, tables), []
        else:
            discovery.refuse_rival_columns(root, tables, settings)
            return self._class_folders(root, tree, wanted, side_tables)
        leave_out_unnamed(reading, root, tree, guessed=not (wanted or settings.label_column))
        add_side_tables(reading, root, side_tables, settings)
        return reading

    def _public_set(self, root: Path, unpacked: Path, tree: Tree) -> Reading | None:
        for top in dict.fromkeys([root, unpacked, only_folder(unpacked, self.skip) or root]):
            if known := discovery.known_layout(top, self.settings):
                reading = self._tables(top, *known)
                if reading.root == top != root:
                    reading.root = rebase([reading.rows], [top], root)
                    prefix, clips = top.relative_to(root).as_posix() + "/", set(tree.clips)
                    for names in reading.left_out.values():
                        names[:] = [prefix + name if prefix + name in clips else name for name in names]
                leave_out_unnamed(reading, root, tree)
                return reading
        return None

    def _tables(self, root: Path, files: list[LabelFile], layout: Layout) -> Reading:
        return read_tables(root, files, layout, self.settings, need_labels=self.need_labels, skip=self.skip)

    def _found_tables(self, root: Path, tables: dict[str, Table]) -> Reading:
        files, layout = discovery.label_files(root, tables)
        reading = self._tables(root, files, layout)
        reading.leave_out("they are of no split", sorted(tables.keys() - {file.glob for file in files}))
        reading.leave_out("they were not downloaded", discovery.absent_shards(tables))
        return reading

    def _selection_file(self, file: Path) -> Reading:
        folder = audio_folder(file.parent, self.settings) or file.parent
        pairs = pair_with_audio([file.name], [entry.name for entry in list_folder(folder)])
        if not pairs[file.name]:
            pairs = pair_with_audio([file.name], walk(folder, self.skip).clips)
        reading = read_selections(file.parent, folder, pairs, self.settings, self.skip)
        return replace(reading, layout=f"{reading.layout} ({file.name})")

    def _class_folders(self, root: Path, tree: Tree, wanted: str | None, tables: list[str]) -> Reading:
        if wanted in ("table", "selections") or self.settings.label_column:
            raise DataError(f"no label {wanted or 'table'} found in {root}; name the label file as SOURCE")
        if not tree.clips:
            hint = f" (it has {printable(some(tree.sidecars, 3))})" if tree.sidecars else ""
            raise DataError(f"no audio found in {root}{hint}; name a folder of class folders or a label file")
        reading = read_folders(root, tree, self.settings, need_labels=self.need_labels)
        add_side_tables(reading, root, tables, self.settings)
        used = {*tables, *(file.relative_to(root).as_posix() for file in reading.split_lists)}
        reading.notices += report("not taken as audio", sorted(set(tree.sidecars) - used))
        return reading
