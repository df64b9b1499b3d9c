"""Stage 5: the manifest. This is its only author."""

import math
import platform
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from augkit.build.counts import audio_notices, count_rows
from augkit.build.request import Request
from augkit.build.rows import RealRows
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.source import Source
from augkit.build.stages.write import WrittenShard
from augkit.frontend.normalization import Statistics
from augkit.notices import topic_of
from augkit.planning.rows import fold_of, training
from augkit.planning.settings import SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import Manifest, ShardEntry, read_manifest, shard_name
from augkit.store.normalization import pooled_statistics
from augkit.store.recipe import Recipe
from augkit.version import __version__


def describe(
    request: Request, source: Source, real: RealRows, plan: JobPlan, shards: Sequence[WrittenShard] = ()
) -> Manifest:
    """Without `shards`, it describes the set that is planned, with an estimate of its size."""
    recipe, splits, new_rows = source.recipe, plan.splits, request.new_rows
    counts = count_rows(real, plan, shards, recipe)
    stored = np.logical_or.reduce(list(splits.values()))
    names = [shard_name(shard.path) for shard in shards]
    dropped_seconds = int(real.dropped.sum()) / recipe.features.sample_rate
    slivers = {"count": int(np.count_nonzero(real.dropped)), "seconds": dropped_seconds}
    notices = [*source.notices, *audio_notices(real, shards, recipe), *plan.notices, *plan.split_notices]
    libraries = {name: sys.modules[name].__version__ for name in ("numpy", "numba", "h5py")}
    manifest: Manifest = {
        "format": "augkit",
        "format_version": 2 if recipe.features.new_format else 1,
        "job": shards[0].path.parent.name.removeprefix("shards-") if shards else "",
        **recipe.contents,
        "command": request.arguments(),
        "settings": {
            "command": request.command,
            "growth": new_rows.values() if new_rows else {},
            "methods": [method.name for method in request.methods],
            "splits": request.settings(SplitSettings).values(),
            "source": request.settings(SourceSettings).values(),
            "features": recipe.features.values(),
            "rows": recipe.rows.values(),
        },
        "methods": {
            policy.name: [
                {"name": step.name, "domain": step.domain, "options": step.values()} for step in policy.steps
            ]
            for own in plan.policies.values()
            for policy in own
        },
        "auto": plan.auto,
        "versions": {"augkit": __version__, "python": platform.python_version(), **libraries},
        "source": source.entry,
        "skipped": [{"path": path, "reason": reason} for path, reason in sorted(set(real.damaged))],
        "slivers": source.manifest["slivers"] if source.manifest else slivers,
        "unstored_segments": _unstored_segments(source, real, stored),
        "made_splits": [split for split in splits if split in plan.made],
        "copies_checked": plan.unchecked is not None,
        "rows_unchecked_for_copies": plan.unchecked or 0,
        "leaks": [leak._asdict() for leak in plan.leaks],
        "real_rows": int(stored.sum()),
        "counts": counts,
        "bytes": sum(shard.receipt["bytes"] for shard in shards) or _estimated_bytes(recipe, plan, stored),
        "notices": notices,
        "notice_topics": list(map(topic_of, notices)),
        "statistics": {},
        "splits": {
            split: [name for name, shard in zip(names, shards, strict=True) if split in shard.splits]
            for split in splits
        },
        "shards": {name: _entry(shard.receipt) for name, shard in zip(names, shards, strict=True)},
    }
    model = read_manifest(request.like) if request.like else request.base
    if model and (request.like or "statistics_from" in model):
        manifest["statistics_from"] = model["job"] if request.like else model["statistics_from"]
        manifest["statistics"] = {
            f"{fold_of(split, splits)}/train".lstrip("/"): _lent_statistics(model) for split in splits
        }
    else:
        own = {split: manifest["splits"][split] for split in training(splits)}
        manifest["statistics"] = {split: _statistics(manifest, own[split]) for split in own if own[split]}
    if request.base:
        manifest["updated_from"], manifest["changes"] = (
            request.base["job"],
            _changes(request.base, source, real),
        )
    return manifest


def _estimated_bytes(recipe: Recipe, plan: JobPlan, stored: np.ndarray) -> int:
    size = recipe.row_format.stored_bytes(int(stored.sum()))
    for split, new in plan.new.items():
        steps = max(len(policy.steps) for policy in plan.policies[split])
        size += recipe.row_format.stored_bytes(len(new.keys), steps)
    return size


def _entry(receipt: dict[str, Any]) -> ShardEntry:
    keys = "rows", "bytes", "checksum", "method", "planes"
    return ShardEntry(**{key: receipt[key] for key in keys})  # type: ignore[typeddict-item]


def _statistics(manifest: Manifest, shards: Sequence[str]) -> Statistics:
    entries = [manifest["shards"][name] for name in shards]
    return pooled_statistics(entries, manifest["kinds"], math.prod(manifest["shape"][1:]))


def _lent_statistics(model: Manifest) -> Statistics:
    """What a model trained on this set was scaled by. With folds, it is that of all their training rows."""
    if "statistics_from" in model:
        return next(iter(model["statistics"].values()))
    shards = [name for split in model["statistics"] for name in model["splits"][split]] or model["shards"]
    return _statistics(model, list(dict.fromkeys(shards)))


def _unstored_segments(source: Source, real: RealRows, stored: np.ndarray) -> list[list]:
    """Labelled audio that has no row, in files that have some. A crop must not reach into it."""
    table, inherited = real.table, source.manifest.get("unstored_segments", []) if source.manifest else []
    if stored.all():
        return inherited
    files, start = set(table["path"][stored]), table["start"]
    spans = zip(
        table["path"][~stored],
        start[~stored].tolist(),
        (start + table["duration"])[~stored].tolist(),
        strict=True,
    )
    return inherited + [list(span) for span in spans if span[0] in files]


def _changes(base: Manifest, source: Source, real: RealRows) -> dict[str, list[str]]:
    changes, classes = source.changes, list(source.recipe.classes[len(base["classes"]) :])
    if not source.clips:
        return {"new_classes": classes}
    moved = {old: new for old, new in changes.same_audio.items() if old != new}
    arrived, skipped = set(moved.values()), {path for path, _ in real.damaged}
    return {
        "added": [path for path in changes.added if path not in arrived and path not in skipped],
        "removed": [path for path in changes.removed if path not in moved],
        "moved": sorted(arrived),
        "changed": changes.changed + real.rewritten,
        "relabelled": changes.relabelled,
        "new_classes": classes,
    }
