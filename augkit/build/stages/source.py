"""Stage 1: the source's clips and labels, and from their headers how they become rows. Nothing is decoded."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from augkit.build.executors.executor import Executor
from augkit.build.folder.output import OutputFolder
from augkit.build.folder.record import FILE, NO_RECORD, VERSION, Changes, Inputs, JobRecord, stamp
from augkit.build.inputs.audio import read_audio
from augkit.build.inputs.stored import read_set
from augkit.build.request import Request
from augkit.build.rows import SourceRows
from augkit.planning.settings import SplitSettings
from augkit.store.manifest import Manifest, read_manifest
from augkit.store.recipe import Recipe
from augkit.version import __version__


@dataclass(frozen=True)
class Source(SourceRows):
    #: The manifest of a source that is a set.
    manifest: Manifest | None
    record: JobRecord
    #: How the inputs differ from those of the finished set in the output folder.
    changes: Changes


def read_source(request: Request, folder: OutputFolder, executor: Executor) -> Source:
    known = folder.jobs[0].record if folder.jobs else NO_RECORD
    # An update keeps rows that an earlier version decoded, so they must not pass for this version's.
    version = known.settings.get(VERSION, "unknown") if request.base else __version__
    headers = (known if known.settings.get(VERSION) == version else NO_RECORD).inputs
    manifest = read_manifest(request.source) if request.from_set else None
    found = read_set(request, manifest) if manifest else read_audio(request, headers, executor)
    recipe = found.recipe
    for method in request.methods:
        method.require_keeping(recipe.label_kind)
        method.require_output(audio=request.writes_audio or recipe.row_format.is_waveform)
        for step in method.on_waveform:
            step.check_sound(recipe.channel_count, recipe.spatial)
    record = JobRecord(_settings(request, recipe, version), _with_mixed_in(found.inputs, request))
    return Source(**vars(found), manifest=manifest, record=record, changes=record.inputs.since(known.inputs))


def _settings(request: Request, recipe: Recipe, version: str) -> dict[str, Any]:
    groups = (request.new_rows, request.settings(SplitSettings), recipe.features, recipe.rows)
    steps = [step for method in request.methods for step in method.steps]
    settings = {
        VERSION: version,
        "the command": request.command,
        "--method": [method.name for method in request.methods],
        "the methods' code": [step.describe() for step in steps if step.describe() != step.name],
        **{group.spell(name): value for group in groups if group for name, value in group.values().items()},
        "--spatial": recipe.spatial,
        "--label-kind": recipe.label_kind,
        "the list of classes": recipe.classes,
        "the list of columns": recipe.column_names,
    }
    if request.like:
        settings["the job of --like"] = read_manifest(request.like)["job"]
    elif request.base:
        settings["the job of --like"] = request.base.get("statistics_from")
    return json.loads(json.dumps(settings))


def _with_mixed_in(inputs: Inputs, request: Request) -> Inputs:
    """The files that methods mix in are inputs too."""
    files = list(
        dict.fromkeys(file for method in request.methods for step in method.steps for file in step.files())
    )
    stamps = np.array([(*stamp(file.stat()), 0, 0, 0, 0) for file in files], FILE)
    names = [f"{file.parent.name}/{file.name} (mixed in)" for file in files]
    return Inputs(inputs.paths + names, np.concatenate([inputs.files, stamps]))
