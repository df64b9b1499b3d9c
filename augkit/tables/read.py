"""The one reader of label files: CSV, TSV, JSON, workbooks and Parquet, as programs and people save them."""

import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import TextIO

from augkit import limits
from augkit.errors import DataError
from augkit.tables.delimited import delimited_records
from augkit.tables.header import HEAD_ROWS, find_header, names_audio
from augkit.tables.json_records import json_records
from augkit.tables.parquet import parquet_table
from augkit.tables.table import Record, Table, place_in
from augkit.tables.workbook import WORKBOOK_SUFFIXES, workbook_records

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *_JSON_SUFFIXES, *WORKBOOK_SUFFIXES)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SAVE_AS_UTF8 = 'save the file as UTF-8 (in a spreadsheet: "CSV UTF-8")'
#: What pandas and R call the first column, in which they save their row numbers.
_ROW_NUMBERS = ("", "Unnamed: 0")
_BLOCK_ROWS = 500
_SHARED_VALUES = 200_000


def read_table(path: Path, expected: Collection[str] = (), *, most_rows: int | None = None) -> Table:
    """Read a file that holds one table: UTF-8 text, whose delimiter and header are found, or Parquet.

    Parameters
    ----------
    path : Path
    expected : collection of str
        Names that the header may hold, as `name_key` spells them. They tell it from a title above it.
    most_rows : int, optional
        Only glance at the table: stop after so many rows, and pass over cells beyond the header's.
    """
    if path.suffix.lower() == ".parquet":
        return _within_limit(parquet_table(path, expected, most_rows or limits.MAX_ROWS + 1))
    with _open(path) as text:
        if path.suffix.lower() in _JSON_SUFFIXES:
            header: list[str] = []
            delimiter, records = "", json_records(path, text, header)
        else:
            delimiter, header, records = delimited_records(path, text, expected)
            records = _data(records, header)
        table, spilt = _table(str(path), header, islice(records, most_rows or limits.MAX_ROWS + 1))
    if spilt and not most_rows:
        row = next(row for row, cell in enumerate(table.columns[-1]) if cell)
        raise DataError(
            f"{table.place(row)}: {table.columns[-1][row]!r} lies beyond the header's {len(header)} columns; "
            f"put double quotes around a cell that holds {delimiter!r}, or name the column"
        )
    return _within_limit(replace(table, delimiter=delimiter))


def read_sheets(path: Path, expected: Collection[str] = (), *, most_rows: int | None = None) -> list[Table]:
    """A table for each visible sheet of a workbook, or the one of any other file. See `read_table`."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return [read_table(path, expected, most_rows=most_rows)]
    tables = []
    for sheet, records in workbook_records(path, most_rows).items():
        header, above = find_header(records[:HEAD_ROWS], expected)
        table, _ = _table(f"{path}[{sheet}]", header, _data(iter(records[above:]), header))
        tables.append(replace(table, sheet=sheet))
    return tables


def _data(records: Iterator[Record], header: list[str]) -> Iterator[Record]:
    """Without comment lines, and without the header that joined files repeat."""
    for record in records:
        cells = record[1]
        if cells != header and not (
            cells[0].startswith("# ") and not any(cells[1:]) and not names_audio(cells)
        ):
            yield record


def _table(file: str, header: list[str], records: Iterator[Record]) -> tuple[Table, bool]:
    """The table, and whether it has cells beyond its header's."""
    columns, lines = _transpose(file, records)
    if header and len(columns) == len(header) + 1 and _has_row_names(columns):
        header = ["", *header]
    columns += [[""] * len(lines) for _ in header[len(columns) :]]
    names = [name.strip() for name in header] + [""] * (len(columns) - len(header))
    kept = [at for at, name in enumerate(names) if name or any(columns[at])]
    if any(names) and kept and names[kept[0]] in _ROW_NUMBERS and all(map(str.isdigit, columns[kept[0]])):
        del kept[0]
    if not header and kept:
        kept = list(range(kept[0], kept[-1] + 1))
    names = [names[at] or str(number) for number, at in enumerate(kept, 1)]
    table = Table(file, names, [columns[at] for at in kept], lines, bool(header))
    return table, bool(header and kept and kept[-1] >= len(header))


def _has_row_names(columns: list[list[str]]) -> bool:
    """R's write.table numbers the rows, and gives that column no cell in the header."""
    return all(columns[-1]) and all(map(str.isdigit, columns[0])) and len(set(columns[0])) == len(columns[0])


def _within_limit(table: Table) -> Table:
    if len(table.lines) > limits.MAX_ROWS:
        raise DataError(
            f"{table.file} has over {limits.MAX_ROWS:,} rows, the most that augkit takes; divide it"
        )
    return table


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; {_SAVE_AS_UTF8}") from error
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from error


def _transpose(file: str, records: Iterator[Record]) -> tuple[list[list[str]], array]:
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
                    f"{place_in(file, line)}: {cell!r} holds a code that is not text; "
                    f"remove it, or {_SAVE_AS_UTF8}"
                )
            column += map(seen.setdefault, cells, cells, strict=True) if len(seen) < _SHARED_VALUES else cells
        lines.extend(numbers)
    return columns, lines
