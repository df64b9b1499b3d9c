"""Checks the splits of a stored set for leakage, and says what the check cannot see."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from augkit.errors import counted
from augkit.planning.leaks import Leak, compared_pairs, find_leaks
from augkit.planning.rows import Splits
from augkit.store.copies import StoredAudio
from augkit.store.manifest import Manifest
from augkit.store.originals import Originals
from augkit.store.table import RowTable

NO_GROUPS = (
    "speakers, sessions and sites, because the source names no groups; if several files come from one, "
    "name it with --group-column or --pattern"
)


class Audit(NamedTuple):
    leaks: list[Leak]
    #: Phrases for what the splits were compared on, and for what they could still share unseen.
    checked: list[str]
    not_checked: list[str]


def audit(manifest: Manifest, originals: Originals, splits: Splits) -> Audit:
    """Compare the splits of the real rows afresh, whatever the manifest says of leaks."""
    if not compared_pairs(splits):
        return Audit([], [], ["leakage, because no rows are held out from a training split"])
    table = originals.table
    rows, groups = table.for_planning(manifest["classes"]), groups_from(manifest, table)
    checked = [f"groups (from {groups})" if groups else "files", "overlapping segments", "identical rows"]
    not_checked = [] if groups else [NO_GROUPS]
    if manifest["settings"]["splits"].get("ignore_copies"):
        not_checked.append("copies of a recording, because the set was built with --ignore-copies")
    else:
        copies = StoredAudio(originals).copies()
        rows = replace(rows, copies=copies.pairs)
        if not copies.unchecked.all():
            checked.append("copies found by sound")
        if unchecked := int(np.count_nonzero(copies.unchecked & ~table["silent"])):
            not_checked.append(
                f"copies of {counted(unchecked, 'row')} too short, steady or quiet to recognise"
            )
    return Audit(find_leaks(rows, table["id"], splits, manifest["made_splits"]), checked, not_checked)


def groups_from(manifest: Manifest, table: RowTable) -> str:
    """Where the groups came from, or "" if each file is its own. Older sets show it only in `table`."""
    return manifest["source"].get("groups_from") or "the source" * bool(
        (table["group"] != table["path"]).any()
    )
