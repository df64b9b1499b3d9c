"""Reads the few rows of a set that plots are made from, however large the set is."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from augkit.augmentation.method import Layout
from augkit.augmentation.policy import as_policy
from augkit.build.request import place
from augkit.errors import DataError, unknown_name
from augkit.frontend.extractor import Extractor
from augkit.frontend.settings import FeatureSettings
from augkit.planning.rows import role_of
from augkit.store.manifest import layout_of, original_shards, read_manifest, store_of
from augkit.store.table import ORIGINAL, RowTable, read_table

#: For each method, at most this many rows come from at most this many shards, and take about these bytes.
_ROWS, _SHARDS, _BYTES = 256, 24, 2**26
#: Only the start of a longer row is read: two minutes at the default hop.
_FRAMES = 6001
#: About the analysis window of the log-mel that pictures a waveform.
_WINDOW_SECONDS = 0.05
_COLUMNS = ("id", "silent", "row_hash")


class Row(NamedTuple):
    shard: str
    position: int
    id: str
    labels: tuple[int, ...]
    #: The ids of the real rows that it was made from.
    parents: tuple[str, ...]
    silent: bool
    #: Equal for rows with the same features.
    row_hash: int


class Sample:
    """The same rows of one split on every run."""

    def __init__(self, path: str | os.PathLike, split: str | None = None) -> None:
        self.folder = place(path, "the set")
        self.manifest = read_manifest(self.folder)
        self.layout, counts = layout_of(self.manifest), self.manifest["counts"]
        if split is None:
            split = max(
                counts, key=lambda s: (counts[s]["new"] > 0, counts[s]["real"] > 0, role_of(s) == "train")
            )
        if split not in counts:
            raise unknown_name("split", split, counts)
        self.split, self._shards = split, self.manifest["splits"][split]
        if not self._shards:
            raise DataError(f"split {split} of {path} has no rows; `augkit inspect` shows the others")
        self.store = store_of(self.folder, self.manifest, self.manifest["shards"])
        self._starts = dict(zip(self.manifest["shards"], self.store.starts, strict=False))
        self.features, hop = FeatureSettings.stored(self.manifest["settings"]["features"]), 1
        if self.store.row_format.is_waveform:
            log_mel = log_mel_at(self.features.sample_rate)
            self._extractor, hop = Extractor(log_mel), log_mel.hop_length
            self.layout = Layout(
                "db", self.manifest["shape"][0], self._extractor.band_hz, log_mel.frame_seconds
            )
        #: The cells along time that are read: frames, or samples.
        self._frames = min(self.manifest["shape"][-1], _FRAMES * hop)

    @cached_property
    def families(self) -> dict[str, list[tuple[Row, ...]]]:
        """For each method, some children, each after its parents. Without new rows, real rows alone."""
        children = {method: rows for method in self.manifest["methods"] if (rows := self._rows_of(method))}
        if not children:
            return {ORIGINAL: [(row,) for row in self._rows_of(ORIGINAL)]}
        parents = self._find({name for rows in children.values() for row in rows for name in row.parents})
        return {
            method: [(*(parents[name] for name in row.parents), row) for row in rows]
            for method, rows in children.items()
        }

    def title(self, method: str) -> str:
        """A method as it was asked for: the long policy that `auto` chose is called auto again."""
        chosen = self.manifest.get("auto", {}).get(self.split)
        return method.replace(as_policy(chosen["policy"]).name, "auto") if chosen else method

    def levels(self, row: Row) -> np.ndarray:
        """float32 (level planes, bands, frames) in dB. A waveform gives its log-mel."""
        if (samples := self.samples(row)) is not None:
            return self._extractor(samples)
        return self._read(row)[: self.layout.level_planes]

    def samples(self, row: Row) -> np.ndarray | None:
        """float32 (channels, samples), or None where the set stores no audio."""
        return self._read(row) if self.store.row_format.is_waveform else None

    def silent_ids(self, most: int) -> list[str]:
        """The ids of up to `most` real rows that are digitally silent."""
        found: list[str] = []
        for shard in original_shards(self.manifest):
            if len(found) < most and (silent := read_table(self.folder / shard, ["silent"])["silent"]).any():
                found += read_table(self.folder / shard, ["id"])["id"][silent].tolist()
        return found[:most]

    def _read(self, row: Row) -> np.ndarray:
        return self.store.read(np.array([self._starts[row.shard] + row.position]), frames=self._frames)[0]

    def _shards_of(self, method: str) -> list[str]:
        return [name for name in self._shards if self.manifest["shards"][name]["method"] == method]

    def _rows_of(self, method: str) -> list[Row]:
        """Rows from shards that are spread over the split, since one shard holds few classes."""
        shards = self._shards_of(method)
        shards = [shards[number] for number in spread(len(shards), _SHARDS)]
        starts = np.cumsum([0, *(self.manifest["shards"][name]["rows"] for name in shards)])
        wanted = np.clip(_BYTES // (math.prod(self.manifest["shape"][:-1]) * self._frames * 4), 4, _ROWS)
        chosen = np.sort(np.random.default_rng(0).choice(starts[-1], min(wanted, starts[-1]), replace=False))
        rows: list[Row] = []
        for shard, start, own in zip(
            shards, starts, np.split(chosen, chosen.searchsorted(starts[1:])), strict=False
        ):
            if own.size:
                rows += _rows(shard, read_table(self.folder / shard, (*_COLUMNS, "parents")), own - start)
        return rows

    def _find(self, ids: set[str]) -> dict[str, Row]:
        """Real rows by id. A set has no index, so this reads ids until it has met them all."""
        found: dict[str, Row] = {}
        for shard in self._shards_of(ORIGINAL):
            table = read_table(self.folder / shard, _COLUMNS)
            positions = [position for position, name in enumerate(table["id"].tolist()) if name in ids]
            found |= {row.id: row for row in _rows(shard, table, positions)}
            if len(found) == len(ids):
                return found
        raise DataError(
            f"{min(ids - found.keys())} is a parent in {self.split} of {self.folder}, but not one of its "
            "real rows; run `augkit verify` on the set"
        )


def log_mel_at(sample_rate: int) -> FeatureSettings:
    """The features that picture a waveform."""
    size = 2 ** max(round(np.log2(sample_rate * _WINDOW_SECONDS)), 8)
    return FeatureSettings(sample_rate=sample_rate, n_fft=size, hop_length=size // 4, n_mels=64)


def spread(count: int, most: int) -> list[int]:
    """Up to `most` numbers below `count`, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _rows(shard: str, table: RowTable, positions: Iterable[int]) -> Iterator[Row]:
    for position in map(int, positions):
        parents = tuple(filter(None, table["parents"][position])) if "parents" in table.columns else ()
        labels = tuple(table.labels[position].tolist())
        name, silent, row_hash = (table[column].item(position) for column in _COLUMNS)
        yield Row(shard, position, name, labels, parents, silent, row_hash)
