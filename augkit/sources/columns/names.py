"""Finds the column that plays each role, by the names that people give it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from augkit.audio.files import AUDIO_SUFFIX, stem_of
from augkit.errors import DataError, UsageError, some, unknown_name
from augkit.sources.settings import SourceSettings
from augkit.tables.table import Table
from augkit.tables.words import name_key

#: So many rows tell what a table is.
GLANCE_ROWS = 100
#: For each role, ranks of names as `name_key` spells them. Two columns of one rank are ambiguous.
_NAMES = {
    "path": (
        "path filepath audiopath audiofilepath wavpath relativepath relpath fullpath",
        "file filename fname audio audiofile audiofilename wav wavfile wavfilename soundfile ytid",
    ),
    "folder": ("folder subfolder dir directory subdirectory foldername dirname",),
    "label": (
        "label labels class classes",
        "classname labelname classlabel category categories eventlabel eventlabels scenelabel primarylabel "
        "positivelabels",
        "species tag tags annotation event scene genre emotion",
        "target classid labelid",
    ),
    "group": ("group groupid",),
    "fold": (
        "fold kfold cvfold foldid",
        "folds foldno foldnr foldnum foldnumber foldidx foldindex stratfold",
    ),
    "split": ("split",),
    "start": (
        "start begin onset starttime begintime onsettime timestart tstart tmin startoffset segmentstart",
        "from t0 xmin startpos startposition clipstart segstart eventstart callstart labelstart",
    ),
    "end": (
        "end stop finish endtime stoptime offsettime timeend tend tmax endoffset segmentend",
        "offset",
        "to t1 xmax endpos endposition clipend segend eventend callend labelend",
    ),
    "duration": ("duration dur", "length"),
    "rate": ("samplerate samplingrate sr fs sampleratehz",),
}
_ID = re.compile(r".*(id|name|clip|sample|recording|key|utt|utterance|file)")
#: Names of a label column whose cells are lists.
PLURAL_LABELS = ("labels", "classes", "categories", "eventlabels", "positivelabels", "tags")
#: How a time column's name may end, for each unit. Times in seconds are preferred.
_UNITS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis milliseconds",
    "us": "us microseconds",
    "min": "min mins minutes",
    "samples": "sample samples samp sampleindex",
    "frames": "frame frames",
}


@cache
def _ranks(role: str) -> list[set[str]]:
    if role not in ("start", "end", "duration"):
        return [set(rank.split()) for rank in _NAMES[role]]
    endings = [["", *_UNITS["s"].split()], *(names.split() for unit, names in _UNITS.items() if unit != "s")]
    return [
        {name + joint + ending for name in rank.split() for joint in ("", "in") for ending in unit}
        for rank in _NAMES[role]
        for unit in endings
    ]


def time_unit(name: str) -> str:
    """The unit that a time column's name ends in, and "s" if it has none."""
    key = name_key(name)
    for role in ("start", "end", "duration"):
        for at, rank in enumerate(_ranks(role)):
            if key in rank:
                return list(_UNITS)[at % len(_UNITS)]
    last = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)[-1:]
    return next((unit for unit, names in _UNITS.items() if "".join(last).lower() in names.split()), "s")


_USUAL = {name for role in _NAMES for rank in _ranks(role) for name in rank}


def header_names(settings: SourceSettings) -> set[str]:
    """Every name that marks a row as the header."""
    given = (getattr(settings, f"{role}_column", None) or "" for role in _NAMES)
    return _USUAL | {name_key(name) for name in given if name and not name.isdigit() and not is_none(name)}


def is_none(name: str | None) -> bool:
    """Whether a column option turns its role off."""
    return name is not None and name_key(name) == "none"


def usual_columns(names: Sequence[str], role: str) -> list[int]:
    """The columns with the most usual name for a role."""
    keys = list(map(name_key, names))
    for rank in _ranks(role):
        if found := [at for at, key in enumerate(keys) if key in rank]:
            return found
    return []


def find_column(file: str, names: Sequence[str], role: str, given: str | None) -> int | None:
    """The column for a role: the one `given` by name, or else the one with a usual name, if any."""
    if given is None:
        found = usual_columns(names, role)
    else:
        found = [at for at, name in enumerate(names) if name == given.strip()]
        found = found or [at for at, name in enumerate(names) if name_key(name) == name_key(given)]
        if not found and not is_none(given):
            raise UsageError(f"{file}: {unknown_name(f'--{role}-column', given, names)}")
    if len(found) > 1:
        rivals = [names[at] for at in found]
        remedy = f"pass --{role}-column NAME" if len(set(rivals)) > 1 else "rename all but one"
        raise DataError(f"{file}: the {role} could be in any of the columns {some(rivals)}; {remedy}")
    return found[0] if found else None


def no_column(file: str, names: Sequence[str], role: str) -> DataError:
    """The error for a table in which no column plays a role that one must."""
    return DataError(
        f"{file}: no column is known to hold the {role}; pass --{role}-column with one of: {some(names, 40)}"
    )


def path_column(table: Table, given: str | None) -> int | None:
    """The column of paths: by its name, or else the only one that holds audio or names of audio files."""
    if given is None and len(table.audio_columns) > 1:
        rivals = some(table.audio_columns)
        raise DataError(f"{table.file}: the columns {rivals} all hold audio; pass --path-column NAME")
    if given is None and table.audio_columns:
        return table.names.index(table.audio_columns[0])
    audio = [at for at, cells in enumerate(table.columns) if any(map(AUDIO_SUFFIX.search, cells[:100]))]
    named = usual_columns(table.names, "path")
    if given is None and len(audio) == 1 and (not named or audio[0] in named):
        return audio[0]
    return find_column(table.file, table.names, "path", given)


def with_ids_as_paths(table: Table, clips: Sequence[str]) -> Table:
    """A table without paths may name most `clips` without their suffix, in a column such as `id`."""
    if names_clips(table) or len(table.lines) < min(len(clips) / 2, GLANCE_ROWS / 2):
        return table
    stems = {stem_of(path).lstrip("0") for path in clips}
    unnamed_pair = not table.has_header and len(table.names) == 2
    for at, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        is_id = _ID.fullmatch(name_key(name)) or (unnamed_pair and not at)
        if is_id and 2 * sum(cell.lstrip("0") in stems for cell in cells if cell) > len(cells):
            return replace(table, names=[*table.names[:at], "path", *table.names[at + 1 :]])
    return table


def names_clips(table: Table, settings: SourceSettings | None = None) -> bool:
    """Whether any column could be that of the paths."""
    given = settings and settings.path_column and name_key(settings.path_column) in map(name_key, table.names)
    named = given or table.audio_columns or usual_columns(table.names, "path")
    return bool(named) or any(AUDIO_SUFFIX.search(cell) for cells in table.columns for cell in cells[:3])
