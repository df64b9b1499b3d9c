"""Crops of one length, which may run across the stored windows of a recording.

Positions count steps along a row's last axis, which are frames or samples.
"""

import re
from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.errors import UsageError
from augkit.events import EVENT, cut_events, fit_events
from augkit.frontend.settings import FLOOR_DB
from augkit.loader.stored import Loaded, StoredRows
from augkit.loader.surroundings import Surroundings
from augkit.ragged import Ragged


class Piece(NamedTuple):
    """The part of a crop that one row gives."""

    row: int
    first: int
    steps: int


class Crops:
    """Gives for each row a crop of its recording that takes in some of the row."""

    def __init__(self, stored: StoredRows, seconds: float) -> None:
        self._stored, frontend = stored, stored.frontend
        self._samples = round(seconds * frontend.sample_rate)
        if not self._samples:
            raise UsageError(f"crop is {seconds:g} s, which is less than one sample; give seconds")
        self.size = self._steps(self._samples)
        self._repeat = frontend.rows.padding != "zero"
        starts, durations = stored.column("start"), stored.column("duration")
        kinds, kind = np.unique(np.rint(durations * frontend.sample_rate).astype(int), return_inverse=True)
        self._lengths = np.array([self._steps(samples) for samples in kinds.tolist()])[kind]
        self._lengths[~stored.real] = stored.column("valid_frames")[~stored.real]  # Methods may change it.

        # A run is the abutting windows of one clip and channel. A new row is a run of its own.
        clips = keys_of(re.sub(r"#w\d+(?=(#c\d+)?$)", "", name) for name in stored.column("id"))
        clips[~stored.real] = np.flatnonzero(~stored.real)
        order = np.lexsort((starts, clips))
        earlier, later = order[:-1], order[1:]
        gaps = starts[later] - starts[earlier] - durations[earlier] > 1.5 / frontend.sample_rate
        begins = np.append(True, gaps | (clips[earlier] != clips[later]))
        self._runs = Ragged(order, np.append(np.flatnonzero(begins), len(order)))
        self._run_of = (np.cumsum(begins) - 1)[np.argsort(order)]
        firsts, lasts = order[self._runs.offsets[:-1]], order[self._runs.offsets[1:] - 1]
        self._offsets = np.rint((starts - starts[firsts][self._run_of]) / stored.step_seconds).astype(int)
        self._run_lengths = (self._offsets + self._lengths)[lasts]
        self._run_seconds = np.stack([starts[firsts], (starts + durations)[lasts]], axis=1)
        self._surroundings = Surroundings.of(stored, self._run_lengths[self._run_of] < self.size)

    def load(self, rows: np.ndarray, places: np.ndarray | None) -> Loaded:
        """`places` are uniform draws from 0 to 1. Without them, each crop is centred on its row."""
        stored, size = self._stored, self.size
        offsets, lengths, total = (
            self._offsets[rows],
            self._lengths[rows],
            self._run_lengths[self._run_of[rows]],
        )
        room = np.maximum(total - size, 0)
        if places is None:
            begins = np.clip(offsets + (lengths - size) // 2, 0, room)
        else:  # A point of the row lies as far into the crop as into the run, so all crops are as likely.
            begins = ((offsets + places * lengths) / total * (room + 1)).astype(int)
        first, width = begins - offsets, stored.shape[-1]
        around = self._surroundings.rows[rows] if self._surroundings else np.zeros(len(rows), bool)
        within = (first >= 0) & (first + size <= width) & ~around
        if within.all():
            return stored.load(rows, first, size)

        values = np.empty((len(rows), *stored.shape[:-1], size), np.float32)
        valid, events = np.empty(len(rows), np.int64), []
        for i, row in enumerate(rows.tolist()):
            if self._surroundings and around[i]:
                start, end = self._run_seconds[self._run_of[row]]
                place = None if places is None else places[i]
                valid[i] = self._surroundings.crop(row, start, end, self._samples, place, values[i])
                continue
            pieces = [Piece(row, first[i], size)] if within[i] else self._pieces(row, begins[i])
            valid[i], own = self._join(pieces, values[i])
            events.append(own)
        if stored.table.events is None:
            return Loaded(values, valid, stored.table.labels.take(rows), None)
        return Loaded.with_events(values, valid, events)

    def _steps(self, samples: int) -> int:
        frontend = self._stored.frontend
        return frontend.extractor.shape(self._stored.channels, samples)[-1]

    def _pieces(self, row: int, begin: int) -> list[Piece]:
        """Each window gives the steps up to the next one's start, and the last one gives the rest."""
        run = self._runs[self._run_of[row]]
        edges = np.append(self._offsets[run], self._run_lengths[self._run_of[row]])
        cut = np.clip(edges, begin, begin + self.size)
        return [Piece(run[i], cut[i] - edges[i], cut[i + 1] - cut[i]) for i in np.flatnonzero(np.diff(cut))]

    def _join(self, pieces: list[Piece], out: np.ndarray) -> tuple[int, np.ndarray]:
        """Fill `out`, padding it as the set's rows are. Gives its valid steps and its events."""
        stored, filled, valid, events = self._stored, 0, 0, np.empty(0, EVENT)
        for row, first, steps in pieces:
            # Front ends that take whole frames only have none for the last moments of a window.
            stored_steps = min(steps, stored.shape[-1] - first)
            if stored_steps < 1:
                first, stored_steps = stored.shape[-1] - 1, 1
            part = stored.load(np.array([row]), np.array([first]), stored_steps)
            out[..., filled : filled + stored_steps] = part.values[0]
            out[..., filled + stored_steps : filled + steps] = part.values[0, ..., -1:]
            if part.events is not None:
                events = _continued(events, part.events[0], filled * stored.step_seconds)
            valid, filled = filled + int(part.valid[0]) + steps - stored_steps, filled + steps
        if filled < self.size and self._repeat:
            out[..., filled:] = out[..., np.arange(self.size - filled) % filled]
            seconds = stored.step_seconds
            return self.size, fit_events(events, filled * seconds, self.size * seconds, repeat=True)
        out[..., filled:] = 0
        out[: stored.manifest["kinds"].count("level"), ..., filled:] = FLOOR_DB
        return valid, events


def _continued(events: np.ndarray, later: np.ndarray, seam: float) -> np.ndarray:
    """`events`, and those of the piece that begins at `seam`. One that the seam divided is whole again."""
    events, later = events.copy(), cut_events(later, 0, np.inf, to=seam)
    new = np.ones(len(later), bool)
    for index in np.flatnonzero(np.isclose(later["onset"], seam)):
        same = np.isclose(events["offset"], seam)
        for name in ("label", "source", "azimuth", "elevation"):
            same &= np.isclose(events[name], later[name][index], rtol=0, equal_nan=True)
        events["offset"][same], new[index] = later["offset"][index], not same.any()
    return np.concatenate([events, later[new]])
