"""CSV and TSV as rows of text: finds the delimiter, and keeps a stray quote from swallowing rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from augkit.errors import DataError
from augkit.tables.header import HEAD_ROWS, find_header, holds_values, known_names, names_audio
from augkit.tables.table import Record

#: On a tie the earlier wins: decimal commas make a file of tabs or semicolons look like one of commas too.
_DELIMITERS = "\t;,|"
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*')
#: One cell of a Label Studio export holds all the regions of a recording.
_MOST_CHARACTERS = 2**27


def delimited_records(
    path: Path, text: Iterator[str], expected: Collection[str]
) -> tuple[str, list[str], Iterator[Record]]:
    """The delimiter, the header (empty if there is none) and the rows below it."""
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_CHARACTERS))
    lines = list(islice(text, HEAD_ROWS))
    delimiter, head = _find_delimiter(lines, expected)
    header, above = find_header(head, expected)
    if not head:
        return delimiter, [], iter(())
    first = head[above - 1][0] if header else head[above][0]
    width = len(header or head[above][1])
    records = _records(chain(lines[first - 1 :], text), delimiter, first, width, path)
    return delimiter, header, islice(records, bool(header), None)


def _find_delimiter(lines: list[str], expected: Collection[str]) -> tuple[str, list[Record]]:
    """The delimiter that shows the most `expected` names, or else the most rows of one width."""
    for mark in _DELIMITERS:  # the usual file starts with its header, and some sets have thousands of files
        if lines and '"' not in lines[0] and known_names(cells := lines[0].split(mark), expected) > 2:
            return mark, [(1, [cell.removesuffix("\n") for cell in cells])]

    def fit(mark: str) -> tuple[int, int]:
        rows = [cells for _, cells in heads[mark]]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        known = max((known_names(cells, expected) for cells in rows[:20]), default=0)
        return known, max(widths.values(), default=0)

    marks = [mark for mark in _DELIMITERS if any(mark in line for line in lines)]
    # Names may hold spaces, so those divide cells only where one follows the name of an audio file.
    marks = marks or [" " if any(names_audio(line.replace('"', "").split()[:-1]) for line in lines) else ","]
    heads = {mark: list(_records(lines, mark)) for mark in marks}
    best = max(heads, key=fit) if len(heads) > 1 else marks[0]
    return best, heads[best]


class _Lines:
    """Lines for `csv.reader`, which can be given back to be read again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.again: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self._lines)
        self.taken.append(line)
        return line


def _records(
    lines: Iterable[str], delimiter: str, line: int = 1, width: int = 0, path: Path | None = None
) -> Iterator[Record]:
    """The rows that are not blank. Without a `path`, this is only a trial of the delimiter and never fails.

    Many programs write TSV without quoting, so there a quote that spoils its row is taken as plain text.
    """
    source = _Lines(lines)
    taken = source.taken
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
            spoilt = width and (len(taken) > 1 or len(cells) < width) and _swallows(cells, delimiter, width)
        except StopIteration:
            return
        except csv.Error:
            spoilt = True
        if spoilt:
            if path and delimiter != "\t" and len(taken) > 1:
                raise DataError(f"{path} line {line}: a quote is never closed; close or remove it")
            source.again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = _one_line(taken[0].rstrip("\n"), delimiter)
        if cells and (cells[0].strip() or "".join(cells).strip()):
            yield line, cells
        line += len(taken)


def _swallows(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether two stray quotes have made one cell of all that lies between them."""
    for cell in cells:
        if delimiter in cell:
            whole_row = "\n" in cell and cell.count(delimiter) >= width - 1
            values = "\n" in cell and holds_values(cell.replace("\n", delimiter).split(delimiter))
            if (whole_row or values or len(cells) < width) if delimiter == "\t" else (whole_row and values):
                return True
    return False


def _one_line(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    cells = line.split("\t")
    return [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in cells]
