"""Writes one shard under a temporary name.

The features stream straight to their place in the file with plain writes. HDF5 lays out everything around
them afterwards, in memory, so a shard of any size takes little memory and a full disk is an ordinary error.
"""

import hashlib
import math
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from augkit.errors import DataError
from augkit.frontend.settings import FLOOR_DB
from augkit.kernels.storage import measure_planes, round_to_half, round_to_integers
from augkit.store.container import FEATURES_OFFSET, bytes_around
from augkit.store.table import RowTable

DRAFT_SUFFIX = ".part"


class RowFormat(NamedTuple):
    """What all rows of a set have in common."""

    #: (planes, bands, frames), or (channels, samples) for waveforms.
    shape: tuple[int, ...]
    dtype: str
    level_planes: int
    #: The number of classes where rows have multi-hot targets, else 0.
    multi_hot_width: int

    @property
    def is_waveform(self) -> bool:
        return len(self.shape) == 2

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def stored_bytes(self, rows: int, steps: int = 0) -> int:
        """About what this many rows take on disk, with their names and the draws of so many steps."""
        return rows * (self.row_bytes + self.multi_hot_width + 300 + 100 * steps)

    def blocks(self, rows: int) -> list[slice]:
        """Runs of rows that stay in the processor's cache while they are worked on."""
        step = max(1, 2**19 // math.prod(self.shape))
        return [slice(first, min(first + step, rows)) for first in range(0, rows, step)]


class Draft(NamedTuple):
    """A whole shard that does not have its name yet."""

    temporary: Path
    path: Path
    #: What the manifest says about the shard.
    receipt: dict[str, Any]

    def sync(self) -> Self:
        sync(self.temporary)
        return self

    def commit(self) -> None:
        os.replace(self.sync().temporary, self.path)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def draft_name(path: Path) -> Path:
    """Unique, because a cluster may run one task twice at once."""
    return path.with_name(f"{path.name}.{uuid.uuid4().hex[:12]}{DRAFT_SUFFIX}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A name to write under. `path` is then absent, as it was, or whole, whatever happens."""
    draft = Draft(draft_name(path), path, {})
    try:
        yield draft.temporary
        draft.commit()
    finally:
        with suppress(OSError):
            draft.temporary.unlink()


def checksum(path: Path) -> str:
    with open(path, "rb", buffering=0) as file:
        return "xxh3:" + hashlib.file_digest(file, xxh3_64).hexdigest()  # type: ignore[arg-type]


def round_to_stored(rows: np.ndarray, dtype: str) -> tuple[np.ndarray, list[float]]:
    """Round C-contiguous float32 rows in place to what `dtype` holds, and return them as they are stored.

    An int16 row that would pass full scale is turned down, never clipped. The list has each such row's gain.
    """
    if dtype == "float32":
        return rows, []
    stored = np.empty(rows.shape, np.int16 if dtype == "int16" else np.uint16)
    if dtype == "float16":
        round_to_half(rows.reshape(-1), stored.reshape(-1))
        return stored, []
    pairs = zip(rows, stored, strict=True)
    return stored, [round_to_integers(row.reshape(-1), 2.0**15, own.reshape(-1)) for row, own in pairs]


class ShardWriter:
    """Takes rows in any portions, then their table. Leaving the block by an error removes the draft."""

    def __init__(self, path: Path, row_format: RowFormat) -> None:
        self._path, self._format, self._temporary = path, row_format, draft_name(path)
        self.row_hashes: list[int] = []
        self._gains: list[float] = []
        self._measures = np.empty((64, row_format.shape[0], 4))

    def __enter__(self) -> Self:
        self._file = open(self._temporary, "wb", buffering=2**18)
        self._file.seek(FEATURES_OFFSET)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            with suppress(OSError):
                self._file.close()
            self._temporary.unlink(missing_ok=True)

    def __len__(self) -> int:
        return len(self.row_hashes)

    def write(self, rows: np.ndarray) -> None:
        """Append C-contiguous float32 rows. For a 16-bit set they are rounded in place."""
        first = len(self)
        stored, gains = round_to_stored(rows, self._format.dtype)
        self._gains += gains
        if first + len(rows) > len(self._measures):
            self._measures = np.resize(self._measures, (2 * (first + len(rows)), *self._measures.shape[1:]))
        if not measure_planes(rows.reshape(*rows.shape[:2], -1), self._measures[first:]):
            raise DataError(f"it gives NaN, infinity or values too large for {self._format.dtype}")
        self.row_hashes += map(xxh3_64_intdigest, stored)
        self._file.write(stored.data)

    def truncate(self, rows: int) -> None:
        """Take back all but the first `rows`."""
        del self.row_hashes[rows:], self._gains[rows:]
        self._file.seek(FEATURES_OFFSET + rows * self._format.row_bytes)
        self._file.truncate()

    def finish(self, table: RowTable, draws: Mapping[str, np.ndarray] | None = None) -> Draft:
        """Store the table, with the columns that the features themselves decide."""
        measures = self._measures[: len(self)]
        arrays = table.data_sets(self._format.multi_hot_width) | dict(draws or {})
        arrays["row_hash"] = np.array(self.row_hashes, np.uint64)
        if self._format.is_waveform:
            arrays["silent"] = np.count_nonzero(measures[..., :2], axis=(1, 2)) == 0
        else:
            arrays["silent"] = measures[:, : self._format.level_planes, 1].max(axis=1) <= FLOOR_DB
        if self._format.dtype == "int16":  # Rows that are copied from another shard bring their gain along.
            arrays["peak_gain"] = (arrays.get("peak_gain", 1) * np.array(self._gains)).astype(np.float32)
        around = bytes_around((len(self), *self._format.shape), self._format.dtype, arrays)
        self._file.write(around[FEATURES_OFFSET:])
        self._file.seek(0)
        self._file.write(around[:FEATURES_OFFSET])
        self._file.close()
        receipt: dict[str, Any] = {
            "rows": len(self),
            "bytes": self._temporary.stat().st_size,
            "checksum": checksum(self._temporary),
            "planes": summed_measures(measures).tolist() if len(self) else [],
        }
        if turned_down := int(np.count_nonzero(arrays.get("peak_gain", 1) < 1)):
            receipt["turned_down"] = turned_down
        return Draft(self._temporary, self._path, receipt)


def summed_measures(measures: np.ndarray) -> np.ndarray:
    """Combine (min, max, sum, sum of squares), the last axis, over the first axis."""
    low, high, total, squares = np.moveaxis(measures, -1, 0)
    return np.stack([low.min(axis=0), high.max(axis=0), total.sum(axis=0), squares.sum(axis=0)], axis=-1)
