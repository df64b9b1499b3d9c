"""`augkit.compare`: which policy helps on this data."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

from augkit import limits
from augkit.augmentation.policy import as_policy
from augkit.build.executors.executor import Progress
from augkit.build.request import Location, place
from augkit.build.settings import RunSettings
from augkit.build.summary import Summary
from augkit.errors import UsageError, counted, import_extra, require_known, resumable
from augkit.evaluation import workspace
from augkit.evaluation.examples import Fold
from augkit.evaluation.held_out import HeldOut, columns_of, own_held_out, training_splits
from augkit.evaluation.outcome import Comparison
from augkit.evaluation.results import Trial, score_trial
from augkit.evaluation.settings import (
    COMPARE_OPTIONS,
    DEFAULT_METHODS,
    DEFAULT_OUT,
    ROW_OPTIONS,
    CompareSettings,
    TrainingSettings,
)
from augkit.evaluation.variants import Variant, find_variant, parse_variants
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, given_for, names_of
from augkit.planning.settings import BalanceSettings, SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import read_manifest
from augkit.store.mixed_in import identical_files
from augkit.store.output import claimed, require_own_folder
from augkit.store.recipe import Recipe
from augkit.version import __version__

if TYPE_CHECKING:
    from augkit.evaluation.runs import Runs

#: A default target that adds less than this share of rows leaves nothing to compare.
_FEW_NEW_ROWS = 0.1

log = logging.getLogger("augkit")


def compare(
    source: Location = ".",
    out: Location = DEFAULT_OUT,
    *,
    method: Any = DEFAULT_METHODS,
    model: Any = TrainingSettings.model,
    by: str | Sequence[str] = (),
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Train a model on each variant of a training set, and score all on the same held-out rows.

    Parameters
    ----------
    source
        As for `balance`. If it holds nothing out, five folds are made that keep groups together.
    out
        The folder for results.json, results.png and the work. Finished runs there are not repeated.
    method
        A variant, a list of them, or a dict of them by name. A variant is a policy, or a list of policies
        to draw from. Text and lists may end in "mixup". The controls "none", "weighted" and "copy" are
        always added.
    model : {"cnn", "baseline", "paper"}, torch.nn.Module or callable
        Your own model maps a batch of examples, as `open_dataset` gives them, to (batch, classes) logits.
        Each run trains a copy. A function is called as `model(shape, classes)`, and returns the module.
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
    require_known("compare option", options, ["method", "by", *names_of(*COMPARE_OPTIONS)])
    own = None if isinstance(model, str) else model
    options |= {"client": client, "progress": progress} | ({"model": model} if own is None else {})
    job = _Job(place(source, "source"), place(out, "out"), parse_variants(method), own, options)
    with resumable(out, "runs"):
        return job.run([by] if isinstance(by, str) else list(by))


class _Job:
    def __init__(
        self, source: Path, out: Path, variants: dict[str, Variant], own: Any, options: Mapping[str, Any]
    ) -> None:
        self.source, self.out, self.originals = source, out, out / "originals"
        self.variants, self.own, self.options = variants, own, options
        self._given = partial(given_for, options)
        self.settings = CompareSettings(**self._given(CompareSettings))
        self.training = TrainingSettings(**self._given(TrainingSettings))
        self.running = RunSettings(**self._given(RunSettings))
        self.against = find_variant(self.settings.against, variants)
        self.notices: list[str] = []

    def run(self, by: list[str]) -> Comparison:
        require_own_folder(self.out, "comparison")
        import_extra("torch", "train")
        from augkit.evaluation.runs import Run
        from augkit.evaluation.training import find_device

        find_device(self.training.device)
        rows = workspace.with_held_out(self.source, self.originals, self._job_options(*ROW_OPTIONS))
        growth, estimate = self._estimate(rows)
        folds, first_seed = training_splits(estimate.counts), SplitSettings(**self._given(SplitSettings)).seed
        # Folds show the luck of training by themselves. Rows that every fold predicts need several seeds.
        usual = 5 if len(folds) == 1 else 3 if self.settings.evaluate else 1
        seeds = list(range(first_seed, first_seed + (self.settings.seeds or usual)))
        settings = self.settings.values() | self.training.values() | growth.values()
        settings |= {"source": str(self.source), "shape": estimate.shape, "version": __version__}
        if self.own is not None:
            settings["model"] = getattr(self.own, "__name__", type(self.own).__name__)
        names, classes = list(self.variants), estimate.classes
        planned = Comparison(self.out, settings, classes, names, self.against, seeds, folds, self.notices)
        if self.running.dry_run:
            return planned
        with claimed(self.out, "comparison"):
            stored = workspace.store_originals(self.source, self.originals, rows)
            log.info(f"Source: {stored.layout}, {counted(len(stored.classes), 'class')}.")
            self._tell(*stored.notices)
            held_out, folds = self._held_out(folds), training_splits(stored.counts)
            columns, runs = columns_of(held_out, by), self._runs(folds, held_out, growth)
            every = [Run(variant, seed, fold) for seed, fold, variant in product(seeds, folds, names)]
            runs.make_missing(every, self.running.workers or limits.usable_cpus())
            results = []
            for own in held_out:
                predicted = partial(runs.probabilities, own, seeds)
                trial = Trial(own.name, own.labels, own.folds, own.column("group"), columns[own], predicted)
                results += score_trial(trial, names, self.against, stored.classes)
            auto = {name: fold.auto for name, fold in runs.folds.items() if fold.auto}
            described = list(map(runs.describe, every))
            comparison = replace(planned, classes=stored.classes, auto=auto, results=results, runs=described)
            comparison.save()
        return comparison

    def _job_options(self, *groups: type[Options]) -> dict[str, Any]:
        return self._given(*groups) | {name: self.options[name] for name in ("client", "progress")}

    def _estimate(self, rows: Mapping[str, Any]) -> tuple[BalanceSettings, Summary]:
        """Plan with every policy from the headers, which finds most mistakes before any audio is decoded."""
        features = workspace.features_of(self.source, self._given(FeatureSettings)).features
        if self.own is None and features not in ("log-mel", "pcen", "waveform"):
            raise UsageError(
                f"the features are {features}, but the reference models cannot read planes of phase or "
                "direction; compare on log-mel features, pass your own model, or use `augkit seld run`"
            )
        policies = [own.policy.with_auto(as_policy("copy")) for own in self.variants.values() if own.policy]
        # A job would refuse spectrogram steps on samples, but here the front end comes before them.
        method = "copy" if features == "waveform" else list(dict.fromkeys(policies))
        asked = self._given(BalanceSettings)
        growth = BalanceSettings(**{"target": "max"} | asked if asked.get("cap") else asked)
        options = {**rows, **growth.values(), "method": method, "dry_run": True}
        estimate = workspace.store_originals(self.source, self.originals, options)
        counts = [estimate.counts[fold] for fold in training_splits(estimate.counts)]
        new, real = sum(own["new"] for own in counts), sum(own["real"] for own in counts)
        if new < _FEW_NEW_ROWS * real and not asked:
            self._tell("balancing would add few rows, so each class rises to twice the largest; see --target")
            growth = replace(growth, augment_all=True)
        elif not new:
            raise UsageError(
                f"--target {growth.target} adds no rows to any class, so all methods would give the same "
                "training set; raise --target or --threshold, or pass --augment-all"
            )
        self._tell(*estimate.notices)
        return growth, estimate

    def _held_out(self, folds: Sequence[str]) -> list[HeldOut]:
        manifest = read_manifest(self.originals)
        workspace.require_labels(self.originals, manifest)
        held_out = own_held_out(self.originals, manifest, folds)
        if self.settings.evaluate is not None:
            # How labels are written carries over. Where they lie, and how they divide the rows, does not.
            carried = ("path_column", "label_column", "label_kind", "pattern")
            labels = {name: value for name, value in self._given(SourceSettings).items() if name in carried}
            source = place(self.settings.evaluate, "--evaluate")
            rows, notices = workspace.store_evaluation(
                source, self.out / "evaluation", self.originals, self._job_options(RunSettings), labels
            )
            self._tell(*notices)
            held_out.append(rows)
        for rows in (rows for rows in held_out if rows.unlabelled):
            self._tell(f"{rows.unlabelled:,} {rows.name} rows have no label and are not scored")
        return held_out

    def _runs(self, splits: Sequence[str], held_out: Sequence[HeldOut], growth: BalanceSettings) -> Runs:
        from augkit.evaluation.classifier import Classifier
        from augkit.evaluation.runs import Runs

        recipe = Recipe.stored_in(read_manifest(self.originals))
        if root := self.options.get("audio_root"):
            recipe = replace(recipe, root=place(root, "--audio-root"))
        normalize, own = self.training.normalize, self.own is not None
        folds = {split: Fold(self.originals, split, recipe, normalize, own) for split in splits}
        first = folds[splits[0]]
        classifier = Classifier(self.training, self.own, first.shape, len(recipe.classes), first.multi_label)
        # A fold bars the clips that it holds out from folders of noise, but cannot see those of --evaluate.
        unseen = {file for rows in held_out if rows.path != self.originals for file in rows.audio_files()}
        variants = {}
        for name, variant in self.variants.items():
            if policy := variant.policy:
                twins = identical_files({file for step in policy.steps for file in step.files()}, unseen)
                policy = policy.with_steps(methodcaller("without_files", frozenset(dict(twins))))
            for split, fold in folds.items():
                variants[name, split] = variant._replace(policy=policy and fold.settled(policy))
        (self.out / "runs").mkdir(exist_ok=True)
        return Runs(self.out / "runs", folds, held_out, variants, growth, classifier)

    def _tell(self, *notices: str) -> None:
        for notice in notices:
            if notice not in self.notices:
                self.notices.append(notice)
                log.warning(notice)
