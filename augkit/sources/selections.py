"""Labelled stretches of long recordings, as Audacity and Raven export them."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path
from posixpath import dirname

from augkit.audio.files import AUDIO_SUFFIX, name_of, shared_parts, stem_of
from augkit.errors import DataError, some
from augkit.sources.columns import find_column, header_names, no_column, usual_columns
from augkit.sources.locate import keep_found, locate, rebase
from augkit.sources.rows import Reading, Rows, join_rows, report
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import label_sets, numbers
from augkit.tables.read import read_table
from augkit.tables.table import Table
from augkit.tables.words import is_number, name_key

_RAVEN_TIMES = ("begintimes", "endtimes")
#: Raven's own columns: its bookkeeping, and measurements, whose names end in a unit.
_RAVEN_OWN = re.compile(
    r"selection|view|channel|(begin|end) (file|path|date|clock|hour).*|.*\)", re.IGNORECASE
)
#: What may follow a recording's stem in the name of its label file. "rec_2.txt" is not about rec.wav.
_AFTER_STEM = re.compile(r"\.(?!\d)|[_ -]+(?=label|annot|selection|table|audacity|raven)")


def selection_format(table: Table) -> str | None:
    """The program whose labels a table holds, "Raven" or "Audacity", if it is either."""
    if set(_RAVEN_TIMES) <= set(map(name_key, table.names)) and not _has_paths(table):
        return "Raven"
    if len(table.columns) != 3 or _has_paths(table):
        return None
    if table.has_header:  # added in a spreadsheet
        timed = usual_columns(table.names, "start") + usual_columns(table.names, "end") == [0, 1]
    else:
        timed = all(any(map(is_number, cells)) for cells in table.columns[:2])
    return "Audacity" if timed else None


def pair_with_audio(label_files: list[str], clips: list[str]) -> dict[str, list[str]]:
    """For each label file, the recordings with the longest stem that its name starts with.

    So rec.txt, rec_labels.txt and rec.Table.1.selections.txt all label rec.wav. Of several such
    recordings, those nearest to the label file count.
    """
    by_stem, by_place = defaultdict(list), defaultdict(list)
    for path in filter(AUDIO_SUFFIX.search, clips):
        stem = stem_of(path).casefold()
        by_stem[stem].append(path)
        by_place[dirname(path), stem].append(path)
    pairs = {}
    for file in label_files:
        name = name_of(file).casefold()
        stems = [name[: cut.start()] for cut in _AFTER_STEM.finditer(name) if name[: cut.start()] in by_stem]
        found = (by_place.get((dirname(file), stems[-1])) or by_stem[stems[-1]]) if stems else []
        nearness = [_nearness(file, path) for path in found]
        best = max(nearness, default=None)
        pairs[file] = [path for path, near in zip(found, nearness, strict=True) if near == best]
    return pairs


def read_selections(
    root: Path, folder: Path, pairs: dict[str, list[str]], settings: SourceSettings
) -> Reading:
    """Read the label files under `root` that `pairs` gives recordings under `folder`."""
    reading = Reading(root, "", Rows([], []), rows_add_up=True)
    tables, formats, others, passed_over = [], set(), [], []
    for file, recordings in pairs.items():
        table = read_table(root / file, header_names(settings))
        kind = selection_format(table)
        if kind is None:
            others += [file] if table.lines else []
            continue
        formats.add(kind)
        rows = _raven_rows(table, settings) if kind == "Raven" else _audacity_rows(table)
        usable = [labels and a != b for labels, a, b in zip(rows.labels, rows.starts, rows.ends, strict=True)]
        passed_over += [rows.place(row) for row, fine in enumerate(usable) if not fine]
        rows = rows.where(usable)
        if any(rows.paths):
            rows.paths = [name_of(path.replace("\\", "/")) for path in rows.paths]
            own = {name_of(path): path for path in recordings}
        elif len(recordings) > 1:
            raise DataError(f"{table.file} could label any of {some(recordings)}; pass --audio-root FOLDER")
        else:
            own = {stem_of(file) + ".*": recordings[0] if recordings else ""}
            rows.paths = list(own) * len(rows.paths)
        tables.append((rows, own))

    # One search serves all the tables, since each search lists the whole folder.
    names = sorted({name for rows, own in tables for name in rows.paths if name not in own})
    located = dict(zip(names, locate(names, folder)[1], strict=True)) if names else {}
    parts = [
        keep_found(
            rows, [own.get(name) or located.get(name, "") for name in rows.paths], folder, reading.missing
        )
        for rows, own in tables
    ]
    if not any(part.paths for part in parts):
        raise DataError(
            f"{root}: no labelled stretch of audio in {some(list(pairs))}. A label file's name must "
            "start with its recording's, as rec.txt does for rec.wav; pass --audio-root if that is elsewhere"
        )
    reading.root = rebase(parts, [folder] * len(parts), root)
    reading.rows = join_rows(parts)
    reading.layout = f"{' and '.join(sorted(formats))} selections"
    reading.leave_out("they have no label or no length", passed_over)
    reading.notices += report("not Audacity or Raven labels", others)
    return reading


def _nearness(file: str, recording: str) -> tuple[int, int]:
    ours, theirs = file.split("/")[:-1], recording.split("/")[:-1]
    return shared_parts(ours, theirs), -len(set(ours) ^ set(theirs))


def _has_paths(table: Table) -> bool:
    """Whether the table names its own audio, as one of paths and labels does."""
    if table.has_header:
        return bool(usual_columns(table.names, "path"))
    return any(AUDIO_SUFFIX.search(cells[0]) for cells in table.columns)


def _audacity_rows(table: Table) -> Rows:
    # A line that starts with a backslash gives the frequencies of the selection above it.
    timed = [not cell.startswith("\\") for cell in table.columns[0]]
    columns = [list(compress(cells, timed)) for cells in table.columns]
    table = replace(
        table, names=["start", "end", "label"], columns=columns, lines=list(compress(table.lines, timed))
    )
    return _rows(table, 0, 1, 2)


def _raven_rows(table: Table, settings: SourceSettings) -> Rows:
    keys = list(map(name_key, table.names))
    users = [at for at, name in enumerate(table.names) if not _RAVEN_OWN.fullmatch(name)]
    label = find_column(table.file, table.names, "label", settings.label_column)
    if label is None and len(users) != 1:
        raise no_column(table.file, [table.names[at] for at in users] or table.names, "label")
    label = users[0] if label is None else label
    rows = _rows(table, keys.index(_RAVEN_TIMES[0]), keys.index(_RAVEN_TIMES[1]), label)
    rows.columns = {table.names[at]: table.columns[at] for at in users if at != label}

    # A table over several files counts time from the first, and gives each selection's place in its own.
    for key in ("beginpath", "beginfile"):
        if key in keys:
            rows.paths = table.columns[keys.index(key)]
    if "fileoffsets" in keys and any(rows.paths):
        offsets = numbers(table, keys.index("fileoffsets"))
        rows.ends = [round(at + b - a, 9) for at, a, b in zip(offsets, rows.starts, rows.ends, strict=True)]
        rows.starts = offsets
    elif len(set(rows.paths)) > 1:
        raise DataError(
            f"{table.file} covers several recordings but does not say where in each a selection lies; "
            "add Raven's File Offset measurement and export it again"
        )
    return rows


def _rows(table: Table, start: int, end: int, label: int) -> Rows:
    size = len(table.lines)
    return Rows(
        [""] * size,
        label_sets(table.columns[label]),
        starts=numbers(table, start),
        ends=numbers(table, end),
        files=[table.file] * size,
        lines=table.lines,
    )
