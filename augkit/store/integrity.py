"""Checks one shard against what the manifest says of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.errors import DataError
from augkit.kernels.storage import measure_planes
from augkit.store.container import FEATURES_OFFSET
from augkit.store.manifest import Manifest, row_format_of
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import COLUMNS, RowTable, open_shard, read_table
from augkit.store.writer import checksum, summed_measures


class Checked(NamedTuple):
    faults: list[str]
    #: The shard's size on disk, or 0 if its rows cannot be read.
    bytes: int = 0


def check_shard(folder: Path, manifest: Manifest, name: str) -> Checked:
    """Size, checksum, shapes and values. A changed shard is still examined, to say what is wrong in it."""
    path, entry, row_format, faults = folder / name, manifest["shards"][name], row_format_of(manifest), []
    try:
        shard = Shard(path, entry["rows"], path.stat().st_size)
        if shard.bytes != entry["bytes"]:
            faults.append(f"{name} has {shard.bytes:,} bytes where {entry['bytes']:,} were written")
        elif checksum(path) != entry["checksum"]:
            faults.append(f"{name} has changed: its checksum is no longer {entry['checksum']}")
        if shard.bytes < FEATURES_OFFSET + shard.rows * row_format.row_bytes:
            return Checked(faults or [f"{name} is too small for the manifest's {shard.rows:,} rows"])
        with open_shard(path) as file:
            features, lengths = file["features"], {file[column].shape[0] for column in COLUMNS}
            found = features.shape, str(features.dtype), features.id.get_offset(), lengths
    except FileNotFoundError:
        return Checked([f"{name} is missing"])
    except (OSError, DataError) as error:
        return Checked([*faults, f"{name} cannot be read ({error.__cause__ or error})"])
    if found != ((shard.rows, *row_format.shape), row_format.dtype, FEATURES_OFFSET, {shard.rows}):
        wanted = f"{shard.rows:,} rows of {row_format.shape} {row_format.dtype}"
        return Checked([*faults, f"{name} is not laid out as the manifest says: {wanted}"])

    store, measures = FeatureStore([shard], row_format), np.empty((shard.rows, row_format.shape[0], 4))
    for block in row_format.blocks(shard.rows):
        rows = store.read(np.arange(block.start, block.stop))
        measure_planes(rows.reshape(*rows.shape[:2], -1), measures[block])
    # The reader widens float16's infinity and NaN to values just past its largest.
    finite = (np.abs(measures[:, :, :2]) <= np.finfo(row_format.dtype.replace("int", "float")).max).all(
        axis=(1, 2)
    )
    if not finite.all():
        faults.append(
            f"{name}: {np.count_nonzero(~finite):,} rows are not finite, first row {finite.argmin()}"
        )
    elif not faults and not np.allclose(summed_measures(measures), entry["planes"], rtol=1e-6, atol=1e-3):
        faults.append(f"{name}: the manifest's statistics are not those of its values")
    return Checked(faults, shard.bytes)


def holds_table(path: Path, table: RowTable, multi_hot_width: int) -> bool:
    """Whether a shard stores just these columns, labels and events."""
    with open_shard(path) as file:
        names = {f"columns/{name}" for name in file.get("columns", ())}
        width = file["targets"].shape[1] if "targets" in file else 0
    if width != multi_hot_width or names != {name for name in table.columns if name.startswith("columns/")}:
        return False
    stored, wanted = (own.data_sets(width) for own in (read_table(path, table.columns), table))
    # Events are compared by their bytes, because an unknown angle is NaN.
    return stored.keys() == wanted.keys() and all(
        values.tobytes() == wanted[name].tobytes()
        if name == "events"
        else np.array_equal(values, wanted[name])
        for name, values in stored.items()
    )
