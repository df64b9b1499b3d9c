"""`export`: a finished set in the formats that other tools read."""

import io
import logging
import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from augkit import limits
from augkit.augmentation.randomness import key_of, keys_of, subkeys
from augkit.errors import UsageError, counted, import_extra, resumable, size_text, unknown_name
from augkit.store.export.archives import Example, write_parquet, write_webdataset
from augkit.store.export.encoding import audio_bytes, write_audio
from augkit.store.export.folder import KIND, ExportFolder
from augkit.store.export.listing import Listing, safe_name, steps_text
from augkit.store.export.settings import ExportSettings
from augkit.store.manifest import Manifest, read_manifest, read_rows, split_masks, store_of
from augkit.store.output import require_own_folder
from augkit.store.store import FeatureStore
from augkit.store.table import (
    COLUMNS,
    ORIGINAL,
    damaged_shard,
    open_shard,
    own_column,
    read_record,
    text_column,
)
from augkit.store.writer import round_to_stored

_ARCHIVE_BYTES, _FILES_PER_TASK = 2**28, 64


@dataclass(frozen=True)
class Exported:
    """What `export` wrote. `print` it for a summary."""

    out: Path
    format: str
    #: "written", or "unchanged" when the export was there already.
    state: str
    #: The examples of each split.
    counts: dict[str, int]
    bytes: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"out": str(self.out)}

    def __str__(self) -> str:
        lines = [f"{split}: {counted(count, 'example')}" for split, count in self.counts.items()]
        verb = "Wrote" if self.state == "written" else "Finished export of"
        return "\n".join([*lines, f"{verb} {size_text(self.bytes)} as {self.format}: {self.out}"])


