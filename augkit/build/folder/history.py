"""Which clips a set has held out, now or before. An update keeps them there."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from augkit.augmentation.randomness import keys_of, subkeys
from augkit.build.folder.earlier import EarlierJob
from augkit.build.folder.journal import SPLITS
from augkit.build.folder.reuse import split_id
from augkit.planning.rows import Splits, held_out_from, role_of, training
from augkit.planning.splits import Division
from augkit.planning.update import Earlier
from augkit.store.manifest import shard_name, split_masks
from augkit.store.table import RowTable, read_table
from augkit.store.writer import whole_file

#: Keys of a row's clip, of its features (0 if it is silent) and of its group.
_KEYS = np.dtype([("clip", "<u8"), ("sound", "<u8"), ("group", "<u8")])


@dataclass(frozen=True)
class History:
    """One entry for each real row that the set has or had."""

    keys: np.ndarray = field(default_factory=lambda: np.empty(0, _KEYS))
    #: Masks of the entries, for the held-out splits alone.
    held_out: Splits = field(default_factory=dict)
    #: Files whose training rows a cap has left out, where the entries are only those of stored rows.
    capped: frozenset[str] = frozenset()

    def of(self, table: RowTable, unknown: Collection[str]) -> np.ndarray:
        """For each row an entry of its clip, or -1, as for the files `unknown`.

        A clip is known by its sound, or else its name.
        """
        if not self.keys.size:
            return np.full(len(table), -1)
        keys = _keys(table)
        clips, of_row = np.unique(keys["clip"], return_inverse=True)
        found, free = np.full(len(clips), -1), np.ones(len(self.keys), bool)
        for old, new in zip(_signs(self.keys), _signs(keys), strict=True):
            entries = _lookup(new, old, free & (old != 0))
            fresh = (entries >= 0) & (found[of_row] < 0)
            found[of_row[fresh]] = entries[fresh]
            free &= ~np.isin(self.keys["clip"], self.keys["clip"][entries[fresh]])
        return np.where(np.isin(keys_of(table["path"]), keys_of(unknown)), -1, found[of_row])

    def earlier(self, entries: np.ndarray, table: RowTable, made: list[str]) -> Earlier:
        """What the splitter must keep. A group that has gone takes its old side when it returns."""
        groups = keys_of(table["group"])
        returning = ~np.isin(groups, groups[entries >= 0])
        entries = np.where(
            returning, _lookup(groups, self.keys["group"], np.ones(len(self.keys), bool)), entries
        )
        known = (entries >= 0) | np.array([path in self.capped for path in table["path"]], bool)
        return Earlier(known, {name: mask for name, mask in self._masks(entries).items() if name in made})

    def moved_into_training(self, entries: np.ndarray, table: RowTable, splits: Splits) -> list[str]:
        """The clips that were held out from a training split and now train in it."""
        before, moved = self._masks(entries), np.zeros(len(table), bool)
        for split, mask in training(splits).items() if before else ():
            held = held_out_from(before | training(splits), split)
            # Where the folds are not the old ones, any clip that was held out may have been scored.
            moved |= mask & (held if held.any() else np.logical_or.reduce(list(before.values())))
        return sorted(set(_clip_ids(table.take(np.flatnonzero(moved)))))

    def after(self, entries: np.ndarray, table: RowTable, division: Division, keep_absent: bool) -> History:
        """The history with today's rows in their splits, and perhaps with the clips that are absent today."""
        held_out = {name: mask for name, mask in division.splits.items() if role_of(name) != "train"}
        if not held_out:
            return History()
        placed = ~division.left_out
        absent = (
            ~np.isin(self.keys["clip"], self.keys["clip"][entries[placed & (entries >= 0)]]) & keep_absent
        )
        return History(
            np.concatenate([_keys(table)[placed], self.keys[absent]]),
            {
                name: np.append(mask[placed], self.held_out.get(name, np.zeros_like(absent))[absent])
                for name, mask in held_out.items()
            },
        )

    def write(self, folder: Path) -> None:
        if self.held_out:
            masks = np.packbits(list(self.held_out.values()), axis=1)
            with whole_file(folder / SPLITS) as draft, open(draft, "wb") as file:
                np.savez(file, keys=self.keys, names=list(self.held_out), masks=masks)

    def _masks(self, entries: np.ndarray) -> Splits:
        return {name: np.append(mask, False)[entries] for name, mask in self.held_out.items()}


def read_history(job: EarlierJob) -> History:
    """The history of a finished set."""
    assert job.manifest
    with suppress(OSError, ValueError, BadZipFile), np.load(job.folder / SPLITS) as stored:
        keys = stored["keys"]
        masks = np.unpackbits(stored["masks"], axis=1, count=len(keys)).astype(bool)
        return History(keys, dict(zip(stored["names"].tolist(), masks, strict=True)))
    # 0.1.0 kept no history, but its shards say where its rows are.
    shards = list(job.shards(real=True))
    splits = split_masks(job.manifest, list(map(shard_name, shards)))
    if not (held_out := {name: mask for name, mask in splits.items() if role_of(name) != "train"}):
        return History()
    tables = [read_table(path, ("id", "path", "group", "silent", "row_hash")) for path in shards]
    capped = job.record.inputs.paths if job.manifest["settings"]["growth"].get("cap") else ()
    return History(_keys(RowTable.join(tables)), held_out, frozenset(capped))


def _clip_ids(table: RowTable) -> list[str]:
    pairs = zip(table["id"].tolist(), table["path"].tolist(), strict=True)
    return [path + split_id(name, path)[0] for name, path in pairs]


def _keys(table: RowTable) -> np.ndarray:
    keys = np.empty(len(table), _KEYS)
    keys["clip"], keys["group"] = keys_of(_clip_ids(table)), keys_of(table["group"])
    keys["sound"] = np.where(table["silent"], 0, table["row_hash"])
    return keys


def _signs(keys: np.ndarray) -> list[np.ndarray]:
    """What a clip is recognised by, the surest first. 0 matches nothing."""
    return [subkeys(keys["clip"], keys["sound"]) * (keys["sound"] != 0), keys["sound"], keys["clip"]]


def _lookup(wanted: np.ndarray, keys: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """For each of `wanted` the index of the first usable key that equals it, or -1."""
    distinct, firsts = np.unique(keys[usable], return_index=True)
    at = distinct.searchsorted(wanted)
    found = (at < len(distinct)) & (np.append(distinct, np.uint64(0))[at] == wanted)
    return np.where(found, np.append(np.flatnonzero(usable)[firsts], -1)[at], -1)
