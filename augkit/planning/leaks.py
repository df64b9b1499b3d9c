"""Finds rows that must stay together but stand on both sides of a split."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from augkit.errors import counted, some
from augkit.notices import Notice
from augkit.planning.rows import Rows, Splits, fold_of, role_of
from augkit.planning.together import Tie, lowest_connected, ties, together

_PAIRS = {"train": ("val", "test"), "val": ("test",), "test": ()}
#: What two splits share, by the kind of tie.
SHARED: dict[Tie, str] = {
    "group": "group",
    "overlap": "overlapping segment",
    "audio": "identical recording",
    "copy": "copied recording",
}


class Leak(NamedTuple):
    kind: Tie
    splits: tuple[str, str]
    #: How many groups, segments or recordings the two splits share.
    shared: int
    #: A few pairs of row ids, one from each split.
    examples: list[tuple[str, str]]
    #: Whether augkit divided these two splits. Only then is the leak a fault.
    made: bool

    def __str__(self) -> str:
        first, second = self.examples[0]
        return (
            f"leakage: {self.splits[0]} and {self.splits[1]} share "
            f"{counted(self.shared, SHARED[self.kind])}, such as {first} and {second}"
        ) + ("" if self.made else "; these splits came with the source and are kept as given")


def compared_pairs(splits: Collection[str]) -> list[tuple[str, str]]:
    """The splits that must not overlap: those of one fold, and each with a held-out one beside the folds."""
    by_fold = defaultdict(list)
    for name in splits:
        by_fold[fold_of(name, splits)].append(name)
    return [
        (name, other)
        for name in splits
        for other in dict.fromkeys(by_fold[fold_of(name, splits)] + by_fold[""])
        if role_of(other) in _PAIRS[role_of(name)]
    ]


def find_leaks(
    rows: Rows, ids: Sequence[str] | np.ndarray, splits: Splits, made: Collection[str]
) -> list[Leak]:
    """What each two splits share. A source can put one row in both, which shares its group and its audio."""
    leaks = []
    for names in compared_pairs(splits):
        ours, theirs = (splits[name] for name in names)
        in_both = np.flatnonzero(ours & theirs)[:, None].repeat(2, axis=1)
        for kind, pairs in ties(rows, ours | theirs).items():
            if kind in ("group", "audio"):
                pairs = np.concatenate([in_both, pairs])
            elif kind == "copy":  # Identical rows are reported as such.
                pairs = pairs[rows.sounds[pairs[:, 0]] != rows.sounds[pairs[:, 1]]]
            across = np.concatenate([pairs, pairs[:, ::-1]])
            across = across[ours[across[:, 0]] & theirs[across[:, 1]]]
            if len(across):
                if kind == "copy":  # A copy counts once, however many windows it has.
                    things = np.unique(rows.recordings, return_inverse=True)[1]
                else:
                    things = np.arange(len(rows))
                numbers = lowest_connected(things[pairs], len(rows))[things[across[:, 0]]]
                firsts = np.unique(numbers, return_index=True)[1]
                examples = [(ids[first], ids[second]) for first, second in across[firsts[:5]]]
                leaks.append(Leak(kind, names, len(firsts), examples, set(names) <= set(made)))
    return leaks


def copies_notice(rows: Rows, ids: Sequence[str] | np.ndarray) -> list[Notice]:
    """Tells of the copies that a split made here keeps together. Empty without any."""
    if not len(rows.copies):
        return []
    firsts = np.unique(rows.recordings[rows.copies], axis=0, return_index=True)[1]
    pairs = some([f"{ids[first]} and {ids[second]}" for first, second in rows.copies[np.sort(firsts)]])
    files = len(np.unique(rows.recordings[rows.copies]))
    text = (
        f"{counted(files, 'file')} hold copies of one another ({pairs}); copies stay on one side of a split"
    )
    keys = together(rows)
    largest, before = (int(np.unique(own, return_counts=True)[1].max()) for own in (keys, rows.groups))
    if largest > max(len(rows) / 4, before):
        text += f", which ties {largest:,} of the {len(rows):,} rows together"
        text += " (--ignore-copies lets a split divide them)"
    return [Notice(text, "copies")]


def left_out_notice(left_out: np.ndarray, ids: Sequence[str] | np.ndarray) -> list[Notice]:
    """Names the rows of the mask `left_out`, which an update could put on neither side. Empty without any."""
    names = [ids[row] for row in np.flatnonzero(left_out).tolist()]
    text = (
        f"left out {counted(len(names), 'row')} that would tie training rows to held-out ones, through a "
        f"group or a copy: {some(names, 20)}; --overwrite divides all the clips again"
    )
    return [Notice(text, "left-out")] if names else []
