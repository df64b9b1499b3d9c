"""Random access to the features of many shards, through a bounded number of memory maps."""

import itertools
import math
import mmap
import os
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from augkit.frontend.normalization import Normalization
from augkit.kernels.storage import STORED_TYPES, gather_rows
from augkit.store.container import FEATURES_OFFSET
from augkit.store.table import damaged_shard
from augkit.store.writer import RowFormat


class Shard(NamedTuple):
    path: Path
    rows: int
    bytes: int

    def check_size(self, found: int | None = None) -> None:
        try:
            found = self.path.stat().st_size if found is None else found
        except FileNotFoundError:
            raise damaged_shard(self.path, "is missing") from None
        if found != self.bytes:
            raise damaged_shard(self.path, f"has {found:,} bytes where {self.bytes:,} were written")


# Each map holds a file open, so all stores of a process share one allowance. Dropping a map closes it, once
# no thread reads from it.
_maps: OrderedDict[tuple[int, int], tuple[mmap.mmap, int]] = OrderedDict()
_serial_numbers = itertools.count()


def _most_maps() -> int:
    open_files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 2048
    return max(4, min(open_files // 4, 256))


def _release(serial_number: int, shards: int) -> None:
    for shard in range(shards):
        _maps.pop((serial_number, shard), None)


class FeatureStore:
    """The rows of these shards, end to end. Safe under threads, fork and pickling."""

    def __init__(self, shards: Sequence[Shard], row_format: RowFormat) -> None:
        self.shards, self.row_format = shards, row_format
        #: Each shard's first row, and then the number of rows.
        self.starts = np.cumsum([0, *(shard.rows for shard in shards)])
        self._serial_number, self._row_bytes = next(_serial_numbers), row_format.row_bytes
        self._unchanged, self._most_maps = Normalization.identity(row_format.shape[0]), _most_maps()
        weakref.finalize(self, _release, self._serial_number, len(shards))

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureStore, (self.shards, self.row_format)

    def close(self) -> None:
        """Let go of the shards' files. A later read opens them again."""
        _release(self._serial_number, len(self.shards))

    def holding(self, rows: np.ndarray) -> tuple[FeatureStore, np.ndarray]:
        """A store of only the shards that these rows lie in, and the rows' places in it."""
        shards = self.starts.searchsorted(rows, "right") - 1
        needed = np.unique(shards)
        store = FeatureStore([self.shards[shard] for shard in needed], self.row_format)
        return store, rows - self.starts[shards] + store.starts[needed.searchsorted(shards)]

    def read(
        self,
        rows: np.ndarray,
        normalization: Normalization | None = None,
        first_frames: np.ndarray | None = None,
        frames: int | None = None,
        out: np.ndarray | None = None,
    ) -> np.ndarray:
        """float32 (rows, planes, bands, frames), or (rows, channels, samples) for waveforms.

        The caller keeps rows and frames within bounds, and `out` C-contiguous and of that shape.
        """
        *leading, stored_frames = self.row_format.shape
        planes, bands, dtype = leading[0], math.prod(leading[1:]), self.row_format.dtype
        if out is None:
            out = np.empty((len(rows), *leading, frames or stored_frames), np.float32)
        lines = out.reshape(len(rows), planes, *((bands, frames) if frames else (1, bands * stored_frames)))
        stride = stored_frames if frames else bands * stored_frames
        shards = self.starts.searchsorted(rows, "right") - 1
        offsets = (rows - self.starts[shards]) * self._row_bytes
        if first_frames is not None:
            offsets += first_frames * np.dtype(dtype).itemsize
        shift, scale = normalization or self._unchanged
        step = self._most_maps // 2
        for first in range(0, len(rows), step):
            part = slice(first, first + step)
            own = shards[part].tolist()
            held = {shard: self._map(shard) for shard in set(own)}
            addresses = offsets[part] + [held[shard][1] for shard in own]
            gather_rows(addresses, STORED_TYPES.index(dtype), stride, shift, scale, lines[part])
        return out

    def _map(self, index: int) -> tuple[mmap.mmap, int]:
        """A shard's map, and the address of its features."""
        shard, key = self.shards[index], (self._serial_number, index)
        if (entry := _maps.get(key)) is None:
            shard.check_size()
            while len(_maps) >= self._most_maps:
                with suppress(KeyError):
                    _maps.popitem(last=False)
            with open(shard.path, "rb", buffering=0) as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            shard.check_size(len(mapped))
            entry = _maps[key] = mapped, np.frombuffer(mapped, np.uint8).ctypes.data + FEATURES_OFFSET
        # Reading past the end of a file that was cut short would kill the process.
        if (size := entry[0].size()) != shard.bytes:
            shard.check_size(size)
        return entry
