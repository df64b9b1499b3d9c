"""Trains and scores the variants in paired runs, and keeps the scores in a CSV file."""

import argparse
import csv
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import torch
from filelock import FileLock

from augkit.evaluation.scores import f1_scores
from augkit.evaluation.training import Arrays, train
from augkit.evaluation.training_settings import TrainingSettings

from ..accuracy.scores import FOLDER
from .scenes import CLASSES, SECONDS, build_scene, held_out_fold, read_clips
from .tables import AVERAGES, COLUMNS, read_scores
from .variants import CONTROL, VARIANTS, training_set

_clips = cache(read_clips)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds esc10, fsdd, rooms and microphones")
    parser.add_argument(
        "--scores", type=Path, default=FOLDER / "microphones.csv", help="its runs are not repeated"
    )
    parser.add_argument("--runs", type=int, default=6, help="paired runs on each data set")
    parser.add_argument("--sounds", nargs="+", choices=SECONDS, default=list(SECONDS))
    parser.add_argument("--half", choices=("report", "tuning"), default="report")
    parser.add_argument("--model", choices=("baseline", "paper"), default="baseline")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    parser.add_argument("--workers", type=int, default=1, help="processes")
    parser.add_argument("--threads", type=int, default=1, help="models that each trains at once, for a GPU")


def run_missing(options: argparse.Namespace, variants: list[str]) -> None:
    """Add to the scores file every run of the variants, and of the control, that it lacks."""
    done = read_scores(options.scores, options.half, options.model, options.steps)
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        jobs = []
        for run in range(options.runs):
            for sounds in options.sounds:
                key = sounds, run, held_out_fold(sounds, options.half, run)
                names = [name for name in dict.fromkeys([CONTROL, *variants]) if key not in done[name]]
                if names:
                    jobs.append(pool.submit(_paired_run, options, sounds, run, names))
        try:
            for job in jobs:
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _paired_run(options: argparse.Namespace, sounds: str, run: int, names: list[str]) -> None:
    """The variants share the run's clips, responses, scaling and initial weights."""
    torch.set_num_threads(1)
    scene = build_scene(options.data, _clips(options.data, sounds, options.half), sounds, options.half, run)
    settings = TrainingSettings(model=options.model, steps=options.steps, device=options.device)
    mean, spread = scene.features.mean(), scene.features.std()
    tests = [Arrays((features - mean) / spread, scene.test_labels) for features in scene.tests.values()]

    def train_and_score(name: str) -> None:
        variant = VARIANTS[name]
        features, labels = training_set(variant, scene, options.data, run)
        rows = Arrays((features - mean) / spread, labels)
        classifier = train(rows, CLASSES, settings, seed=run, mixup=variant.mixup, weighted=variant.weighted)
        scores = [f1_scores(test.labels, classifier.predict(test)) for test in tests]
        points = [f"{100 * getattr(score, average):.2f}" for average in AVERAGES for score in scores]
        _append(options.scores, [options.half, options.model, options.steps, sounds, run, name, *points])

    with ThreadPoolExecutor(options.threads) as pool:
        list(pool.map(train_and_score, names))


def _append(path: Path, row: list) -> None:
    with FileLock(f"{path}.lock"), path.open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([row] if file.tell() else [COLUMNS, row])
