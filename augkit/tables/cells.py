"""Turns a table's text into numbers and labels."""

import ast
import math
import re
import unicodedata
from contextlib import suppress

from augkit.errors import DataError
from augkit.tables.table import Table
from augkit.tables.words import normal_name

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"\d{1,3}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_SEPARATORS = ";|,"


def numbers(table: Table, column: int, *, blank: bool = False) -> list[float]:
    """A column's numbers, with a decimal point or comma, or as h:mm:ss. If `blank`, empty cells are NaN."""
    cells = table.columns[column]
    values = dict.fromkeys(cells, math.nan)
    commas_may_group = table.delimiter == "," or any("." in cell for cell in values)
    for cell in values:
        if blank and not cell:
            continue
        try:
            values[cell] = float(cell)
        except ValueError:
            values[cell] = _typed_number(cell)
        if not math.isfinite(values[cell]):
            problem = "but it must be a number such as 12.5"
        elif commas_may_group and _THOUSANDS.fullmatch(cell):
            problem = (
                f"which could be {cell.replace(',', '.')} or {cell.replace(',', '')}; write one of those"
            )
        else:
            continue
        raise DataError(
            f"{table.place(cells.index(cell))}: column {table.names[column]!r} is {cell!r}, {problem}"
        )
    return list(map(values.__getitem__, cells))


def _typed_number(cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    text = text.replace(",", ".")
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(float, clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    try:
        return float(text)
    except ValueError:
        return math.nan


def label_sets(cells: list[str], separator: str | None = None) -> list[tuple[str, ...]]:
    """Each cell's labels. A JSON or Python list holds several, and so does text with `separator` in it."""
    parsed = {cell: _labels(cell, separator) for cell in set(cells)}
    return list(map(parsed.__getitem__, cells))


def find_separator(cells: list[str], *, several: bool) -> str | None:
    """What joins the labels within a cell, if anything does.

    Unless the column is known to hold `several`, the parts must also occur alone: with "dog" and "cat"
    as labels "dog,cat" is two, while "Bark, distant" is one.
    """
    distinct = set(cells)
    for mark in _SEPARATORS:
        joined = [cell.split(mark) for cell in distinct if mark in cell and not cell.startswith("[")]
        enough = all if mark == "," else any
        if any(several or enough(part.strip() in distinct for part in parts) for parts in joined):
            return mark
    return None


def _labels(cell: str, separator: str | None) -> tuple[str, ...]:
    parts = cell.split(separator) if separator else [cell]
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(
            ValueError, SyntaxError, TypeError, RecursionError, MemoryError
        ):  # "[noise]" is a label
            parts = [str(part) for part in ast.literal_eval(cell)]
    return tuple(dict.fromkeys(filter(None, map(normal_name, parts))))
