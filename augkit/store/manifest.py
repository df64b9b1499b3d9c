"""The manifest, which makes a folder of shards a finished set."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from augkit.augmentation.method import Layout
from augkit.errors import DataError, UsageError
from augkit.planning.rows import Splits
from augkit.store.store import FeatureStore, Shard
from augkit.store.table import ORIGINAL, RowTable, damaged_shard, read_table
from augkit.store.writer import RowFormat

#: A set has the lowest version whose readers understand it.
FORMAT_VERSIONS = (1, 2)
MANIFEST = "manifest.json"
#: Marks a folder that augkit writes to, so that scanning for audio skips it.
MARKER = ".augkit"

_KEYS = ("classes", "splits", "shards", "shape", "dtype", "kinds", "label_kind", "settings", "counts", "job")


class Contents(TypedDict):
    """What a row is."""

    classes: list[str]
    label_kind: str
    column_names: list[str]
    shape: list[int]
    dtype: str
    kinds: list[str]
    spatial: str | None
    frame_seconds: float
    band_hz: list[float]


class Settings(TypedDict):
    """The command, the methods as they were given, and the values of each class of options."""

    command: str
    methods: list[str]
    growth: dict[str, Any]
    splits: dict[str, Any]
    source: dict[str, Any]
    features: dict[str, Any]
    rows: dict[str, Any]


class SourceEntry(TypedDict):
    path: str
    root: str
    layout: str
    sample_rates: NotRequired[list[list[int]]]
    groups_from: NotRequired[str]
    group_doubt: NotRequired[str]
    left_out: NotRequired[dict[str, list[str]]]


class AutoEntry(TypedDict):
    """What `auto` stood for in one training split, and why steps were weakened or left out."""

    policy: str
    reasons: list[str]


class SplitCounts(TypedDict):
    real: int
    new: int
    silent: int
    #: Lists with one entry a class.
    classes: dict[str, list]


class ShardEntry(TypedDict):
    rows: int
    bytes: int
    checksum: str
    method: str
    planes: list[list[float]]


class Manifest(Contents):
    """docs/format.md explains each key. Those that are not required came after the first release."""

    format: str
    format_version: int
    job: str
    command: list[str]
    settings: Settings
    methods: dict[str, list[dict[str, Any]]]
    auto: NotRequired[dict[str, AutoEntry]]
    versions: dict[str, str]
    source: SourceEntry
    skipped: list[dict[str, str]]
    slivers: dict[str, float]
    unstored_segments: NotRequired[list[list]]
    made_splits: list[str]
    copies_checked: NotRequired[bool]
    rows_unchecked_for_copies: NotRequired[int]
    leaks: list[dict[str, Any]]
    real_rows: int
    counts: dict[str, SplitCounts]
    bytes: int
    notices: list[str]
    notice_topics: list[str]
    statistics: dict[str, Mapping[str, Mapping[str, float]]]
    statistics_from: NotRequired[str]
    splits: dict[str, list[str]]
    shards: dict[str, ShardEntry]
    updated_from: NotRequired[str]
    changes: NotRequired[dict[str, list[str]]]


def is_set(folder: Path) -> bool:
    """Whether augkit wrote, or began to write, a set here."""
    if (folder / MARKER).exists():
        return True
    try:
        with open(folder / MANIFEST, "rb") as file:  # Copying with a glob leaves the hidden marker behind.
            return b'"format":"augkit"' in file.read(64).replace(b" ", b"").replace(b"\n", b"")
    except OSError:
        return False


def read_manifest(folder: str | os.PathLike) -> Manifest:
    """The manifest of the finished set in `folder`."""
    path = Path(folder, MANIFEST)
    if not path.is_file():
        if is_set(path.parent):
            raise DataError(
                f"{folder} is unfinished: it has no {MANIFEST}; run its command again to finish it"
            )
        if Path(folder, f"{MARKER}-export").exists():
            raise UsageError(
                f"{folder} holds audio files or an export, but this needs a set of shards; "
                f"make one with `augkit extract {folder} -o SET`"
            )
        state = f"has no {MANIFEST}" if path.parent.is_dir() else "is not a folder"
        kind = DataError if path.parent.is_dir() else UsageError
        raise kind(f"{folder} {state}, so it is not a set; name the folder that `augkit balance` wrote")
    remedy = "restore it, or run the command that made the set again with --overwrite"
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{path} is not an augkit manifest ({error!r}); {remedy}") from None
    if version not in FORMAT_VERSIONS:
        raise DataError(
            f"{path} has format_version {version!r}, but this augkit reads up to {FORMAT_VERSIONS[-1]}; "
            "upgrade it"
        )
    if missing := [key for key in _KEYS if key not in manifest]:
        raise DataError(f"{path} lacks {', '.join(missing)}; {remedy}")
    for split, names in manifest["splits"].items():
        for name in set(names) - manifest["shards"].keys():
            raise DataError(f"{path} lists {name} in {split} but says nothing else about it; {remedy}")
    return manifest


def row_format_of(manifest: Contents) -> RowFormat:
    multi_hot = manifest["label_kind"] in ("multi", "events", "directions")
    levels, width = manifest["kinds"].count("level"), len(manifest["classes"]) * multi_hot
    return RowFormat(tuple(manifest["shape"]), manifest["dtype"], levels, width)


def layout_of(manifest: Contents) -> Layout:
    kinds = manifest["kinds"]
    return Layout(
        "db", kinds.count("level"), tuple(manifest["band_hz"]), manifest["frame_seconds"], "gcc" in kinds
    )


def store_of(folder: Path, manifest: Manifest, names: Iterable[str]) -> FeatureStore:
    """The features of these shards of a set."""
    entries = manifest["shards"]
    shards = [Shard(folder / name, entries[name]["rows"], entries[name]["bytes"]) for name in names]
    return FeatureStore(shards, row_format_of(manifest))


def read_rows(store: FeatureStore, names: Sequence[str] = ()) -> RowTable:
    """The labels and events of all of a store's rows, and these columns."""
    tables = []
    for shard in store.shards:
        shard.check_size()
        tables.append(read_table(shard.path, names))
        if len(tables[-1]) != shard.rows:
            raise damaged_shard(
                shard.path, f"has {len(tables[-1]):,} rows where the manifest says {shard.rows:,}"
            )
    return RowTable.join(tables)


def original_shards(manifest: Manifest) -> list[str]:
    return [name for name, entry in manifest["shards"].items() if entry["method"] == ORIGINAL]


def shard_name(path: Path) -> str:
    """How the manifest names the shard at `path`."""
    return f"{path.parent.name}/{path.name}"


def split_masks(manifest: Manifest, shards: Sequence[str]) -> Splits:
    """Which of the rows of these shards, end to end, each split holds."""
    sizes, listed = [manifest["shards"][name]["rows"] for name in shards], splits_of(manifest, shards)
    names = dict.fromkeys(name for splits in listed for name in splits)
    return {name: np.repeat([name in splits for splits in listed], sizes) for name in names}


def splits_of(manifest: Manifest, shards: Iterable[str]) -> list[tuple[str, ...]]:
    """For each of these shards, the splits that list it."""
    listed = {split: set(names) for split, names in manifest["splits"].items()}
    return [tuple(split for split, names in listed.items() if shard in names) for shard in shards]
