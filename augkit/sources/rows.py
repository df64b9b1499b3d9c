"""What every layout is read into, before its rows are checked against each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path

from augkit.errors import some
from augkit.notices import Notice, Topic
from augkit.tables.table import place_in


@dataclass
class LabelRows:
    """Lists of equal length: a million rows take far less room so than as an object each."""

    #: With forward slashes, relative to `Reading.root`.
    paths: list[str]
    labels: list[tuple[str, ...]]
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: Seconds, NaN where not given. Like `files` and `lines`, empty if no row has any.
    starts: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    #: Where the layout lists the splits apart from the rows.
    splits: list[tuple[str, ...]] = field(default_factory=list)
    #: The label file and the line that each row came from.
    files: list[str] = field(default_factory=list)
    lines: Sequence[int] = ()

    def place(self, row: int) -> str:
        """Where a row came from, for a message."""
        return place_in(self.files[row], self.lines[row]) if self.files else self.paths[row]

    def where(self, keep: Sequence[object]) -> LabelRows:
        """The rows for which `keep` is true."""
        lists = {
            name: list(compress(values, keep)) for name, values in vars(self).items() if name != "columns"
        }
        return LabelRows(
            **lists, columns={name: list(compress(cells, keep)) for name, cells in self.columns.items()}
        )


def join_rows(parts: Sequence[LabelRows]) -> LabelRows:
    """The rows of several label files. A column that some lack is blank there."""
    if len(parts) == 1:
        return parts[0]
    joined = LabelRows([], [], {name: [] for part in parts for name in part.columns})
    joined.lines = list(chain.from_iterable(part.lines for part in parts))
    timed = any(part.starts for part in parts)
    for part in parts:
        joined.paths += part.paths
        joined.labels += part.labels
        joined.files += part.files
        if timed:
            joined.starts += part.starts or [math.nan] * len(part.paths)
            joined.ends += part.ends or [math.nan] * len(part.paths)
        for name, cells in joined.columns.items():
            cells += part.columns.get(name) or [""] * len(part.paths)
    return joined


@dataclass
class Reading:
    """A source's rows, and what its layout says about them. Most fields are those of `Catalog`."""

    root: Path
    layout: str
    rows: LabelRows
    #: None: "multi" if any row has several labels, and "class" otherwise.
    label_kind: str | None = None
    #: Whether rows that give one clip other labels add up, instead of contradicting each other.
    rows_add_up: bool = False
    #: The column that the layout groups by, or "none" if it is known to have no groups.
    group_column: str | None = None
    #: Files beside the audio that may list the clips of a split, such as testing_list.txt.
    split_lists: Sequence[Path] = ()
    empty_classes: Sequence[str] = ()
    missing: list[tuple[str, str]] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def leave_out(self, reason: str, names: Sequence[str]) -> None:
        """Record files or table rows that give no clip. `reason` completes "left out, as ..."."""
        if names:
            self.left_out.setdefault(reason, []).extend(map(printable, names))
            self.notices += report(f"left out, as {reason}", names, "left-out")

    def keep(self, wanted: Sequence[object], reason: str) -> None:
        """Keep the rows for which `wanted` is true, and leave out the files of the others."""
        if not all(wanted):
            paths = self.rows.paths
            self.leave_out(
                reason, sorted({path for path, kept in zip(paths, wanted, strict=True) if not kept})
            )
            self.rows = self.rows.where(wanted)


def report(what: str, names: Sequence[str], topic: Topic = "") -> list[str]:
    """A notice that counts `names` and shows the first few, or no notice if there are none."""
    return [Notice(f"{what} ({len(names):,}): {printable(some(names))}", topic)] if names else []


def printable(path: str) -> str:
    """A path with any bytes that are not UTF-8 written as escapes."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
