"""Picks second parents at random, by the rules that a job follows."""

from collections.abc import Iterator

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.planning.parents import Classes, Picks, turn_order
from augkit.planning.rows import Rows


class Partners:
    """Partners are real and audible, and one of the same class comes from another recording if it can."""

    def __init__(self, rows: Rows, real: np.ndarray, kinds: tuple[str, ...]) -> None:
        self._kinds = kinds
        order = turn_order(rows, 0)
        self._classes = classes = Classes(rows, order[real[order]])
        labels = [-1, *reversed(classes.rarest_first)]
        self._pools = [classes.led_by(-1), *(classes.holding(label, audible=True) for label in labels[1:])]
        # Each row's pool, which is that of its rarest label, and its recording and place in there.
        self._pool, self._recording, self._place = np.zeros((3, len(rows)), np.int64)
        holders = Classes(rows, np.arange(len(rows)))
        for number, (label, pool) in enumerate(zip(labels, self._pools, strict=True)):
            own = (holders.holding(label) if number else pool).members
            recordings = rows.recordings[pool.members]
            self._pool[own], self._recording[own] = number, 0
            self._place[pool.members] = np.arange(len(recordings))
            self._recording[pool.members] = np.cumsum(np.diff(recordings, prepend=recordings[:1]) > 0)

    def pick(self, rows: np.ndarray, keys: np.ndarray) -> Iterator[np.ndarray]:
        """The rows' partners for each step that takes one."""
        for nth, kind in enumerate(self._kinds):
            choose = self._classes.strangers if kind == "any-class" else self._of_same_class
            yield choose(rows, subkeys(key_of("partner", nth), keys))

    def _of_same_class(self, rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
        partners, pools, laps = rows.copy(), self._pool[rows], (keys >> np.uint64(40)).astype(np.int64)
        for number in set(pools.tolist()):
            pool, own = self._pools[number], (pools == number).nonzero()[0]
            if pool.recordings:
                # Within one recording, the lap also says which window the parent is.
                lap = (
                    laps[own]
                    if pool.recordings > 1
                    else laps[own] * len(pool.members) + self._place[rows[own]]
                )
                partners[own] = pool.partners(Picks(self._recording[rows[own]], lap), 0)
        return partners
