"""From the real rows and the settings to every row of a set. No input or output happens here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from augkit import limits
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import key_of, subkeys
from augkit.errors import counted, some
from augkit.notices import Notice, Topic, topic_of
from augkit.planning.new_rows import NewRows, SplitPlanner
from augkit.planning.parents import Classes, turn_order
from augkit.planning.quotas import capped, for_auto, goals, topped_up
from augkit.planning.rows import Rows, Splits, role_of
from augkit.planning.settings import BalanceSettings, NewRowSettings
from augkit.planning.splits import Division
from augkit.ragged import ranks

_RAISED = Notice(
    "all classes rise past the target, so that half of the largest is new too (--min-new-share 0.5). At this "
    "skew a model would learn that augmented means rare; pass --min-new-share 0 to stop at the target",
    "raised",
)


@dataclass(frozen=True)
class Plan:
    rows: Rows
    seed: int
    #: For each training split, the policies that share its new rows.
    policies: Mapping[str, Sequence[Policy]]
    #: The real rows of each split, after any cap.
    splits: Splits
    #: The splits that augkit divided, rather than the user.
    made: set[str]
    #: The mask of the rows that an update puts in no split, since they would tie two splits together.
    left_out: np.ndarray
    #: For each training split that grows: its new rows, and how many of them each class gets.
    new: dict[str, NewRows] = field(default_factory=dict)
    new_counts: dict[str, np.ndarray] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def turns(self, split: str) -> np.ndarray:
        """Each new row's `Sound.turn`. A parent's children count on from a number of the parent's own."""
        new = self.new[split]
        parent, turns = new.parents[:, 0], np.empty(len(new.keys), np.int64)
        families = np.unique(new.method.astype(np.int64) << 32 | parent, return_counts=True)[1]
        turns[np.lexsort((new.ordinal, new.owner, parent, new.method))] = ranks(families)
        starts = subkeys(key_of(self.seed, "turn"), self.rows.keys[parent]) >> np.uint64(33)
        return turns + starts.astype(np.int64)


def plan_rows(
    rows: Rows,
    division: Division,
    settings: NewRowSettings,
    policies: Mapping[str, Sequence[Policy]],
    seed: int,
    auto: bool = False,
) -> Plan:
    """Cap each training split, then choose parents from its own rows for its own `policies`.

    `auto` says whether the user left the policies to augkit.
    """
    plan = Plan(rows, seed, policies, dict(division.splits), division.made, division.left_out)
    order, room = turn_order(rows, seed), limits.MAX_ROWS - len(rows)
    notes: dict[str, list[str]] = {split: [] for split in plan.splits}
    for split, mask in plan.splits.items():
        if role_of(split) != "train" or settings is None:
            continue
        classes = Classes(rows, order[mask[order]])
        if isinstance(settings, BalanceSettings) and settings.cap:
            plan.splits[split] = kept = capped(classes, settings.cap)
            if dropped := np.count_nonzero(mask & ~kept):
                notes[split].append(f"--cap {settings.cap} leaves out {counted(int(dropped), 'real row')}")
            classes = Classes(rows, order[kept[order]])
        planner = SplitPlanner(split, classes, policies[split], seed, room)
        own = settings
        if auto and isinstance(settings, BalanceSettings):
            own = for_auto(classes.counts, settings)
            if (goals(classes.counts, own) > goals(classes.counts, settings)).any():
                notes[split].append(_RAISED)
        plan.new[split], plan.new_counts[split] = planner.plan(own), planner.counts - classes.counts
        room -= len(plan.new[split].keys)
        notes[split] += planner.notices()
        if isinstance(own, BalanceSettings):
            notes[split] += _off_target(rows.classes, classes.counts, planner.counts, own)
    for split, mask in plan.splits.items():
        absent = np.flatnonzero(rows.count(np.flatnonzero(mask)) == 0)
        if absent.size and (split in plan.new or split in plan.made):
            result = ", so nothing can be made for them" if split in plan.new else ""
            names = some([rows.classes[c] for c in absent], 20)
            notes[split].append(Notice(f"no rows of {names}{result}", "absent"))
    for note in dict.fromkeys(note for listed in notes.values() for note in listed):
        splits = some([split for split, listed in notes.items() if note in listed])
        plan.notices.append(Notice(f"{splits}: {note}", topic_of(note)))
    return plan


def _off_target(
    names: Sequence[str], before: np.ndarray, after: np.ndarray, settings: BalanceSettings
) -> list[str]:
    wanted = goals(before, settings)
    under = topped_up(before, settings) & (after < wanted)
    over = (after > wanted) | (before > (settings.cap or np.inf))
    causes: list[tuple[Topic, np.ndarray, str]] = [
        (
            "under-target",
            under,
            f"--max-reuse {settings.max_reuse} holds classes under {wanted.min():,} rows",
        ),
        ("overshoot", over, f"rows with several labels make classes overshoot {wanted.min():,}"),
    ]
    return [
        Notice(
            f"{cause}: " + some([f"{names[c]} ({after[c]:,})" for c in np.flatnonzero(classes).tolist()]),
            topic,
        )
        for topic, classes, cause in causes
        if classes.any()
    ]
