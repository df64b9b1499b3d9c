"""The new rows of a set that is being updated, and which of their shards can stay."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import key_of, keys_of, subkeys
from augkit.build.folder.output import EarlierJob
from augkit.build.folder.record import Changes, Record
from augkit.build.request import Request
from augkit.build.rows import RealRows, join_parents
from augkit.planning.plan import Plan
from augkit.store.manifest import splits_of
from augkit.store.table import read_table

#: A shard of new rows stays only if these are as they were.
_SETTINGS = ("the command", "the methods' code", "--label-kind", "--spatial", "the list of columns")


class KeptShard(NamedTuple):
    """An old shard of new rows. The arrays are as in `NewRows`, with today's classes and real rows."""

    path: Path
    receipt: dict
    split: str
    owner: np.ndarray
    ordinal: np.ndarray
    #: -1 where there is none or it is gone.
    parents: np.ndarray

    @staticmethod
    def by_split(shards: Sequence["KeptShard"]) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        by_split = {}
        for split in dict.fromkeys(shard.split for shard in shards):
            own = [(shard.owner, shard.ordinal, shard.parents) for shard in shards if shard.split == split]
            owners, ordinals, parents = zip(*own, strict=True)
            by_split[split] = np.concatenate(owners), np.concatenate(ordinals), join_parents(parents)
        return by_split

    def keys(self) -> np.ndarray:
        return row_keys(self.owner, self.ordinal, self.parents, key_of(self.receipt["method"]))


def row_keys(
    owner: np.ndarray, ordinal: np.ndarray, parents: np.ndarray, policy: np.ndarray | np.uint64
) -> np.ndarray:
    """Equal for two new rows of one split that have the same name, policy and parents."""
    keys = subkeys(subkeys(policy, owner + 1), ordinal)
    for column in parents.T:
        keys = np.where(column < 0, keys, subkeys(keys, column + 1))
    return keys


def planned_keys(plan: Plan, split: str, policies: Sequence[Policy]) -> np.ndarray:
    new = plan.new[split]
    return row_keys(new.owner, new.ordinal, new.parents, keys_of(own.name for own in policies)[new.method])


def earlier_new_rows(request: Request, job: EarlierJob | None, real: RealRows) -> list[KeptShard]:
    if not (job and job.manifest):
        return []
    rows = {name: row for row, name in enumerate(real.table["id"].tolist())}
    classes = {name: number for number, name in enumerate(job.manifest["classes"])}
    shards, found = job.shards(real=False), []
    listed = splits_of(job.manifest, [f"{path.parent.name}/{path.name}" for path in shards])
    for (path, receipt), (split,) in zip(shards.items(), listed, strict=True):
        table = read_table(path, ("id", "parents"))
        names = [name[len(f"new:{split}:") :].rpartition(":") for name in table["id"].tolist()]
        owner = [classes.get(name[0], -1) if request.command == "balance" else -1 for name in names]
        parents = np.array([rows.get(name, -1) for name in table["parents"].ravel().tolist()])
        ordinal = np.array([int(name[2]) for name in names])
        found.append(
            KeptShard(path, receipt, split, np.array(owner), ordinal, parents.reshape(len(table), -1))
        )
    return found


def kept_shards(
    shards: list[KeptShard],
    job: EarlierJob | None,
    record: Record,
    changes: Changes,
    real: RealRows,
    plan: Plan,
    policies: Mapping[str, Sequence[Policy]],
) -> list[KeptShard]:
    """Those of `shards` that making them again would not change."""
    if not (shards and job):
        return []
    multi_hot = record.settings["--label-kind"] != "class"
    names = (*_SETTINGS, *["the list of classes"] * multi_hot)
    # Which files a step may mix in depends on all that is held out.
    mixes_in = any(step.files() for own in policies.values() for policy in own for step in policy.steps)
    if mixes_in or any(job.record.settings.get(name) != record.settings[name] for name in names):
        return []
    same = {path for path, now in changes.same_audio.items() if path == now} - set(changes.relabelled)
    unchanged = np.array([*(path in same for path in real.table["path"].tolist()), True])
    planned = {split: np.sort(planned_keys(plan, split, policies[split])) for split in plan.new}
    return [
        shard
        for shard in shards
        if "class_rows" in shard.receipt
        and unchanged[shard.parents].all()
        and np.isin(shard.keys(), planned.get(shard.split, ())).all()
    ]
