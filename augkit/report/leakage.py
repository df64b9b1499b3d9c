"""What the job found its splits to share, and what it did not look for."""

from typing import NamedTuple

from augkit.errors import counted
from augkit.planning.leaks import compared_pairs
from augkit.planning.together import Tie
from augkit.report.sample import Sample
from augkit.store.audit import groups_from
from augkit.store.manifest import original_shards
from augkit.store.table import read_table


class Column(NamedTuple):
    kind: Tie
    heading: str
    checked: bool


class Pair(NamedTuple):
    splits: tuple[str, str]
    #: Whether augkit divided the two.
    made: bool
    #: The manifest's entry, or None, for each column.
    leaks: list[dict | None]


class Leakage(NamedTuple):
    columns: list[Column]
    pairs: list[Pair]
    #: Where the groups came from, or "" if each file is its own.
    groups_from: str
    #: Sentences on what the splits could share unseen.
    gaps: list[str]


def leakage_of(sample: Sample) -> Leakage:
    manifest = sample.manifest
    table = read_table(sample.folder / original_shards(manifest)[0], ("path", "group"))
    # Sets of augkit 0.1 were searched neither for copies nor for overlaps.
    groups, copies = groups_from(manifest, table), manifest.get("copies_checked")
    unchecked = manifest.get("rows_unchecked_for_copies", 0)
    columns = [
        Column("group", "Groups" if groups else "Files", True),
        Column("overlap", "Overlapping segments", copies is not None),
        Column("audio", "Identical rows", True),
        Column("copy", "Copies by sound", bool(copies) and unchecked < manifest["real_rows"]),
    ]
    leaks = {(*leak["splits"], leak["kind"]): leak for leak in manifest["leaks"]}
    pairs = [
        Pair(
            pair, set(pair) <= set(manifest["made_splits"]), [leaks.get((*pair, own.kind)) for own in columns]
        )
        for pair in compared_pairs(manifest["counts"])
    ]
    gaps = []
    if not groups:
        gaps.append(
            "The source names no groups, so speakers, sessions and sites were not checked. If several files "
            "come from one, name it with --group-column or --pattern."
        )
    if copies is None:
        gaps.append(
            "This set was built before augkit searched for copies and overlaps. augkit verify does so."
        )
    elif not copies:
        gaps.append("Copies of a recording were not searched for, because of --ignore-copies.")
    elif unchecked:
        gaps.append(
            f"{counted(unchecked, 'row')} cannot be recognised by sound, being too short, steady or quiet. "
            "Only identical copies of those are found."
        )
    return Leakage(columns, pairs, groups, gaps if pairs else [])
