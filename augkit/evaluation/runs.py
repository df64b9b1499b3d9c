"""One run: build a variant's training rows for one fold, train on them, and keep only the predictions."""

import json
import logging
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from xxhash import xxh3_64_hexdigest

from augkit.augmentation.randomness import key_of
from augkit.build.api import balance
from augkit.evaluation.held_out import HeldOut
from augkit.evaluation.results import AVERAGES, f1_points, plain_number
from augkit.evaluation.training_settings import TrainingSettings
from augkit.evaluation.variants import Variant
from augkit.evaluation.workspace import hushed
from augkit.loader.dataset import open_dataset
from augkit.store.writer import whole_file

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
    originals: Path
    held_out: Sequence[HeldOut]
    variants: Mapping[str, Variant]
    #: For each variant, what its methods are beyond their names: their code, and the files they mix in.
    digests: Mapping[str, str]
    #: Options of `balance`: those that decide the new rows, and those that only say how to run it.
    growth: Mapping[str, Any]
    running: Mapping[str, Any]
    training: TrainingSettings
    normalize: str
    classes: int

    def make_missing(self, every: Sequence[Run]) -> None:
        missing = [run for run in every if not self._is_done(run)]
        log.info(f"Plan: {len(every):,} runs of {self.training.steps:,} steps, {len(missing):,} still to do.")
        started = time.monotonic()
        for done, run in enumerate(missing, 1):
            with hushed():
                self._make(run)
            minutes = (time.monotonic() - started) / done * (len(missing) - done) / 60
            log.info(
                f"[{done}/{len(missing)}] seed {run.seed}, {run.fold}, {run.variant}; {minutes:.1f} min left"
            )

    def _is_done(self, run: Run) -> bool:
        try:
            self._load(run)
        except (OSError, ValueError, EOFError, BadZipFile):
            return False
        return True

    def _load(self, run: Run) -> dict[str, np.ndarray]:
        """Probabilities by the name of the held-out rows, and `training_rows`."""
        with open(self._file(run), "rb") as file:
            return dict(np.load(file))

    def probabilities(self, rows: HeldOut, seeds: Sequence[int], variant: str) -> Iterator[np.ndarray]:
        """For each seed, the variant's (rows, classes) probabilities, pooled over the folds."""
        for seed in seeds:
            yield rows.pooled({fold: self._load(Run(variant, seed, fold))[rows.name] for fold in rows.splits})

    def describe(self, run: Run) -> dict[str, Any]:
        """The run, its number of training rows, and its own scores on each set of held-out rows."""
        outcome, scores = self._load(run), {}
        for own in (own for own in self.held_out if run.fold in own.splits):
            points = f1_points(*own.with_labels(run.fold, outcome[own.name]))
            scores[own.name] = dict(zip(AVERAGES, map(plain_number, points), strict=False))
        return {**run._asdict(), "training_rows": int(outcome["training_rows"]), "scores": scores}

    def _make(self, run: Run) -> None:
        variant, built, file = self.variants[run.variant], self.folder / "variant", self._file(run)
        try:
            if variant.chains:
                fold = run.fold.rpartition("/")[0] or None
                options = {**self.growth, **self.running, "fold": fold, "seed": run.seed, "overwrite": True}
                balance(self.originals, built, method=variant.chains, **options)
            outcome = self._train(run, built if variant.chains else self.originals)
            with whole_file(file) as draft, open(draft, "wb") as stream:
                np.savez(stream, **outcome)
        finally:
            # Only one variant's rows are ever on the disk.
            shutil.rmtree(built, ignore_errors=True)

    def _train(self, run: Run, path: Path) -> dict[str, Any]:
        from augkit.evaluation.training import train  # Only after the check that PyTorch is there.

        variant, rows = self.variants[run.variant], open_dataset(path, run.fold, normalize=self.normalize)
        # The seed leaves out the variant, so that paired runs start from the same weights.
        seed = int(key_of(run.seed, run.fold))
        model = train(
            rows, self.classes, self.training, seed=seed, mixup=variant.mixup, weighted=variant.weighted
        )
        scored = [own for own in self.held_out if run.fold in own.splits]
        return {own.name: model.predict(own.rows_for(run.fold, rows)) for own in scored} | {
            "training_rows": len(rows)
        }

    def _file(self, run: Run) -> Path:
        variant = self.variants[run.variant]
        decisive = [
            [(own.name, own.manifest["job"]) for own in self.held_out],
            [variant.name, self.digests[run.variant], self.growth if variant.chains else None],
            [run.seed, run.fold, self.normalize, self.training.values() | {"device": None}],
        ]
        return self.folder / f"{xxh3_64_hexdigest(json.dumps(decisive, sort_keys=True).encode())}.npz"


def methods_digest(variant: Variant) -> str:
    """Changes with the code of the variant's methods, and with the files that they mix in."""
    steps = [step for chain in variant.chains for step in chain.steps]
    states = [(file.name, file.stat()) for step in steps for file in step.files()]
    marks = [(name, state.st_size, state.st_mtime_ns) for name, state in states]
    return xxh3_64_hexdigest(json.dumps([[step.describe() for step in steps], marks]).encode())
