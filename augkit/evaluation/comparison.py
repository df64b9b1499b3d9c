"""`augkit.compare`: which method helps on this data."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np

from augkit.build.api import balance
from augkit.build.executors.executor import Progress
from augkit.build.request import Location, place
from augkit.build.settings import OPTIONS_OF, RunSettings
from augkit.build.summary import Summary
from augkit.errors import UsageError, counted, import_extra, require_known, resumable
from augkit.evaluation import workspace
from augkit.evaluation.held_out import HeldOut, columns_of, own_held_out, training_splits
from augkit.evaluation.outcome import Comparison
from augkit.evaluation.results import Trial, score_trial
from augkit.evaluation.runs import Run, Runs, methods_digest
from augkit.evaluation.settings import COMPARE_OPTIONS, DEFAULT_OUT, CompareSettings, VariantSettings
from augkit.evaluation.training_settings import TrainingSettings
from augkit.evaluation.variants import Variant, find_variant, parse_variants
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, given_for, names_of
from augkit.planning.settings import SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import read_manifest
from augkit.store.mixed_in import identical_files
from augkit.store.output import require_own_folder
from augkit.version import __version__

#: Classes count as even if topping them up to the largest adds less than this share of rows.
_EVEN = 0.1

log = logging.getLogger("augkit")


def compare(
    source: Location = ".",
    out: Location = DEFAULT_OUT,
    *,
    method: Any = "rayleigh",
    by: str | Sequence[str] = (),
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Train a reference model on each variant of a training set, and score all on the same held-out rows.

    Parameters
    ----------
    source
        As for `balance`. If it holds nothing out, five folds are made that keep groups together.
    out
        The folder for results.json, results.png and the work. Finished runs there are not repeated.
    method
        A variant, a list of them, or a dict of them by name. A variant is any method; text such as
        "a|b" (half the new rows each) or "a+mixup"; or a list of methods that share, then "mixup" if wanted.
        The controls "none", "weighted" and "copy" are always added.
    by
        Columns to split the results by.
    client, progress
        As for `balance`.
    **options
        Any option of `augkit compare`, with underscores: `seeds=5`, `steps=2000`, `evaluate="field/"`.

    Returns
    -------
    Comparison
        Print it for the tables.
    """
    job = _Job(place(source, "source"), place(out, "out"), parse_variants(method), options, client, progress)
    with resumable(out, "runs"):
        return job.run([by] if isinstance(by, str) else list(by))


