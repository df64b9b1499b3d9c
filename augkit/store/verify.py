"""Checks a whole set: files, counts, ancestry, leakage, and a sample of new rows made again."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.errors import DataError, counted, some
from augkit.limits import usable_cpus
from augkit.store.audit import audit
from augkit.store.child_check import ChildCheck
from augkit.store.integrity import check_shard
from augkit.store.manifest import (
    Manifest,
    original_shards,
    read_manifest,
)
from augkit.store.normalization import pooled_statistics
from augkit.store.originals import read_originals
from augkit.store.store import Shard
from augkit.store.table import ORIGINAL, read_table


@dataclass(repr=False)
class Verification:
    """What `verify` found. It is true when there are no faults."""

    shards: int
    rows: int
    faults: list[str] = field(default_factory=list)
    #: Overlaps between splits that came with the source, which are not faults.
    notices: list[str] = field(default_factory=list)
    #: What the splits were compared on, and what they could still share unseen.
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    #: By method: how many rows were made again, or why none could be.
    replayed: dict[str, int] = field(default_factory=dict)
    not_replayed: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        return {"ok": bool(self), **asdict(self)}

    def __repr__(self) -> str:
        lines = [f"Fault: {fault}" for fault in self.faults] + [f"Notice: {text}" for text in self.notices]
        lines += [f"Compared the splits on: {', '.join(self.checked)}."] * bool(self.checked)
        lines += [f"Not checked: {text}." for text in self.not_checked]
        lines += [f"Replayed {rows:,} rows of {method}." for method, rows in self.replayed.items()]
        lines += [f"Could not replay {method}: {why}." for method, why in self.not_replayed.items()]
        verdict = "OK" if self else f"FAILED with {counted(len(self.faults), 'fault')}"
        return "\n".join(
            [*lines, f"{verdict}: {counted(self.rows, 'row')} in {counted(self.shards, 'shard')}."]
        )


def verify(path: str | os.PathLike, sample: int = 200) -> Verification:
    """Check the set in `path`, and recompute about `sample` rows of each method.

    Parameters
    ----------
    path
        The set's folder. Its audio is not needed.
    sample
        New rows of each method to make again from their stored parents and drawn values.

    Returns
    -------
    Verification
        True when there are no faults. Its `not_checked` lists the kinds of leakage that it cannot rule out.
    """
    folder, manifest = Path(path), read_manifest(path)
    entries = manifest["shards"]
    result = Verification(len(entries), sum(entry["rows"] for entry in entries.values()))
    with ThreadPoolExecutor(min(usable_cpus(), 16)) as pool:
        checked = dict(zip(entries, pool.map(partial(check_shard, folder, manifest), entries), strict=True))
    result.faults += [fault for own in checked.values() for fault in own.faults]
    result.faults += _statistics_faults(manifest)
    if not all(own.bytes for own in checked.values()):
        result.notices.append("counts, ancestry and leakage are checked once every shard can be read")
        return result
    for name, entry in entries.items():  # A shard of another size is still examined.
        entry["bytes"] = checked[name].bytes
    try:
        _check_rows(folder, manifest, sample, result)
    except DataError as error:
        result.faults.append(str(error))
    return result


def _check_rows(folder: Path, manifest: Manifest, sample: int, result: Verification) -> None:
    (originals, splits), width = read_originals(folder, manifest), len(manifest["classes"])
    leaks, result.checked, result.not_checked = audit(manifest, originals, splits)
    for leak in leaks:
        (result.faults if leak.made else result.notices).append(str(leak))

    children, keys, counts = ChildCheck(manifest, originals, splits, sample), [], {}
    for name, entry in manifest["shards"].items():
        shard, method = Shard(folder / name, entry["rows"], entry["bytes"]), entry["method"]
        table = read_table(shard.path, ("id", "method", "parents"))
        keys.append(keys_of(table["id"]))
        if table["label"].min() < -1 or table["label"].max() >= width:
            raise DataError(f"{name} has labels outside the manifest's {width:,} classes")
        if set(table["method"]) != {method}:
            result.faults.append(
                f"{name} holds rows of {some(sorted(set(table['method'])))}, unlike its entry"
            )
        counts[name] = np.append(np.bincount(table.labels.values, minlength=width), len(table))
        if method != ORIGINAL:
            result.faults += children.faults(name, shard, table)
    result.replayed, result.not_replayed = dict(children.replayed), children.not_replayed
    if repeats := sum(map(len, keys)) - len(np.unique(np.concatenate(keys))):
        result.faults.append(f"{repeats:,} rows repeat the id of another")
    result.faults += _count_faults(manifest, counts)


def _statistics_faults(manifest: Manifest) -> Iterator[str]:
    if manifest.get("statistics_from"):
        return
    for split, stated in manifest["statistics"].items():
        entries = [manifest["shards"][name] for name in manifest["splits"].get(split, ())]
        found = (
            pooled_statistics(entries, manifest["kinds"], math.prod(manifest["shape"][1:])) if entries else {}
        )
        numbers = [[own[key] for own in side.values() for key in sorted(own)] for side in (stated, found)]
        if list(stated) != list(found) or not np.allclose(numbers[0], numbers[1], atol=1e-6):
            yield f"the manifest's statistics for {split} are not those of its training rows"


def _count_faults(manifest: Manifest, counts: dict[str, np.ndarray]) -> Iterator[str]:
    """`counts` has each shard's rows of each class, and then all its rows."""
    titles, originals = [*map(repr, manifest["classes"]), "all"], set(original_shards(manifest))
    for split, listed in manifest["splits"].items():
        stated = manifest["counts"][split]
        for kind, total in (("real", stated["real"]), ("new", stated["new"])):
            own = (counts[name] for name in listed if (name in originals) == (kind == "real"))
            found = sum(own, np.zeros(len(titles), int)).tolist()
            wrong = [
                f"{title} has {rows:,}, not {said:,}"
                for title, rows, said in zip(titles, found, [*stated["classes"][kind], total], strict=False)
                if rows != said
            ]
            if wrong:
                yield f"the manifest miscounts the {kind} rows of {split}: {some(wrong)}"
