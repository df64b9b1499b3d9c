"""Looks up one row by its id, with its parents and drawn values."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from augkit.errors import UsageError, some
from augkit.store.manifest import Manifest, original_shards, read_manifest, splits_of
from augkit.store.table import COLUMNS, own_column, read_record, read_table


def ancestry(path: str | os.PathLike, row_id: str) -> dict[str, Any]:
    """All that the set stores about a row, as plain values. `parents` holds the same for each parent."""
    folder, manifest = Path(path), read_manifest(path)
    row = _find(folder, manifest, manifest["shards"], row_id)
    row["parents"] = [_find(folder, manifest, original_shards(manifest), parent) for parent in row["parents"]]
    return row


def _find(folder: Path, manifest: Manifest, shards: Iterable[str], row_id: str) -> dict[str, Any]:
    similar: list[str] = []
    for name in shards:
        ids = read_table(folder / name, ["id"])["id"]
        if (rows := np.flatnonzero(ids == row_id)).size:
            return _described(folder, manifest, name, rows[0])
        similar += [text for text in ids if row_id in text][:3] or ids[:20].tolist()
    nearest = [text for text in similar if row_id in text] or get_close_matches(
        row_id, similar[:2000], cutoff=0
    )
    raise UsageError(f"{folder} has no row with the id {row_id!r}; the nearest are {some(nearest[:3])}")


def _described(folder: Path, manifest: Manifest, shard: str, row: int) -> dict[str, Any]:
    own = {name: own_column(name) for name in manifest["column_names"]}
    table = read_table(folder / shard, [*COLUMNS, *own.values()]).take(np.array([row]))
    values = {name: column.tolist()[0] for name, column in table.columns.items()}
    steps = manifest["methods"].get(values["method"], [])
    ran, draws = read_record(folder / shard, len(steps), np.array([row]))
    described = {
        "id": values["id"],
        "labels": [manifest["classes"][label] for label in table.labels[0]],
        "splits": list(splits_of(manifest, [shard])[0]),
        "shard": shard,
        "row": int(row),
        **{name: values[name] for name in ("method", "path", "group", "start", "duration", "valid_frames")},
        "columns": {name: values[stored] for name, stored in own.items()},
        "steps": [
            step | {"drawn": {name: array.tolist()[0] for name, array in drawn.items()}}
            for step, drawn, counts in zip(steps, draws, ran[0], strict=True)
            if counts
        ],
        "parents": [parent for parent in values["parents"] if parent],
    }
    if table.events is not None:
        described["events"] = [
            {
                name: value
                for name, value in zip(event.dtype.names, event.tolist(), strict=True)
                if value == value
            }
            for event in table.events[0]
        ]
    return described
