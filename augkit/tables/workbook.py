"""The sheets of a workbook as rows of text.

openpyxl reads .xlsx, because it knows number formats, errors and formulas. calamine reads .xls and .ods,
and finds merged cells, which openpyxl only does with the whole workbook in memory.
"""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from augkit.errors import AugkitError, DataError, import_extra
from augkit.tables.table import Record

_XLSX_SUFFIXES = (".xlsx", ".xlsm")
WORKBOOK_SUFFIXES = (*_XLSX_SUFFIXES, ".xls", ".ods")
#: The text of a formula whose value the file does not hold.
UNCALCULATED = "#UNCALCULATED!"
#: What openpyxl and XlsxWriter sign a workbook with. Neither calculates, and the latter stores zeros.
_LIBRARY_CALC_ID = 124519
_LITERALS = re.compile(r'"[^"]*"|\\.|\[\$[^]]*\]|;.*')


def workbook_records(path: Path, most_rows: int | None) -> dict[str, list[Record]]:
    """The rows of each visible sheet that are not blank, at most so many."""
    calamine = import_extra("python_calamine", "excel")
    is_ods = path.suffix.lower() == ".ods"
    try:
        if is_ods:
            _refuse_merged_rows(path)
        with calamine.CalamineWorkbook.from_path(path) as book, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of every feature that it would not save
            shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
            sheets = {}
            xlsx = _xlsx_sheets(path, names, most_rows) if path.suffix.lower() in _XLSX_SUFFIXES else None
            for name in names:
                sheet = book.get_sheet_by_name(name)
                if xlsx is None:
                    rows = (list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False))
                    sheets[name] = _filled(rows, most_rows)
                else:
                    sheets[name] = xlsx[name]
                if not is_ods:
                    _fill_merged(sheets[name], sheet.merged_cell_ranges or ())
            return sheets
    except AugkitError:
        raise
    except Exception as error:  # a damaged file fails anywhere in zip, XML or the libraries
        raise DataError(
            f"{path} cannot be read as a workbook ({error}); save it again as .xlsx, without a password"
        ) from error


def _refuse_merged_rows(path: Path) -> None:
    """calamine gives such a cell to its first row alone, and the others would lose their label or speaker."""
    with ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise DataError(
                f"{path} has cells that are merged down a column; save it as .xlsx, and name that"
            )


def _xlsx_sheets(path: Path, names: list[str], most_rows: int | None) -> dict[str, list[Record]]:
    openpyxl = import_extra("openpyxl", "excel")

    def rows_of(sheet: Any) -> Iterator[tuple]:
        sheet.reset_dimensions()  # some programs declare wrong ones
        return sheet.iter_rows()

    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        sheets = {
            name: _filled((list(map(_xlsx_text, row)) for row in rows_of(book[name])), most_rows)
            for name in names
        }
    formulas = {
        name: {line: cells for line, cells in records if UNCALCULATED in cells}
        for name, records in sheets.items()
    }
    if any(formulas.values()):
        # openpyxl gives either the formulas or their stored values.
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            by_library = book.calculation is None or book.calculation.calcId == _LIBRARY_CALC_ID
            for name, waiting in formulas.items():
                _fill_values(waiting, islice(rows_of(book[name]), max(waiting, default=0)), by_library)
    return {name: [row for row in records if any(row[1])] for name, records in sheets.items()}


def _fill_values(waiting: dict[int, list[str]], rows: Iterable[tuple], by_library: bool) -> None:
    stored = [
        (waiting[line], at, _xlsx_text(cell))
        for line, row in enumerate(rows, 1)
        if line in waiting
        for at, cell in enumerate(row)
        if waiting[line][at] == UNCALCULATED and (cell.value is not None or cell.data_type != "n")
    ]
    if not (by_library and all(text == "0" for *_, text in stored)):
        for cells, at, text in stored:
            cells[at] = text


def _filled(rows: Iterable[list[str]], most_rows: int | None) -> list[Record]:
    return list(islice(((line, cells) for line, cells in enumerate(rows, 1) if any(cells)), most_rows))


def _fill_merged(records: list[Record], ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that is merged down a column holds for each of its rows."""
    rows = dict(records)
    for (top, left), (bottom, _) in ranges:
        value = "".join(rows.get(top + 1, [])[left : left + 1])
        for line in range(top + 2, min(bottom + 1, records[-1][0]) + 1) if value else ():
            if cells := rows.get(line):
                cells += [""] * (left + 1 - len(cells))
                cells[left] = value


def _xlsx_text(cell: Any) -> str:
    if cell.data_type == "f":
        return UNCALCULATED
    value = cell.value
    return _text(value, "" if value is None or isinstance(value, str) else cell.number_format or "")


def _text(value: Any, number_format: str = "") -> str:
    """A typed cell as its user sees it, but never rounded."""
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        text = str(int(value)) if value % 1 == 0 else f"{value:.15g}"
        return text.zfill(len(number_format)) if set(number_format) == {"0"} and text.isdigit() else text
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        # Excel takes a typed 1:30 for hours, and shows it as typed. Its user means what a CSV would say.
        as_typed = number_format and not seconds and "s" not in _LITERALS.sub("", number_format).lower()
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}" + (
            "" if as_typed else f":{seconds:06.3f}".removesuffix(".000")
        )
    return str(value).removesuffix(" 00:00:00")
