"""Reads where in its file each row's segment lies, in whatever unit the table gives it."""

import math
from pathlib import Path

from augkit.audio.header import read_header
from augkit.errors import DataError
from augkit.sources.columns.names import find_column, no_column, time_unit, usual_columns
from augkit.sources.rows import LabelRows
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import numbers
from augkit.tables.table import Table
from augkit.tables.words import name_key

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0, "samples": 1.0}


def add_times(rows: LabelRows, table: Table, settings: SourceSettings) -> set[int]:
    """Give `rows` their starts and ends, if the table has both. Returns the columns that held them.

    Times in samples stay so unless the table gives the rates. `in_samples` tells, and `samples_to_seconds`
    converts them once the files are found.
    """
    columns = _time_columns(table, settings)
    if not columns:
        return set()
    times = {role: _seconds(table, column) for role, column in columns.items()}
    rows.starts, rows.ends = times["start"], times.get("end") or [math.nan] * len(table.lines)
    if "duration" in times:
        pairs = zip(rows.starts, times["duration"], strict=True)
        rows.ends = [(0 if math.isnan(start) else start) + length for start, length in pairs]
    return set(columns.values())


def in_samples(table: Table, settings: SourceSettings) -> bool:
    """Whether `add_times` leaves the times in samples."""
    columns = _time_columns(table, settings)
    return (
        bool(columns)
        and _unit(table, columns["start"]) == "samples"
        and not usual_columns(table.names, "rate")
    )


def samples_to_seconds(rows: LabelRows, folder: Path) -> None:
    """Divide the times by each file's own sample rate."""
    rates = dict.fromkeys(rows.paths, math.nan)
    for path in rates:
        try:
            rates[path] = read_header(folder / path).sample_rate
        except DataError:
            rates[path] = 1  # the job lists it among the damaged files
    rows.starts = [time / rates[path] for time, path in zip(rows.starts, rows.paths, strict=True)]
    rows.ends = [time / rates[path] for time, path in zip(rows.ends, rows.paths, strict=True)]


def _time_columns(table: Table, settings: SourceSettings) -> dict[str, int]:
    start = find_column(table.file, table.names, "start", settings.start_column)
    end = find_column(table.file, table.names, "end", settings.end_column)
    length = next(iter(usual_columns(table.names, "duration")), None)
    given = settings.start_column or settings.end_column
    if not given and start is None and end is not None and name_key(table.names[end]).startswith("offset"):
        start, end = end, None  # speech toolkits give an offset and a duration
    if start is None or (end is None and length is None and not settings.start_column):
        if settings.end_column and not settings.start_column:
            raise no_column(table.file, table.names, "start")
        return {}
    found = {"start": start, "end": end, "duration": length if end is None else None}
    columns = {role: column for role, column in found.items() if column is not None}
    counted = {_unit(table, column) == "samples" for column in columns.values()}
    if len(counted) > 1 and not usual_columns(table.names, "rate"):
        names = " and ".join(table.names[column] for column in columns.values())
        raise DataError(
            f"{table.file}: only one of the columns {names} counts samples; give both in one unit"
        )
    return columns


def _unit(table: Table, column: int) -> str:
    return time_unit(table.names[column])


def _seconds(table: Table, column: int) -> list[float]:
    unit = _unit(table, column)
    if unit == "frames":
        raise DataError(
            f"{table.file}: column {table.names[column]!r} counts frames, whose length is not known; give "
            "seconds or, if they are samples, rename the columns start_sample and end_sample"
        )
    values = numbers(table, column, blank=True, unit=unit)
    if unit == "samples" and (given := usual_columns(table.names, "rate")):
        rates = numbers(table, given[0])
        if min(rates) <= 0:
            raise DataError(f"{table.place(rates.index(min(rates)))}: the sample rate must be above 0")
        return [value / rate for value, rate in zip(values, rates, strict=True)]
    return values if _SECONDS[unit] == 1 else [value * _SECONDS[unit] for value in values]
