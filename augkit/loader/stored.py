"""The rows of one split, as they are stored."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from augkit.allocator import keep_freed_memory
from augkit.errors import DataError, UsageError, some, unknown_name
from augkit.events import EVENT, cut_events, labels_of
from augkit.frontend.normalization import Normalization
from augkit.inference import Frontend
from augkit.planning.rows import Rows
from augkit.ragged import Ragged
from augkit.store.manifest import read_manifest, read_rows, store_of
from augkit.store.table import ORIGINAL, PLANNING_COLUMNS

keep_freed_memory()


class Loaded(NamedTuple):
    """A batch with its labels."""

    values: np.ndarray
    #: The frames or samples before the padding.
    valid: np.ndarray
    labels: Ragged
    events: Ragged | None

    @classmethod
    def with_events(cls, values: np.ndarray, valid: np.ndarray, events: Sequence[np.ndarray]) -> Self:
        labels = Ragged.from_numbers(list(map(labels_of, events)))
        return cls(values, valid, labels, Ragged.from_arrays(events, EVENT))

    def take(self, places: np.ndarray) -> Self:
        events = self.events and self.events.take(places)
        return type(self)(self.values[places], self.valid[places], self.labels.take(places), events)

    @classmethod
    def merge(cls, parts: Iterable[Self], places: Sequence[np.ndarray]) -> Self:
        """One batch from parts that lie at `places` in it. Each part's values are dropped once copied."""
        back, rest = np.argsort(np.concatenate(places)), list[tuple]()
        for part, own in zip(parts, places, strict=True):
            if not rest:
                values = np.empty((len(back), *part.values.shape[1:]), np.float32)
            values[own] = part.values
            rest.append(part[1:])
        valid, labels, events = zip(*rest, strict=True)
        joined = None if events[0] is None else Ragged.join(events).take(back)
        return cls(values, np.concatenate(valid)[back], Ragged.join(labels).take(back), joined)


class StoredRows:
    """Features come through memory maps, and each column is read when it is first needed."""

    def __init__(self, path: Path, split: str) -> None:
        self.path, self.split = path, split
        self.manifest = manifest = read_manifest(path)
        if split not in manifest["splits"]:
            raise _unknown_split(split, list(manifest["splits"]))
        if not (shards := manifest["splits"][split]):
            raise DataError(f"split {split} of {path} has no rows; `augkit inspect` shows the others")
        self.store = store_of(path, manifest, shards)
        self.table = read_rows(self.store, ("valid_frames",))
        #: The front end that made the rows.
        self.frontend = Frontend.from_manifest(manifest)
        self.shape: tuple[int, ...] = tuple(manifest["shape"])
        self.multi_hot = self.store.row_format.multi_hot_width > 0
        self.waveform = "waveform" in manifest["kinds"]
        self.channels: int = manifest["kinds"].count("waveform" if self.waveform else "level")
        self.step_seconds = self.frontend.features.frame_seconds
        real = [manifest["shards"][name]["method"] == ORIGINAL for name in shards]
        self.real = np.repeat(real, np.diff(self.store.starts))

    def __len__(self) -> int:
        return len(self.table)

    def column(self, name: str) -> np.ndarray:
        self._read_columns([name])
        return self.table[name]

    def for_planning(self) -> Rows:
        self._read_columns(PLANNING_COLUMNS)
        return self.table.for_planning(self.manifest["classes"])

    def _read_columns(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self.table.columns]:
            self.table.columns.update(read_rows(self.store, missing).columns)

    def load(
        self,
        rows: np.ndarray,
        first: np.ndarray | None = None,
        steps: int = 0,
        normalization: Normalization | None = None,
    ) -> Loaded:
        """Whole rows, or `steps` frames or samples of each from `first` on."""
        values = self.store.read(rows, normalization, first, None if first is None else steps)
        valid = self.table["valid_frames"][rows]
        valid = valid.astype(np.int64) if first is None else np.clip(valid - first, 0, steps)
        events = self.table.events
        if events is None or first is None:
            return Loaded(values, valid, self.table.labels.take(rows), events and events.take(rows))
        edges = np.stack([first, first + steps], axis=1) * self.step_seconds
        cut = [cut_events(events[row], *edge) for row, edge in zip(rows, edges, strict=True)]
        return Loaded.with_events(values, valid, cut)


def _unknown_split(split: str, known: list[str]) -> UsageError:
    # The nearest name to half of one is a toss-up, and could send a trainer to the test rows.
    if whole := [name for name in known if split in name.split("/")]:
        return UsageError(f"the set has folds, so split {split!r} is half a name; pass one of: {some(whole)}")
    return unknown_name("split", split, known)
