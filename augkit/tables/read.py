"""The one reader of label files: CSV, TSV and JSON Lines, as programs and spreadsheets save them."""

import csv
import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import TextIO

from augkit import limits
from augkit.errors import DataError
from augkit.tables.delimited import Record, delimited_records
from augkit.tables.json_lines import json_records
from augkit.tables.table import Table

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SAVE_AS_UTF8 = 'save the file as UTF-8 (in a spreadsheet: "CSV UTF-8")'
_BLOCK_ROWS = 500
_SHARED_VALUES = 200_000


def read_table(path: Path, expected: Collection[str] = (), *, most_rows: int | None = None) -> Table:
    """Read a UTF-8 table, finding its delimiter and its header.

    Parameters
    ----------
    path : Path
    expected : collection of str
        Names that the header may hold, as `name_key` spells them. They tell it from a title above it.
    most_rows : int, optional
        Only glance at the table: stop after so many rows, and pass over cells beyond the header's.
    """
    with _open(path) as text:
        if path.suffix.lower() in _JSON_SUFFIXES:
            header: list[str] = []
            delimiter, records = "", json_records(path, text, header)
        else:
            delimiter, header, records = delimited_records(path, text, expected)
        columns, lines = _transpose(path, islice(records, most_rows or limits.MAX_ROWS + 1))
    if len(lines) > limits.MAX_ROWS:
        raise DataError(f"{path} has over {limits.MAX_ROWS:,} rows, the most that augkit takes; divide it")

    columns += [[""] * len(lines) for _ in header[len(columns) :]]
    names = [name.strip() for name in header] + [""] * (len(columns) - len(header))
    kept = [at for at, name in enumerate(names) if name or any(columns[at])]
    if any(names) and kept and not names[kept[0]] and all(map(str.isdigit, columns[kept[0]])):
        del kept[0]  # pandas and R save their row numbers in a first column without a name
    if not header and kept:
        kept = list(range(kept[0], kept[-1] + 1))
    table = Table(
        str(path),
        [names[at] or str(number) for number, at in enumerate(kept, 1)],
        [columns[at] for at in kept],
        lines,
        bool(header),
        delimiter,
    )
    if header and kept and kept[-1] >= len(header) and not most_rows:
        spilt = table.columns[-1]
        row = next(row for row, cell in enumerate(spilt) if cell)
        raise DataError(
            f"{table.place(row)}: {spilt[row]!r} lies beyond the header's {len(header)} columns; "
            f"put double quotes around a cell that holds {delimiter!r}, or name the column"
        )
    return table


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; {_SAVE_AS_UTF8}") from error
    except csv.Error as error:
        raise DataError(f"{path} is not a table: {error}; look for a quote that is never closed") from error
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from error


def _transpose(path: Path, records: Iterator[Record]) -> tuple[list[list[str]], array]:
    """Rows to columns, a block at a time and sharing equal cells, so that a million rows stay small."""
    columns: list[list[str]] = []
    shared: list[dict[str, str]] = []
    lines = array("q")
    while block := list(islice(records, _BLOCK_ROWS)):
        numbers, rows = zip(*block, strict=True)
        for _ in range(len(columns), max(map(len, rows))):
            columns.append([""] * len(lines))
            shared.append({})
        raws = chain(zip_longest(*rows, fillvalue=""), repeat([""] * len(rows)))
        for column, seen, raw in zip(columns, shared, raws, strict=False):
            cells = list(map(str.strip, raw))
            if _UNSTORABLE.search("".join(cells)):
                line, cell = next(
                    pair for pair in zip(numbers, cells, strict=True) if _UNSTORABLE.search(pair[1])
                )
                raise DataError(
                    f"{path} line {line}: {cell!r} holds a code that is not text; "
                    f"remove it, or {_SAVE_AS_UTF8}"
                )
            column += map(seen.setdefault, cells, cells) if len(seen) < _SHARED_VALUES else cells
        lines.extend(numbers)
    return columns, lines
