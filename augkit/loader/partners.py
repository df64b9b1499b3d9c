"""Picks second parents at random, by the rules that a job follows."""

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.planning.parents import Classes, Picks, turn_order
from augkit.planning.rows import Rows


class Partners:
    """Partners are real and audible, and one of the same class comes from another recording if it can."""

    def __init__(self, rows: Rows, real: np.ndarray) -> None:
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

    def pick(self, rows: np.ndarray, kind: str, keys: np.ndarray, nth: int) -> np.ndarray:
        """For each row its `nth` partner, of the "same-class" or of "any-class"."""
        keys = subkeys(key_of("partner", nth), keys)
        if kind == "any-class":
            return self._classes.strangers(rows, keys)
        partners, pools, laps = rows.copy(), self._pool[rows], (keys >> np.uint64(40)).astype(np.int64)
        for number in np.unique(pools).tolist():
            pool, own = self._pools[number], np.flatnonzero(pools == number)
            if pool.recordings:
                # Within one recording, the lap also says which window the parent is.
                lap = (
                    laps[own]
                    if pool.recordings > 1
                    else laps[own] * len(pool.members) + self._place[rows[own]]
                )
                partners[own] = pool.partners(Picks(self._recording[rows[own]], lap), 0)
        return partners
