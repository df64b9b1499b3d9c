"""CSV and TSV as rows of text: finds the delimiter, and the header below any title."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from augkit.audio.files import AUDIO_SUFFIX
from augkit.errors import DataError
from augkit.tables.words import is_number, name_key

#: On a tie the earlier wins: decimal commas make a file of tabs or semicolons look like one of commas too.
_DELIMITERS = "\t;,|"
_HEAD_LINES = 100

#: The line that a row starts on, and its cells.
Record = tuple[int, list[str]]


def delimited_records(
    path: Path, text: TextIO, expected: Collection[str]
) -> tuple[str, list[str], Iterator[Record]]:
    """The delimiter, the header (empty if there is none) and the rows below it."""
    delimiter, header, first_line = _find_shape(list(islice(text, _HEAD_LINES)), expected)
    text.seek(0)
    return delimiter, header, _body(path, text, delimiter, first_line, header)


def _records(
    lines: Iterable[str], delimiter: str, first_line: int = 1, strict: bool = False
) -> Iterator[Record]:
    """The rows that are not blank, each with its line."""
    reader = csv.reader(
        islice(lines, first_line - 1, None), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = first_line
    for cells in reader:
        if cells and (cells[0].strip() or "".join(cells).strip()):
            yield line, cells
        line = first_line + reader.line_num


def _find_shape(head: list[str], expected: Collection[str]) -> tuple[str, list[str], int]:
    """The delimiter, the header (empty if there is none) and the line that the rows start on."""

    def known(record: Record) -> int:
        return 0 if _names_audio(record[1]) else sum(name_key(cell) in expected for cell in record[1])

    def fit(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in parsed[delimiter] if len(cells) > 1)
        return max(map(known, parsed[delimiter][:20]), default=0), max(widths.values(), default=0)

    for mark in _DELIMITERS:  # the usual file starts with its header, and some sets have thousands of files
        if head and '"' not in head[0] and known((1, cells := head[0].rstrip("\n").split(mark))) > 2:
            return mark, cells, 2

    parsed = {mark: list(_records(head, mark)) for mark in _DELIMITERS if any(mark in line for line in head)}
    parsed = parsed or {",": list(_records(head, ","))}
    delimiter = max(parsed, key=fit)
    records = parsed[delimiter]
    if not records:
        return delimiter, [], 1

    # A title has fewer cells than the rows below it. The first of those holds a number or an audio file.
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in records]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    full = [at for at, count in enumerate(filled) if count >= usual or _is_data(records[at][1], count)]
    first = next((at for at in full if _is_data(records[at][1], filled[at] + (usual == 1))), None)
    named = max(records, key=known)
    if known(named) > 1 or (known(named) and (first is None or named[0] < records[first][0])):
        line, header = max((r for r in records if known(r) == known(named)), key=lambda r: len(r[1]))
    elif first is None:
        line, header = records[full[0]]
    elif first and filled[first - 1] >= filled[first] and not _has_value(records[first - 1][1]):
        line, header = records[first - 1]
    else:
        # A first row with a blank or mistyped cell is still a row, and must not pass for a title.
        width = len(records[first][1])
        while (
            first and len(records[first - 1][1]) in (width - 1, width) and _has_value(records[first - 1][1])
        ):
            first -= 1
        return delimiter, [], records[first][0]
    return delimiter, header, line + 1 + "".join(header).count("\n")


def _names_audio(cells: list[str]) -> bool:
    return any(AUDIO_SUFFIX.search(cell.strip()) for cell in cells)


def _has_value(cells: list[str]) -> bool:
    return _names_audio(cells) or any(is_number(cell.strip()) for cell in cells)


def _is_data(cells: list[str], filled: int) -> bool:
    return filled > 1 and (_names_audio(cells) or sum(is_number(cell.strip()) for cell in cells) > 1)


def _body(path: Path, text: TextIO, delimiter: str, first_line: int, header: list[str]) -> Iterator[Record]:
    broken_cells = []
    for line, cells in _records(text, delimiter, first_line):
        if "\n" in "".join(cells):
            broken_cells.append(line)
        if cells != header:  # files that were joined repeat it
            yield line, cells
    if broken_cells:
        # A quote that is never closed swallows the rows below it, and only strict parsing notices.
        text.seek(0)
        line = 0
        try:
            for line, _ in _records(text, delimiter, first_line, strict=True):  # noqa: B007
                pass
        except csv.Error as error:
            culprit = next((broken for broken in broken_cells if broken > line), broken_cells[-1])
            raise DataError(f"{path} line {culprit}: a quote is never closed; close or remove it") from error
