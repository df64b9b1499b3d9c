"""Clips whose bytes lie inside a Parquet file, as in Hugging Face's audio data sets.

The path of such a clip goes through the file: `train.parquet/COLUMN/ROW/NAME`. Rows count from 0, and the
name is optional and only for people.
"""

import os
import re
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any
from urllib.parse import quote, unquote

from augkit.errors import AugkitError, DataError, import_extra

_EMBEDDED = re.compile(r"(?is)(.*\.parquet)[/\\]([^/\\]+)[/\\](\d+)(?:[/\\][^/\\]*)?")
_SPOOL_BYTES = 2**30
_BATCH_ROWS = 8

#: A file's path, size and time.
_Version = tuple[str, int, int]


def embedded_path(parquet: str, column: str, row: int, name: str = "") -> str:
    """The path of the clip in one cell of a Parquet file. Such paths sort in the order of the rows."""
    base_name = re.split(r"[/\\]", name)[-1]
    cell = f"{parquet}/{quote(column, safe=' ')}/{row:06d}"
    return f"{cell}/{base_name}" if base_name.strip(".") else cell


def container_of(path: str | os.PathLike) -> str:
    """The file on disk that holds a clip. For an ordinary clip, that is the clip itself."""
    path = os.fspath(path)
    match = _EMBEDDED.fullmatch(path) if ".parquet" in path.lower() else None
    return match[1] if match and not os.path.isdir(match[1]) else path


def embedded_bytes(path: str, status: os.stat_result) -> bytes:
    """The content of an embedded clip. `status` is that of its Parquet file."""
    match = _EMBEDDED.fullmatch(path)
    assert match, "only for a path that differs from its container"
    version, column, row = (match[1], status.st_size, status.st_mtime_ns), unquote(match[2]), int(match[3])
    bounds = _layout(version)[1]
    if row >= bounds[-1]:
        raise DataError(f"the Parquet file has only {bounds[-1]:,} rows")
    group = bisect_right(bounds, row) - 1
    content = _spool_of(os.getpid()).read(version, column, group, row - bounds[group])
    if not content:
        raise DataError("its cell in the Parquet file holds no audio")
    return content


@contextmanager
def open_parquet(file: str | os.PathLike, metadata: Any = None) -> Iterator[Any]:
    """A `pyarrow.parquet.ParquetFile` that reads a page at a time. Its errors give only the reason."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        with parquet.ParquetFile(file, metadata=metadata, buffer_size=2**20, pre_buffer=False) as opened:
            yield opened
    except (arrow.ArrowException, OSError) as error:
        raise DataError(f"the Parquet file is damaged ({str(error).strip()})") from error


class _Spool:
    """Row groups, unpacked into a temporary file.

    Parquet can only be read from the start of a row group, which may hold gigabytes. Unpacking it once
    keeps the memory small, and lets its clips be read in any order.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        self._offsets: dict[tuple[_Version, str, int], list[int]] = {}

    def read(self, version: _Version, column: str, group: int, row: int) -> bytes:
        with self._lock:
            key = version, column, group
            if key not in self._offsets:
                self._offsets[key] = self._unpack(*key)
            first, last = self._offsets[key][row : row + 2]
            self._file.seek(first)
            return self._file.read(last - first)

    def _unpack(self, version: _Version, column: str, group: int) -> list[int]:
        try:
            if self._file.seek(0, os.SEEK_END) > _SPOOL_BYTES:
                self._offsets.clear()
                self._file.truncate(self._file.seek(0))
            first = self._file.tell()
            offsets = list(accumulate(map(self._file.write, _clips(version, column, group)), initial=first))
            self._file.flush()
        except OSError as error:
            raise AugkitError(
                f"{version[0]} cannot be unpacked into {tempfile.gettempdir()}: {error.strerror}; "
                "make room there, or set TMPDIR to another folder"
            ) from error
        return offsets


@cache
def _spool_of(process: int) -> _Spool:
    """A forked worker must not share its parent's lock or position in the file."""
    return _Spool()


@lru_cache(maxsize=64)
def _layout(version: _Version) -> tuple[Any, list[int]]:
    """The file's metadata, and the first row of each row group followed by the number of rows."""
    with open_parquet(version[0]) as file:
        sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
        return file.metadata, [0, *accumulate(sizes)]


def _clips(version: _Version, column: str, group: int) -> Iterator[bytes]:
    with open_parquet(version[0], _layout(version)[0]) as file:
        if column not in file.schema_arrow.names:
            raise DataError(f"the Parquet file has no column {column!r}")
        # Without threads, which a forked worker would have lost.
        for batch in file.iter_batches(_BATCH_ROWS, [group], [column], use_threads=False):
            for cell in batch.column(0).to_pylist():
                content = cell.get("bytes") if isinstance(cell, dict) else cell
                yield content if isinstance(content, bytes) else b""
