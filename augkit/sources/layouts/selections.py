"""Labelled stretches of long recordings, as Audacity, Raven and BirdNET export them."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from posixpath import dirname

from augkit.audio.files import AUDIO_SUFFIX, name_of, shared_parts, stem_of, walk
from augkit.errors import DataError, some
from augkit.sources.columns.names import find_column, names_clips, no_column, usual_columns
from augkit.sources.columns.times import add_times, in_samples
from augkit.sources.layouts.sheets import label_sheets
from augkit.sources.paths.elsewhere import find_recordings
from augkit.sources.paths.locate import keep_found, rebase
from augkit.sources.rows import LabelRows, Reading, join_rows, report
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import label_sets, numbers, require_labels
from augkit.tables.table import Table
from augkit.tables.words import is_number, name_key

_RAVEN_TIMES = ("begintimes", "endtimes")
#: Raven's own columns: its bookkeeping, and measurements, whose names end in a unit.
_RAVEN_OWN = re.compile(
    r"selection|view|channel|(begin|end) (file|path|date|clock|hour).*|.*\)", re.IGNORECASE
)
#: The columns that say which recording a selection is in. The first that a table has counts.
_RECORDING_KEYS = ("beginpath", "filepath", "path", "beginfile", "infile", "file", "filename")
#: BirdNET writes this for a recording in which it heard nothing.
_NO_CALL = ("nocall",)
#: What may follow a recording's stem in the name of its label file. "rec_2.txt" is not about rec.wav.
_AFTER_STEM = re.compile(r"\.(?!\d)|[_ -]+(?=label|annot|selection|table|audacity|raven|birdnet)")


def selection_format(table: Table) -> str | None:
    """The program whose labels a table holds, "Raven", "BirdNET" or "Audacity", if it is one of them."""
    keys = set(map(name_key, table.names))
    timed = all(usual_columns(table.names, role) for role in ("start", "end"))
    if {"commonname", "confidence"} <= keys and (timed or {"infile", "offset", "duration"} <= keys):
        return "BirdNET"
    if keys >= set(_RAVEN_TIMES) and ("fileoffsets" in keys or not usual_columns(table.names, "path")):
        return "Raven"
    own = any(cells and {*map(stem_of, cells)} == {stem_of(table.file)} for cells in table.columns)
    if names_clips(table) and not (timed and own):  # Each recording may have a table that repeats its name.
        return None
    if table.has_header:  # added in a spreadsheet
        return (
            "Audacity" if timed and (len(table.names) == 3 or usual_columns(table.names, "label")) else None
        )
    if len(table.columns) < 3 or not all(any(map(is_number, cells)) for cells in table.columns[:2]):
        return None
    from_birdnet = len(table.columns) == 4 and "birdnet" in name_of(table.file).lower()
    return "BirdNET" if from_birdnet else "Audacity" if len(table.columns) == 3 else None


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
    root: Path, folder: Path, pairs: dict[str, list[str]], settings: SourceSettings, skip: Path | None = None
) -> Reading:
    """Read the label files under `root` that `pairs` gives recordings under `folder`."""
    reading = Reading(root, "", LabelRows([], []), rows_add_up=True)
    tables, formats, others, passed_over = [], set(), [], []
    likely = defaultdict[str, list[str]](list)
    for file, recordings in pairs.items():
        for table in label_sheets(root / file, settings, reading.notices):
            kind = selection_format(table)
            if kind is None:
                others += [file] if table.lines else []
                continue
            formats.add(kind)
            rows = _table_rows(table, kind, settings)
            fields = zip(rows.labels, rows.starts, rows.ends, strict=True)
            usable = [
                labels and a != b and (kind, labels) != ("BirdNET", _NO_CALL) for labels, a, b in fields
            ]
            passed_over += [rows.place(row) for row, fine in enumerate(usable) if not fine]
            rows = rows.where(usable)
            if any(rows.paths):
                # A bare name means the recording nearest to the table, whatever other tables mean by it.
                own = {name_of(path): path for path in recordings} if len(recordings) == 1 else {}
                for name in set(rows.paths):
                    likely[name] += recordings
            elif len(recordings) > 1 and rows.paths:
                raise DataError(
                    f"{table.file} could label any of {some(recordings)}; pass --audio-root FOLDER"
                )
            else:
                own = {stem_of(file) + ".*": recordings[0] if recordings else ""}
                rows.paths = list(own) * len(rows.paths)
            tables.append((rows, own, dirname(file)))

    # One search serves all the tables, since each search lists the whole folder.
    clips = cache(lambda: walk(folder, skip).clips)
    beside = cache(lambda: set(clips()))
    for rows, own, place in tables:
        bare = (name for name in set(rows.paths) - own.keys() if place and folder == root)
        own |= {name: f"{place}/{name}" for name in bare if f"{place}/{name}" in beside()}
    names = {name for rows, own, _ in tables for name in rows.paths if name not in own}
    located = find_recordings(sorted(names), folder, clips(), likely) if names else {}
    parts = [
        keep_found(
            rows, [own.get(name) or located.get(name, "") for name in rows.paths], folder, reading.missing
        )
        for rows, own, _ in tables
    ]
    if not any(part.paths for part in parts):
        absent = sorted({name for name, _ in reading.missing})
        raise DataError(
            f"{root}: no labelled stretch of audio in {some(list(pairs))}"
            + (f", as {some(absent, 3)} is not in {folder}" if absent else "")
            + ". A label file's name must start with its recording's, as rec.txt does for rec.wav; "
            "pass --audio-root if that is elsewhere"
        )
    reading.root = rebase(parts, [folder] * len(parts), root)
    reading.rows = join_rows(parts)
    if len(set(reading.rows.columns.get("Channel", ()))) == 1:  # Raven always writes it.
        del reading.rows.columns["Channel"]
    reading.layout = f"{' and '.join(sorted(formats))} selections"
    reading.leave_out("they have no label or no length", passed_over)
    reading.notices += report("not Audacity, Raven or BirdNET labels", others)
    return reading


def _nearness(file: str, recording: str) -> tuple[int, int]:
    ours, theirs = file.split("/")[:-1], recording.split("/")[:-1]
    return shared_parts(ours, theirs), -len(set(ours) ^ set(theirs))


def _table_rows(table: Table, kind: str, settings: SourceSettings) -> LabelRows:
    """The selections, with the paths that the table gives them, if it gives any."""
    if not table.has_header:
        table = replace(table, names=["start", "end", "label", "confidence"][: len(table.names)])
        if kind == "BirdNET":  # Its other tables call "Turdus merula, Eurasian Blackbird" by the second name.
            names = [cell.split(", ", 1)[-1] for cell in table.columns[2]]
            table = replace(table, columns=[*table.columns[:2], names, table.columns[3]])
    # In Audacity's files, a line with a backslash gives the frequencies of the selection above it.
    table = table.where([cell != "\\" for cell in table.columns[0]])
    size = len(table.lines)
    rows = LabelRows([""] * size, [()] * size, files=[table.file] * size, lines=table.lines)
    if not size:
        return rows
    used = add_times(rows, table, replace(settings, start_column=None, end_column=None))
    if in_samples(table, settings):
        raise DataError(
            f"{table.file} counts samples; add a column sample_rate, or give the times in seconds"
        )
    for row in (row for row in range(size) if math.isnan(rows.starts[row] + rows.ends[row])):
        raise DataError(f"{table.place(row)}: a selection needs both a start and an end")
    used |= _add_recordings(rows, table)
    users = [at for at, name in enumerate(table.names) if at not in used and not _RAVEN_OWN.fullmatch(name)]
    label = _label_column(table, kind, users, settings)
    require_labels(table, label)
    rows.labels = label_sets(table.columns[label])
    rows.columns = {table.names[at]: table.columns[at] for at in users if at != label}
    if kind == "Raven" and "Channel" in table.names:
        rows.columns["Channel"] = table.columns[table.names.index("Channel")]
    return rows


def _label_column(table: Table, kind: str, users: list[int], settings: SourceSettings) -> int:
    keys = list(map(name_key, table.names))
    if not settings.label_column and kind == "BirdNET" and "commonname" in keys:
        return keys.index("commonname")
    # Raven adds an Annotation column to every table, which stays empty if its user made another.
    filled = [at for at, cells in enumerate(table.columns) if any(cells) or settings.label_column]
    label = find_column(table.file, [table.names[at] for at in filled], "label", settings.label_column)
    if label is not None:
        return filled[label]
    likely = usual_columns(table.names, "label") or users
    if len(likely) != 1:
        raise no_column(table.file, [table.names[at] for at in users] or table.names, "label")
    return likely[0]


def _add_recordings(rows: LabelRows, table: Table) -> set[int]:
    """Give `rows` the recordings that the table names, and times within them. Returns the columns used."""
    at = {name_key(name): at for at, name in enumerate(table.names) if any(table.columns[at])}
    used = {at[key] for key in (*_RECORDING_KEYS, "indir", "folder") if key in at}
    key = next((key for key in _RECORDING_KEYS if key in at), "")
    if key:
        # BirdNET's table for Kaleidoscope spreads a path over three columns.
        parts = [table.columns[at[part]] for part in ("indir", "folder") if part in at and key == "infile"]
        rows.paths = [
            "/".join(filter(None, cells)) for cells in zip(*parts, table.columns[at[key]], strict=True)
        ]
    if "begintimes" not in at:
        return used

    # Raven counts time from the start of the first file, and gives each selection's place in its own apart.
    if "fileoffsets" in at:
        offsets = numbers(table, at["fileoffsets"])
        if not key and any(
            abs(offset - start) > 0.01 for offset, start in zip(offsets, rows.starts, strict=True)
        ):
            raise DataError(
                f"{table.file} covers several recordings but does not name them; "
                "add Raven's Begin File measurement and export it again"
            )
        if key:
            rows.ends = [
                round(at + b - a, 9) for at, a, b in zip(offsets, rows.starts, rows.ends, strict=True)
            ]
            rows.starts = offsets
    elif len(set(rows.paths)) > 1:
        raise DataError(
            f"{table.file} covers several recordings but does not say where in each a selection lies; "
            "add Raven's File Offset measurement and export it again"
        )
    return used
