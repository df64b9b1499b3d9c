"""Finds the rows of a job's clips in shards, so that audio is decoded once whatever its labels become."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.build.folder.earlier import EarlierJob
from augkit.build.folder.record import VERSION, JobRecord
from augkit.build.rows import CUT
from augkit.store.recipe import Recipe
from augkit.store.store import Shard
from augkit.store.table import RowTable, read_table

#: A `CUT`, with its shard and its row there, and its `Recipe.feature_columns`.
DECODED = np.dtype(
    [*CUT.descr, ("shard", "i8"), ("row", "i8"), ("silent", "?"), ("row_hash", "u8"), ("peak_gain", "f4")]
)
_AFTER_PATH = re.compile(r"(#t=[^#]*|)(?:#w(\d+))?(?:#c\d+)?")


class DecodedRows(NamedTuple):
    """Rows of today's clips that are on disk."""

    rows: np.ndarray
    #: The receipts of the shards that `rows` count.
    shards: dict[Path, dict]

    def plus(self, other: DecodedRows) -> DecodedRows:
        shards = self.shards | other.shards
        numbers = {path: number for number, path in enumerate(shards)}
        rows = other.rows.copy()
        rows["shard"] = np.array([numbers[path] for path in other.shards], np.int64)[rows["shard"]]
        return DecodedRows(np.concatenate([self.rows, rows]), shards)

    def store_shards(self) -> list[Shard]:
        return [Shard(path, receipt["rows"], receipt["bytes"]) for path, receipt in self.shards.items()]


def split_id(row_id: str, path: str) -> tuple[str, int]:
    """What a real row's id says after its path: the segment, as it is spelt there, and the window."""
    if match := len(row_id) > len(path) and _AFTER_PATH.fullmatch(row_id, len(path)):
        return match[1], int(match[2] or 0)
    return "", 0


def read_decoded(
    shards: Mapping[Path, dict],
    clips: Mapping[str, int],
    recipe: Recipe,
    paths: Mapping[str, str] | None = None,
) -> DecodedRows:
    """The rows of these shards that belong to `clips`, which numbers clips by id.

    `paths` gives today's path of each file whose rows may be taken. By default that is every file's own.
    """
    found, rate = [np.empty(0, DECODED)], recipe.features.sample_rate
    for number, (shard, receipt) in enumerate(shards.items()):
        table = read_table(shard, ("id", "path", "channel", "start", "duration", *recipe.feature_columns))
        rows, names = np.zeros(len(table), DECODED), table["path"].tolist()
        tails = list(map(split_id, table["id"].tolist(), names, strict=True))
        names = names if paths is None else [paths.get(name, "\0") for name in names]
        rows["clip"] = [clips.get(name + tail[0], -1) for name, tail in zip(names, tails, strict=True)]
        rows["window"], rows["length"] = [tail[1] for tail in tails], np.round(table["duration"] * rate)
        rows["shard"], rows["row"] = number, np.arange(len(rows))
        for name in ("channel", "start", *recipe.feature_columns):
            rows[name] = table[name]
        for row, samples in receipt.get("dropped", ()):
            rows["dropped"][row] = samples
        found.append(rows[rows["clip"] >= 0])
    return DecodedRows(np.concatenate(found), dict(shards))


def reusable_rows(
    jobs: list[EarlierJob], record: JobRecord, recipe: Recipe, clips: Mapping[str, int], expected: np.ndarray
) -> DecodedRows:
    """The rows of each clip that one of `jobs` decoded whole. `expected` counts each clip's rows."""
    found, done = DecodedRows(np.empty(0, DECODED), {}), np.zeros(len(expected), bool)
    for job in _with_same_features(jobs, record, recipe):
        paths = record.inputs.since(job.record.inputs).same_audio
        rows, shards = read_decoded(job.shards(real=True), clips, recipe, paths)
        # A cap, a lost shard or a kill may have left only some of a clip's rows.
        whole = np.bincount(rows["clip"], minlength=len(expected)) == expected
        whole |= job.whole and not job.record.settings.get("--cap")
        rows = rows[(whole & ~done)[rows["clip"]]]
        found, done[rows["clip"]] = found.plus(DecodedRows(rows, shards)), True
    return found


def rewritten_files(job: EarlierJob, touched: list[str], table: RowTable) -> list[str]:
    """Those of the `touched` files whose rows in `table` are not the ones that `job` stored."""
    hashes, paths = (
        dict(zip(table["id"], table["row_hash"].tolist(), strict=True)) if touched else {},
        set[str](),
    )
    for shard in job.shards(real=True) if touched else ():
        old = read_table(shard, ("id", "path", "row_hash"))
        rows = zip(old["id"], old["path"], old["row_hash"].tolist(), strict=True)
        paths.update(path for name, path, row_hash in rows if hashes.get(name) != row_hash)
    return sorted(paths.intersection(touched))


def _with_same_features(jobs: list[EarlierJob], record: JobRecord, recipe: Recipe) -> Iterator[EarlierJob]:
    names = [
        VERSION,
        *(group.spell(name) for group in (recipe.features, recipe.rows) for name in group.values()),
    ]
    for job in jobs:
        then = job.record.settings
        if then.get("--channels") == "keep" and record.settings["--channels"] == "mean":
            # A stereo file has joined mono ones, whose rows stay as they are.
            then = then | {"--channels": "mean" if job.record.inputs.files["channels"].max() == 1 else "keep"}
        if all(then.get(name) == record.settings[name] for name in names):
            yield job
