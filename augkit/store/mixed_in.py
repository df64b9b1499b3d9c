"""Finds the files of noise and response folders that hold held-out audio, so that they are never mixed in."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from augkit.augmentation.policy import Policy
from augkit.errors import counted, some
from augkit.notices import Notice
from augkit.planning.rows import Splits, held_out_from, training
from augkit.store.copies import StoredAudio
from augkit.store.manifest import Manifest
from augkit.store.originals import Originals, read_originals
from augkit.store.writer import checksum


def barred_files(
    files: Collection[Path], splits: Splits, originals: Originals, by_sound: bool = True
) -> dict[str, frozenset[Path]]:
    """For each training split, those of `files` that are a clip which it holds out, or a copy of one."""
    table = originals.table
    held_out = {split: held_out_from(splits, split) for split in training(splits)}
    rows = np.flatnonzero(np.logical_or.reduce([np.zeros(len(table), bool), *held_out.values()]))
    if not (files and rows.size):
        return dict.fromkeys(held_out, frozenset())
    files, row_of = sorted(files), defaultdict(list)
    for row in rows.tolist():
        row_of[table["path"][row]].append(row)
    paths = {originals.recipe.root / name: own for name, own in row_of.items()}
    found = [(file, paths[path]) for file, path in identical_files(files, paths)]
    if by_sound:
        pairs = StoredAudio(originals.take(rows)).copies_in(files)
        found += [(files[file], [int(rows[row])]) for file, row in pairs]
    return {
        split: frozenset(file for file, own in found if mask[own].any()) for split, mask in held_out.items()
    }


def without_held_out(policy: Policy, folder: Path, manifest: Manifest, split: str) -> Policy:
    """The policy for a training split of the finished set in `folder`, never mixing in what it holds out."""
    if not (files := {file for step in policy.steps for file in step.files()}):
        return policy
    originals, splits = read_originals(folder, manifest)
    barred = barred_files(files, splits, originals, not manifest["settings"]["splits"].get("ignore_copies"))
    return policy.with_steps(lambda step: step.without_files(barred.get(split, frozenset())))


def barred_notice(barred: dict[str, frozenset[Path]]) -> list[Notice]:
    """Names the files that `barred_files` found. Empty without any."""
    names = sorted(f"{file.parent.name}/{file.name}" for file in frozenset().union(*barred.values()))
    text = f"held-out audio is never mixed into training rows, which leaves out {counted(len(names), 'file')}"
    return [Notice(f"{text}: {some(names)}", "left-out")] if names else []


def identical_files(files: Iterable[Path], others: Iterable[Path]) -> list[tuple[Path, Path]]:
    """The pairs of one of `files` and one of `others` with the same bytes. No file is read twice."""
    sizes = {file: file.stat().st_size for file in files}
    wanted, by_contents, met = set(sizes.values()), defaultdict(list), set()
    for path in others:
        if path.is_file() and (size := path.stat().st_size) in wanted:
            by_contents[checksum(path)].append(path)
            met.add(size)
    return [
        (file, twin) for file, size in sizes.items() if size in met for twin in by_contents[checksum(file)]
    ]
