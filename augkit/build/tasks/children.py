"""The task that makes one shard of new rows, all of one split and one policy."""

from pathlib import Path

import numpy as np

from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import render
from augkit.errors import DataError
from augkit.events import EVENT, labels_of
from augkit.planning.new_rows import NewRows, child_labels, heard_parents
from augkit.ragged import Ragged
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable, record_data_sets
from augkit.store.writer import Draft, ShardWriter


def make_children(
    path: Path, split: str, policy: Policy, rows: NewRows, turns: np.ndarray, originals: Originals
) -> Draft:
    """`rows.parents` index `originals`."""
    recipe, table, source = originals.recipe, originals.table, originals.as_source()
    parents = rows.parents[:, : 1 + len(policy.partners)]
    valid, seconds = table["valid_frames"][parents[:, 0]], table["duration"][parents[:, 0]]
    events, records = [], []
    with ShardWriter(path, recipe.row_format) as writer:
        for block in recipe.row_format.blocks(len(parents)):
            made = render(policy, source, parents[block], Randomness.keyed(rows.keys[block], turns[block]))
            batch = made.batch or recipe.row_maker(made.audio)
            valid[block] = batch.valid
            for row, sound in enumerate(made.sounds, block.start):
                if sound:
                    seconds[row] = sound.samples.shape[1] / sound.sample_rate
            events += made.events
            records.append(made.record)
            try:
                writer.write(batch.values)
            except DataError as error:
                raise DataError(
                    f"method {policy.name}: {error}; check it on silent and short clips"
                ) from None

        ran = np.concatenate([record.ran for record in records])
        for partner in heard_parents(parents, policy, ran).T[1:]:
            longer = np.maximum(seconds, table["duration"][partner])
            seconds = np.where(partner == parents[:, 0], seconds, longer)
        # A child has its first parent's columns, but for its name, ancestry, length and labels.
        unused = max(2 - rows.parents.shape[1], 0)
        columns = table.take(parents[:, 0]).columns | {
            "id": rows.ids(split, recipe.classes, table["id"]),
            "valid_frames": valid,
            "duration": _durations(seconds, valid, recipe),
            "method": np.full(len(parents), policy.name, object),
            "parents": np.append(table["id"], "")[
                np.pad(rows.parents, ((0, 0), (0, unused)), constant_values=-1)
            ],
        }
        if events:
            labels = Ragged.from_numbers(list(map(labels_of, events)))
            columns["label"] = labels.first().astype(np.int64)
            children = RowTable(columns, labels, Ragged.from_arrays(events, EVENT))
        else:
            children = RowTable(columns, child_labels(table.labels, parents, policy, ran))
        draft = writer.finish(children, record_data_sets(records, policy.is_fixed))
    class_rows = np.stack(np.unique(children.labels.values, return_counts=True), axis=1).tolist()
    draft.receipt.update(method=policy.name, class_rows=class_rows)
    return draft


def _durations(seconds: np.ndarray, valid: np.ndarray, recipe: Recipe) -> np.ndarray:
    """`seconds`, changed by as many frames as steps on the spectrogram have added or removed."""
    gained = valid - recipe.valid_frames(np.round(seconds * recipe.features.sample_rate).astype(np.int64))
    return np.clip(seconds + gained * recipe.features.frame_seconds, 0, recipe.window_seconds)
