"""The task that makes one shard of new rows, all of one split and one method."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.audio.load import load_audio
from augkit.augmentation.method import Batch, Sound
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import RowMaker
from augkit.build.recipe import Recipe
from augkit.errors import DataError
from augkit.events import EVENT, labels_of
from augkit.planning.new_rows import NewRows, child_labels, heard_parents
from augkit.ragged import Ragged
from augkit.store.store import FeatureStore
from augkit.store.table import RowTable, record_data_sets, text_column
from augkit.store.writer import Draft, ShardWriter

#: The mean gap allowed between stored levels and fresh ones, which seeking in a lossy file can change.
_SAME_AUDIO_DB = 0.5


class NewShard(NamedTuple):
    """New rows, with only the real rows that they are made from."""

    split: str
    method: Policy
    #: Its `parents` index `table` and `places`.
    rows: NewRows
    table: RowTable
    #: Where each row of `table` lies in `store`.
    places: np.ndarray
    store: FeatureStore
    #: Each row's `Sound.turn`.
    turns: np.ndarray


def make_children(path: Path, shard: NewShard, recipe: Recipe) -> Draft:
    method, table, count = shard.method, shard.table, len(shard.rows.keys)
    parents = shard.rows.parents[:, : 1 + len(method.partners)]
    valid, seconds = table["valid_frames"][parents[:, 0]], table["duration"][parents[:, 0]]
    maker = RowMaker(recipe.extractor, recipe.rows, recipe.layout)
    source, events, records = stored_source(shard.store, shard.places, table, recipe), [], []
    with ShardWriter(path, recipe.row_format) as writer:
        for block in recipe.row_format.blocks(count):
            made = render(
                method, source, parents[block], Randomness.keyed(shard.rows.keys[block], shard.turns[block])
            )
            batch = made.batch or maker(made.audio)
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
                    f"method {method.name}: {error}; check it on silent and short clips"
                ) from None

        ran = np.concatenate([record.ran for record in records])
        for partner in heard_parents(parents, method, ran).T[1:]:
            seconds = np.where(
                partner == parents[:, 0], seconds, np.maximum(seconds, table["duration"][partner])
            )
        children = _table(shard, parents, ran, events, recipe.classes)
        children.columns.update(valid_frames=valid, duration=seconds)
        draft = writer.finish(children, record_data_sets(records, method.is_fixed))
    class_rows = np.stack(np.unique(children.labels.values, return_counts=True), axis=1).tolist()
    draft.receipt.update(method=method.name, class_rows=class_rows)
    return draft


def stored_source(store: FeatureStore, places: np.ndarray, table: RowTable, recipe: Recipe) -> Source:
    """The real rows of `table`, which lie at `places` in `store`, and the audio that they were made from."""
    maker, rate = RowMaker(recipe.extractor, recipe.rows, recipe.layout), recipe.features.sample_rate

    def features(rows: np.ndarray) -> Batch:
        return Batch(
            store.read(places[rows]),
            table["valid_frames"][rows].astype(np.int64),
            recipe.layout,
        )

    @lru_cache(maxsize=1)  # The children of one parent come in a run, so it is decoded once.
    def sound(row: int) -> Sound:
        path, channel, start, seconds = (
            table[name][row] for name in ("path", "channel", "start", "duration")
        )
        if maker.gives_audio:
            samples = features(np.array([row])).values[0, :, : round(seconds * rate)]
        else:
            channels = recipe.rows.decoded_channels if channel < 0 else (int(channel),)
            span = {"start": float(start), "end": float(start + seconds)}
            samples, _ = load_audio(recipe.root / path, sample_rate=rate, channels=channels, **span)
            # Its stored features say whether the file still holds the audio that the real row was made from.
            levels = (maker([Sound(samples, rate)]), features(np.array([row])))
            if np.abs(levels[0].values - levels[1].values)[:, : recipe.channel_count].mean() > _SAME_AUDIO_DB:
                raise DataError(
                    f"{recipe.root / path} is no longer the audio that the real rows were made from; "
                    "restore it, or make the set from the audio again with --overwrite"
                )
        samples.flags.writeable = False
        return Sound(samples, rate, recipe.spatial)

    audio = Source(
        None,
        sound,
        None,
        table.events.__getitem__ if table.events else None,
        maker.window,
        table["id"].__getitem__,
    )
    return audio if maker.gives_audio else audio._replace(features=features, front_end=maker)


def new_ids(split: str, rows: NewRows, classes: Sequence[str], parent_ids: np.ndarray) -> np.ndarray:
    return text_column(
        f"new:{split}:{classes[owner] if owner >= 0 else parent}:{ordinal}"
        for owner, parent, ordinal in zip(rows.owner.tolist(), parent_ids, rows.ordinal.tolist(), strict=True)
    )


def _table(
    shard: NewShard, parents: np.ndarray, ran: np.ndarray, events: list[np.ndarray], classes: Sequence[str]
) -> RowTable:
    """A child has its first parent's columns, but for its name, ancestry and labels."""
    rows, ids = shard.rows, np.append(shard.table["id"], "")
    columns = shard.table.take(parents[:, 0]).columns
    columns["id"] = new_ids(shard.split, rows, classes, columns["id"])
    columns["method"] = np.full(len(parents), shard.method.name, object)
    unused = max(2 - rows.parents.shape[1], 0)
    columns["parents"] = ids[np.pad(rows.parents, ((0, 0), (0, unused)), constant_values=-1)]
    if not events:
        return RowTable(columns, child_labels(shard.table.labels, parents, shard.method, ran))
    labels = Ragged.from_numbers(list(map(labels_of, events)))
    columns["label"] = labels.first().astype(np.int64)
    return RowTable(columns, labels, Ragged.from_arrays(events, EVENT))
