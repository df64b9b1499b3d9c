"""What an update keeps from the earlier set, and the rows that it must leave out to keep it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from augkit.errors import UsageError
from augkit.planning.rows import Rows, Splits
from augkit.planning.together import ties, together

#: More old rows than this, and than this share of them, are never left out: the groups have changed.
_MOST_LOST_ROWS, _MOST_LOST_SHARE = 20, 0.1


class Earlier(NamedTuple):
    """The set before an update, in terms of today's rows."""

    #: The mask of the rows whose clip was in the set.
    known: np.ndarray
    #: The splits that augkit made. Only the held-out ones are read.
    splits: Splits

    def parts(self, held_out: list[str], otherwise: int) -> np.ndarray:
        """For a known row, the last of these splits that held it, or `otherwise`. -1 for a new row."""
        parts = np.full(len(self.known), otherwise)
        for part, name in enumerate(held_out):
            parts[self.splits.get(name, False)] = part
        return np.where(self.known, parts, -1)


def bridging_rows(rows: Rows, pool: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The mask of the rows to take out of `pool`, so that nothing ties together rows of two `parts`.

    `parts` is -1 for a new row. New clips give way to old ones, and the smaller side to the larger.
    """
    left_out = np.zeros(len(rows), bool)
    # Taking a segment out can bare an overlap of the two beside it.
    while (torn := _torn(rows, pool & ~left_out, parts)).any():
        left_out |= _misfits(rows, torn, parts)
    lost, old = np.count_nonzero(left_out & (parts >= 0)), np.count_nonzero(pool & (parts >= 0))
    if lost > max(_MOST_LOST_ROWS, _MOST_LOST_SHARE * old):
        raise UsageError(
            f"--update keeps every clip in its split, but {lost:,} of the set's {old:,} rows now share a "
            "group or a recording with another split; pass --overwrite to divide the clips again, or "
            "--group-column none to keep a split that was made without groups"
        )
    return left_out


def _torn(rows: Rows, pool: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The mask of the rows that are connected with old rows of more than one part."""
    units, old = np.unique(together(rows, pool), return_inverse=True)[1], pool & (parts >= 0)
    any_part = np.zeros(len(rows), np.int64)
    any_part[units[old]] = parts[old]
    return pool & np.isin(units, units[old & (parts != any_part[units])])


def _misfits(rows: Rows, torn: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Admits the clips of `torn` one by one. Returns the mask of those that would connect two parts."""
    clips: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for row in np.flatnonzero(torn).tolist():
        clips[parts[row], rows.groups[row], rows.recordings[row]].append(row)
    # A clip touches its group, its sounds, and each pair that it is in. Clips that touch one thing are tied.
    touched: dict[int, list[tuple[str, int]]] = defaultdict(list)
    found = ties(rows, torn)
    for number, pair in enumerate(np.concatenate([found["overlap"], found["copy"]]).tolist()):
        for row in pair:
            touched[row].append(("pair", number))
    for row in np.unique(found["audio"]).tolist():
        touched[row].append(("audio", rows.sounds[row]))

    units, sizes = together(rows, torn), defaultdict[tuple[int, int], int](int)
    for (part, _, _), own in clips.items():
        sizes[units[own[0]], part] += len(own)

    def rank(clip: tuple[int, int, int]) -> tuple[object, ...]:
        part, own = clip[0], clips[clip]
        return part < 0, -sizes[units[own[0]], part], part, any(row in touched for row in own), clip

    leaders: dict[tuple[str, int], tuple[str, int]] = {}
    part_of: dict[tuple[str, int], int] = {}

    def leader(thing: tuple[str, int]) -> tuple[str, int]:
        while (above := leaders.get(thing, thing)) != thing:
            leaders[thing] = thing = leaders.get(above, above)
        return thing

    misfits = np.zeros(len(rows), bool)
    for clip in sorted(clips, key=rank):
        group = leader(("group", clip[1]))
        things = {group} | {leader(thing) for row in clips[clip] for thing in touched.get(row, ())}
        sides = {clip[0], *(part_of.get(thing, -1) for thing in things)} - {-1}
        if len(sides) > 1:
            misfits[clips[clip]] = True
        else:
            leaders |= dict.fromkeys(things, group)
            part_of[group] = sides.pop() if sides else -1
    return misfits
