"""Checks a whole set: files, counts, ancestry, leakage, and a sample of new rows made again."""

import math
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.errors import DataError, UsageError, counted, some
from augkit.planning.rows import role_of
from augkit.store.audit import audit
from augkit.store.integrity import check_shard
from augkit.store.manifest import (
    layout_of,
    original_shards,
    read_manifest,
    read_rows,
    row_format_of,
    split_masks,
    splits_of,
)
from augkit.store.normalization import pooled_statistics
from augkit.store.replay import rows_that_differ, stored_method
from augkit.store.replay_audio import sounds_that_differ, stored_audio_method
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import PLANNING_COLUMNS, RowTable, read_table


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
    return _Verifier(Path(path), sample).run()


class _Verifier:
    def __init__(self, folder: Path, sample: int) -> None:
        self._folder, self._manifest, self._sample = folder, read_manifest(folder), sample
        entries = self._manifest["shards"]
        self._result = Verification(len(entries), sum(entry["rows"] for entry in entries.values()))
        self._fault = self._result.faults.append
        self._method_shards = Counter(entry["method"] for entry in entries.values())
        self._splits = dict(zip(entries, splits_of(self._manifest, entries), strict=True))

    def run(self) -> Verification:
        manifest = self._manifest
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
            checks = pool.map(partial(check_shard, self._folder, manifest), manifest["shards"])
            checked = dict(zip(manifest["shards"], checks, strict=True))
        self._result.faults += [fault for own in checked.values() for fault in own.faults]
        if not manifest.get("statistics_from"):
            self._check_statistics()
        readable = {name: own.shard for name, own in checked.items() if own.shard}
        if len(readable) < len(checked):
            self._result.notices.append(
                "counts, ancestry and leakage are checked once every shard can be read"
            )
            return self._result
        try:
            self._check_rows(readable)
        except DataError as error:
            self._fault(str(error))
        return self._result

    def _check_statistics(self) -> None:
        manifest = self._manifest
        for split, stated in manifest["statistics"].items():
            entries = [manifest["shards"][name] for name in manifest["splits"].get(split, ())]
            cells = math.prod(manifest["shape"][1:])
            found = pooled_statistics(entries, manifest["kinds"], cells) if entries else {}
            numbers = [[own[key] for own in side.values() for key in sorted(own)] for side in (stated, found)]
            if list(stated) != list(found) or not np.allclose(numbers[0], numbers[1], atol=1e-6):
                self._fault(f"the manifest's statistics for {split} are not those of its training rows")

    def _check_rows(self, shards: dict[str, Shard]) -> None:
        manifest, names = self._manifest, original_shards(self._manifest)
        self._store = FeatureStore([shards[name] for name in names], row_format_of(manifest))
        self._real = real = read_rows(self._store, PLANNING_COLUMNS)
        rows, width = real.for_planning(manifest["classes"]), len(manifest["classes"])
        self._masks = split_masks(self._store, [self._splits[name] for name in names])
        self._by_key = np.argsort(rows.keys)
        self._sorted_keys = rows.keys[self._by_key]
        leaks, self._result.checked, self._result.not_checked = audit(
            manifest, self._store, real, rows, self._masks
        )
        for leak in leaks:
            (self._result.faults if leak.made else self._result.notices).append(str(leak))

        keys, counts = [], {}
        for name, shard in shards.items():
            table = read_table(shard.path, ("id", "method", "parents"))
            keys.append(keys_of(table["id"]))
            if table["label"].min() < -1 or table["label"].max() >= width:
                raise DataError(f"{name} has labels outside the manifest's {width:,} classes")
            if set(table["method"]) != {manifest["shards"][name]["method"]}:
                self._fault(f"{name} holds rows of {some(sorted(set(table['method'])))}, unlike its entry")
            counts[name] = np.append(np.bincount(table.labels.values, minlength=width), len(table))
            if name not in names:
                self._check_children(name, shard, table)
        if repeats := sum(map(len, keys)) - len(np.unique(np.concatenate(keys))):
            self._fault(f"{repeats:,} rows repeat the id of another")
        for split, listed in manifest["splits"].items():
            stated = manifest["counts"][split]
            for kind in ("real", "new"):
                own = (counts[name] for name in listed if (name in names) == (kind == "real"))
                found = sum(own, np.zeros(width + 1, int)).tolist()
                counted = [*stated["classes"][kind], stated[kind]]
                titles = [*map(repr, manifest["classes"]), "all"]
                wrong = [
                    f"{title} has {rows:,}, not {said:,}"
                    for title, rows, said in zip(titles, found, counted, strict=False)
                    if rows != said
                ]
                if wrong:
                    self._fault(f"the manifest miscounts the {kind} rows of {split}: {some(wrong)}")

    def _check_children(self, name: str, shard: Shard, table: RowTable) -> None:
        texts = table["parents"]
        wanted = keys_of(texts.ravel()).reshape(texts.shape)
        places = np.minimum(self._sorted_keys.searchsorted(wanted), len(self._by_key) - 1)
        parents, known = self._by_key[places], self._sorted_keys[places] == wanted
        needed = (texts != "") | (np.arange(texts.shape[1]) == 0)
        for split in self._splits[name]:
            if role_of(split) != "train":
                self._fault(f"{name} holds new rows, but the held-out split {split} lists it")
                continue
            inside = known & self._masks.get(split, np.zeros(len(self._real), bool))[parents]
            if (stray := np.argwhere(needed & ~inside)).size:
                row, column = stray[0]
                self._fault(
                    f"leakage: {len(stray):,} parents in {name} are not training rows of {split}, such as "
                    f"{texts[row, column]!r}, a parent of {table['id'][row]}"
                )
        if (needed & ~known).any():
            return
        relabelled = table["id"][table["label"] != self._real["label"][parents[:, 0]]]
        if relabelled.size and table.events is None:
            self._fault(f"{name}: labels differ from the parent's in {some(list(relabelled))}")
        self._replay(name, shard, table, parents)

    def _replay(self, name: str, shard: Shard, table: RowTable, parents: np.ndarray) -> None:
        manifest, result = self._manifest, self._result
        title = manifest["shards"][name]["method"]
        waveforms = self._store.row_format.is_waveform
        try:
            method = (stored_audio_method if waveforms else stored_method)(manifest["methods"][title])
        except UsageError as why:
            result.not_replayed[title] = str(why)
            return
        count = min(-(-self._sample // self._method_shards[title]), len(table))
        rows = np.linspace(0, len(table) - 1, count).astype(int)
        family = shard, rows, parents[rows], method, self._store
        if waveforms:
            differing = sounds_that_differ(*family, self._real["duration"], manifest)
        else:
            differing = rows_that_differ(*family, self._real["valid_frames"], layout_of(manifest))
        result.replayed[title] = result.replayed.get(title, 0) + len(rows)
        if differing:
            self._fault(f"{name}: parents and drawn values do not give {some(list(table['id'][differing]))}")
