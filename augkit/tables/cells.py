"""Turns a table's text into numbers and labels."""

import ast
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from augkit.errors import DataError
from augkit.tables.json_records import decode_json
from augkit.tables.table import Table
from augkit.tables.words import normal_name
from augkit.tables.workbook import UNCALCULATED

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_GROUPED = re.compile(r"\d{1,3}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_WHOLE_GROUPED = re.compile(r"[1-9]\d{0,2}([,. ']\d{3})+")
_FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-ZÄÖÜ/0¡¿]+[!?])")
#: How numpy prints a list, which is how pandas saves one from Parquet as CSV.
_SPACED_LIST = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*"|\d+)(?:\s+|(?=\])))+\]""")
_SEPARATORS = ";|,"


def numbers(table: Table, column: int, *, blank: bool = False, unit: str = "s") -> list[float]:
    """A column's numbers, with a decimal point or comma, or as h:mm:ss. If `blank`, empty cells are NaN.

    A cell may repeat the column's `unit`.
    """
    cells = table.columns[column]
    values = dict.fromkeys(cells, math.nan)
    # A mark may group thousands where the column or the delimiter suggests the other for decimals.
    may_group = {
        ",": table.delimiter == "," or any("." in cell for cell in values),
        ".": any(cell.rfind(",") > cell.rfind(".") for cell in values)
        or (table.delimiter == ";" and unit in ("ms", "us")),
    }
    for cell in values:
        if blank and not cell:
            continue
        if unit == "samples" and _WHOLE_GROUPED.fullmatch(cell):
            values[cell] = float(re.sub(r"\D", "", cell))
            continue
        try:
            values[cell] = float(cell)
        except ValueError:
            values[cell] = _typed_number(cell.removesuffix(unit).rstrip(), clock=unit == "s")
        if not math.isfinite(values[cell]):
            problem = "but it must be a number such as 12.5"
        elif cell[-4:-3] in may_group and may_group[cell[-4]] and _THOUSANDS.fullmatch(cell):
            fix = "one of those" if "," in cell else f"{cell}0 or {cell[:-4] + cell[-3:]}"
            problem = f"which could be {cell.replace(',', '.')} or {cell[:-4] + cell[-3:]}; write {fix}"
        else:
            continue
        raise DataError(
            f"{table.place(cells.index(cell))}: column {table.names[column]!r} is {cell!r}, {problem}"
        )
    return list(map(values.__getitem__, cells))


def _typed_number(cell: str, *, clock: bool) -> float:
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    text = text.replace(",", ".")
    if clock and (parts := _CLOCK.fullmatch(text)):
        hours, minutes, seconds = map(float, parts.groups("0"))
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
        joined = [cell.split(mark) for cell in distinct if mark in cell and _listed(cell) is None]
        enough = all if mark == "," else any
        if any(several or enough(part.strip() in distinct for part in parts) for parts in joined):
            return mark
    spaced = [cell.split() for cell in distinct if " " in cell]
    return " " if several and spaced and all(distinct.issuperset(parts) for parts in spaced) else None


def require_labels(table: Table, column: int) -> None:
    """Refuse cells that would become classes although nobody meant them as names."""
    cells = table.columns[column]
    for cell in dict.fromkeys(cells):
        if not cell.startswith(("#", "[", "{")):
            continue
        items = _listed(cell) or []
        if cell == UNCALCULATED:
            problem = "a formula whose value was never saved; open the workbook in a spreadsheet and save it"
        elif _FORMULA_ERROR.fullmatch(cell):
            problem = f"{cell}, a spreadsheet's error; correct the formula"
        elif isinstance(structure(cell), dict) or any(isinstance(item, dict | list) for item in items):
            problem = f"{cell[:60]!r}, but it must be a name or a list of names; pass --label-column"
        elif len(items) > 2 and {str(item).removesuffix(".0") for item in items} <= {"0", "1"}:
            problem = f"{cell[:60]!r}, which names no class; give each class a column of its own"
        else:
            continue
        raise DataError(f"{table.place(cells.index(cell))}: column {table.names[column]!r} is {problem}")


def structure(cell: str) -> Any:
    """The list or the object that a cell holds, in JSON or as Python prints it, or None."""
    if cell[:1] + cell[-1:] in ("[]", "{}", "()"):
        for parse in (decode_json, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = parse(cell)
                if isinstance(value, list | tuple | set | dict):
                    return sorted(value) if isinstance(value, set) else value
    return None


def _listed(cell: str) -> list[Any] | None:
    """The items of a cell that is a list. "[noise]" is not one."""
    if _SPACED_LIST.fullmatch(cell):
        return [item.strip("'\"") for item in re.findall(r"""'[^']*'|"[^"]*"|\d+""", cell)]
    if isinstance(value := structure(cell[1:] if cell.startswith('c("') else cell), list | tuple):  # R's c()
        return [item for item in value if item is not None]
    return cell[1:-1].split(",") if "," in cell and re.fullmatch(r"\[[^][]*\]", cell) else None


def _labels(cell: str, separator: str | None) -> tuple[str, ...]:
    parts = _listed(cell)
    if parts is None:
        parts = cell.split(separator) if separator else [cell]
    return tuple(dict.fromkeys(filter(None, (normal_name(str(part)) for part in parts))))
