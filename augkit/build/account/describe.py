"""Writes down a job: the settings that identify it, and its manifest."""

import platform
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from augkit.build.account.counts import audio_notices, count_rows
from augkit.build.assembly import Placed
from augkit.build.origins.origin import Origin, Outline
from augkit.build.recipe import Recipe
from augkit.build.request import Request
from augkit.planning.plan import Plan
from augkit.planning.rows import training
from augkit.planning.settings import SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import FORMAT_VERSION
from augkit.store.normalization import pooled_statistics
from augkit.version import __version__


def job_settings(request: Request, recipe: Recipe) -> dict[str, Any]:
    """All that decides the rows apart from the inputs, under the names that the user knows."""
    groups = (request.growth, request.settings(SplitSettings), recipe.features, recipe.rows)
    return {
        "augkit's version": __version__,
        "the command": request.command,
        "--method": [method.name for method in request.methods],
        "the methods' code": [
            step.describe()
            for method in request.methods
            for step in method.steps
            if step.describe() != step.name
        ],
        **{group.spell(name): value for group in groups if group for name, value in group.values().items()},
        "--spatial": recipe.spatial,
        "--label-kind": recipe.label_kind,
        "the list of classes": recipe.classes,
        "the list of columns": recipe.column_names,
    }


def describe_plan(request: Request, origin: Origin, outline: Outline, plan: Plan) -> dict[str, Any]:
    """The manifest without its shards. `bytes` is an estimate."""
    recipe, growth = origin.recipe, request.growth
    counts = count_rows(outline, plan, recipe)
    real_rows = int(np.count_nonzero(np.logical_or.reduce(list(plan.splits.values()))))
    libraries = {name: sys.modules[name].__version__ for name in ("numpy", "numba", "h5py")}
    return {
        "format": "augkit",
        "format_version": FORMAT_VERSION,
        **recipe.contents,
        "command": request.arguments(),
        "settings": {
            "command": request.command,
            "growth": growth.values() if growth else {},
            "methods": [method.name for method in request.methods],
            "splits": request.settings(SplitSettings).values(),
            "source": request.settings(SourceSettings).values(),
            "features": recipe.features.values(),
            "rows": recipe.rows.values(),
        },
        "methods": {
            method.name: [
                {"name": step.name, "domain": step.domain, "options": step.values()} for step in method.steps
            ]
            for method in request.methods
        },
        "versions": {"augkit": __version__, "python": platform.python_version(), **libraries},
        **origin.provenance,
        "made_splits": [split for split in plan.splits if split in plan.made],
        "real_rows": real_rows,
        "counts": counts,
        "bytes": recipe.row_format.stored_bytes(real_rows + sum(own["new"] for own in counts.values())),
        "notices": [*origin.notices, *audio_notices(outline, recipe, origin.provenance), *plan.notices],
    }


def describe_shards(shards: Sequence[Placed], plan: Plan, recipe: Recipe) -> dict[str, Any]:
    """The rest of the manifest."""
    names = [f"{shard.path.parent.name}/{shard.path.name}" for shard in shards]
    _, bands, frames = recipe.row_format.shape
    receipts = {
        split: [shard.receipt for shard in shards if split in shard.splits] for split in training(plan.splits)
    }
    return {
        "bytes": sum(shard.receipt["bytes"] for shard in shards),
        "statistics": {
            split: pooled_statistics(own, recipe.contents["kinds"], bands * frames)
            for split, own in receipts.items()
            if own
        },
        "splits": {
            split: [name for name, shard in zip(names, shards, strict=True) if split in shard.splits]
            for split in plan.splits
        },
        "shards": {
            name: {key: shard.receipt[key] for key in ("rows", "bytes", "checksum", "method", "planes")}
            for name, shard in zip(names, shards, strict=True)
        },
    }
