"""Labels as one column of 0 and 1 for each class, as OpenSoundscape writes them."""

import re
from collections.abc import Collection
from itertools import compress

from augkit.errors import DataError
from augkit.sources.columns.names import find_column, usual_columns
from augkit.sources.settings import SourceSettings
from augkit.tables.table import Table
from augkit.tables.words import name_key, normal_name

_YES = ("1", "1.0", "1,0", "true", "yes", "y", "x", "✓", "✔")
_NO = ("0", "0.0", "0,0", "false", "no", "n", "-", "")
_MARKS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
#: Columns that may hold only 0 and 1 without being classes.
_NOT_A_CLASS = re.compile(
    r"is(train|val|test|dev).*|(manually)?(verified|checked|reviewed)|valid|keep|use|done|complete|id|index|take"
    r"|channels?|sex|gender|(speaker|client|subject|participant|patient|session|site|recording|device)(id)?"
    r"|notes?|comments?|remarks?|date|annotator"
)
_ROLES = ("path", "folder", "group", "fold", "split", "duration", "rate")


def class_columns(table: Table, settings: SourceSettings) -> list[int]:
    """The columns that are each a class: those that `--label-column` lists, or else those that look so."""
    if given := settings.label_column:
        if "," not in given or name_key(given) in map(name_key, table.names):
            return []
        found = [
            find_column(table.file, table.names, "label", name) for name in given.split(",") if name.strip()
        ]
        return [at for at in found if at is not None]
    if not table.has_header or usual_columns(table.names, "label") or table.class_columns:
        return []
    taken = {at for role in _ROLES for at in usual_columns(table.names, role)}
    starts, ends = usual_columns(table.names, "start"), usual_columns(table.names, "end")
    taken |= {*starts, *ends} if starts else set()  # without a start, "stop" is a spoken word
    named = {
        name_key(getattr(settings, f"{role}_column") or "") for role in ("path", "group", "fold", "split")
    }
    free = [
        at
        for at, key in enumerate(map(name_key, table.names))
        if at not in taken
        and key not in named - {""}
        and not _NOT_A_CLASS.fullmatch(key)
        and any(table.columns[at])
    ]
    marked = [at for at in free if _is_marks(table.columns[at])]
    # A few yes-or-no columns beside a label under an unusual name must not pass for the classes.
    enough = len(marked) > max(1, len(free) - len(marked)) or is_opensoundscape(table)
    return marked if enough else []


def is_opensoundscape(table: Table) -> bool:
    """Whether the table starts with the columns that OpenSoundscape gives a clip."""
    return table.names[:3] == ["file", "start_time", "end_time"]


def marked_labels(table: Table, columns: Collection[int]) -> tuple[list[tuple[str, ...]], list[str]]:
    """Each row's labels, and the names of all the classes."""
    names = [normal_name(table.names[at]) for at in columns]
    marks = []
    for at in columns:
        cells = table.columns[at]
        meanings = {cell: _MARKS.get(cell.casefold()) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, meaning in meanings.items() if meaning is None):
            raise DataError(
                f"{table.place(cells.index(cell))}: the class column {table.names[at]!r} is {cell!r}, but it "
                "must be 0 or 1; correct it, or list the classes as in --label-column dog,cat"
            )
        marks.append(map(meanings.__getitem__, cells))
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    labels = (tuple(sorted(set(compress(names, row)))) for row in zip(*marks, strict=True))
    return [shared.setdefault(one, one) for one in labels], names


def _is_marks(cells: list[str]) -> bool:
    """Mostly marks, so that a class with a mistyped cell is refused, and does not vanish."""
    filled = [cell.casefold() for cell in cells if cell][:1000]
    return 3 * sum(map(_MARKS.__contains__, filled)) >= 2 * len(filled)
