"""Repeats the ablations of Zhang, Ding and He (DCASE 2019) on simulated scenes, and adds rotation.

    python -m benchmarks.seld.ablation DATA --out results.jsonl [--device cuda] [--seeds 1 2 3]
    python -m benchmarks.seld.table results.jsonl

DATA holds esc10, fsdd and seld/dcase2019-labels. Each seed renders its own rooms and scenes, on which all
variants are trained from the same first weights for the same number of steps. Seeds already in the results
are skipped. `--split val` scores on the validation files, for tuning without seeing the test sounds.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path

import numpy as np
import torch

from augkit.evaluation.seld.recipe import MASKS, build_set, combine, predict, start_training
from augkit.seld.labels import read_seld_labels
from augkit.seld.pkr import pkr
from augkit.seld.score import score_events
from augkit.seld.settings import CrnnSettings, RecipeSettings
from benchmarks.seld import scenes
from benchmarks.seld.table import USUAL_DETECTION, USUAL_DIRECTION

F, T, FT = MASKS.values()
#: Features, methods, and copies for each method.
VARIANTS = {
    "mel": ("log-mel", [], 0),
    "mel F": ("log-mel", [F], 2),
    "mel T": ("log-mel", [T], 2),
    "mel F-T": ("log-mel", [FT], 2),
    "mel F, T": ("log-mel", [F, T], 2),
    "mel F, T, F-T": ("log-mel", [F, T, FT], 2),
    "mel rotate": ("log-mel", ["rotate"], 6),
    "stft": ("stft", [], 0),
    "stft rotate": ("stft", ["rotate"], 6),
    "mel-iv": ("mel-iv", [], 0),
    "mel-iv rotate": ("mel-iv", ["rotate"], 6),
}
DETECTION = ["mel", "mel F", "mel T", "mel F-T", "mel F, T", "mel F, T, F-T", "mel rotate", "stft"]
DIRECTION = ["mel", "stft", "stft rotate", "mel-iv", "mel-iv rotate"]
PKR = {
    "none": lambda rows: rows,
    "every event": partial(pkr, max_drift=None),
    "default": pkr,
    "radius 20": partial(pkr, radius=20),
}
RECIPE = RecipeSettings(fold="1", sample_rate=scenes.RATE, n_mels=32)


def run_seed(seed, options):
    """One record for each pair of networks that is scored."""
    torch.set_num_threads(1)
    began = time.perf_counter()
    settings = CrnnSettings(steps=options.steps, batch_size=16, width=32, device=options.device, seed=seed)
    with tempfile.TemporaryDirectory() as scratch:
        source, sets = Path(scratch, "scenes"), {name: Path(scratch, name) for name in VARIANTS}
        scenes.render(options.sounds, options.data / "seld/dcase2019-labels", source, seed)
        for name, variant in VARIANTS.items():
            build_set(source, sets[name], *variant, RECIPE, seed=seed, workers=1)
        print(f"seed {seed}: sets built after {time.perf_counter() - began:.0f} s", flush=True)
        trainings = {
            (target, name): start_training(sets[name], "fold1", target, settings)
            for target, names in (("activity", DETECTION), ("direction", DIRECTION))
            for name in names
        }
        # Steps taken in turns overlap on a GPU, which one network this small leaves mostly idle.
        for step in range(options.steps):
            for training in trainings.values():
                training.advance()
            if step % 500 == 10:
                print(f"seed {seed}: step {step} after {time.perf_counter() - began:.0f} s", flush=True)
        outputs = {
            key: predict(one, sets[key[1]], f"fold1/{options.split}") for key, one in trainings.items()
        }
        references = {path.stem: read_seld_labels(path) for path in source.glob("metadata_dev/*.csv")}
    return score(seed, outputs, references)


def score(seed, outputs, references):
    pairs = [(name, USUAL_DIRECTION) for name in DETECTION] + [(USUAL_DETECTION, name) for name in DIRECTION]
    records = []
    for detection, direction in dict.fromkeys(pairs):
        raw = combine(outputs["activity", detection], outputs["direction", direction])
        for smoothed, smooth in PKR.items():
            files = [(references[name], as_written(smooth(rows))) for name, rows in raw.items()]
            records.append(
                {"seed": seed, "detection": detection, "direction": direction, "pkr": smoothed}
                | score_events(files)._asdict()
                | {"exact_doa_error": score_events(files, grid=False).doa_error}
            )
    return records


def as_written(rows):
    """In the whole degrees of a prediction file, which matters where the score floors them."""
    rows = rows.copy()
    rows["azimuth"], rows["elevation"] = np.rint(rows["azimuth"]), np.rint(rows["elevation"])
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="JSON Lines; finished seeds are appended")
    parser.add_argument("--sounds", type=Path, help="cache of the 8 kHz sounds (default: beside --out)")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 5))
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--split", choices=("test", "val"), default="test")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=2, help="seeds at once")
    options = parser.parse_args()
    options.sounds = options.sounds or options.out.with_name("seld-sounds.npz")
    if not options.sounds.exists():
        scenes.pack_sounds(options.data, options.sounds)
    options.out.touch()
    done = {json.loads(line)["seed"] for line in options.out.read_text().splitlines()}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for finished in as_completed(
            [pool.submit(run_seed, seed, options) for seed in options.seeds if seed not in done]
        ):
            with options.out.open("a") as file:
                file.writelines(json.dumps(record) + "\n" for record in finished.result())


if __name__ == "__main__":
    main()
