"""Stage 2: the real rows, stored. Only the audio that no earlier job in the folder has decoded is decoded."""

import logging
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from augkit.audio.resample import resample
from augkit.augmentation.randomness import key_of
from augkit.build.executors.executor import Executor
from augkit.build.executors.partition import partition
from augkit.build.folder.journal import Journal
from augkit.build.folder.output import OutputFolder
from augkit.build.folder.reuse import DecodedRows, read_decoded, reusable_rows, rewritten_files
from augkit.build.inputs.damage import forewarn, require_no_damage
from augkit.build.request import Request
from augkit.build.rows import RealRows, row_table
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.source import Source
from augkit.build.tasks.decoding import PART, decode_clips
from augkit.errors import counted
from augkit.planning.rows import memberships
from augkit.ragged import ranks
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe
from augkit.store.store import FeatureStore
from augkit.store.table import RowTable

#: Workers share a long file in parts of about this length, if its header is exact and seeking is cheap.
_PART_SECONDS = 120
_SEEKABLE = re.compile(r"\.(wav|w64|rf64|aiff?|flac)$", re.IGNORECASE)


def decode(
    request: Request,
    source: Source,
    forecast: JobPlan,
    folder: OutputFolder,
    journal: Journal,
    executor: Executor,
) -> RealRows:
    """Rows that `forecast` expects to share their splits go in the same shards, which spares copying them."""
    recipe, clips, expected = source.recipe, source.clips, source.rows
    if clips is None:
        return expected
    forewarn(request, expected.damaged)
    numbers = {name: number for number, name in enumerate(clips["id"].tolist())}
    jobs = [job for job in folder.jobs if job.manifest or job.folder != journal.folder]
    reused = reusable_rows(jobs, source.record, recipe, numbers, clips["rows"])
    # An update leaves the rows of its set in their shards. Otherwise shards are those of a fresh build.
    old = folder.finished
    kept = len(old.shards(real=True).keys() & reused.shards.keys()) if old and request.base else 0
    staying = reused.rows["shard"] < kept
    parts, sizes = _parts(clips, np.setdiff1d(np.arange(len(clips)), reused.rows["clip"][staying]), recipe)
    batches = _batches(parts, sizes, clips, forecast, recipe)

    todo, missing = dict[str, np.ndarray](), ~np.isin(parts["clip"], reused.rows["clip"])
    for number, batch in enumerate(batches, kept):
        if missing[batch].all():
            todo[f"originals-{number:05}.h5"] = batch
        elif missing[batch].any():
            todo[f"decoded-{key_of(*batch[missing[batch]].tolist()):020}.h5"] = batch[missing[batch]]
    if reused.rows.size:
        count = len(np.unique(reused.rows["clip"]))
        logging.getLogger("augkit").info(f"Reusing the features of {counted(count, 'clip')}.")

    if todo and not executor.remote:
        _load_kernels(clips, recipe)

    def task(number: int, path: Path) -> partial:
        own = parts[todo[path.name]]
        return partial(decode_clips, path, clips.take(own["clip"]), own, recipe)

    receipts = journal.write(
        executor, "Decoding", {name: int(sizes[todo[name]].sum()) for name in todo}, task
    )
    failures = [failure for receipt in receipts.values() for failure in receipt.get("damaged", ())]
    damaged = expected.damaged + [(path, reason) for _, path, reason in failures]
    filled = {path: receipt for path, receipt in receipts.items() if receipt["rows"]}
    found = reused.plus(read_decoded(filled, numbers, recipe))
    # A long clip fails as a whole, though some of its parts were decoded.
    failed = np.isin(found.rows["clip"], [numbers[name] for name, _, _ in failures])
    require_no_damage(request, recipe.root, damaged, usable=not failed.all())

    batch_of_row = found.rows["shard"].copy()
    placed = np.flatnonzero(batch_of_row >= kept)
    batch_of_row[placed] = kept + _batch_of_rows(found.rows[placed], parts, batches)
    # Such a batch's name is taken by the shard that still holds the failed rows.
    batch_of_row[np.isin(batch_of_row, batch_of_row[failed])] = -1
    real = _real_rows(source, found._replace(rows=found.rows[~failed]), batch_of_row[~failed], kept)
    rewritten = rewritten_files(old, source.changes.touched, real.table) if old else []
    return replace(real, damaged=damaged, rewritten=rewritten)