def export(
    source: str | os.PathLike,
    out: str | os.PathLike,
    format: str = "wav",
    *,
    bits: int = 16,
    split: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> Exported:
    """Write a set's real and new rows with their ancestry, as `augkit export` does.

    Parameters
    ----------
    source
        A finished set. Audio comes from one made with `features="waveform"`, without its padding. Of any
        other set, "parquet" and "webdataset" hold the stored features.
    out
        A new or empty folder, or an earlier export.
    format : {"wav", "flac", "parquet", "webdataset"}
    bits : {16, 24, 32}
        Of the audio; 32 is floating point. A clip that would pass full scale is turned down, never clipped.
    split
        Only this split, or only this fold.
    workers
        Threads. By default, the CPUs that this process may use.
    overwrite
        Replace an earlier export.
    progress
        Called as `progress(stage, done, total)`.
    """
    settings = ExportSettings(format=format, bits=bits, split=split, workers=workers, overwrite=overwrite)
    path, manifest = Path(source).absolute(), read_manifest(source)
    splits = _chosen_splits(manifest, settings.split)
    store = store_of(
        path, manifest, shards := list(dict.fromkeys(n for own in splits for n in manifest["splits"][own]))
    )
    is_audio, in_folders = store.row_format.is_waveform, settings.format in ("wav", "flac")
    if in_folders and not is_audio:
        raise UsageError(
            f"{source} holds spectrograms, which cannot be turned back into audio; make the set with "
            f"--features waveform, or write audio at once with `augkit balance --format {settings.format}`"
        )
    if settings.format == "parquet":
        import_extra("pyarrow.parquet", "parquet")
    checksums = [manifest["shards"][name]["checksum"] for name in shards]
    job = key_of(settings.format, settings.bits, splits, manifest["classes"], checksums)
    folder = ExportFolder(Path(out).expanduser().absolute(), f"{job:016x}")
    require_own_folder(folder.out, KIND, path)
    listing, places = _listing(manifest, store, shards, splits)
    counts = {name: int(np.count_nonzero(listing.table["split"] == name)) for name in splits}

    with resumable(folder.out, "files"):
        if folder.is_finished(settings.overwrite):
            return Exported(folder.out, settings.format, "unchanged", counts, folder.summary()["bytes"])
        rate = manifest["settings"]["features"]["sample_rate"]
        cells = listing.table["duration"].sum() * rate * store.row_format.shape[0]
        whole = len(places) * math.prod(store.row_format.shape) * 4
        folder.require_space(needed := audio_bytes(cells, len(places), settings.bits) if is_audio else whole)
        reader = _Reader(listing, store, places, rate, settings)
        files, tasks = (_audio_files if in_folders else partial(_archives, needed))(reader, folder.draft)
        with folder.held(), ThreadPoolExecutor(settings.workers or limits.usable_cpus()) as pool:
            for parent in {(folder.draft / name).parent for name in files}:
                parent.mkdir(parents=True, exist_ok=True)
            done = 0
            for rows in pool.map(lambda task: task(), tasks):
                (progress or (lambda *_: None))("Exporting", done := done + rows, len(places))
            files += listing.write_tables(folder.draft, files) if in_folders else []
            folder.commit(files, {"bytes": (size := folder.size(files))})
    if notice := listing.turned_down():
        logging.getLogger("augkit").warning(notice)
    return Exported(folder.out, settings.format, "written", counts, size)


@dataclass(frozen=True)
class _Reader:
    listing: Listing
    store: FeatureStore
    #: Where each example of the listing lies in the store.
    places: np.ndarray
    sample_rate: int
    settings: ExportSettings

    def write_audio(self, row: int, target: Path | io.BytesIO, format: str) -> None:
        table = self.listing.table
        samples = self._values(row)[:, : max(round(table["duration"][row] * self.sample_rate), 1)]
        table["peak_gain"][row] *= write_audio(target, samples, self.sample_rate, format, self.settings.bits)

    def examples(self, rows: np.ndarray) -> Iterator[Example]:
        for row in rows.tolist():
            if self.store.row_format.is_waveform:
                self.write_audio(row, file := io.BytesIO(), "wav")
                yield Example(row, file.getvalue())
            else:
                yield Example(row, self._values(row))

    def _values(self, row: int) -> np.ndarray:
        values, table = self.store.read(self.places[row : row + 1]), self.listing.table
        # An export has no checksums, so damage that got into it could never be found.
        if (
            xxh3_64_intdigest(round_to_stored(values, self.store.row_format.dtype)[0].data)
            != table["row_hash"][row]
        ):
            shard = self.store.shards[self.store.starts.searchsorted(self.places[row], "right") - 1]
            raise damaged_shard(shard.path, "has changed since it was written")
        return values[0]


def _audio_files(reader: _Reader, draft: Path) -> tuple[list[str], list[Callable[[], int]]]:
    names = reader.listing.file_names(reader.settings.format)

    def write(rows: range) -> int:
        for row in rows:
            reader.write_audio(row, draft / names[row], reader.settings.format)
        return len(rows)

    every = range(len(names))
    return names, [
        partial(write, every[first : first + _FILES_PER_TASK]) for first in every[::_FILES_PER_TASK]
    ]


def _archives(size: int, reader: _Reader, draft: Path) -> tuple[list[str], list[Callable[[], int]]]:
    table, parquet, parts = reader.listing.table, reader.settings.format == "parquet", dict[str, np.ndarray]()
    for split in dict.fromkeys(table["split"]):
        rows = np.flatnonzero(table["split"] == split)
        # Rows are stored in runs of one class, and a reader that streams can mix only a few.
        rows = rows[np.argsort(subkeys(keys_of(table["id"][rows]), 0))]
        count = min(math.ceil(size * len(rows) / len(table) / _ARCHIVE_BYTES), len(rows))
        stem = "/".join(map(safe_name, split.split("/")))
        for number, part in enumerate(np.array_split(rows, count)):
            parts[f"{stem}-{number:05}-of-{count:05}.parquet" if parquet else f"{stem}-{number:06}.tar"] = (
                part
            )

    def write(name: str) -> int:
        examples = reader.examples(parts[name])
        if parquet:
            write_parquet(draft / name, reader.listing, examples, reader.store.row_format.shape)
        else:
            write_webdataset(draft / name, reader.listing, examples)
        return len(parts[name])

    return list(parts), [partial(write, name) for name in parts]


def _chosen_splits(manifest: Manifest, wanted: str | None) -> list[str]:
    filled = [name for name, shards in manifest["splits"].items() if shards]
    if chosen := [name for name in filled if wanted in (None, name, name.rpartition("/")[0])]:
        return chosen
    raise unknown_name("--split", wanted or "", filled)


def _listing(
    manifest: Manifest, store: FeatureStore, shards: list[str], splits: list[str]
) -> tuple[Listing, np.ndarray]:
    """The examples of these splits, and their places in the store."""
    table = read_rows(store, [*COLUMNS, *map(own_column, manifest["column_names"])])
    steps, gains = [], []
    for name, shard in zip(shards, store.shards, strict=True):
        method = manifest["shards"][name]["method"]
        names = [] if method == ORIGINAL else [step["name"] for step in manifest["methods"][method]]
        record = read_record(shard.path, len(names), np.arange(shard.rows))
        steps += [steps_text(names, record, row) if names else "" for row in range(shard.rows)]
        with open_shard(shard.path) as file:
            gains.append(file["peak_gain"][()] if "peak_gain" in file else np.ones(shard.rows))
    table.columns.update(
        parent=table["parents"][:, 0], steps=text_column(steps), peak_gain=np.concatenate(gains)
    )
    masks = split_masks(manifest, shards)
    places = [np.flatnonzero(masks[name]) for name in splits]
    table = table.take(np.concatenate(places))
    table.columns["split"] = np.repeat(text_column(splits), list(map(len, places)))
    multi_label = store.row_format.multi_hot_width > 0
    return Listing(table, manifest["classes"], manifest["column_names"], multi_label), np.concatenate(places)
