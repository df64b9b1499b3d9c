"""Everything that a shard stores about its rows, apart from the features."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import h5py
import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.augmentation.record import Record
from augkit.errors import DataError
from augkit.planning.rows import Rows
from augkit.ragged import Ragged

#: The method of a real row.
ORIGINAL = "original"
#: The columns of every shard. A source's own columns stand beside them, under `own_column(name)`.
COLUMNS = (
    *("id", "label", "method", "parents", "path", "group", "channel"),
    *("start", "duration", "valid_frames", "silent", "row_hash"),
)
#: The columns that `RowTable.for_planning` reads.
PLANNING_COLUMNS = (
    "id",
    "path",
    "group",
    "silent",
    "row_hash",
    "channel",
    "start",
    "duration",
    "valid_frames",
)


def own_column(name: str) -> str:
    """The data set that holds a source's own column. HDF5 gives slashes and a lone dot a meaning."""
    return "columns/" + (quote(name, safe=" ").replace(".", "%2E") or "%")


def text_column(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter(texts, object)


@dataclass(frozen=True)
class RowTable:
    #: One entry a row, by data set name. Text is held as `str` objects.
    columns: dict[str, np.ndarray]
    labels: Ragged
    #: `augkit.events.EVENT` records, where the labels have times.
    events: Ragged | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return type(self)(columns, self.labels.take(rows), self.events and self.events.take(rows))

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        columns = {name: _joined([table[name] for table in tables]) for name in tables[0].columns}
        events = [table.events for table in tables if table.events is not None]
        return cls(
            columns, Ragged.join([table.labels for table in tables]), Ragged.join(events) if events else None
        )

    def for_planning(self, classes: Sequence[str]) -> Rows:
        keys = keys_of(self["id"])
        sounds = np.where(self["silent"], keys, self["row_hash"])
        recordings, groups = keys_of(self["path"]), keys_of(self["group"])
        spans = np.column_stack([self["start"], self["start"] + self["duration"]])
        return Rows(tuple(classes), self.labels, keys, recordings, groups, sounds, self["silent"], spans)

    def data_sets(self, multi_hot_width: int) -> dict[str, np.ndarray]:
        """The arrays to store. `multi_hot_width` is 0 where a row has at most one label."""
        arrays = dict(self.columns)
        if multi_hot_width:
            arrays["targets"] = self.labels.marks(multi_hot_width)
        if self.events is not None:
            arrays |= {"events": self.events.values, "event_offsets": self.events.offsets}
        return arrays


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    if parts[0].ndim == 2:  # Sets with long chains store more parents.
        width = max(part.shape[1] for part in parts)
        parts = [np.hstack([part, np.full((len(part), width - part.shape[1]), "", object)]) for part in parts]
    return np.concatenate(parts)


@contextmanager
def open_shard(path: Path) -> Iterator[h5py.File]:
    """A shard for reading. Going through a Python file keeps HDF5's locks and shared handles out of it."""
    try:
        with open(path, "rb") as stream, h5py.File(stream, "r") as file:
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeDecodeError) as error:
        raise damaged_shard(path, f"cannot be read ({getattr(error, 'strerror', None) or error})") from error


def damaged_shard(path: Path, fault: str) -> DataError:
    # Not --overwrite, which would divide the clips of an updated set again.
    delete = "delete it and " * path.exists()
    return DataError(f"{path} {fault}; restore it, or {delete}run the command that made the set again")


def read_table(path: Path, names: Iterable[str]) -> RowTable:
    """A shard's labels and events, and these of its columns."""
    with open_shard(path) as file:
        columns = {
            name: _decoded(file[name][()], repeats=name != "id") for name in dict.fromkeys(["label", *names])
        }
        if "targets" in file:
            labels = Ragged.from_marks(file["targets"][()])
        else:
            labelled = columns["label"] >= 0
            labels = Ragged.from_sizes(columns["label"][labelled].astype(np.int32), labelled)
        events = Ragged(file["events"][()], file["event_offsets"][()]) if "events" in file else None
    return RowTable(columns, labels, events)


def record_data_sets(records: Sequence[Record], fixed: bool) -> dict[str, np.ndarray]:
    """What blocks of new rows drew, as data sets. Where a step did not run, its draws are zero."""
    ran = np.concatenate([record.ran for record in records])
    arrays = {} if fixed else {"ran": ran}
    for step in range(ran.shape[1]):
        for name in dict.fromkeys(name for record in records for name in record.draws[step]):
            parts = [record.draws[step].get(name, [None] * len(record.ran)) for record in records]
            if isinstance(parts[0], list):
                values = _stacked([value for part in parts for value in part], ran[:, step])
            else:
                values = np.concatenate(parts)
                values[~ran[:, step]] = 0
            arrays[f"draws/{step}/{name}"] = values
    return arrays


def _stacked(values: list[Any], ran: np.ndarray) -> np.ndarray:
    """Draws of one type and shape for all rows are stored as an array, and any others as JSON."""
    drawn = [np.asarray(value) for value, counts in zip(values, ran, strict=True) if counts]
    if len({(value.shape, value.dtype.kind == "U") for value in drawn}) == 1 and all(
        value.dtype.kind in "biufU" for value in drawn
    ):
        stacked = np.stack(drawn)
        every = np.zeros((len(ran), *stacked.shape[1:]), stacked.dtype)
        every[ran] = stacked
        return every
    return text_column(json.dumps(np.asarray(value).tolist(), default=str) for value in values)


def read_record(path: Path, steps: int, rows: np.ndarray) -> Record:
    """Which steps of a shard's policy ran for these rows, and what they drew."""
    with open_shard(path) as file:
        groups = (file.get(f"draws/{step}", {}) for step in range(steps))
        draws = [{name: _decoded(group[name][()][rows], repeats=True) for name in group} for group in groups]
        return Record(file["ran"][()][rows] if "ran" in file else np.ones((len(rows), steps), bool), draws)


def _decoded(values: np.ndarray, repeats: bool) -> np.ndarray:
    if values.dtype.kind not in "SO":
        return values
    texts: Iterable[str] = map(bytes.decode, values.ravel().tolist())
    return text_column(map(sys.intern, texts) if repeats else texts).reshape(values.shape)