def _load_kernels(clips: RowTable, recipe: Recipe) -> None:
    """Workers that are forked afterwards, in any stage, need not each load or compile them."""
    recipe.extractor(np.zeros((recipe.channel_count, 8), np.float32))
    resample(np.zeros(8, np.float32), int(clips["sample_rate"][0]), recipe.features.sample_rate)


def _parts(clips: RowTable, chosen: np.ndarray, recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
    """The `PART`s of the chosen clips, and the rows that each is expected to give."""
    rate, size = recipe.features.sample_rate, recipe.window_samples
    step, windows = max(2, round(_PART_SECONDS / recipe.window_seconds)), clips["windows"][chosen]
    # The last part takes the rest, so that its last window can reach back as it does in the whole clip.
    counts = np.maximum(windows // step, 1)
    for long in np.flatnonzero(counts > 1):
        counts[long] = counts[long] if _SEEKABLE.search(clips["path"][chosen[long]]) else 1
    parts = np.zeros(counts.sum(), PART)
    parts["clip"], parts["window"] = np.repeat(chosen, counts), ranks(counts) * step
    start, last = clips["start"][parts["clip"]], ranks(counts) == np.repeat(counts - 1, counts)
    first_sample = np.round(start * rate) + parts["window"] * size
    parts["start"] = np.where(parts["window"] > 0, first_sample / rate, start)
    parts["end"] = np.where(last, clips["end"][parts["clip"]], (first_sample + step * size) / rate)
    own = np.where(last, np.repeat(windows, counts) - parts["window"], step)
    return parts, own * (clips["rows"] // clips["windows"])[parts["clip"]]


def _batches(
    parts: np.ndarray, sizes: np.ndarray, clips: RowTable, forecast: JobPlan, recipe: Recipe
) -> list[np.ndarray]:
    """The parts that are decoded into each shard."""
    of_part, first_rows = parts["clip"], np.cumsum(clips["rows"]) - clips["rows"]
    kinds = memberships(forecast.splits, clips["rows"].sum())[0][first_rows[of_part]]
    seconds = (clips["seconds"] / clips["rows"])[of_part] * sizes
    work = np.maximum(seconds, recipe.window_seconds) * clips["channels"][of_part]
    return partition(kinds, sizes * recipe.row_format.row_bytes, work)


def _batch_of_rows(rows: np.ndarray, parts: np.ndarray, batches: list[np.ndarray]) -> np.ndarray:
    of_part = np.zeros(len(parts), np.int64)
    for number, batch in enumerate(batches):
        of_part[batch] = number
    firsts = parts["clip"] << 32 | parts["window"]
    return of_part[firsts.searchsorted(rows["clip"] << 32 | rows["window"], "right") - 1]


def _real_rows(source: Source, found: DecodedRows, batches: np.ndarray, kept: int) -> RealRows:
    """The stored rows with today's labels, in the order of their batches."""
    assert source.clips
    rows, clips = found.rows, source.clips
    in_place = np.where(rows["shard"] < kept, rows["row"], 0)
    order = np.lexsort((rows["channel"], rows["window"], rows["clip"], in_place, batches))
    rows, store = rows[order], FeatureStore(found.store_shards(), source.recipe.row_format)
    table = row_table(clips, rows, source.recipe)
    table.columns.update({name: rows[name].copy() for name in source.recipe.feature_columns})
    of_clip = np.cumsum(clips["rows"]) - clips["rows"]
    given = {name: mask[of_clip[rows["clip"]]] for name, mask in source.rows.given.items()}
    stored = Originals(source.recipe, table, store, store.starts[rows["shard"]] + rows["row"])
    return RealRows(table, given, batches[order], rows["dropped"].copy(), stored, found.shards)
