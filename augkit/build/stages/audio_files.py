"""Stage 4 of a job that writes audio: every real and new file, made from the source at its own rate."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from augkit.audio.load import load_audio
from augkit.audio.windows import pad
from augkit.augmentation.method import Sound
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import Window
from augkit.build.executors.executor import Executor
from augkit.build.executors.partition import partition
from augkit.build.rows import RealRows
from augkit.build.stages.plan import JobPlan
from augkit.errors import DataError
from augkit.events import EVENT, cut_events, fit_events, labels_of
from augkit.ragged import Ragged
from augkit.store.export.encoding import fits_16_bits, write_audio
from augkit.store.export.listing import Listing, steps_text
from augkit.store.output import write_whole
from augkit.store.recipe import Recipe
from augkit.store.table import ORIGINAL, RowTable, text_column

#: Making and writing a file takes about this many times as long as decoding it.
_WORK = 16


class AudioFormat(NamedTuple):
    format: str
    bits: int
    #: None keeps each source's rate, its channels, or its whole length.
    sample_rate: int | None
    channels: Any
    seconds: float | None
    #: What fills a file up to `seconds`, or None for nothing.
    padding: str | None


def list_files(recipe: Recipe, real: RealRows, plan: JobPlan) -> Listing:
    """Each split's real files and then its new ones. A new file has its parent's labels until it is made."""
    tables = []
    for split, mask in plan.splits.items():
        rows = np.flatnonzero(mask)
        tables.append(_part(real.table, rows, split, method=text_column([ORIGINAL] * len(rows))))
        if new := plan.new.get(split):
            parents, names = (
                new.parents[:, 0],
                text_column(policy.name for policy in plan.policies[split]),
            )
            columns = {
                "id": new.ids(split, recipe.classes, real.table["id"]),
                "parent": real.table["id"][parents],
                "method": names[new.method],
                "policy": new.method,
                "key": new.keys,
                "turn": plan.turns(split),
            }
            tables.append(_part(real.table, parents, split, **columns))
    return Listing(
        RowTable.join(tables), recipe.classes, recipe.column_names, recipe.row_format.multi_hot_width > 0
    )


def _part(real: RowTable, rows: np.ndarray, split: str, **columns: np.ndarray) -> RowTable:
    table, count = real.take(rows), len(rows)
    table.columns.update(split=text_column([split] * count), real=rows, parent=text_column([""] * count))
    table.columns.update(
        policy=np.full(count, -1), key=np.zeros(count, np.uint64), turn=np.zeros(count, np.int64)
    )
    table.columns.update(columns)
    return table


def write_files(
    recipe: Recipe, listing: Listing, plan: JobPlan, audio: AudioFormat, folder: Path, executor: Executor
) -> tuple[Listing, list[str]]:
    """The listing as it turned out, and the files' names. Batches that an earlier run finished are kept."""
    table, names = listing.table, listing.file_names(audio.format)
    for parent in {(folder / name).parent for name in names}:
        parent.mkdir(parents=True, exist_ok=True)
    order = np.argsort(table["real"], kind="stable")  # So that each clip is decoded about once.
    work = np.maximum(table["duration"][order], 0.1) * _WORK
    batches = [order[part] for part in partition(np.zeros(len(order)), np.zeros(len(order)), work)]
    receipts = [folder / f".batch-{number:05}.json" for number in range(len(batches))]
    missing = [
        number
        for number, rows in enumerate(batches)
        if not (receipts[number].exists() and all((folder / names[row]).exists() for row in rows))
    ]

    def task(index: int) -> partial:
        rows = batches[missing[index]]
        paths = [folder / names[row] for row in rows]
        return partial(
            _write_batch,
            receipts[missing[index]],
            paths,
            table.take(rows),
            plan.policies,
            recipe,
            audio,
        )

    sizes = [len(batches[number]) for number in missing]
    for _ in executor.run("Writing audio", task, sizes, len(table) - sum(sizes)):
        pass
    made = [entry for receipt in receipts for entry in json.loads(receipt.read_bytes())]
    gains, steps, events = zip(*(made[place] for place in np.argsort(order)), strict=True)
    columns = table.columns | {"peak_gain": np.array(gains), "steps": text_column(steps)}
    if table.events is None:
        return listing._replace(table=RowTable(columns, table.labels)), names
    moved = [np.array(list(map(tuple, own)), EVENT) for own in events]
    labels = Ragged.from_numbers(list(map(labels_of, moved)))
    return listing._replace(table=RowTable(columns, labels, Ragged.from_arrays(moved, EVENT))), names


def _write_batch(
    receipt: Path,
    paths: Sequence[Path],
    table: RowTable,
    policies: Mapping[str, Sequence[Policy]],
    recipe: Recipe,
    audio: AudioFormat,
) -> None:
    made = []
    for row, path in enumerate(paths):
        if not row or table["real"][row] != table["real"][row - 1]:
            parent, times = _load(table, row, recipe, audio)
            # In a 24-bit file, the lowest bits would tell a 16-bit source from its children.
            precision = 16 if audio.bits == 24 and fits_16_bits(parent.samples) else audio.bits
        sound, events, steps = parent, times, ""
        size = round(audio.seconds * sound.sample_rate) if audio.seconds and audio.padding else None
        if table["policy"][row] >= 0:
            policy = policies[table["split"][row]][table["policy"][row]]
            source = Source(
                None,
                [parent].__getitem__,
                None,
                [times].__getitem__,
                Window(size),
                table["parent"][row:].__getitem__,
            )
            chance = Randomness.keyed(table["key"][row : row + 1], table["turn"][row : row + 1])
            child = render(policy, source, np.zeros((1, 1), int), chance)
            sound, events = child.audio[0], child.events[0]
            steps = steps_text([step.name for step in policy.steps], child.record, 0)
        samples, rate = sound.samples, sound.sample_rate
        if size and audio.padding:
            filled = recipe.rows.filled(samples.shape[1], size)
            events = fit_events(events, samples.shape[1] / rate, filled / rate, audio.padding != "zero")
            samples = pad(samples, size, audio.padding)
        try:
            gain = write_audio(path, samples, rate, audio.format, audio.bits, precision)
        except DataError as error:
            raise DataError(f"{table['id'][row]}: {error}") from None
        made.append([gain, steps, events.tolist()])
    write_whole(receipt, [json.dumps(made)])


def _load(table: RowTable, row: int, recipe: Recipe, audio: AudioFormat) -> tuple[Sound, np.ndarray]:
    start, channel = float(table["start"][row]), int(table["channel"][row])
    end = start + table["duration"][row] if audio.seconds else table["end"][row]
    samples, rate = load_audio(
        recipe.root / table["path"][row],
        sample_rate=audio.sample_rate,
        channels=audio.channels if channel < 0 else channel,
        start=start,
        end=float(end) if end < np.inf else None,
    )
    samples.flags.writeable = False
    events = cut_events(table.events[row], 0, samples.shape[1] / rate) if table.events else np.empty(0, EVENT)
    return Sound(samples, rate, recipe.spatial), events
