"""Chooses the sheets of a workbook that hold labels."""

from pathlib import Path

from augkit.errors import DataError, UsageError, some, unknown_name
from augkit.sources.columns.names import GLANCE_ROWS, header_names, names_clips, usual_columns
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.names import splits_in_names
from augkit.tables.read import read_sheets
from augkit.tables.table import Table
from augkit.tables.words import name_key


def glance(file: Path, settings: SourceSettings) -> Table:
    """The header and first rows of a label file, or of the first sheet that may hold labels."""
    return _likely(read_sheets(file, header_names(settings), most_rows=GLANCE_ROWS), settings)[0]


def label_sheets(file: Path, settings: SourceSettings, notices: list[str]) -> list[Table]:
    """A file's table. Of a workbook: those of `--sheet`, the only likely one, or one for each split."""
    tables = read_sheets(file, header_names(settings))
    if settings.sheet and not tables[0].sheet:
        raise UsageError(f"--sheet is for workbooks, and {file} is not one")
    chosen = _likely(tables, settings)
    names = [table.sheet for table in chosen]
    if len(names) > 1 and not settings.sheet and len(splits_in_names(names)) < len(names):
        raise DataError(
            f"{file} has several sheets that could hold the labels: {some(names, 20)}; "
            "pass --sheet with one name, with several joined by commas, or with all"
        )
    if others := [table.sheet for table in tables if table.lines and table.sheet not in names]:
        notices.append(f"{file}: sheets not used: {some(others)}")
    return chosen


def _likely(tables: list[Table], settings: SourceSettings) -> list[Table]:
    by_name = {table.sheet.strip().casefold(): table for table in tables}
    given = (settings.sheet or "all").strip().casefold()
    if tables[0].sheet and settings.sheet and (given != "all" or given in by_name):
        names = [given] if given in by_name else [name.strip() for name in given.split(",")]
        for name in set(names) - by_name.keys():
            raise unknown_name("--sheet", name, [table.sheet for table in tables])
        return [by_name[name] for name in dict.fromkeys(names)]

    def has_label(table: Table) -> bool:
        wanted = name_key(settings.label_column or "")
        return wanted in map(name_key, table.names) or bool(usual_columns(table.names, "label"))

    filled = [table for table in tables if table.lines] or tables[:1]
    with_clips = [table for table in filled if names_clips(table, settings)] or filled
    return list(filter(has_label, with_clips)) or with_clips
