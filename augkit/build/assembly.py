"""Turns a plan into shards: the real rows grouped by their splits, and the new rows."""

import filecmp
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from augkit.augmentation.chain import Chain
from augkit.augmentation.randomness import key_of, subkeys
from augkit.build.origins.origin import Originals
from augkit.build.recipe import Recipe
from augkit.build.running.build import Build
from augkit.build.running.partition import partition
from augkit.build.tasks.children import Family, make_children
from augkit.build.tasks.regroup import copy_rows, link_shard
from augkit.planning.new_rows import NewRows
from augkit.planning.plan import Plan
from augkit.planning.rows import memberships, role_of, sibling
from augkit.ragged import ranks
from augkit.store.writer import Draft

#: The work of a row as a multiple of decoding it, which decides how many shards share the work.
_COPY_WORK, _WAVEFORM_WORK = 1 / 16, 8


class Placed(NamedTuple):
    path: Path
    receipt: dict[str, Any]
    splits: tuple[str, ...]


def place_originals(build: Build, originals: Originals, plan: Plan, recipe: Recipe) -> list[Placed]:
    """Keep each shard whose rows all share their splits, and copy the rows of the others."""
    store, (codes, combinations) = originals.store, memberships(plan.splits, len(originals.table))
    whole, loose = [], [np.empty(0, np.int64)]
    for shard, receipt, first in zip(store.shards, originals.receipts, store.starts, strict=False):
        own = codes[first : first + shard.rows]
        if (own != own[0]).any() or store.row_format != recipe.row_format:
            loose.append(first + np.flatnonzero(np.array([bool(splits) for splits in combinations])[own]))
        elif combinations[own[0]]:
            whole.append(Placed(shard.path, receipt, combinations[own[0]]))

    if whole and whole[0].path.parent != build.journal.folder:
        linked = build.shards(
            "linked",
            "Linking real rows",
            lambda number, path: partial(link_shard, path, *whole[number][:2]),
            [placed.receipt["rows"] for placed in whole],
        )
        whole = [Placed(*entry, old.splits) for entry, old in zip(linked.items(), whole, strict=True)]

    rows = np.concatenate(loose)
    parts = [rows[part] for part in _partition(codes[rows], np.full(len(rows), _COPY_WORK), recipe)]

    def task(number: int, path: Path) -> Callable[[], Draft]:
        return partial(
            copy_rows,
            path,
            *store.holding(parts[number]),
            originals.table.take(parts[number]),
            recipe.row_format,
        )

    copied = build.shards("regrouped", "Regrouping", task, list(map(len, parts)))
    return whole + [
        Placed(*entry, combinations[codes[part[0]]])
        for entry, part in zip(copied.items(), parts, strict=True)
    ]


def place_new_rows(
    build: Build,
    originals: Originals,
    plan: Plan,
    recipe: Recipe,
    methods: Sequence[Chain],
    seed: int,
    check_audio: bool,
) -> list[Placed]:
    """Make the new rows. Within a shard they stand by parent, so each parent is read once."""
    if not plan.new:
        return []
    splits, table = list(plan.new), originals.table
    chains = [
        chain for split in splits for chain in _without_held_out(methods, split, plan, originals, recipe.root)
    ]
    rows = NewRows._make(map(np.concatenate, zip(*plan.new.values(), strict=True)))
    kinds = (
        np.repeat(np.arange(len(splits)) * len(methods), [len(new.keys) for new in plan.new.values()])
        + rows.method
    )
    order = np.lexsort((rows.ordinal, rows.owner, rows.parents[:, 0], kinds))
    rows, kinds = rows.take(order), kinds[order]
    runs = np.unique(kinds << 32 | rows.parents[:, 0], return_counts=True)[1]
    first_turns = subkeys(key_of(seed, "turn"), originals.outline.rows.keys[rows.parents[:, 0]]) >> np.uint64(
        33
    )
    turns = first_turns.astype(np.int64) + ranks(runs)
    work = np.array([_WAVEFORM_WORK if chain.on_waveform else _COPY_WORK for chain in chains])[kinds]
    parts = _partition(kinds, work, recipe)

    def task(number: int, path: Path) -> Callable[[], Draft]:
        own, kind = rows.take(parts[number]), kinds[parts[number][0]]
        needed = np.unique(own.parents[own.parents >= 0])
        own = own._replace(parents=np.where(own.parents < 0, -1, needed.searchsorted(own.parents)))
        store, places = originals.store.holding(needed)
        split = splits[kind // len(methods)]
        family = Family(
            split, chains[kind], own, table.take(needed), places, store, turns[parts[number]], check_audio
        )
        return partial(make_children, path, family, recipe)

    made = build.shards("new", "Making new rows", task, list(map(len, parts)))
    return [
        Placed(*entry, (splits[kinds[part[0]] // len(methods)],))
        for entry, part in zip(made.items(), parts, strict=True)
    ]


def _partition(kinds: np.ndarray, work: np.ndarray, recipe: Recipe) -> list[np.ndarray]:
    sizes = np.full(len(kinds), recipe.row_format.row_bytes)
    return partition(kinds, sizes, work * recipe.window_seconds * recipe.channel_count)


def _without_held_out(
    methods: Sequence[Chain], split: str, plan: Plan, originals: Originals, root: Path
) -> list[Chain]:
    """The methods, never mixing in a file that this split holds out, or a copy of one."""
    held_out = np.zeros(len(originals.table), bool)
    for name, mask in plan.splits.items():
        if role_of(name) != "train" and name in (role_of(name), sibling(split, role_of(name))):
            held_out |= mask
    return without_copies_of(methods, (root / name for name in set(originals.table["path"][held_out])))


def without_copies_of(methods: Sequence[Chain], paths: Iterable[Path]) -> list[Chain]:
    """The methods, never mixing in a file with the same bytes as one of `paths`."""
    files = {file for method in methods for step in method.steps for file in step.files()}
    if not files:
        return list(methods)
    by_size = defaultdict(list)
    for path in paths:
        if path.exists():
            by_size[path.stat().st_size].append(path)
    barred = frozenset(
        file
        for file in files
        if any(filecmp.cmp(file, twin, shallow=False) for twin in by_size[file.stat().st_size])
    )
    return [Chain(tuple(step.without_files(barred) for step in method.steps)) for method in methods]
