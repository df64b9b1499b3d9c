"""Parents take picks: over recordings first, then over the windows of each."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.planning.rows import Rows
from augkit.ragged import Ragged, ranks


def turn_order(rows: Rows, seed: int) -> np.ndarray:
    """All rows in the one shuffled order that every split and class uses, each recording's rows together."""
    key = key_of(seed, "turns")
    return np.lexsort((subkeys(key, rows.keys), subkeys(key, rows.recordings)))


class Picks(NamedTuple):
    """Which recording of a pool is picked, and how many times it was picked before."""

    recording: np.ndarray
    lap: np.ndarray


class Pool:
    """The rows that one class draws its parents from, in turn order."""

    def __init__(self, members: np.ndarray, rows: Rows) -> None:
        recordings = rows.recordings[members]
        self.members = members
        self._starts = np.flatnonzero(np.append(True, recordings[1:] != recordings[:-1])[: len(members)])
        self._sizes = np.diff(self._starts, append=len(members))
        self.recordings = len(self._starts)

    def rows_at(self, picks: Picks) -> np.ndarray:
        return self.members[self._starts[picks.recording] + picks.lap % self._sizes[picks.recording]]

    def spread(self) -> np.ndarray:
        """Every row once: each recording's first, then each one's second, and so on."""
        return self.members[np.argsort(ranks(self._sizes), kind="stable")]

    def _first_picks(self, count: int, max_reuse: int | None) -> Picks:
        """The first `count` picks. A recording drops out once each of its rows was used `max_reuse` times."""
        limits = self._sizes * min(max_reuse or count, count)
        count, laps = min(count, limits.sum()), -(-count // self.recordings)
        while np.minimum(limits, laps).sum() < count:
            laps *= 2
        taken = np.minimum(limits, laps)
        lap = ranks(taken)
        order = np.argsort(lap, kind="stable")[:count]
        return Picks(np.repeat(np.arange(self.recordings), taken)[order], lap[order])

    def unspent_picks(self, count: int, max_reuse: int | None, uses: np.ndarray) -> Picks:
        """The first `count` picks, less those that rows have spent on other classes. `uses` counts these."""
        spent = int(uses[self.members].sum()) if max_reuse else 0
        picks = self._first_picks(count + spent, max_reuse)
        if not (max_reuse and spent):
            return picks
        free = picks.lap // self._sizes[picks.recording] + uses[self.rows_at(picks)] < max_reuse
        return Picks(picks.recording[free][:count], picks.lap[free][:count])

    def every_row(self, times: int) -> tuple[Picks, np.ndarray]:
        """`times` picks for each row, and which of its picks each one is."""
        recording, lap = (
            np.repeat(np.arange(self.recordings), self._sizes * times),
            ranks(self._sizes * times),
        )
        return Picks(recording, lap), lap // self._sizes[recording]

    def partners(self, picks: Picks, nth: int) -> np.ndarray:
        """Another recording's row where there is one, else another window, else the parent itself.

        The distance to the partner grows with each lap, so that pairs repeat as late as they can.
        """
        if self.recordings > 1:
            visit, distance = np.divmod(picks.lap + nth, self.recordings - 1)
            recording = (picks.recording + 1 + distance) % self.recordings
            return self.rows_at(Picks(recording, picks.lap + visit // self._sizes[recording]))
        windows = len(self.members)
        distance = (picks.lap // windows + nth) % max(windows - 1, 1)
        return self.rows_at(Picks(picks.recording, picks.lap + 1 + distance))


class Classes:
    """The rows of one training split, by class."""

    def __init__(self, rows: Rows, members: np.ndarray) -> None:
        self.rows, self.members = rows, members
        self._labels = rows.labels.take(members)
        self._holders = Ragged.grouped(self._labels.owners, self._labels.values, len(rows.classes))
        self.counts = self._holders.sizes
        self.rarest_first = [
            int(label) for label in np.argsort(self.counts, kind="stable") if self.counts[label]
        ]

    @cached_property
    def _rarest_label(self) -> np.ndarray:
        rarest = np.full(len(self.members), -1)
        for label in reversed(self.rarest_first):
            rarest[self._holders[label]] = label
        return rarest

    @cached_property
    def audible(self) -> np.ndarray:
        """The rows that are not digital silence, or all if there are none."""
        return self._heard(self.members)

    def holding(self, label: int, audible: bool = False) -> Pool:
        """Every row that has this label. `audible` leaves out the silent ones, unless all are."""
        members = self.members[self._holders[label]]
        return Pool(self._heard(members) if audible else members, self.rows)

    def led_by(self, label: int, audible: bool = False) -> Pool:
        """Those of `holding` whose rarest label this is. -1 gives the unlabelled rows."""
        holders = self._holders[label] if label >= 0 else np.flatnonzero(self._rarest_label < 0)
        led = self.members[holders[self._rarest_label[holders] == label]]
        if audible and (silent := self.rows.silent) is not None and not silent[self.members[holders]].all():
            led = led[~silent[led]]
        return Pool(led, self.rows)

    def strangers(self, parents: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """For each parent an audible row of any class, other than itself where the split has another."""
        members = self.audible
        picks = members[(keys % np.uint64(max(len(members) - 1, 1))).astype(np.int64)]
        return np.where(picks == parents, members[-1], picks)

    def _heard(self, members: np.ndarray) -> np.ndarray:
        silent = self.rows.silent
        return members if silent is None or silent[members].all() else members[~silent[members]]
