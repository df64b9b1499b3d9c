"""The options that the training scripts share, and their loop over tasks and runs."""

import argparse
import logging
import tempfile
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from . import scores
from .models import MODELS


def parser_for(
    description: str | None,
    file: str,
    tasks: Collection[str],
    variants: Iterable[str],
    runs: int,
    models: Iterable[str] = MODELS,
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds fsdd, esc10, tasks, rooms and microphones")
    parser.add_argument("--scores", type=Path, default=scores.FOLDER / file, help="its runs are not repeated")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "augkit-accuracy"))
    parser.add_argument("--runs", type=int, default=runs, help="paired runs on each task")
    parser.add_argument("--tasks", nargs="+", default=list(tasks))
    parser.add_argument("--variants", nargs="+", default=list(variants), help="or any policy")
    parser.add_argument("--models", nargs="+", default=list(models), help=f"of {', '.join(MODELS)}")
    parser.add_argument("--one-model", action="store_true", help="for each run; the models take turns")
    parser.add_argument("--workers", type=int, default=1, help="processes")
    return parser


def run_missing(paired_run: Callable[[argparse.Namespace, str, int, list[str]], None], options) -> None:
    """Call `paired_run(options, task, run, variants)` for the variants that the scores file lacks."""
    done = {
        (row["task"], int(row["run"]), row["variant"], row["model"]) for row in scores.read(options.scores)
    }
    with ProcessPoolExecutor(options.workers, get_context("spawn"), _hide_notices) as pool:
        jobs = []
        for run, (number, task) in product(range(options.runs), enumerate(options.tasks)):
            own = copy(options)
            if options.one_model:
                own.models = [options.models[(run + number) % len(options.models)]]
            missing = [
                variant
                for variant in options.variants
                if not done.issuperset((task, run, variant, model) for model in own.models)
            ]
            if missing:
                jobs.append(pool.submit(paired_run, own, task, run, missing))
        try:
            for job in jobs:
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _hide_notices() -> None:
    logging.getLogger("augkit").setLevel(logging.ERROR)
