"""Merges the rows that speak of one clip, and refuses those that contradict each other."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise, starmap
from operator import attrgetter, eq

import numpy as np

from augkit.errors import DataError
from augkit.events import EVENT
from augkit.sources.catalog import Clip
from augkit.sources.rows import LabelRows, Reading, report

_SHOWN_CONFLICTS = 20


def each_once(clips: list[Clip], reading: Reading) -> list[Clip]:
    """`clips`, one for each of the reading's rows, in order and with repeated ones merged."""
    rows = reading.rows
    key = _segment if rows.starts else attrgetter("path")
    ordered = sorted(clips, key=key)
    if not any(starmap(eq, pairwise(map(key, ordered)))):
        return ordered
    alike = _gathered(map(key, clips))
    _refuse_conflicts(clips, alike, rows, same_labels=not reading.rows_add_up)
    if not reading.rows_add_up:
        pairs = ((first, row) for first, *others in alike for row in others)
        _report_repeats([(a, b) for a, b in pairs if clips[a].splits == clips[b].splits], reading)
    return sorted((_merged([clips[row] for row in members]) for members in alike), key=key)


def with_events(clips: list[Clip], reading: Reading, classes: Sequence[str]) -> list[Clip]:
    """One clip for each file, in order, which holds the file's rows as events."""
    rows = reading.rows
    index = {name: at for at, name in enumerate(classes)}
    by_file = _gathered(rows.paths)
    _refuse_conflicts(clips, by_file, rows, same_labels=False)
    whole_files, repeats = [], []
    for members in by_file:
        spans: dict[tuple[float, float, int], int] = {}
        for row in members:
            for label in rows.labels[row]:
                if math.isnan(rows.starts[row] + rows.ends[row]):
                    raise DataError(f"{rows.place(row)}: the event {label!r} needs both a start and an end")
                first = spans.setdefault((rows.starts[row], rows.ends[row], index[label]), row)
                repeats += [(first, row)] if first != row else []
        events = [(label, at, a, b, math.nan, math.nan) for at, (a, b, label) in enumerate(sorted(spans))]
        merged = _merged([clips[row] for row in members])
        whole_files.append(merged._replace(start=0.0, end=None, events=np.array(events, EVENT)))
    if not reading.rows_add_up:
        _report_repeats(repeats, reading)
    return sorted(whole_files, key=attrgetter("path"))


def _segment(clip: Clip) -> tuple[str, float, float]:
    return clip.path, clip.start, clip.end or math.inf


def _gathered(keys: Iterable[Hashable]) -> list[list[int]]:
    members = defaultdict(list)
    for row, key in enumerate(keys):
        members[key].append(row)
    return list(members.values())


def _merged(alike: list[Clip]) -> Clip:
    """One clip for all, which does not depend on their order."""
    if len(alike) == 1:
        return alike[0]
    distinct = {clip.labels for clip in alike}
    labels = distinct.pop() if len(distinct) == 1 else tuple(sorted(set().union(*distinct)))
    splits = tuple(sorted({split for clip in alike for split in clip.splits}))
    return alike[0]._replace(labels=labels, splits=splits, columns=min(clip.columns for clip in alike))


def _report_repeats(pairs: list[tuple[int, int]], reading: Reading) -> None:
    rows = reading.rows
    named = [
        f"{rows.paths[row]} ({rows.place(row)} repeats line {rows.lines[first]})" for first, row in pairs
    ]
    reading.notices += report("duplicate rows, each taken once", named)


def _refuse_conflicts(
    clips: list[Clip], alike: list[list[int]], rows: LabelRows, *, same_labels: bool
) -> None:
    conflicts = [
        f"\n  {rows.paths[row]} has {found[0]} in {rows.place(first)} but {found[1]} in {rows.place(row)}"
        for members in alike
        for first, row in pairwise(sorted(members, key=lambda row: clips[row].splits[0].rpartition("/")[0]))
        if (found := _difference(clips[first], clips[row], same_labels))
    ]
    if conflicts:
        remedy = ", or pass --label-kind multi if a clip has several labels" if same_labels else ""
        raise DataError(
            f"conflicting rows ({len(conflicts):,}):{''.join(conflicts[:_SHOWN_CONFLICTS])}\n"
            f"Correct or remove one row of each pair{remedy}"
        )


def _difference(first: Clip, second: Clip, same_labels: bool) -> tuple[str, str] | None:
    if same_labels and set(first.labels) != set(second.labels):
        return f"label {','.join(first.labels)!r}", repr(",".join(second.labels))
    if first.group != second.group:
        return f"group {first.group!r}", repr(second.group)
    for one, other in zip(first.splits, second.splits, strict=False):
        folds = {split.partition("/")[0] for split in (one, other) if split.startswith("fold")}
        if one != other and len(folds) < 2:  # Each fold may list the clip in a table of its own.
            return f"split {one}", other
    return None
