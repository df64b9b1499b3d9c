"""Reads one DCASE label file of sound events with directions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from augkit import limits
from augkit.errors import DataError, some
from augkit.events import EVENT
from augkit.tables.cells import numbers
from augkit.tables.read import read_table
from augkit.tables.table import Table
from augkit.tables.words import name_key, normal_name

#: In the order of the official scripts, which prediction files rely on.
DCASE2019_CLASSES = (
    "knock", "drawer", "clearthroat", "phone", "keysDrop", "speech",
    "keyboard", "pageturn", "cough", "doorslam", "laughter",
)  # fmt: skip
STARSS_CLASSES = (
    "female_speech", "male_speech", "clapping", "telephone", "laughter", "domestic_sounds", "footsteps",
    "door", "music", "musical_instrument", "water_tap", "bell", "knock",
)  # fmt: skip

_EVENT_COLUMNS = ("sound_event_recording", "start_time", "end_time", "azi", "ele")
_EVENT_KEYS = tuple(map(name_key, _EVENT_COLUMNS))
#: The columns of STARSS frames, and how each one's name may start where a file has a header.
_FRAME_COLUMNS = {
    "frame": ("frame",),
    "class": ("class", "label"),
    "source": ("source", "track"),
    "azimuth": ("az",),
    "elevation": ("el",),
}
_STARSS_FRAMES_PER_SECOND = 10


def read_seld_labels(path: Path, classes: Sequence[str] = DCASE2019_CLASSES) -> np.ndarray:
    """Read a label file as events.

    Parameters
    ----------
    path : Path
        Either DCASE 2019 references (`sound_event_recording,start_time,end_time,ele,azi,dist`), or STARSS
        frames of 100 ms (`frame,class,source,azimuth,elevation[,distance]`).
    classes : sequence of str
        The names that references may use. Frames give their classes as numbers.

    Returns
    -------
    ndarray of `augkit.events.EVENT`, shape (events,)
        By onset. Consecutive frames of one source in one direction are one event.
    """
    return seld_events(read_seld_table(path), classes)


def read_seld_table(path: Path, most_rows: int | None = None) -> Table:
    """The text of a label file, for `seld_events` and `event_names`."""
    return read_table(path, _EVENT_KEYS, most_rows=most_rows)


def event_names(table: Table) -> list[str] | None:
    """Each row's class name, or None if the table holds frames."""
    keys = list(map(name_key, table.names))
    return (
        list(map(normal_name, table.columns[keys.index(_EVENT_KEYS[0])])) if _EVENT_KEYS[0] in keys else None
    )


def seld_events(table: Table, classes: Sequence[str]) -> np.ndarray:
    """The events of a table, as `read_seld_labels` describes."""
    if not table.lines:
        return np.zeros(0, EVENT)
    names = event_names(table)
    events = _from_frames(table) if names is None else _from_events(table, names, classes)
    return np.sort(events, order=["onset", "label", "source"])


def frame_values(table: Table, columns: Sequence[str]) -> np.ndarray:
    """(columns, rows) numbers from a table of frames: by its header if it has one, and else in this order."""
    if not table.has_header:
        return np.array([numbers(table, at) for at in range(len(columns))])
    keys, values = list(map(name_key, table.names)), []
    for name in columns:
        found = [at for at, key in enumerate(keys) if key.startswith(_FRAME_COLUMNS[name])]
        if len(found) != 1:
            raise DataError(
                f"{table.file} starts with {','.join(table.names)!r}, which is not numbers, and as a header "
                f"has {'more than one' if found else 'no'} column for the {name}; write {','.join(columns)}"
            )
        values.append(numbers(table, found[0]))
    return np.array(values)


def _from_events(table: Table, names: list[str], classes: Sequence[str]) -> np.ndarray:
    keys = list(map(name_key, table.names))
    events = np.zeros(len(names), EVENT)
    for field, column in zip(("onset", "offset", "azimuth", "elevation"), _EVENT_COLUMNS[1:], strict=True):
        if name_key(column) not in keys:
            raise DataError(
                f"{table.file} has no column {column!r}; its header needs {', '.join(_EVENT_COLUMNS)}"
            )
        events[field] = np.clip(numbers(table, keys.index(name_key(column))), -1e30, 1e30)
    index = {name.casefold(): at for at, name in enumerate(classes)} | {n: at for at, n in enumerate(classes)}
    events["label"] = [index.get(name, index.get(name.casefold(), -1)) for name in names]
    _require(table, events["label"] >= 0, f"the class must be one of {some(classes, 15)}")
    in_order = (events["onset"] >= 0) & (events["offset"] >= events["onset"])
    _require(table, in_order, "an event must start at 0 s or later, and not end before it starts")
    _require_elevations(table, events["elevation"])
    events = np.unique(events)
    events["source"][np.argsort(events["onset"], kind="stable")] = np.arange(len(events))
    return events


def _from_frames(table: Table) -> np.ndarray:
    width = len(table.columns)
    if width not in (5, 6):
        raise DataError(
            f"{table.file} has {width} columns, but it must have {','.join(_FRAME_COLUMNS)}[,distance], "
            f"or the header {','.join(_EVENT_COLUMNS)}"
        )
    values = frame_values(table, list(_FRAME_COLUMNS))
    counts = values[:3]
    whole = ((counts == np.floor(counts)) & (counts >= 0) & (counts < 2**31)).all(axis=0)
    _require(table, whole, "the frame, class and source must be whole numbers from 0")
    _require(table, values[1] < limits.MAX_CLASSES, f"the class must be under {limits.MAX_CLASSES:,}")
    _require_elevations(table, values[4])

    # In order of class, source, direction and frame, a run is a stretch of rows whose frames count up.
    tracks = np.unique(values[[1, 2, 3, 4, 0]].T, axis=0)
    breaks = (np.diff(tracks, axis=0) != (0, 0, 0, 0, 1)).any(axis=1)
    first, last = tracks[np.append(True, breaks)], tracks[np.append(breaks, True)]
    rate = _STARSS_FRAMES_PER_SECOND
    events = np.zeros(len(first), EVENT)
    events["label"], events["source"], events["azimuth"], events["elevation"] = first[:, :4].T
    events["onset"], events["offset"] = first[:, 4] / rate, (last[:, 4] + 1) / rate
    return events


def _require_elevations(table: Table, degrees: np.ndarray) -> None:
    _require(table, np.abs(degrees) <= 90, "the elevation must be -90 to 90; check the order of the columns")


def _require(table: Table, holds: np.ndarray, rule: str) -> None:
    if not holds.all():
        row = int(np.argmin(holds))
        raise DataError(
            f"{table.place(row)} is {','.join(cells[row] for cells in table.columns)!r}, but {rule}"
        )
