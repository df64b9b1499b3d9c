"""Decides every new row of one training split: its parents, its method and the key of its draws."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from augkit import limits
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness, key_of, subkeys
from augkit.errors import UsageError, some
from augkit.notices import Notice
from augkit.planning.parents import Classes, Picks, Pool
from augkit.planning.quotas import goals, topped_up
from augkit.planning.settings import BalanceSettings, ExpandSettings
from augkit.ragged import Ragged


class NewRows(NamedTuple):
    """One entry for each row, in every array."""

    #: (rows, 1 + partners): indices of real rows, -1 where a method takes fewer partners.
    parents: np.ndarray
    #: An index into the job's methods.
    method: np.ndarray
    #: The class that the row tops up, or -1 when it is a copy of its first parent by `expand`.
    owner: np.ndarray
    #: Counts the rows of that class, or of that parent.
    ordinal: np.ndarray
    keys: np.ndarray

    def ids(self, split: str, classes: Sequence[str], real_ids: np.ndarray) -> np.ndarray:
        named = zip(self.owner.tolist(), real_ids[self.parents[:, 0]], self.ordinal.tolist(), strict=True)
        ids = (
            f"new:{split}:{classes[own] if own >= 0 else parent}:{number}" for own, parent, number in named
        )
        return np.fromiter(ids, object)

    def take(self, rows: np.ndarray | slice) -> NewRows:
        return NewRows(*(column[rows] for column in self))


def heard_parents(parents: np.ndarray, policy: Policy, ran: np.ndarray) -> np.ndarray:
    """The columns of `parents` that are heard in the child. The first stands in where a step did not run."""
    columns = [
        np.where(ran[:, step], parents[:, column], parents[:, 0])
        for column, (step, kind) in enumerate(zip(policy.partner_steps, policy.partners, strict=True), 1)
        if kind == "same-class"
    ]
    return np.column_stack([parents[:, 0], *columns])


def child_labels(labels: Ragged, parents: np.ndarray, policy: Policy, ran: np.ndarray) -> Ragged:
    """The first parent's labels, and those of each partner that is heard in the child."""
    return reduce(Ragged.union, map(labels.take, heard_parents(parents, policy, ran).T))


class SplitPlanner:
    """Plans one split. `counts` follows the rows of each class as new ones are planned."""

    def __init__(self, split: str, classes: Classes, methods: Sequence[Policy], seed: int, room: int) -> None:
        self._split, self._classes, self._methods = split, classes, methods
        self._seed, self._room = seed, room
        self._width = 1 + max((len(method.partners) for method in methods), default=0)
        self._lonely: list[str] = []
        self.counts = classes.counts.copy()

    def plan(self, settings: BalanceSettings | ExpandSettings) -> NewRows:
        nothing = np.empty(0, np.int32)
        parts = [NewRows(nothing.reshape(0, self._width), nothing, nothing, nothing, np.empty(0, np.uint64))]
        parts += self._top_up(settings) if isinstance(settings, BalanceSettings) else self._copy(settings)
        return NewRows._make(map(np.concatenate, zip(*parts, strict=True)))

    def notices(self) -> list[str]:
        """What `plan` had to do differently from what was asked."""
        text = (
            "only one audible training row of {}, so it is mixed with itself; add recordings or change method"
        )
        return [Notice(text.format(some(self._lonely, 20)), "self-mixed")] if self._lonely else []

    def _top_up(self, settings: BalanceSettings) -> Iterator[NewRows]:
        classes, methods = self._classes, len(self._methods)
        wanted, eligible = goals(classes.counts, settings), topped_up(classes.counts, settings)
        if not settings.max_reuse:
            self._check_room(int((wanted - classes.counts)[eligible].sum()))
        uses = np.zeros(len(classes.rows), np.int64)
        for label in classes.rarest_first:
            missing = int(wanted[label] - self.counts[label])
            if missing <= 0 or not eligible[label]:
                continue
            pool = classes.led_by(label, audible=True)
            pool = pool if pool.recordings else classes.holding(label, audible=True)
            self._check_room(min(missing, len(pool.members) * (settings.max_reuse or missing)))
            picks = pool.unspent_picks(missing, settings.max_reuse, uses)
            np.add.at(uses, pool.rows_at(picks), 1)
            ordinal = np.arange(len(picks.lap))
            # The shift after each full cycle lets every recording meet every method.
            method = (ordinal + ordinal // math.lcm(pool.recordings, methods)) % methods
            keys = subkeys(key_of(self._seed, self._split, classes.rows.classes[label]), ordinal)
            parents = self._parents(pool, picks, method, keys, label)
            yield self._rows(parents, method, label, ordinal, keys)

    def _copy(self, settings: ExpandSettings) -> Iterator[NewRows]:
        classes, times = self._classes, settings.copies * len(self._methods)
        self._check_room(len(classes.members) * times)
        for label in (*classes.rarest_first, -1):
            if (pool := classes.led_by(label, audible=True)).recordings:
                picks, ordinal = pool.every_row(times)
                parent_keys = subkeys(key_of(self._seed, self._split), classes.rows.keys[pool.rows_at(picks)])
                method, keys = ordinal % len(self._methods), subkeys(parent_keys, ordinal)
                yield self._rows(self._parents(pool, picks, method, keys, label), method, -1, ordinal, keys)

    def _parents(
        self, pool: Pool, picks: Picks, method: np.ndarray, keys: np.ndarray, label: int
    ) -> np.ndarray:
        classes = self._classes
        parents = np.full((len(method), self._width), -1, np.int32)
        parents[:, 0] = pool.rows_at(picks)
        for index, policy in enumerate(self._methods):
            own = np.flatnonzero(method == index)
            for nth, kind in enumerate(policy.partners):
                if kind == "any-class":
                    # A stream of its own: the row's key itself feeds the method's draws.
                    draws = subkeys(key_of("partner", nth), keys[own])
                    parents[own, nth + 1] = classes.strangers(parents[own, 0], draws)
                elif (
                    len(pool.members) == 1
                    and label >= 0
                    and len(others := classes.holding(label, audible=True).members) > 1
                ):
                    others = others[others != pool.members[0]]
                    parents[own, nth + 1] = others[(picks.lap[own] + nth) % len(others)]
                else:
                    parents[own, nth + 1] = pool.partners(Picks(picks.recording[own], picks.lap[own]), nth)
            children = classes.rows.labels.take(parents[own, 0])
            if "same-class" in policy.partners:
                ran = policy.choose(Randomness.keyed(keys[own]).choices, len(own))
                children = child_labels(classes.rows.labels, parents[own], policy, ran)
            np.add.at(self.counts, children.values, 1)
        if (parents[:, 1:] == parents[:, :1]).any():
            self._lonely.append(classes.rows.classes[label] if label >= 0 else "no class")
        return parents

    def _rows(
        self, parents: np.ndarray, method: np.ndarray, owner: int, ordinal: np.ndarray, keys: np.ndarray
    ) -> NewRows:
        self._room -= len(keys)
        owners = np.full(len(keys), owner, np.int32)
        return NewRows(parents, method.astype(np.int32), owners, ordinal.astype(np.int32), keys)

    def _check_room(self, rows: int) -> None:
        if rows > self._room:
            raise UsageError(
                f"{self._split} would take {rows:,} new rows, and a set holds at most {limits.MAX_ROWS:,} "
                "rows in all; lower --target or --copies, or build one --fold at a time"
            )
