"""One job from start to end: source, real rows, plan, new rows, manifest."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from augkit.build.account.describe import describe_plan, describe_shards, job_settings
from augkit.build.account.summary import Summary, size_text
from augkit.build.assembly import place_new_rows, place_originals
from augkit.build.folder.identity import Identity
from augkit.build.folder.journal import REPLACEABLE
from augkit.build.folder.output import Output, claimed, require_space, require_usable
from augkit.build.origins.audio import AudioOrigin
from augkit.build.origins.origin import Origin, Outline
from augkit.build.origins.stored import StoredOrigin
from augkit.build.request import Request
from augkit.build.running import cluster
from augkit.build.running.build import Build
from augkit.build.running.workers import Progress, Runner, run_locally, usable_cpus
from augkit.build.settings import RunSettings
from augkit.errors import DataError, UsageError, counted, resumable
from augkit.notices import Notice, topic_of
from augkit.planning.leaks import find_leaks
from augkit.planning.plan import Plan, make_plan
from augkit.planning.rows import training
from augkit.store.manifest import Manifest, is_set

log = logging.getLogger("augkit")


def run_job(request: Request, client: Any, progress: Progress | None) -> Summary:
    settings = request.settings(RunSettings)
    on_cluster = client is not None or settings.scheduler
    hint = "; every worker must see the same paths" if on_cluster else ""
    with resumable(request.out, "shards", hint), ExitStack() as stack:
        require_usable(request.out, request.source)
        if client is None and settings.scheduler:
            client = stack.enter_context(cluster.connect(settings.scheduler))
        run: Runner = partial(run_locally, settings.workers or usable_cpus())
        if client is not None:
            run = partial(cluster.run_on_cluster, client)
        return _Job(request, run, progress or (lambda stage, done, total: None)).run(settings)


class _Job:
    def __init__(self, request: Request, run: Runner, progress: Progress) -> None:
        self._request, self._run, self._progress, self._told = request, run, progress, set[str]()
        self._from_set = request.from_set
        self._origin: Origin = (
            StoredOrigin(request) if self._from_set else AudioOrigin(request, run, progress)
        )
        recipe = self._origin.recipe
        for method in request.methods:
            method.require_keeping(recipe.label_kind)
            for step in method.on_waveform:
                step.check_sound(recipe.channel_count, recipe.spatial)

    def run(self, settings: RunSettings) -> Summary:
        request, origin, out = self._request, self._origin, self._request.out
        outline = origin.estimate()
        plan = self._plan(outline)
        expected = describe_plan(request, origin, outline, plan)
        self._announce(expected)
        if settings.dry_run:
            origin.require_whole()
            self._tell(expected["notices"])
            return Summary.of(expected, out, "planned")
        self._tell(origin.notices)
        # Rows that a cap leaves out are stored for a while too, and another set's rows are only linked.
        new_rows = sum(counts["new"] for counts in expected["counts"].values())
        needed = origin.recipe.row_format.stored_bytes(new_rows + len(outline.rows) * (not self._from_set))
        if not is_set(out):
            require_space(out, needed)
        identity = Identity(job_settings(request, origin.recipe), self._inputs)
        with claimed(out):
            output = Output(out, identity, settings.overwrite)
            if finished := output.finished():
                log.info("Nothing to do: this set is finished.")
                return Summary.of(finished, out, "unchanged")
            journal = output.journal
            require_space(out, needed - sum(receipt["bytes"] for receipt in journal.receipts.values()))
            if journal.receipts:
                log.info(f"Resuming with {counted(len(journal.receipts), 'finished shard')}.")
            output.begin()
            (journal.folder / REPLACEABLE).unlink(missing_ok=True)
            try:
                manifest = self._build(Build(journal, self._run, self._progress), outline, plan)
            except (DataError, UsageError):
                (journal.folder / REPLACEABLE).touch()
                raise
            finally:
                journal.remove_drafts()
            output.commit(manifest | {"job": identity.fingerprint})
        self._tell(manifest["notices"])
        return Summary.of(manifest, out, "written")

    def _build(self, build: Build, estimate: Outline, plan: Plan) -> dict[str, Any]:
        request, origin, recipe = self._request, self._origin, self._origin.recipe
        originals = origin.originals(build, plan.splits)
        outline, seed = originals.outline, origin.splitting.seed
        # Headers lie and files fail, so the plan that counts is made from the rows that were stored.
        plan = plan if outline is estimate else self._plan(outline)
        real = place_originals(build, originals, plan, recipe)
        new = place_new_rows(build, originals, plan, recipe, request.methods, seed, self._from_set)
        for split in plan.new_counts:  # Moving events can take a class out of a row, which no plan foresees.
            plan.new_counts[split] = np.zeros(len(recipe.classes), np.int64)
        for _, receipt, (split,) in new:
            for label, rows in receipt["class_rows"]:
                plan.new_counts[split][label] += rows
        leaks = find_leaks(outline.rows, originals.table["id"], plan.splits, plan.made)
        manifest = describe_plan(request, origin, outline, plan) | describe_shards(real + new, plan, recipe)
        manifest["notices"] += (Notice(str(leak), "leakage") for leak in leaks)
        manifest["notice_topics"] = list(map(topic_of, manifest["notices"]))
        return manifest | {"leaks": [leak._asdict() for leak in leaks]}

    def _plan(self, outline: Outline) -> Plan:
        request = self._request
        plan = make_plan(outline.rows, outline.given, self._origin.splitting, request.growth, request.methods)
        if request.growth and not any(mask.any() for mask in training(plan.splits).values()):
            raise DataError(
                f"{request.source} has only the splits {', '.join(plan.splits)}, and new rows come from "
                "training rows alone; for its features, use `augkit extract`"
            )
        plan.made |= self._origin.made_splits & plan.splits.keys()
        return plan

    def _inputs(self) -> Iterator[tuple[str, str, str]]:
        yield from self._origin.inputs()
        for file in (
            file for method in self._request.methods for step in method.steps for file in step.files()
        ):
            status = file.stat()
            yield f"{file.parent.name}/{file.name}", f"{status.st_size} {status.st_mtime_ns}", "mixed in"

    def _announce(self, expected: Manifest) -> None:
        counts = expected["counts"].values()
        new, reuse = (
            sum(own["new"] for own in counts),
            max(max(own["classes"]["most_reuse"], default=0) for own in counts),
        )
        log.info(f"Source: {expected['source']['layout']}, {counted(len(expected['classes']), 'class')}.")
        growth = f" and {new:,} new rows, up to {reuse:,} from one source" if new else " rows"
        log.info(f"Plan: {expected['real_rows']:,} real{growth}; about {size_text(expected['bytes'])}.")

    def _tell(self, notices: list[str]) -> None:
        for notice in notices:
            if notice not in self._told:
                self._told.add(notice)
                log.warning(notice)
