"""Tasks that bring stored rows into a set without decoding them."""

import os
import shutil
from pathlib import Path

import numpy as np

from augkit.store.integrity import holds_table
from augkit.store.originals import Originals
from augkit.store.table import ORIGINAL, RowTable, damaged_shard
from augkit.store.writer import Draft, ShardWriter, draft_name


def link_shard(path: Path, existing: Path, receipt: dict) -> Draft:
    """Share another job's shard. Shards never change, and either set can be deleted without the other."""
    temporary = draft_name(path)
    try:
        os.link(existing.resolve(), temporary)
    except OSError:  # Another file system, or one without hard links.
        shutil.copyfile(existing, temporary)
    return Draft(temporary, path, {key: value for key, value in receipt.items() if key != "damaged"})


def copy_rows(path: Path, rows: Originals, dropped: np.ndarray, receipt: dict) -> Draft:
    """A shard of these rows. `receipt` is that of the first shard that they lie in now."""
    table, store, places, row_format = rows.table, rows.store, rows.places, rows.recipe.row_format
    first, same_type = store.shards[0], row_format.dtype == store.row_format.dtype
    whole = same_type and np.array_equal(places, np.arange(first.rows))
    if whole and holds_table(first.path, table, row_format.multi_hot_width):
        return link_shard(path, first.path, receipt)
    with ShardWriter(path, row_format) as writer:
        for block in row_format.blocks(len(places)):
            writer.write(store.read(places[block]))
        # A fresh checksum would hide damage that the rows already had.
        changed = np.array(writer.row_hashes, np.uint64) != table["row_hash"]
        if same_type and changed.any():
            shard = store.shards[store.starts.searchsorted(places[changed][0], "right") - 1]
            raise damaged_shard(shard.path, "has changed since it was written")
        return finish_real_rows(writer, table, dropped)


def finish_real_rows(writer: ShardWriter, table: RowTable, dropped: np.ndarray) -> Draft:
    """Store the table of rows that have no parents. The receipt keeps `dropped` for later jobs."""
    columns = {name: table[name] for name in sorted(table.columns) if name not in ("silent", "row_hash")}
    columns["method"] = np.full(len(table), ORIGINAL, object)
    columns["parents"] = np.full((len(table), 2), "", object)
    draft = writer.finish(RowTable(columns, table.labels, table.events))
    rows = np.flatnonzero(dropped)
    draft.receipt.update(method=ORIGINAL, dropped=np.column_stack([rows, dropped[rows]]).tolist())
    return draft
