"""Clips whose bytes lie inside a Parquet file, as in Hugging Face's audio data sets.

The path of such a clip goes through the file: `train.parquet/COLUMN/ROW/NAME`. Rows count from 0, and the
name is optional and only for people.
"""

import os
import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any
from urllib.parse import quote, unquote

from augkit.errors import DataError, import_extra

_EMBEDDED = re.compile(r"(?is)(.*\.parquet)[/\\]([^/\\]+)[/\\](\d+)(?:[/\\][^/\\]*)?")


def embedded_path(parquet: str, column: str, row: int, name: str = "") -> str:
    """The path of the clip in one cell of a Parquet file. Such paths sort in the order of their rows."""
    base_name = re.split(r"[/\\]", name)[-1]
    return f"{parquet}/{quote(column, safe=' ')}/{row:07}" + (f"/{base_name}" if base_name.strip(".") else "")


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
    arrow = import_extra("pyarrow", "parquet")
    try:
        layout, bounds = _layout(version)
        if row >= bounds[-1]:
            raise DataError(f"the Parquet file has only {bounds[-1]:,} rows")
        group = bisect_right(bounds, row) - 1
        if column not in layout.schema.to_arrow_schema().names:
            raise DataError(f"the Parquet file has no column {column!r}")
        cell = _row_group(version, column, group)[row - bounds[group]].as_py()
    except arrow.ArrowException as error:
        raise DataError(f"the Parquet file is damaged ({error})") from error
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    if not content or not isinstance(content, bytes):
        raise DataError("its cell in the Parquet file holds no audio")
    return content


@lru_cache(maxsize=64)
def _layout(version: tuple[str, int, int]) -> tuple[Any, list[int]]:
    """The file's metadata, and the first row of each row group followed by the number of rows."""
    layout = import_extra("pyarrow.parquet", "parquet").read_metadata(version[0])
    return layout, [
        0,
        *accumulate(layout.row_group(group).num_rows for group in range(layout.num_row_groups)),
    ]


@lru_cache(maxsize=1)
def _row_group(version: tuple[str, int, int], column: str, group: int) -> Any:
    """Parquet is read a row group at a time. The last is kept, because clips are mostly read in order."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    # Without threads, which a forked worker would have lost.
    with parquet.ParquetFile(version[0], metadata=_layout(version)[0], pre_buffer=False) as file:
        return file.read_row_group(group, [column], use_threads=False).column(0)
