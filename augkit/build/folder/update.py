"""What an update takes over from its set's new rows: their partners, and shards that would not change."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.build.folder.earlier import EarlierJob
from augkit.build.folder.journal import Receipt
from augkit.build.folder.record import Changes, JobRecord
from augkit.planning.new_rows import NewRows
from augkit.planning.plan import Plan
from augkit.store.manifest import shard_name
from augkit.store.table import RowTable, read_table

#: A shard of new rows stays only if these are as they were.
_SETTINGS = ("the command", "the methods' code", "--label-kind", "--spatial", "the list of columns")


class OldShard(NamedTuple):
    path: Path
    receipt: Receipt
    split: str
    #: Its rows among those that are planned for the split, and their old parents among today's real rows.
    #: -1 stands for one that is gone.
    rows: np.ndarray
    parents: np.ndarray


def old_shards(job: EarlierJob, plan: Plan, real: RowTable) -> Iterator[OldShard]:
    """The set's shards of new rows, in the terms of today's plan."""
    assert job.manifest
    shards, real_rows = job.shards(real=False), _numbered(real["id"])
    for split, new in plan.new.items():
        planned = _numbered(new.ids(split, plan.rows.classes, real["id"]))
        listed = set(job.manifest["splits"].get(split, ()))
        for path in (path for path in shards if shard_name(path) in listed):
            table = read_table(path, ("id", "parents"))
            rows, parents = _numbers(table["id"], planned), _numbers(table["parents"], real_rows)
            yield OldShard(path, shards[path], split, rows, parents)


def with_old_partners(plan: Plan, shards: list[OldShard], silent: np.ndarray) -> dict[str, NewRows]:
    """The plan's new rows, with the partners of any class that they had, where those still train.

    Such partners are drawn from the whole split, so one added clip would otherwise change them all.
    """
    result = {split: new._replace(parents=new.parents.copy()) for split, new in plan.new.items()}
    for _, _, split, rows, parents in shards:
        new, usable = result[split], np.append(plan.splits[split] & ~silent, False)
        rows, parents = rows[rows >= 0], parents[rows >= 0]
        for number, policy in enumerate(plan.policies[split]):
            same = (new.method[rows] == number) & (new.parents[rows, 0] == parents[:, 0])
            for column, kind in enumerate(policy.partners[: parents.shape[1] - 1], 1):
                if kind == "any-class":
                    own = same & usable[parents[:, column]]
                    new.parents[rows[own], column] = parents[own, column]
    return result


def unchanged_shards(
    shards: list[OldShard], plan: Plan, real: RowTable, old: JobRecord, record: JobRecord, changes: Changes
) -> Iterator[OldShard]:
    """Those of `shards` that making them again would not change."""
    multi_hot = record.settings["--label-kind"] != "class"
    names = (*_SETTINGS, *["the list of classes"] * multi_hot)
    # Which files a step may mix in depends on all that is held out.
    mixes_in = any(step.files() for own in plan.policies.values() for policy in own for step in policy.steps)
    if mixes_in or any(old.settings.get(name) != record.settings[name] for name in names):
        return
    same = {path for path, now in changes.same_audio.items() if path == now} - set(changes.relabelled)
    untouched = np.array([path in same for path in real["path"].tolist()])
    for shard in shards:
        new, policies = plan.new[shard.split], plan.policies[shard.split]
        # 0.1.0 did not count the classes of a shard's rows.
        if "class_rows" in shard.receipt and shard.rows.min() >= 0:
            methods = {policies[number].name for number in np.unique(new.method[shard.rows])}
            parents = new.parents[shard.rows, : 1 + len(policies[new.method[shard.rows[0]]].partners)]
            same_parents = np.array_equal(parents, shard.parents[:, : parents.shape[1]])
            if methods == {shard.receipt["method"]} and same_parents and untouched[parents].all():
                yield shard


def _numbered(ids: np.ndarray) -> dict[str, int]:
    return {name: number for number, name in enumerate(ids.tolist())}


def _numbers(ids: np.ndarray, numbered: Mapping[str, int]) -> np.ndarray:
    return np.array([numbered.get(name, -1) for name in ids.ravel().tolist()]).reshape(ids.shape)
