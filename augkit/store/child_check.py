"""Checks shards of new rows: their parents, their labels, and a sample of them made again."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.errors import UsageError, some
from augkit.planning.rows import Splits, role_of
from augkit.store.manifest import Manifest, splits_of
from augkit.store.originals import Originals
from augkit.store.replay import rows_that_differ, stored_policy
from augkit.store.store import Shard
from augkit.store.table import RowTable


class ChildCheck:
    """About `sample` rows of each method are replayed."""

    def __init__(self, manifest: Manifest, originals: Originals, splits: Splits, sample: int) -> None:
        self._manifest, self._originals, self._real, self._splits = (
            manifest,
            originals,
            originals.table,
            splits,
        )
        keys = keys_of(originals.table["id"])
        self._by_key = np.argsort(keys)
        self._sorted_keys = keys[self._by_key]
        entries = manifest["shards"]
        self._listed_in = dict(zip(entries, splits_of(manifest, entries), strict=True))
        shards = Counter(entry["method"] for entry in entries.values())
        self._rows_a_shard = {method: -(-sample // count) for method, count in shards.items()}
        #: By method: how many rows were made again, or why none could be.
        self.replayed, self.not_replayed = Counter[str](), dict[str, str]()

    def faults(self, name: str, shard: Shard, table: RowTable) -> Iterator[str]:
        texts = table["parents"]
        wanted = keys_of(texts.ravel()).reshape(texts.shape)
        places = np.minimum(self._sorted_keys.searchsorted(wanted), len(self._by_key) - 1)
        parents, known = self._by_key[places], self._sorted_keys[places] == wanted
        needed = (texts != "") | (np.arange(texts.shape[1]) == 0)
        for split in self._listed_in[name]:
            if role_of(split) != "train":
                yield f"{name} holds new rows, but the held-out split {split} lists it"
                continue
            inside = known & self._splits.get(split, np.zeros(len(self._real), bool))[parents]
            if (stray := np.argwhere(needed & ~inside)).size:
                row, column = stray[0]
                yield (
                    f"leakage: {len(stray):,} parents in {name} are not training rows of {split}, such as "
                    f"{texts[row, column]!r}, a parent of {table['id'][row]}"
                )
        if (needed & ~known).any():
            return
        relabelled = table["id"][table["label"] != self._real["label"][parents[:, 0]]]
        if relabelled.size and table.events is None:
            yield f"{name}: labels differ from the parent's in {some(list(relabelled))}"
        if differing := self._replay(self._manifest["shards"][name]["method"], shard, parents):
            yield f"{name}: parents and drawn values do not give {some(list(table['id'][differing]))}"

    def _replay(self, title: str, shard: Shard, parents: np.ndarray) -> list[int]:
        waveforms = self._originals.recipe.row_format.is_waveform
        try:
            policy = stored_policy(self._manifest["methods"][title], waveforms)
        except UsageError as why:
            self.not_replayed[title] = str(why)
            return []
        rows = np.linspace(0, len(parents) - 1, min(self._rows_a_shard[title], len(parents))).astype(int)
        self.replayed[title] += len(rows)
        return rows_that_differ(shard, rows, parents[rows], policy, self._originals)
