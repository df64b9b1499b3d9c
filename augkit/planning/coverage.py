"""Moves a few groups after a stratified split, so that every class has training rows wherever it can."""

from collections.abc import Iterator

import numpy as np

from augkit.ragged import Ragged

#: The search is exhaustive and the problem is NP-hard, so it needs an end.
_MOST_MOVES = 20_000


def train_in_every_fold(parts: np.ndarray, classes: Ragged, fixed: np.ndarray, folds: int) -> None:
    """Change `parts`, the fold that holds out each group, until no fold holds out all of a class.

    `classes` has the classes of each group, and the groups of the mask `fixed` stay where they are.
    """
    _Search(parts, classes, fixed, folds).run()


def train_beside_validation(held_out: np.ndarray, classes: Ragged, fixed: np.ndarray) -> None:
    """Change the mask `held_out` of the groups until every class trains and some group is still held out."""
    width = classes.values.max() + 1
    training = np.bincount(classes.values[~held_out[classes.owners]], minlength=width)
    if training[classes.values].all():
        return
    holders, before = Ragged.grouped(classes.owners, classes.values, width), held_out.copy()
    for label in np.flatnonzero(training == 0).tolist():
        if not training[label] and (free := holders[label][~fixed[holders[label]]]).size:
            group = free[np.argmax([np.count_nonzero(training[classes[own]] == 0) for own in free])]
            held_out[group] = False
            training[classes[group]] += 1
    if not held_out.any():
        spare = np.flatnonzero(
            ~fixed & (np.minimum.reduceat(training[classes.values], classes.offsets[:-1]) > 1)
        )
        held_out[spare[:1] if spare.size else before] = True


class _Search:
    """Takes the untrained classes one by one, and never gives up a class that trains already."""

    def __init__(self, parts: np.ndarray, classes: Ragged, fixed: np.ndarray, folds: int) -> None:
        self._parts, self._classes, self._fixed = parts, classes, fixed
        self._counts = np.zeros((classes.values.max() + 1, folds), np.int64)
        np.add.at(self._counts, (classes.values, parts[classes.owners]), 1)
        self._totals = self._counts.sum(axis=1)
        self._required = self._counts.max(axis=1) < self._totals
        self._untrained = set[int]()

    def run(self) -> None:
        pending = np.flatnonzero(~self._required & (self._totals > 1))
        if not pending.size:
            return
        self._holders = Ragged.grouped(self._classes.owners, self._classes.values, len(self._totals))
        moves_left = _MOST_MOVES
        for label in pending.tolist():
            self._required[label] = True
            if self._counts[label].max() == self._totals[label]:
                self._untrained.add(label)
                # Short searches come first, so that few groups move.
                for depth in (4, 16, 256, _MOST_MOVES):
                    if self._untrained:
                        moves_left = max(moves_left - self._solve(depth, moves_left), 10)
            if self._untrained:
                self._required[label] = False
                self._untrained.clear()

    def _solve(self, depth: int, most_moves: int) -> int:
        """A depth-first search, which changes nothing if it fails. Returns the number of moves tried."""
        #: The groups that the search has decided on, and the part that each was in.
        homes: dict[int, int] = {}
        stack, tried = [self._moves(min(self._untrained), homes)], 0
        while stack and self._untrained and tried < most_moves:
            if next(stack[-1], None) is None:
                stack.pop()
                continue
            tried += 1
            if self._untrained and len(stack) < depth:
                stack.append(self._moves(min(self._untrained), homes))
        if self._untrained:
            for group, home in homes.items():
                self._move(group, home)
        return tried

    def _moves(self, label: int, homes: dict[int, int]) -> Iterator[bool]:
        """Makes each move that would let this class train, in turn. One of them is in any solution."""
        free = [
            group for group in self._holders[label].tolist() if not (self._fixed[group] or group in homes)
        ]
        for group in sorted(free, key=lambda group: len(self._classes[group])):
            home, own = self._parts[group], self._classes[group]
            homes[group] = home
            harm = (self._counts[own] == self._totals[own, None] - 1).sum(axis=0)
            for part in np.lexsort((self._counts.sum(axis=0), harm)):
                if part != home:
                    self._move(group, part)
                    yield True
                    self._move(group, home)
        for group in free:
            del homes[group]

    def _move(self, group: int, part: int) -> None:
        own = self._classes[group]
        self._counts[own, self._parts[group]] -= 1
        self._counts[own, part] += 1
        self._parts[group] = part
        self._untrained.difference_update(own.tolist())
        self._untrained.update(
            own[self._required[own] & (self._counts[own, part] == self._totals[own])].tolist()
        )
