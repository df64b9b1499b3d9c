"""A run trains on one variant of one fold, and keeps only the predictions."""

import json
import logging
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from math import prod
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from xxhash import xxh3_64_hexdigest

from augkit.augmentation.randomness import key_of
from augkit.build.folder.record import stamp
from augkit.errors import counted
from augkit.evaluation.classifier import Classifier
from augkit.evaluation.examples import Fold
from augkit.evaluation.held_out import HeldOut
from augkit.evaluation.results import averages, f1_points
from augkit.evaluation.variants import Variant
from augkit.planning.settings import BalanceSettings
from augkit.store.writer import whole_file
from augkit.version import __version__

#: A batch of this many values is too small for PyTorch to share among cores, so runs share them instead.
_SMALL_BATCH = 2**20
_MOST_THREADS = 8

log = logging.getLogger("augkit")


class Run(NamedTuple):
    variant: str
    seed: int
    #: The training split, such as "fold2/train".
    fold: str


@dataclass(frozen=True)
class Runs:
    """Each run's predictions lie in `folder`, named by a digest of all that decides them.

    So a comparison resumes by making the files that are missing, and can never use one from other settings.
    """

    folder: Path
    folds: Mapping[str, Fold]
    held_out: Sequence[HeldOut]
    #: By name and fold, each with its policy settled.
    variants: Mapping[tuple[str, str], Variant]
    growth: BalanceSettings
    classifier: Classifier
    _stop: Event = field(default_factory=Event)

    def make_missing(self, every: Sequence[Run], cores: int) -> None:
        missing, settings = [run for run in every if not self._load(run)], self.classifier.settings
        steps, threads = counted(settings.steps, "step"), min(cores, _MOST_THREADS)
        log.info(f"Plan: {counted(len(every), 'run')} of {steps}, {len(missing):,} still to do.")
        small = settings.batch_size * prod(self.classifier.shape) <= _SMALL_BATCH
        if small and settings.model != "paper" and settings.device == "cpu" and self.classifier.own is None:
            finished = self._side_by_side(missing, threads)
        else:
            finished = (self._make(run, threads // 2) for run in missing)
        started = time.monotonic()
        with closing(finished):
            for done, run in enumerate(finished, 1):
                minutes = (time.monotonic() - started) / done * (len(missing) - done) / 60
                left = f"; about {minutes:.0f} min left" if minutes >= 1 and done % threads == 0 else ""
                log.info(f"[{done}/{len(missing)}] seed {run.seed}, {run.fold}, {run.variant}{left}")

    def probabilities(self, rows: HeldOut, seeds: Sequence[int], variant: str) -> Iterator[np.ndarray]:
        """For each seed, the variant's (rows, classes) probabilities, pooled over the folds."""
        for seed in seeds:
            yield rows.pooled({fold: self._load(Run(variant, seed, fold))[rows.name] for fold in rows.splits})

    def describe(self, run: Run) -> dict[str, Any]:
        """The run, its number of training rows, and its own scores on each set of held-out rows."""
        outcome, scores = self._load(run), {}
        for own in (own for own in self.held_out if run.fold in own.splits):
            scores[own.name] = averages(f1_points(*own.with_labels(run.fold, outcome[own.name])))
        return {**run._asdict(), "training_rows": int(outcome["training_rows"]), "scores": scores}

    def _side_by_side(self, runs: Sequence[Run], threads: int) -> Generator[Run]:
        """Each run has one thread, so its result does not depend on how many there are."""
        before = torch.get_num_threads()
        pool = ThreadPoolExecutor(threads, "augkit-run", torch.set_num_threads, (1,))
        try:
            for finished in as_completed([pool.submit(self._make, run, 0) for run in runs]):
                yield finished.result()
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(before)

    def _make(self, run: Run, threads: int) -> Run:
        fold, variant = self.folds[run.fold], self.variants[run.variant, run.fold]
        rows = fold.plan(self.growth if variant.policy else None, run.seed)
        # The seed leaves out the variant, so that paired runs start from the same weights.
        seed, outcome = int(key_of(run.seed, run.fold)) >> 1, dict[str, Any](training_rows=len(rows.parents))
        size = self.classifier.settings.batch_size
        with closing(fold.batches(rows, variant, size, seed, threads)) as batches:
            predict = self.classifier.train(takewhile(lambda _: not self._stop.is_set(), batches), seed)
        if self._stop.is_set():
            raise CancelledError
        for own in (own for own in self.held_out if run.fold in own.splits):
            parts = fold.held_out(own.path, own.splits[run.fold])
            outcome[own.name] = np.concatenate(list(map(predict, parts)))
        with whole_file(self._file(run)) as draft, open(draft, "wb") as stream:
            np.savez(stream, **outcome)
        return run

    def _load(self, run: Run) -> dict[str, np.ndarray]:
        """Probabilities by the name of the held-out rows, and `training_rows`. Empty if not yet made."""
        file = self._file(run)
        with suppress(OSError, ValueError, EOFError, BadZipFile), open(file, "rb") as stream:
            return dict(np.load(stream))
        return {}

    def _file(self, run: Run) -> Path:
        decisive = [self._digests[run.variant, run.fold], run.seed, run.fold]
        return self.folder / f"{xxh3_64_hexdigest(json.dumps(decisive).encode())}.npz"

    @cached_property
    def _digests(self) -> dict[tuple[str, str], str]:
        """All but the seed and the fold, down to the code of the methods and the files that they mix in."""
        shared = [
            [(own.name, own.manifest["job"]) for own in self.held_out],
            [__version__, self.classifier.digest(), self.classifier.settings.values() | {"device": None}],
        ]
        digests = {}
        for key, variant in self.variants.items():
            steps = variant.policy.steps if variant.policy else ()
            files = [(file.name, *stamp(file.stat())) for step in steps for file in step.files()]
            own = [variant.name, [step.describe() for step in steps], files, steps and self.growth.values()]
            digests[key] = xxh3_64_hexdigest(json.dumps([shared, own]).encode())
        return digests
