"""Tasks that bring stored real rows into a set, so that each shard belongs to its splits whole."""

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from augkit.store.store import FeatureStore
from augkit.store.table import ORIGINAL, RowTable, damaged_shard
from augkit.store.writer import Draft, RowFormat, ShardWriter, draft_name


def link_shard(path: Path, existing: Path, receipt: dict[str, Any]) -> Draft:
    """Share another set's shard. Shards never change, and either set can be deleted without the other."""
    temporary = draft_name(path)
    try:
        os.link(existing.resolve(), temporary)
    except OSError:  # Another file system, or one without hard links.
        shutil.copyfile(existing, temporary)
    return Draft(temporary, path, receipt)


def copy_rows(
    path: Path, store: FeatureStore, rows: np.ndarray, table: RowTable, row_format: RowFormat
) -> Draft:
    """A shard of these rows of `store`, which `table` describes."""
    with ShardWriter(path, row_format) as writer:
        for block in row_format.blocks(len(rows)):
            writer.write(store.read(rows[block]))
        # A fresh checksum would hide damage that the rows already had.
        changed = np.array(writer.row_hashes, np.uint64) != table["row_hash"]
        if row_format == store.row_format and changed.any():
            shard = store.shards[store.starts.searchsorted(rows[changed][0], "right") - 1]
            raise damaged_shard(shard.path, "has changed since it was written")
        ancestry = {
            "method": np.full(len(rows), ORIGINAL, object),
            "parents": np.full((len(rows), 2), "", object),
        }
        draft = writer.finish(RowTable(table.columns | ancestry, table.labels, table.events))
    draft.receipt["method"] = ORIGINAL
    return draft
