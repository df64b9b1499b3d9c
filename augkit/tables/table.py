"""What every label file is read into, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """Columns of text, as typed but for surrounding spaces."""

    #: The file, as messages name it.
    file: str
    #: From the header. A column without a name goes by its number, from "1".
    names: list[str]
    columns: list[list[str]]
    #: The line of the file that each row starts on.
    lines: Sequence[int]
    has_header: bool
    #: Empty for JSON Lines.
    delimiter: str

    def place(self, row: int) -> str:
        """A row's file and line, for a message."""
        return f"{self.file} line {self.lines[row]}"
