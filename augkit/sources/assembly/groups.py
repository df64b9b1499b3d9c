"""Decides which clips must stay on one side of a split, from a source's columns and file names."""

import re
import shlex
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from augkit.errors import some
from augkit.sources.assembly.name_fields import NameField, group_fields, with_pattern
from augkit.sources.assembly.new_files import LINEAGE
from augkit.sources.columns.names import is_none
from augkit.sources.columns.roles import (
    GROUP_COLUMN,
    LIKELY_GROUP_COLUMN,
    PERSON_COLUMN,
    POSSIBLE_GROUP_COLUMN,
    role_column,
    take_column,
)
from augkit.sources.paths.pattern import pattern_columns, pattern_gives
from augkit.sources.rows import LabelRows, Reading, printable
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.names import are_splits
from augkit.tables.words import name_key, one_spelling

_MOST_OPTIONS = 3
_FEW_VALUES = 3


class Groups(NamedTuple):
    """Each row's group, and `Catalog.groups_from` and `Catalog.group_doubt`."""

    cells: list[str]
    origin: str = ""
    doubt: str = ""


def find_groups(reading: Reading, settings: SourceSettings, *, whole_files: bool) -> Groups:
    """The groups that the user or the layout gives, or else those that the source plainly names.

    With `whole_files`, all rows of a file become one clip.
    """
    rows, given = reading.rows, settings.group_column or reading.group_column
    name = role_column(reading, "group", given)
    if name and not given and not rows.columns.keys() >= LINEAGE:
        # In medicine a group is a cohort, such as "control", and one person may be in several.
        cells = one_spelling(rows.columns[name])
        if are_splits(cells) or (
            1 < len(set(cells)) < len(cells) / _FEW_VALUES and _same_division(cells, rows.labels)
        ):
            name = None
        elif people := [
            other
            for other in _plain_columns(rows)
            if PERSON_COLUMN.fullmatch(name_key(other)) and _spans(_cells(rows, other), cells)
        ]:
            return Groups(cells, f"the column {name!r}", _doubt([*people, name], [], rows, settings))
    if name:
        cells = take_column(reading, "group", name) or []
        by_pattern = pattern_gives(settings.pattern, name_key(name))
        origin = f"the part {name!r} of --pattern" if by_pattern else f"the column {name!r}"
        if any(cells) or given:
            return Groups(_for_whole_files(cells, rows), origin if any(cells) else "")
    ungrouped = [""] * len(rows.paths)
    if is_none(given) or not rows.paths:
        return Groups(ungrouped)

    plain = _plain_columns(rows)
    if len(plain) == 1:
        cells = _for_whole_files(_cells(rows, plain[0]), rows)
        clips = (
            rows.paths
            if whole_files or not rows.starts
            else list(map(str, zip(rows.paths, rows.starts, strict=True)))
        )
        return Groups(_joined(cells, clips), f"the column {plain[0]!r}")
    fields = [] if plain else group_fields(rows)
    if len(fields) == 1 and fields[0].noun:
        cells = pattern_columns(fields[0].pattern, rows.paths, required=False)["group"]
        return Groups(one_spelling(cells), f"the {fields[0].noun} in the file names")
    columns = plain or [
        name
        for name, cells in rows.columns.items()
        if _may_group(name, LIKELY_GROUP_COLUMN, rows)
        or (_may_group(name, POSSIBLE_GROUP_COLUMN, rows) and len(set(cells)) > _FEW_VALUES)
    ]
    return Groups(ungrouped, doubt=_doubt(columns, fields, rows, settings) if columns or fields else "")


def _plain_columns(rows: LabelRows) -> list[str]:
    """Of two that say the same, such as speaker_id and speaker_name, the first stands for both."""
    found: dict[str, str] = {}
    for name, cells in rows.columns.items():
        if _may_group(name, GROUP_COLUMN, rows):
            noun = GROUP_COLUMN.sub(r"\1", name_key(name))
            twins = (rows.columns[other] for other in found if found[other] == noun)
            if not any(_same_division(cells, twin) for twin in twins):
                found[name] = noun
    return list(found)


def _may_group(name: str, names: re.Pattern, rows: LabelRows) -> bool:
    """Whether a column has such a name, joins some files, and is not just another name for the label."""
    if not names.fullmatch(name_key(name)):
        return False
    cells = _cells(rows, name)
    files = {(cell, path) for cell, path in zip(cells, rows.paths, strict=True) if cell}
    if not 1 < len({cell for cell, _ in files}) < len(files):
        return False
    return not _same_division(cells, rows.labels)


def _cells(rows: LabelRows, name: str) -> list[str]:
    """People often type a speaker only beside the first of that speaker's rows."""
    cells = one_spelling(rows.columns[name])
    filled = list(filter(None, cells))
    if (
        GROUP_COLUMN.fullmatch(name_key(name))
        and cells[0]
        and len(set(filled)) == len(filled) <= len(cells) / 2
    ):
        for row in range(1, len(cells)):
            cells[row] = cells[row] or cells[row - 1]
    return cells


def _spans(people: list[str], groups: list[str]) -> bool:
    """Whether someone is in two groups."""
    pairs = {pair for pair in zip(people, groups, strict=True) if all(pair)}
    return len(pairs) > len(dict(pairs))


def _same_division(first: Sequence[Hashable], second: Sequence[Hashable]) -> bool:
    return _follows(first, second) and _follows(second, first)


def _follows(values: Sequence[Hashable], keys: Sequence[Hashable]) -> bool:
    """Whether equal keys always have equal values."""
    return len(set(zip(values, keys, strict=True))) == len(set(keys))


def _for_whole_files(cells: list[str], rows: LabelRows) -> list[str]:
    """A group that is typed once for a file holds for the file's other rows."""
    if all(cells):
        return cells
    of_file = {path: cell for cell, path in sorted(set(zip(cells, rows.paths, strict=True)))}
    return [cell or of_file[path] for cell, path in zip(cells, rows.paths, strict=True)]


def _joined(cells: list[str], clips: list[str]) -> list[str]:
    """Groups that meet in one clip, as two speakers do in a conversation, become one."""
    if _follows(cells, clips):
        return cells
    leaders = {cell: cell for cell in cells}

    def leader(cell: str) -> str:
        while leaders[cell] != cell:
            leaders[cell] = leaders[leaders[cell]]
            cell = leaders[cell]
        return cell

    first: dict[str, str] = {}
    for cell, clip in zip(cells, clips, strict=True):
        low, high = sorted([leader(cell), leader(first.setdefault(clip, cell))])
        leaders[high] = low
    return list(map(leader, cells))


def _doubt(columns: list[str], fields: list[NameField], rows: LabelRows, settings: SourceSettings) -> str:
    options = [(f"--group-column {shlex.quote(name)}", rows.columns[name]) for name in columns]
    for field in fields[:_MOST_OPTIONS]:
        pattern = with_pattern(field.pattern, settings.pattern, rows.paths)
        options.append((f"--pattern {shlex.quote(pattern)}", field.values))
    lines = [f"\n  {option}   # {some(sorted(set(values) - {''}), 3)}" for option, values in options]
    holders = " and ".join(["columns"] * bool(columns) + ["file names"] * bool(fields))
    return printable(
        f"it is not clear which clips must stay on one side of a split: values repeat in the {holders}, and "
        f"may name a speaker, a session or a recording. Choose the group with one of:{''.join(lines)}\n"
        "  --group-column none   # every file is independent of the others"
    )
