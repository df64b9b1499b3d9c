"""What every label file is read into, whatever its format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

#: The line that a row starts on, and its cells.
Record = tuple[int, list[str]]

_HAS_NO_LINES = re.compile(r"\.(json|parquet|xls[xm]?|ods)(\[.*\])?$", re.IGNORECASE)


def place_in(file: str, line: int) -> str:
    """A row's file and number, for a message."""
    return f"{file} {'row' if _HAS_NO_LINES.search(file) else 'line'} {line}"


@dataclass(frozen=True)
class Table:
    """Columns of text, as typed but for surrounding spaces."""

    #: The file, as messages name it. A sheet's name follows in square brackets.
    file: str
    #: From the header. A column without a name goes by its number, from "1".
    names: list[str]
    columns: list[list[str]]
    #: The line of the file that each row starts on.
    lines: Sequence[int]
    has_header: bool = True
    #: Empty but for CSV and TSV.
    delimiter: str = ""
    sheet: str = ""
    #: The names of the columns that a Parquet file declares to hold audio, and to hold classes.
    audio_columns: Sequence[str] = ()
    class_columns: Sequence[str] = ()

    def place(self, row: int) -> str:
        """A row's file and line, for a message."""
        return place_in(self.file, self.lines[row])

    def where(self, keep: Sequence[object]) -> Table:
        """The rows for which `keep` is true."""
        columns = [list(compress(cells, keep)) for cells in self.columns]
        return replace(self, columns=columns, lines=list(compress(self.lines, keep)))
