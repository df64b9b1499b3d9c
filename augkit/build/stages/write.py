"""Stage 4: the set's shards. Real rows are grouped by their splits, and the new rows are made."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.build.executors.executor import Executor
from augkit.build.executors.partition import partition
from augkit.build.folder.journal import Journal, Receipt
from augkit.build.folder.update import planned_keys
from augkit.build.inputs.headers import require_same_files
from augkit.build.recipe import Recipe
from augkit.build.rows import RealRows, join_parents
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.source import Source
from augkit.build.tasks.children import NewShard, make_children
from augkit.build.tasks.copying import copy_rows, link_shard
from augkit.planning.new_rows import NewRows
from augkit.planning.rows import memberships
from augkit.ragged import Ragged, ranks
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
    recipe, policies = source.recipe, plan.policies.of_split.values()
    shards = [
        *_write_real_rows(recipe, real, plan, journal, executor),
        *_link_kept_shards(plan, journal, executor),
        *_write_new_rows(recipe, real, plan, journal, executor),
    ]
    if source.clips and any(recipe.needs_audio(policy) for own in policies for policy in own):
        parents = np.unique(np.concatenate([new.parents[:, 0] for new in plan.plan.new.values()]))
        require_same_files(recipe.root, sorted(set(real.table["path"][parents])), source.record.inputs)
    return shards


def _write_real_rows(
    recipe: Recipe, real: RealRows, plan: JobPlan, journal: Journal, executor: Executor
) -> list[WrittenShard]:
    """A batch whose rows share their splits is one shard, often as it lies. The rest are regrouped."""
    codes, combinations = memberships(plan.plan.splits, len(real))
    wanted, loose = np.array(list(map(bool, combinations)))[codes], real.batches < 0
    batches, parts = Ragged.grouped(np.flatnonzero(~loose), real.batches[~loose], 0), dict[str, np.ndarray]()
    for number in np.flatnonzero(batches.sizes).tolist():
        if np.ptp(codes[rows := batches[number]]):
            loose[rows] = True
        elif wanted[rows[0]]:
            parts[f"originals-{number:05}.h5"] = rows
    rows = np.flatnonzero(loose & wanted)
    for number, part in enumerate(_partition(codes[rows], np.full(len(rows), _COPY_WORK), recipe)):
        parts[f"regrouped-{number:05}.h5"] = rows[part]

    def task(number: int, path: Path) -> Callable[[], Draft]:
        assert real.store
        rows = parts[path.name]
        receipt = real.receipts[real.store.starts.searchsorted(real.places[rows].min(), "right") - 1]
        store, places = real.store.holding(real.places[rows])
        table, dropped = real.table.take(rows), real.dropped[rows]
        return partial(copy_rows, path, store, places, receipt, table, dropped, recipe.row_format)

    written = journal.write(executor, "Storing real rows", {name: len(parts[name]) for name in parts}, task)
    return [WrittenShard(path, written[path], combinations[codes[parts[path.name][0]]]) for path in written]


def _link_kept_shards(plan: JobPlan, journal: Journal, executor: Executor) -> list[WrittenShard]:
    kept = plan.kept
    written = journal.write(
        executor,
        "Keeping new rows",
        {f"linked-{number:05}.h5": len(shard.ordinal) for number, shard in enumerate(kept)},
        lambda number, path: partial(link_shard, path, kept[number].path, kept[number].receipt),
    )
    return [WrittenShard(*entry, (shard.split,)) for entry, shard in zip(written.items(), kept, strict=True)]


def _write_new_rows(
    recipe: Recipe, real: RealRows, plan: JobPlan, journal: Journal, executor: Executor
) -> list[WrittenShard]:
    """Each shard has one split and one policy. Its rows stand by parent, so each parent is read once."""
    new = plan.plan.new
    if not new:
        return []
    makers = [(split, policy) for split in new for policy in plan.policies.of_split[split]]
    parents, *others = zip(*new.values(), strict=True)
    rows = NewRows(join_parents(parents), *map(np.concatenate, others))
    firsts = np.cumsum([0, *(len(plan.policies.of_split[split]) for split in new)])
    kinds = np.repeat(firsts[:-1], [len(own.keys) for own in new.values()]) + rows.method
    order = np.lexsort((rows.ordinal, rows.owner, rows.parents[:, 0], kinds))
    order = order[~_stored_already(plan)[order]]
    turns = np.concatenate([turns_of(plan, own) for own in new.values()])[order]
    rows, kinds = rows.take(order), kinds[order]
    audio = recipe.row_format.is_waveform
    work = np.array([_WAVEFORM_WORK if policy.on_waveform or audio else _COPY_WORK for _, policy in makers])
    parts = _partition(kinds, work[kinds], recipe)

    def task(number: int, path: Path) -> Callable[[], Draft]:
        assert real.store
        own, (split, policy) = rows.take(parts[number]), makers[kinds[parts[number][0]]]
        needed = np.unique(own.parents[own.parents >= 0])
        own = own._replace(parents=np.where(own.parents < 0, -1, needed.searchsorted(own.parents)))
        store, places = real.store.holding(real.places[needed])
        shard = NewShard(split, policy, own, real.table.take(needed), places, store, turns[parts[number]])
        return partial(make_children, path, shard, recipe)

    names = {f"new-{number:05}.h5": len(part) for number, part in enumerate(parts)}
    written = journal.write(executor, "Making new rows", names, task)
    return [
        WrittenShard(*entry, (makers[kinds[part[0]]][0],))
        for entry, part in zip(written.items(), parts, strict=True)
    ]


def turns_of(plan: JobPlan, new: NewRows) -> np.ndarray:
    """A parent's children count on from a number of its own, to take turns with a method's choices."""
    order, turns = (
        np.lexsort((new.ordinal, new.owner, new.parents[:, 0], new.method)),
        np.empty_like(new.keys, np.int64),
    )
    turns[order] = ranks(
        np.unique(new.method.astype(np.int64) << 32 | new.parents[:, 0], return_counts=True)[1]
    )
    return turns + (
        subkeys(key_of(plan.seed, "turn"), plan.rows.keys[new.parents[:, 0]]) >> np.uint64(33)
    ).astype(np.int64)


def _stored_already(plan: JobPlan) -> np.ndarray:
    """The mask of the new rows of all splits, end to end, that lie in a kept shard."""
    masks = []
    for split, new in plan.plan.new.items():
        kept = [shard.keys() for shard in plan.kept if shard.split == split]
        planned = planned_keys(plan.plan, split, plan.policies.of_split[split]) if kept else new.keys
        masks.append(np.isin(planned, np.concatenate(kept) if kept else ()))
    return np.concatenate(masks)


def _partition(kinds: np.ndarray, work: np.ndarray, recipe: Recipe) -> list[np.ndarray]:
    sizes = np.full(len(kinds), recipe.row_format.row_bytes)
    return partition(kinds, sizes, work * recipe.window_seconds * recipe.channel_count)
