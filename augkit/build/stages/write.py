"""Stage 4: the set's shards. Real rows are grouped by their splits, and the new rows are made."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.augmentation.policy import Policy
from augkit.build.executors.executor import Executor
from augkit.build.executors.partition import partition
from augkit.build.folder.journal import Journal, Receipt
from augkit.build.inputs.headers import require_same_files
from augkit.build.rows import RealRows
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.source import Source
from augkit.build.tasks.children import make_children
from augkit.build.tasks.copying import copy_rows, link_shard
from augkit.planning.rows import memberships
from augkit.ragged import Ragged
from augkit.store.recipe import Recipe
from augkit.store.writer import Draft

#: The work of a row as a multiple of decoding it, which decides how many shards share the work.
_COPY_WORK, _WAVEFORM_WORK = 1 / 16, 8


class WrittenShard(NamedTuple):
    path: Path
    receipt: Receipt
    splits: tuple[str, ...]


def write_shards(
    source: Source, real: RealRows, plan: JobPlan, journal: Journal, executor: Executor
) -> list[WrittenShard]:
    shards = [
        *_write_real_rows(real, plan, journal, executor),
        *_link_kept_shards(plan, journal, executor),
        *_write_new_rows(real, plan, journal, executor),
    ]
    policies = [policy for own in plan.policies.values() for policy in own]
    if source.clips and any(map(source.recipe.needs_audio, policies)):
        parents = np.concatenate([new.parents[:, 0] for new in plan.new.values()])
        require_same_files(source.recipe.root, sorted(set(real.table["path"][parents])), source.record.inputs)
    return shards


def _write_real_rows(
    real: RealRows, plan: JobPlan, journal: Journal, executor: Executor
) -> list[WrittenShard]:
    """A batch whose rows share their splits is one shard, often as it lies. The rest are regrouped."""
    stored = real.stored
    assert stored
    codes, combinations = memberships(plan.splits, len(real))
    wanted, loose = np.array(list(map(bool, combinations)))[codes], real.batches < 0
    batches, parts = Ragged.grouped(np.flatnonzero(~loose), real.batches[~loose], 0), dict[str, np.ndarray]()
    for number in np.flatnonzero(batches.sizes).tolist():
        if np.ptp(codes[rows := batches[number]]):
            loose[rows] = True
        elif wanted[rows[0]]:
            parts[f"originals-{number:05}.h5"] = rows
    rows = np.flatnonzero(loose & wanted)
    for number, part in enumerate(_partition(codes[rows], _COPY_WORK, stored.recipe)):
        parts[f"regrouped-{number:05}.h5"] = rows[part]

    def task(number: int, path: Path) -> Callable[[], Draft]:
        rows = parts[path.name]
        own = stored.take(rows)
        return partial(copy_rows, path, own, real.dropped[rows], real.receipts[own.store.shards[0].path])

    written = journal.write(executor, "Storing real rows", {name: len(parts[name]) for name in parts}, task)
    return [WrittenShard(path, written[path], combinations[codes[parts[path.name][0]]]) for path in written]


def _link_kept_shards(plan: JobPlan, journal: Journal, executor: Executor) -> list[WrittenShard]:
    def task(number: int, path: Path) -> Callable[[], Draft]:
        return partial(link_shard, path, plan.kept[number].path, plan.kept[number].receipt)

    sizes = {f"linked-{number:05}.h5": len(shard.rows) for number, shard in enumerate(plan.kept)}
    written = journal.write(executor, "Keeping new rows", sizes, task)
    return [
        WrittenShard(path, written[path], (own.split,)) for path, own in zip(written, plan.kept, strict=True)
    ]


def _write_new_rows(
    real: RealRows, plan: JobPlan, journal: Journal, executor: Executor
) -> list[WrittenShard]:
    """Each shard has one split and one policy. Its rows stand by parent, so each parent is read once."""
    stored = real.stored
    assert stored
    parts: list[tuple[str, Policy, np.ndarray]] = []
    turns = {split: plan.turns(split) for split in plan.new}
    for split, new in plan.new.items():
        missing = np.ones(len(new.keys), bool)
        for shard in (shard for shard in plan.kept if shard.split == split):
            missing[shard.rows] = False
        order = np.lexsort((new.ordinal, new.owner, new.parents[:, 0]))
        for number, policy in enumerate(plan.policies[split]):
            rows = order[(missing & (new.method == number))[order]]
            work = (
                _WAVEFORM_WORK if policy.on_waveform or stored.recipe.row_format.is_waveform else _COPY_WORK
            )
            parts += [
                (split, policy, rows[part]) for part in _partition(new.method[rows], work, stored.recipe)
            ]

    def task(number: int, path: Path) -> Callable[[], Draft]:
        split, policy, rows = parts[number]
        new = plan.new[split].take(rows)
        needed = np.unique(new.parents[new.parents >= 0])
        new = new._replace(parents=np.where(new.parents < 0, -1, needed.searchsorted(new.parents)))
        return partial(make_children, path, split, policy, new, turns[split][rows], stored.take(needed))

    sizes = {f"new-{number:05}.h5": len(rows) for number, (_, _, rows) in enumerate(parts)}
    written = journal.write(executor, "Making new rows", sizes, task)
    return [WrittenShard(path, written[path], part[:1]) for path, part in zip(written, parts, strict=True)]


def _partition(kinds: np.ndarray, work: float, recipe: Recipe) -> list[np.ndarray]:
    each = np.ones(len(kinds))
    seconds = work * recipe.window_seconds * recipe.channel_count
    return partition(kinds, each * recipe.row_format.row_bytes, each * seconds)
