"""The task that decodes clips into one shard of real rows."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.audio.windows import cut_windows
from augkit.build.recipe import Recipe
from augkit.errors import DataError
from augkit.events import EVENT, cut_events, fit_events, labels_of
from augkit.ragged import Ragged
from augkit.sources.catalog import Clip
from augkit.store.table import ORIGINAL, RowTable, own_column, text_column
from augkit.store.writer import Draft, ShardWriter


class Cut(NamedTuple):
    """Where a row lies in its clip's file."""

    #: Seconds from the start of the file.
    start: float
    #: Real samples, before the padding.
    length: int
    #: -1 unless each channel is a row of its own.
    channel: int


def clip_id(clip: Clip) -> str:
    """The path, and the segment if the clip is not the whole file."""
    if clip.start or clip.end is not None:
        return f"{clip.path}#t={clip.start!r},{'' if clip.end is None else repr(clip.end)}"
    return clip.path


def row_ids(clip: Clip, cuts: Sequence[Cut]) -> list[str]:
    """The clip's id, then only what tells a row from the clip's others: window and channel."""
    name = clip_id(clip)
    if len(cuts) == 1:
        return [name]
    channels = max(cuts[-1].channel + 1, 1)
    return [
        name
        + (f"#w{row // channels}" if len(cuts) > channels else "")
        + (f"#c{cut.channel}" * (channels > 1))
        for row, cut in enumerate(cuts)
    ]


def row_events(clip: Clip, cut: Cut, recipe: Recipe) -> np.ndarray:
    """The clip's events that fall in the row, timed from its start."""
    start, seconds = cut.start - clip.start, cut.length / recipe.features.sample_rate
    events = np.empty(0, EVENT) if clip.events is None else cut_events(clip.events, start, start + seconds)
    return fit_events(events, seconds, recipe.window_seconds, recipe.rows.padding == "repeat")


def decode_clips(path: Path, clips: Sequence[Clip], recipe: Recipe) -> Draft:
    """Write the rows of these clips. The receipt also names the damaged ones, which leave no rows."""
    decoded, damaged, slivers = [], [], []
    row, root = np.empty((1, *recipe.row_format.shape), np.float32), str(recipe.root)
    with ShardWriter(path, recipe.row_format) as writer:
        for clip in clips:
            first_row, cuts, dropped = len(writer), [], 0
            try:
                for window in cut_windows(
                    os.path.join(root, clip.path),
                    sample_rate=recipe.features.sample_rate,
                    window_samples=recipe.window_samples,
                    channels=recipe.decoded_channels,
                    start=clip.start,
                    end=clip.end,
                    choose=recipe.rows.windows,
                    padding=recipe.rows.padding,
                ):
                    for channel in range(len(window.samples)) if recipe.rows.channels == "split" else (-1,):
                        recipe.extractor(
                            window.samples[channel, None] if channel >= 0 else window.samples, row[0]
                        )
                        writer.write(row)
                        cuts.append(Cut(window.start, window.length, channel))
                    dropped += window.dropped
            except DataError as error:
                writer.truncate(first_row)
                damaged.append([clip.path, str(error)])
            else:
                decoded.append((clip, cuts))
                slivers += [dropped] * (dropped > 0)
        draft = writer.finish(_table(decoded, recipe))
    draft.receipt.update(
        method=ORIGINAL,
        damaged=damaged,
        slivers=len(slivers),
        sliver_seconds=sum(slivers) / recipe.features.sample_rate,
    )
    return draft


def _table(decoded: Sequence[tuple[Clip, list[Cut]]], recipe: Recipe) -> RowTable:
    clips = [clip for clip, cuts in decoded for _ in cuts]
    cuts = [cut for _, own in decoded for cut in own]
    events = None
    if recipe.has_events:
        each = [row_events(clip, cut, recipe) for clip, cut in zip(clips, cuts, strict=True)]
        events, labels = Ragged.from_arrays(each, EVENT), Ragged.from_numbers(list(map(labels_of, each)))
    else:
        numbers = {name: number for number, name in enumerate(recipe.classes)}
        labels = Ragged.from_numbers([[numbers[name] for name in clip.labels] for clip in clips])
    columns = {
        "id": text_column(name for clip, own in decoded for name in row_ids(clip, own)),
        "label": labels.first().astype(np.int64),
        "method": np.full(len(clips), ORIGINAL, object),
        "parents": np.full((len(clips), 2), "", object),
        "path": text_column(clip.path for clip in clips),
        "group": text_column(clip.group or clip.path for clip in clips),
        "channel": np.array([cut.channel for cut in cuts], np.int16),
        "start": np.array([cut.start for cut in cuts], np.float64),
        "duration": np.array([cut.length for cut in cuts], np.float64) / recipe.features.sample_rate,
        "valid_frames": np.array([recipe.valid_frames(cut.length) for cut in cuts], np.int32),
    }
    for position, name in enumerate(recipe.column_names):
        columns[own_column(name)] = text_column(clip.columns[position] for clip in clips)
    return RowTable(columns, labels, events)