class _Job:
    def __init__(
        self,
        source: Path,
        out: Path,
        variants: dict[str, Variant],
        options: Mapping[str, Any],
        client: Any,
        progress: Progress | None,
    ) -> None:
        require_known("compare option", options, ["method", "by", *names_of(*COMPARE_OPTIONS)])
        self.source, self.out, self.originals = source, out, out / "originals"
        self.variants, self.options, self.progress = variants, options, progress
        self.settings = CompareSettings(**self._given(CompareSettings))
        self.training = TrainingSettings(**self._given(TrainingSettings))
        self.growth = VariantSettings(**self._given(VariantSettings))
        self.against = find_variant(self.settings.against, variants)
        self.running = {"client": client, **{name: options.get(name) for name in ("workers", "scheduler")}}
        self.notices: list[str] = []
        #: Known once the folds are.
        self.seeds: list[int] = []

    def run(self, by: list[str]) -> Comparison:
        require_own_folder(self.out, "comparison")
        workspace.require_levels(self.source, self._given(FeatureSettings))
        import_extra("torch", "train")
        from augkit.evaluation.training import find_device

        find_device(self.training.device)
        given = {**self._given(*OPTIONS_OF["extract"]), **self.running, "progress": self.progress}
        given = workspace.with_held_out(self.source, self.originals, given)
        # Planning from headers finds most mistakes before any audio is decoded.
        estimate = workspace.store_originals(self.source, self.originals, given | {"dry_run": True})
        growth = self._growth(estimate)
        expected_notices = self._check_variants(given | growth)
        folds = training_splits(estimate.counts)
        first_seed = SplitSettings(**self._given(SplitSettings)).seed
        self.seeds = list(range(first_seed, first_seed + (self.settings.seeds or (3 if folds[1:] else 10))))
        if RunSettings(**self._given(RunSettings)).dry_run:
            self._tell(*expected_notices)
            return self._comparison(estimate, folds, growth, [], [])
        with workspace.claimed_runs(self.out) as folder:
            stored = workspace.store_originals(self.source, self.originals, given)
            log.info(f"Source: {stored.layout}, {counted(len(stored.classes), 'class')}.")
            self._tell(*stored.notices, *(text for text in expected_notices if text not in estimate.notices))
            held_out = self._held_out(folds)
            columns = columns_of(held_out, by)
            runs = self._runs(folder, held_out, growth, len(stored.classes))
            every = [
                Run(variant, seed, fold) for seed, fold, variant in product(self.seeds, folds, self.variants)
            ]
            runs.make_missing(every)
            results = []
            for rows in held_out:
                predicted = partial(runs.probabilities, rows, self.seeds)
                trial = Trial(
                    rows.name, rows.labels, rows.folds, rows.column("group"), columns[rows], predicted
                )
                results += score_trial(trial, list(self.variants), self.against, stored.classes)
            comparison = self._comparison(stored, folds, growth, results, list(map(runs.describe, every)))
            comparison.save()
        return comparison

    def _given(self, *groups: type[Options]) -> dict[str, Any]:
        return given_for(self.options, *groups)

    def _growth(self, estimate: Summary) -> dict[str, Any]:
        growth = self.growth.values() | {"target": self.growth.target or "max"}
        sizes = np.array(
            [estimate.counts[fold]["classes"]["real"] for fold in training_splits(estimate.counts)]
        )
        missing = np.where(sizes > 0, sizes.max(axis=1, keepdims=True) - sizes, 0)
        if self.growth == VariantSettings() and missing.sum() < _EVEN * sizes.sum():
            self._tell("the classes are even, so each rises to twice the largest; --target changes that")
            growth["augment_all"] = True
        return growth

    def _check_variants(self, options: Mapping[str, Any]) -> list[str]:
        """Plan with every method at once, and return the plan's notices."""
        chains = list(dict.fromkeys(chain for variant in self.variants.values() for chain in variant.chains))
        with workspace.hushed():
            planned = balance(self.source, self.originals, method=chains, **{**options, "dry_run": True})
        if not any(counts["new"] for counts in planned.counts.values()):
            raise UsageError(
                f"--target {options['target']} adds no rows to any class, so all methods would give the same "
                "training set; raise --target or --threshold, or pass --augment-all"
            )
        return planned.notices

    def _held_out(self, folds: Sequence[str]) -> list[HeldOut]:
        manifest = read_manifest(self.originals)
        workspace.require_labels(self.originals, manifest)
        held_out = own_held_out(self.originals, manifest, folds)
        if self.settings.evaluate is not None:
            options = {**self._given(RunSettings), **self.running, "progress": self.progress}
            # How labels are written carries over. Where they lie, and how they divide the rows, does not.
            carried = ("path_column", "label_column", "label_kind", "pattern")
            labels = {name: value for name, value in self._given(SourceSettings).items() if name in carried}
            source = place(self.settings.evaluate, "--evaluate")
            rows, notices = workspace.store_evaluation(
                source, self.out / "evaluation", self.originals, options, labels
            )
            self._tell(*notices)
            held_out.append(rows)
        for rows in (rows for rows in held_out if rows.unlabelled):
            self._tell(f"{rows.unlabelled:,} {rows.name} rows have no label and are not scored")
        return held_out

    def _runs(
        self, folder: Path, held_out: Sequence[HeldOut], growth: Mapping[str, Any], classes: int
    ) -> Runs:
        # A job for one fold bars that fold's held-out clips from folders of noise, but cannot see these.
        shared = {file for rows in held_out if rows.same_in_every_fold for file in rows.audio_files()}
        steps = (step for variant in self.variants.values() for own in variant.chains for step in own.steps)
        twins = identical_files({file for step in steps for file in step.files()}, shared)
        bar = methodcaller("without_files", frozenset(file for file, _ in twins))
        variants = {
            name: variant._replace(chains=tuple(own.with_steps(bar) for own in variant.chains))
            for name, variant in self.variants.items()
        }
        digests = {name: methods_digest(variant) for name, variant in variants.items()}
        running = {**self.running, "audio_root": self.options.get("audio_root")}
        return Runs(
            folder,
            self.originals,
            held_out,
            variants,
            digests,
            growth,
            running,
            self.training,
            self.settings.normalize,
            classes,
        )

    def _comparison(
        self, originals: Summary, folds: Sequence[str], growth: Mapping[str, Any], results: list, runs: list
    ) -> Comparison:
        settings = {"source": str(self.source), **self.settings.values(), **self.training.values(), **growth}
        return Comparison(
            out=self.out,
            settings=settings | {"shape": originals.shape, "version": __version__},
            classes=originals.classes,
            variants=list(self.variants),
            against=self.against,
            seeds=self.seeds,
            folds=list(folds),
            notices=self.notices,
            results=results,
            runs=runs,
        )

    def _tell(self, *notices: str) -> None:
        for notice in notices:
            if notice not in self.notices:
                self.notices.append(notice)
                log.warning(notice)
