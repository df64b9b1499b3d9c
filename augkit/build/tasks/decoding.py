"""The task that decodes clips into one shard of real rows."""

import math
import os
from pathlib import Path

import numpy as np

from augkit.audio.windows import cut_windows
from augkit.build.rows import CUT, row_table
from augkit.build.tasks.copying import finish_real_rows
from augkit.errors import DataError
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable
from augkit.store.writer import Draft, ShardWriter

#: A clip, or a part of a long one: the number of its first window, and its seconds in the file.
PART = np.dtype([("clip", "i8"), ("window", "i8"), ("start", "f8"), ("end", "f8")])


def decode_clips(path: Path, clips: RowTable, parts: np.ndarray, recipe: Recipe) -> Draft:
    """Write the rows of these parts, whose clips are `clips`, one each.

    The receipt also names the damaged ones, which leave no rows.
    """
    cuts, damaged, rows = list[tuple](), [], recipe.rows
    row, root = np.empty((1, *recipe.row_format.shape), np.float32), str(recipe.root)
    with ShardWriter(path, recipe.row_format) as writer:
        for clip, (name, (_, first, start, end)) in enumerate(
            zip(clips["path"], parts.tolist(), strict=True)
        ):
            first_row = len(writer)
            windows = cut_windows(
                os.path.join(root, name),
                sample_rate=recipe.features.sample_rate,
                window_samples=recipe.window_samples,
                channels=rows.decoded_channels,
                start=start,
                end=None if end == math.inf else end,
                choose=rows.windows,
                padding=rows.padding,
            )
            try:
                for number, (samples, at, length, dropped) in enumerate(windows, first):
                    for channel in range(len(samples)) if rows.channels == "split" else (-1,):
                        recipe.extractor(samples[channel, None] if channel >= 0 else samples, row[0])
                        writer.write(row)
                        cuts.append((clip, number, channel, at, length, dropped * (channel <= 0)))
            except DataError as error:
                writer.truncate(first_row)
                del cuts[first_row:]
                damaged.append([clips["id"][clip], name, str(error)])
        made = np.array(cuts, CUT)
        draft = finish_real_rows(writer, row_table(clips, made, recipe), made["dropped"])
    draft.receipt["damaged"] = damaged
    return draft
