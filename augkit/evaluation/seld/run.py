"""Trains, predicts, applies PKR and scores, fold by fold, in a folder that can resume."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from augkit.build.executors.executor import Progress
from augkit.errors import UsageError, resumable, unknown_name
from augkit.evaluation.seld.recipe import MASKS, build_set, combine, predict, start_training
from augkit.evaluation.training import find_device
from augkit.seld.pkr import pkr
from augkit.seld.predictions import read_predictions, write_predictions
from augkit.seld.score import Scores, score_events
from augkit.seld.settings import SPATIAL_OF_FEATURES, CrnnSettings, RecipeSettings
from augkit.sources.catalog import Catalog
from augkit.sources.recognise import read_source
from augkit.sources.settings import SourceSettings
from augkit.store.output import claimed, write_whole
from augkit.store.writer import whole_file

_SETTINGS_FILE = "seld-run.json"
_SETS = {"activity": "detection", "direction": "direction"}
_PREDICTIONS = {"raw": "predictions-raw", "pkr": "predictions"}
_NETWORKS = "networks"


def run_system(
    source: Path,
    out: Path,
    recipe: RecipeSettings,
    settings: CrnnSettings,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **job: Any,
) -> dict[str, dict[str, Scores]]:
    """Run the paper's system on a DCASE 2019 set. `job` goes to `augkit.expand`.

    Returns
    -------
    For each fold, and for "all" if there are several: the "raw" scores, and those after "pkr".
    """
    find_device(settings.device)
    catalog = read_source(source, SourceSettings(spatial=recipe.spatial))
    folds = _folds(source, catalog, recipe)
    values = recipe.values() | settings.values() | {"source": str(source.resolve())}
    job |= {"seed": settings.seed, "overwrite": overwrite, "progress": progress}
    with resumable(out, "folds"), claimed(out, "seld-run"):
        _record_settings(out, {name: value for name, value in values.items() if name != "device"}, overwrite)
        features, masks = recipe.direction_features, list(MASKS.values())
        build_set(source, out / _SETS["direction"], features, ["rotate"], recipe.rotations, recipe, **job)
        build_set(source, out / _SETS["activity"], "log-mel", masks, recipe.copies, recipe, **job)
        for fold in folds:
            if not (out / _NETWORKS / f"{fold}.pt").exists():
                _run_fold(out, fold, settings, progress)

    parts = {fold: {f"{fold}/test"} for fold in folds}
    if len(folds) > 1:
        parts["all"] = set().union(*parts.values())
    return {
        name: {stage: _score(catalog, splits, out / folder) for stage, folder in _PREDICTIONS.items()}
        for name, splits in parts.items()
    }


def _folds(source: Path, catalog: Catalog, recipe: RecipeSettings) -> list[str]:
    """The folds to run, having checked that the system suits the set."""
    if not catalog.static_sources:
        moving = ", whose sources may move, so that neither PKR nor the 2019 scores apply"
        raise UsageError(
            f"{source} holds {catalog.layout}{moving * (catalog.label_kind == 'directions')}; "
            "name a folder laid out as DCASE 2019 task 3, with metadata_dev beside foa_dev or mic_dev"
        )
    needed = SPATIAL_OF_FEATURES.get(recipe.direction_features, catalog.spatial)
    if needed != catalog.spatial:
        raise UsageError(
            f"--direction-features {recipe.direction_features} is for {needed} recordings, but these are "
            f"{catalog.spatial}; pass --spatial {needed} or choose other features"
        )
    splits = {split for clip in catalog.clips for split in clip.splits}
    numbers = [str(fold) for fold in range(1, 5) if {f"fold{fold}/train", f"fold{fold}/test"} <= splits]
    if not numbers:
        raise UsageError(
            f"{source} has no fold with training and test files; names must start with split1_ to split4_"
        )
    if recipe.fold is not None and recipe.fold.removeprefix("fold") not in numbers:
        raise unknown_name("fold", recipe.fold, numbers)
    return [f"fold{number}" for number in numbers if recipe.fold in (None, number, f"fold{number}")]


def _record_settings(out: Path, values: dict[str, Any], overwrite: bool) -> None:
    """Folds that were trained with other settings are refused, or dropped."""
    record, earlier = out / _SETTINGS_FILE, {}
    with suppress(FileNotFoundError, ValueError):  # A damaged record agrees with no run.
        earlier = json.loads(record.read_bytes())
    changes = [f"{name} was {earlier.get(name)}" for name in values if earlier.get(name) != values[name]]
    if overwrite:
        shutil.rmtree(out / _NETWORKS, ignore_errors=True)
    elif changes and record.exists():
        raise UsageError(f"{out} holds another run ({', '.join(changes)}); pass --overwrite or another --out")
    write_whole(record, [json.dumps(values, indent=2)])


def _run_fold(out: Path, fold: str, settings: CrnnSettings, progress: Progress | None) -> None:
    outputs, weights = {}, {}
    for target, name in _SETS.items():
        training = start_training(out / name, fold, target, settings)
        while training.done < settings.steps:
            training.advance()
            if progress:
                progress(f"{fold} {name}", training.done, settings.steps)
        outputs[target] = predict(training, out / name, f"{fold}/test")
        weights[name] = training.network.cpu().state_dict()
        del training  # Frees the GPU for the next network's examples.
    for name, detections in combine(**outputs).items():
        write_predictions(out / _PREDICTIONS["raw"] / f"{name}.csv", detections)
        write_predictions(out / _PREDICTIONS["pkr"] / f"{name}.csv", pkr(detections))
    # The weights mark the fold as done, so they come last and whole.
    (out / _NETWORKS).mkdir(exist_ok=True)
    with whole_file(out / _NETWORKS / f"{fold}.pt") as draft:
        torch.save(weights, draft)


def _score(catalog: Catalog, splits: set[str], folder: Path) -> Scores:
    return score_events(
        (cast(np.ndarray, clip.events), read_predictions(folder / f"{Path(clip.path).stem}.csv"))
        for clip in catalog.clips
        if splits.intersection(clip.splits)
    )
