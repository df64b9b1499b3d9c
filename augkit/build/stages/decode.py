"""Stage 2: the real rows, stored. Only the audio that no earlier job in the folder has decoded is decoded."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from augkit.audio.resample import resample
from augkit.build.batches import Batches
from augkit.build.executors.executor import Executor
from augkit.build.folder.journal import Journal, Receipt
from augkit.build.folder.output import OutputFolder
from augkit.build.folder.reuse import DecodedRows, read_decoded, reusable_rows, rewritten_files
from augkit.build.inputs.damage import forewarn, require_no_damage
from augkit.build.request import Request
from augkit.build.rows import RealRows, row_table
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.source import Source
from augkit.build.tasks.decoding import decode_clips
from augkit.errors import counted
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe
from augkit.store.store import FeatureStore
from augkit.store.table import RowTable


def decode(
    request: Request,
    source: Source,
    forecast: JobPlan,
    folder: OutputFolder,
    journal: Journal,
    executor: Executor,
) -> RealRows:
    recipe, clips, old = source.recipe, source.clips, folder.finished
    if clips is None:  # The source is a set.
        return source.rows
    forewarn(request, source.rows.damaged)
    numbers = {name: number for number, name in enumerate(clips["id"].tolist())}

    jobs = [job for job in folder.jobs if job.manifest or job.folder != journal.folder]
    reused = reusable_rows(jobs, source.record, recipe, numbers, clips["rows"])
    if (done := np.unique(reused.rows["clip"])).size:
        logging.getLogger("augkit").info(f"Reusing the features of {counted(done.size, 'clip')}.")

    # An update leaves its set's rows in their shards, which come first. Otherwise all is as in a fresh build.
    kept = len(old.shards(real=True).keys() & reused.shards.keys()) if old and request.base else 0
    others = np.setdiff1d(np.arange(len(clips)), reused.rows["clip"][reused.rows["shard"] < kept])
    batches = Batches(clips, others, forecast.splits, recipe, first=kept)
    receipts = _run_tasks(list(batches.to_decode(done)), clips, recipe, journal, executor)
    found = reused.plus(
        read_decoded({path: own for path, own in receipts.items() if own["rows"]}, numbers, recipe)
    )

    # A long clip fails as a whole, though some of its parts were decoded.
    failures = [failure for receipt in receipts.values() for failure in receipt.get("damaged", ())]
    failed = np.isin(found.rows["clip"], [numbers[name] for name, _, _ in failures])
    damaged = source.rows.damaged + [(path, reason) for _, path, reason in failures]
    require_no_damage(request, recipe.root, damaged, usable=not failed.all())

    real = _real_rows(source, found, failed, batches)
    rewritten = rewritten_files(old, source.changes.touched, real.table) if old else []
    return replace(real, damaged=damaged, rewritten=rewritten)


def _run_tasks(
    undecoded: list[tuple[str, np.ndarray, int]],
    clips: RowTable,
    recipe: Recipe,
    journal: Journal,
    executor: Executor,
) -> dict[Path, Receipt]:
    # Workers that are forked afterwards need not each load the kernels.
    if undecoded and not executor.remote:
        recipe.extractor(np.zeros((recipe.channel_count, 8), np.float32))
        resample(np.zeros(8, np.float32), int(clips["sample_rate"][0]), recipe.features.sample_rate)

    def task(number: int, path: Path) -> partial:
        parts = undecoded[number][1]
        return partial(decode_clips, path, clips.take(parts["clip"]), parts, recipe)

    return journal.write(executor, "Decoding", {name: rows for name, _, rows in undecoded}, task)


def _real_rows(source: Source, found: DecodedRows, failed: np.ndarray, batches: Batches) -> RealRows:
    """The stored rows with today's labels, in the order of their batches."""
    assert source.clips
    rows, clips, recipe = found.rows, source.clips, source.recipe
    batch, staying = rows["shard"].copy(), rows["shard"] < batches.first
    batch[~staying] = batches.of_rows(rows[~staying])
    batch[np.isin(batch, batch[failed])] = -1  # Its name is taken by the shard that holds the failed rows.
    order = np.lexsort((rows["channel"], rows["window"], rows["clip"], rows["row"] * staying, batch))
    order = order[~failed[order]]
    rows, store = rows[order], FeatureStore(found.store_shards(), recipe.row_format)

    table = row_table(clips, rows, recipe)
    table.columns.update({name: rows[name].copy() for name in recipe.feature_columns})
    first_rows = np.cumsum(clips["rows"]) - clips["rows"]
    given = {name: mask[first_rows[rows["clip"]]] for name, mask in source.rows.given.items()}
    stored = Originals(recipe, table, store, store.starts[rows["shard"]] + rows["row"])
    return RealRows(table, given, batch[order], rows["dropped"].copy(), stored, found.shards)
