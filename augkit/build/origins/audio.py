"""A job's real rows, from labelled audio."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from augkit.build.origins.damage import Damage
from augkit.build.origins.estimate import estimate_rows
from augkit.build.origins.origin import Originals, Outline, read_originals
from augkit.build.origins.survey import default_duration, settle_channels, survey_files
from augkit.build.recipe import Recipe
from augkit.build.request import Request
from augkit.build.running.build import Build
from augkit.build.running.partition import partition
from augkit.build.running.workers import Progress, Runner
from augkit.build.settings import RowSettings, RunSettings
from augkit.build.tasks.originals import decode_clips
from augkit.errors import DataError, counted, some
from augkit.frontend.settings import FeatureSettings
from augkit.notices import Notice
from augkit.planning.rows import Splits, memberships
from augkit.planning.settings import SplitSettings
from augkit.seld.settings import SPATIAL_OF_FEATURES
from augkit.sources.catalog import Catalog
from augkit.sources.recognise import read_source
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import read_manifest
from augkit.store.store import FeatureStore, Shard


class AudioOrigin:
    """An `Origin`. Making one reads the labels and the headers."""

    def __init__(self, request: Request, run: Runner, progress: Progress) -> None:
        like = Recipe.stored_in(read_manifest(request.like)) if request.like else None
        features = request.settings(FeatureSettings, like.features.values() if like else {})
        rows = request.settings(RowSettings, _rows_like(like) if like else {})
        self._catalog = catalog = _catalog(request, features, like)
        self._damage = Damage(catalog.root, request.settings(RunSettings).skip_bad)
        self.notices, self.made_splits = list(catalog.notices), set[str]()
        self.splitting = request.settings(SplitSettings)

        choice, channel_count = self._survey(rows.channels, run, progress)
        if like and like.channel_count != channel_count:
            raise DataError(
                f"--like {request.like} has {like.channel_count} channels in a row, but this audio gives "
                f"{channel_count}; choose them with --channels"
            )
        usual = (
            min(catalog.duration, self._seconds.max())
            if catalog.duration
            else default_duration(self._seconds)
        )
        duration = max(1, round((rows.duration or usual) * features.sample_rate)) / features.sample_rate
        self.recipe = Recipe(
            catalog.root,
            features,
            replace(rows, duration=duration, channels=choice),
            channel_count,
            catalog.classes,
            catalog.label_kind,
            catalog.column_names,
            catalog.spatial if choice in ("keep", "0,1,2,3") else None,
        )
        self.provenance: dict[str, Any] = {
            "source": {"path": str(request.source), "root": str(catalog.root), "layout": catalog.layout},
            "skipped": self._damage.entries(),
            "slivers": {"count": 0, "seconds": 0.0},
        }

    def _survey(self, asked_channels: str, run: Runner, progress: Progress) -> tuple[str, int]:
        """Find the usable clips and their lengths. Returns the choice of channels, and those of a row."""
        clips = self._catalog.clips
        # Clips are sorted by path, so those of one file stand together.
        opens_file = [index == 0 or clip.path != clips[index - 1].path for index, clip in enumerate(clips)]
        paths = [clip.path for clip, first in zip(clips, opens_file, strict=True) if first]
        files, damaged = survey_files(self._catalog.root, paths, run, progress)
        self._damage.add([*self._catalog.missing, *damaged.items()], usable=len(paths) - len(damaged))
        choice, channel_count, unfit = settle_channels(files["channels"], asked_channels)
        odd = np.isin(files["channels"], list(unfit))
        usable = (files["channels"] > 0) & ~odd
        if unfit:
            self._damage.add(
                [(paths[file], unfit[files["channels"][file]]) for file in np.flatnonzero(odd)], usable.sum()
            )
            self.require_whole()
        if choice != asked_channels:
            self.notices.append("the files are a mixture of mono and stereo, so stereo is averaged to mono")

        file_of_clip = np.cumsum(opens_file) - 1
        self._files, chosen = files[file_of_clip], np.flatnonzero(usable[file_of_clip])
        self._clips, self._channels = [clips[index] for index in chosen], self._files["channels"][chosen]
        ends = [np.inf if clip.end is None else clip.end for clip in self._clips]
        starts = [clip.start for clip in self._clips]
        self._seconds = np.maximum(np.minimum(ends, self._files["seconds"][chosen]) - starts, 0)
        self._notice_late_events()
        return choice, channel_count

    def _notice_late_events(self) -> None:
        late = [
            clip.path
            for clip, seconds in zip(self._clips, self._seconds, strict=True)
            if clip.events is not None and (clip.events["onset"] >= seconds).any()
        ]
        if late:
            text = (
                f"events that start after their audio ends are left out, in {counted(len(late), 'file')} "
                f"({some(late)}); check that the times are in seconds"
            )
            self.notices.append(Notice(text, "left-out"))

    def estimate(self) -> Outline:
        outline, self._row_counts, self._given = estimate_rows(
            self._clips, self._seconds, self._channels, self.recipe
        )
        return outline

    def inputs(self) -> Iterator[tuple[str, str, str]]:
        for clip, size, modified in zip(
            self._catalog.clips, self._files["bytes"], self._files["modified"], strict=True
        ):
            labels = repr(clip[1:-1]).encode() + (b"" if clip.events is None else clip.events.tobytes())
            yield clip.path, f"{size} {modified}", xxh3_64_hexdigest(labels)
        for path, _ in self._catalog.missing:
            yield path, "missing", ""

    def require_whole(self) -> None:
        self._damage.require_none()

    def originals(self, build: Build, expected: Splits) -> Originals:
        recipe, counts = self.recipe, self._row_counts
        self._damage.forewarn()
        kinds = memberships(expected, counts.sum())[0][np.cumsum(counts) - counts] * (self._given.max() + 1)
        work = np.maximum(self._seconds, recipe.window_seconds) * self._channels
        parts = partition(kinds + self._given, counts * recipe.row_format.row_bytes, work)

        def task(number: int, path: Path) -> partial:
            return partial(decode_clips, path, [self._clips[index] for index in parts[number]], recipe)

        stored = build.shards("originals", "Decoding", task, [int(counts[part].sum()) for part in parts])
        receipts = list(stored.values())
        damaged = [(path, reason) for receipt in receipts for path, reason in receipt["damaged"]]
        self._damage.add(damaged, usable=sum(receipt["rows"] for receipt in receipts))
        self.require_whole()
        self.provenance["skipped"] = self._damage.entries()
        self.provenance["slivers"] = {
            "count": sum(receipt["slivers"] for receipt in receipts),
            "seconds": sum(receipt["sliver_seconds"] for receipt in receipts),
        }
        splits = {
            path: self._clips[part[0]].splits
            for path, part in zip(stored, parts, strict=True)
            if stored[path]["rows"]
        }
        del self._catalog, self._clips  # Millions of clips take more memory than the rest of the job.
        store = FeatureStore(
            [Shard(path, stored[path]["rows"], stored[path]["bytes"]) for path in splits], recipe.row_format
        )
        return read_originals(store, [stored[path] for path in splits], list(splits.values()), recipe)


def _rows_like(like: Recipe) -> dict[str, Any]:
    mono = like.channel_count == 1 and like.rows.channels == "keep"
    return like.rows.values() | ({"channels": "mean"} if mono else {})


def _catalog(request: Request, features: FeatureSettings, like: Recipe | None) -> Catalog:
    spatial = SPATIAL_OF_FEATURES.get(features.features, like and like.spatial)
    settings = request.settings(SourceSettings, {"spatial": spatial})
    catalog = read_source(request.source, settings, skip=request.out, labelled=request.command != "extract")
    clips, classes = [clip for clip in catalog.clips if clip.splits], catalog.classes
    if like:  # A label must mean the same index in both sets.
        classes = tuple(dict.fromkeys(like.classes + classes))
        numbers = np.array([classes.index(name) for name in catalog.classes], np.int32)
        for events in (clip.events for clip in clips if clip.events is not None):
            events["label"] = numbers[events["label"]]
    return replace(catalog, clips=clips, classes=classes)
