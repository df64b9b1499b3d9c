"""The steps of the paper's system, from recordings to rows of predictions."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from augkit.build.api import expand, extract
from augkit.evaluation.seld.examples import Examples
from augkit.evaluation.seld.training import Training
from augkit.evaluation.training import find_device
from augkit.loader.dataset import open_dataset
from augkit.seld.detections import FRAMES_PER_SECOND, to_detections
from augkit.seld.settings import CrnnSettings, RecipeSettings
from augkit.store.manifest import read_manifest

#: The paper's three kinds of mask. It gives no sizes, so they are SpecAugment's defaults.
MASKS = {axes: f"specaugment:axes={axes},per_channel=true" for axes in ("frequency", "time", "both")}
_CELLS_PER_PREDICTION = 2**25


def build_set(
    source: Path,
    out: Path,
    features: str,
    methods: Sequence[str],
    copies: int,
    recipe: RecipeSettings,
    **job: Any,
) -> None:
    """Store a row for each recording, at 20 ms a frame. Training rows get `copies` from each method."""
    hop_length = recipe.sample_rate // FRAMES_PER_SECOND
    # At 48 kHz these are the paper's two sizes: 2048 for the mel bands, and 1024 for magnitude and phase.
    n_fft = 2 ** (hop_length - 1).bit_length() * (1 if features == "stft" else 2)
    job |= {
        "features": features,
        "n_fft": n_fft,
        "hop_length": hop_length,
        "windows": "first",
        "dtype": "float16",
    }
    job |= {name: getattr(recipe, name) for name in ("sample_rate", "fold", "spatial")}
    if features != "stft":
        job["n_mels"] = recipe.n_mels
    if copies and methods:
        expand(source, out, copies=copies, method=list(methods), **job)
    else:
        extract(source, out, **job)


def start_training(folder: Path, fold: str, target: str, settings: CrnnSettings) -> Training:
    """An untrained network for "activity" or "direction", on the set in `folder`. `fold` is "fold1", say."""
    device = find_device(settings.device)
    examples = Examples(open_dataset(folder, f"{fold}/train"), target, device)
    validated = read_manifest(folder)["splits"].get(f"{fold}/val")
    validation = Examples(open_dataset(folder, f"{fold}/val"), target, device) if validated else None
    return Training(examples, validation, settings)


def predict(training: Training, folder: Path, split: str) -> dict[str, np.ndarray]:
    """The network's output over each whole recording of a split, by the recording's name."""
    dataset = open_dataset(folder, split)
    paths, valid = dataset.column("path"), dataset.column("valid_frames")
    stride = max(1, _CELLS_PER_PREDICTION // math.prod(dataset.shape))
    outputs: dict[str, np.ndarray] = {}
    # Only rows of one length share a batch: the GRU would hear the padding, which it never trained on.
    for frames in np.unique(valid):
        alike = np.flatnonzero(valid == frames)
        for rows in np.split(alike, range(stride, len(alike), stride)):
            batch = training.predict(dataset[rows][0][..., :frames])
            outputs |= {Path(path).stem: output for path, output in zip(paths[rows], batch, strict=True)}
    return outputs


def combine(activity: dict[str, np.ndarray], direction: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each recording's detections: one network's directions, in the frames that the other finds active."""
    detections = {}
    for name, probabilities in activity.items():
        frames = min(len(probabilities), len(direction[name]))
        detections[name] = to_detections(probabilities[:frames], direction[name][:frames])
    return detections
