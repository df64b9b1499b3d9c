"""Tells a table's header from the titles above it and the data below it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from augkit.audio.files import AUDIO_SUFFIX
from augkit.tables.table import Record
from augkit.tables.words import is_number, name_key

#: So many rows are enough to find the header.
HEAD_ROWS = 100


class Shape(NamedTuple):
    #: Empty if the table has none.
    header: list[str]
    #: How many rows lie above the data: the titles and the header.
    above: int


def find_header(head: Sequence[Record], expected: Collection[str]) -> Shape:
    """Of the rows above the data, the header is the one with the most `expected` names.

    The data start with the first row of full width that holds values. A row that is narrower, or has a number
    in it, is the header only if its names say so.
    """
    rows = [cells for _, cells in head]
    widths = list(map(_width, rows))
    usual = max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    full = [at for at, width in enumerate(widths) if width >= usual]
    data = next((at for at in full if holds_values(rows[at]) and not _starts_known(rows[at], expected)), None)
    # Narrow rows are data too once a header has been, as where two tables were joined.
    named = next((at for at in range(data or 0) if known_names(rows[at], expected) > 1), data or 0)
    data = next((at for at in range(named, data or 0) if names_audio(rows[at])), data)

    def rank(at: int) -> tuple[int, int, int] | None:
        known = known_names(rows[at], expected)
        plain = _starts_known(rows[at], expected) or not holds_values(rows[at], numbers=1)
        if known < 2 and not (plain and widths[at] >= usual):
            return None
        return known, widths[at], -at if data is None or known > 1 else at

    ranks = {at: found for at in range(len(rows) if data is None else data) if (found := rank(at))}
    if ranks:
        at = max(ranks, key=ranks.__getitem__)
        return Shape(rows[at], at + 1)
    # A first row with a blank or mistyped cell is still a row, and must not pass for a title.
    is_row = (
        width >= usual or holds_values(cells, numbers=1) for cells, width in zip(rows, widths, strict=True)
    )
    return Shape([], next((at for at, found in enumerate(is_row) if found), 0))


def known_names(cells: list[str], expected: Collection[str]) -> int:
    """How many of a row's cells are `expected` names. A row that names an audio file is no header."""
    return 0 if names_audio(cells) else len({name_key(cell) for cell in cells}.intersection(expected))


def names_audio(cells: Sequence[str]) -> bool:
    """Whether any cell is the name of an audio file."""
    return any(AUDIO_SUFFIX.search(cell.strip()) for cell in cells)


def holds_values(cells: list[str], numbers: int = 2) -> bool:
    """Whether a row names an audio file, or has so many numbers."""
    return names_audio(cells) or sum(is_number(cell.strip()) for cell in cells) >= numbers


def _starts_known(cells: list[str], expected: Collection[str]) -> bool:
    """As a header of numbered classes does: file,0,1,2."""
    return not names_audio(cells) and name_key(next(filter(str.strip, cells))) in expected


def _width(cells: list[str]) -> int:
    return max(at for at, cell in enumerate(cells, 1) if cell.strip())
