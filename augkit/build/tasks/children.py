"""The task that makes one shard of new rows, all of one split and one method."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from augkit.augmentation.chain import Chain
from augkit.augmentation.method import Batch
from augkit.augmentation.randomness import keyed_uniform
from augkit.build.recipe import Recipe
from augkit.build.tasks.waveform_children import WaveformMaker
from augkit.errors import DataError
from augkit.events import EVENT, labels_of
from augkit.planning.new_rows import NewRows, child_labels
from augkit.ragged import Ragged
from augkit.store.store import FeatureStore
from augkit.store.table import RowTable, text_column
from augkit.store.writer import Draft, ShardWriter


class Family(NamedTuple):
    """New rows, with only the real rows that they are made from."""

    split: str
    method: Chain
    #: Its `parents` index `table` and `places`.
    rows: NewRows
    table: RowTable
    #: Where each row of `table` lies in `store`.
    places: np.ndarray
    store: FeatureStore
    #: Each row's `Sound.turn`.
    turns: np.ndarray
    #: Whether the audio may have changed since the real rows were stored.
    check_audio: bool


def make_children(path: Path, family: Family, recipe: Recipe) -> Draft:
    method, table, count = family.method, family.table, len(family.rows.keys)
    parents = family.rows.parents[:, : 1 + len(method.partners)]
    valid, seconds = table["valid_frames"][parents[:, 0]], table["duration"][parents[:, 0]]
    events = [table.events[row] for row in parents[:, 0]] if table.events else []
    draws: dict[str, list[np.ndarray]] = defaultdict(list)
    maker = WaveformMaker(method.on_waveform, recipe, table)

    def stored(rows: np.ndarray) -> Batch:
        lengths = table["valid_frames"][rows].astype(np.int64)
        return Batch(family.store.read(family.places[rows]), lengths, recipe.layout)

    with ShardWriter(path, recipe.row_format) as writer:
        for block in recipe.row_format.blocks(count):
            if method.on_waveform:
                values = np.empty((block.stop - block.start, *recipe.row_format.shape), np.float32)
                for row, features in enumerate(values, block.start):
                    parent = parents[row, 0]
                    if family.check_audio and (row == 0 or parent != parents[row - 1, 0]):
                        maker.require_unchanged(parent, stored(parents[row, :1]).values[0])
                    child = maker.make(parent, family.rows.keys[row], family.turns[row], features)
                    valid[row], seconds[row] = child.valid_frames, child.seconds
                    if events:
                        events[row] = child.events
                batch = Batch(values, valid[block].astype(np.int64), recipe.layout)
            else:
                batch = stored(parents[block, 0])
            partners = parents[block, 1:]
            out = batch.values if not method.on_spectrogram else np.empty_like(batch.values)
            uniform = keyed_uniform(family.rows.keys[block])
            valid[block], record = method.run(batch, list(map(stored, partners.T)), uniform, out)
            for step, (_, drawn) in enumerate(record, len(method.on_waveform)):
                for name, array in drawn.items():
                    draws[f"draws/{step}/{name}"].append(array)
            for example, row in enumerate(range(count)[block] if events else ()):
                heard = [cast(Ragged, table.events)[partner] for partner in partners[example]]
                events[row] = method.move_events(events[row], heard, record, example)
            try:
                writer.write(out)
            except DataError as error:
                raise DataError(
                    f"method {method.name}: {error}; check it on silent and short clips"
                ) from None

        for column, kind in enumerate(method.partners, 1):
            if kind == "same-class":
                seconds = np.maximum(seconds, table["duration"][parents[:, column]])
        children = _table(family, parents, events, recipe.classes)
        children.columns.update(valid_frames=valid, duration=seconds)
        arrays = {name: np.concatenate(parts) for name, parts in draws.items()}
        draft = writer.finish(children, arrays | _waveform_draws(maker.draws))
    class_rows = np.stack(np.unique(children.labels.values, return_counts=True), axis=1).tolist()
    draft.receipt.update(method=method.name, class_rows=class_rows)
    return draft


def _table(family: Family, parents: np.ndarray, events: list[np.ndarray], classes: Sequence[str]) -> RowTable:
    """A child has its first parent's columns, but for its name, ancestry and labels."""
    rows, ids = family.rows, np.append(family.table["id"], "")
    columns = family.table.take(parents[:, 0]).columns
    owners = [
        classes[owner] if owner >= 0 else name for owner, name in zip(rows.owner, columns["id"], strict=True)
    ]
    columns["id"] = text_column(
        f"new:{family.split}:{owner}:{ordinal}"
        for owner, ordinal in zip(owners, rows.ordinal.tolist(), strict=True)
    )
    columns["method"] = np.full(len(parents), family.method.name, object)
    unused = max(2 - rows.parents.shape[1], 0)
    columns["parents"] = ids[np.pad(rows.parents, ((0, 0), (0, unused)), constant_values=-1)]
    if not events:
        return RowTable(columns, child_labels(family.table.labels, parents, family.method))
    labels = Ragged.from_numbers(list(map(labels_of, events)))
    columns["label"] = labels.first().astype(np.int64)
    return RowTable(columns, labels, Ragged.from_arrays(events, EVENT))


def _waveform_draws(rows: Sequence[dict[str, Any]]) -> dict[str, np.ndarray]:
    """Draws of one type and shape for all rows are stored as an array, and any others as JSON."""
    arrays = {}
    for name in dict.fromkeys(name for drawn in rows for name in drawn):
        values = [np.asarray(drawn.get(name)) for drawn in rows]
        if len({(value.shape, value.dtype.kind == "U") for value in values}) == 1 and all(
            value.dtype.kind in "biufU" for value in values
        ):
            arrays[name] = np.stack(values)
        else:
            arrays[name] = text_column(json.dumps(value.tolist(), default=str) for value in values)
    return arrays
