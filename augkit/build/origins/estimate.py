"""The rows that clips will give, if their headers are right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from augkit import limits
from augkit.audio.windows import SLIVER
from augkit.augmentation.randomness import keys_of
from augkit.build.origins.origin import Outline
from augkit.build.recipe import Recipe
from augkit.build.tasks.originals import Cut, clip_id, row_events, row_ids
from augkit.errors import UsageError
from augkit.events import labels_of
from augkit.planning.rows import Rows
from augkit.ragged import Ragged
from augkit.sources.catalog import Clip


class Estimate(NamedTuple):
    outline: Outline
    #: For each clip: how many rows it gives, and a number for its combination of given splits.
    row_counts: np.ndarray
    given: np.ndarray


def estimate_rows(
    clips: Sequence[Clip], seconds: np.ndarray, channels: np.ndarray, recipe: Recipe
) -> Estimate:
    """`seconds` and `channels` are those of each clip."""
    rate, size = recipe.features.sample_rate, recipe.window_samples
    samples = np.maximum(np.round(seconds * rate), 1).astype(np.int64)
    windows = np.maximum(samples // size + (samples % size >= SLIVER * size), 1)
    windows = windows if recipe.rows.windows == "tile" else np.ones_like(windows)
    apart = channels * (recipe.rows.channels == "split")
    counts = windows * np.maximum(apart, 1)
    if counts.sum() > limits.MAX_ROWS:
        raise UsageError(
            f"windows of {recipe.window_seconds:g} s give {counts.sum():,} rows, and a set holds at most "
            f"{limits.MAX_ROWS:,}; raise --duration, or pass --windows first"
        )

    def cuts(chosen: np.ndarray) -> Iterator[tuple[Clip, list[Cut]]]:
        for index in chosen:
            clip, length, parts = clips[index], int(samples[index]), range(apart[index]) or (-1,)
            firsts = (max(min(window * size, length - size), 0) for window in range(windows[index]))
            yield (
                clip,
                [
                    Cut(clip.start + first / rate, min(length, size), part)
                    for first in firsts
                    for part in parts
                ],
            )

    of_row = np.repeat(np.arange(len(clips)), counts)
    if recipe.has_events:
        every_cut = ((clip, cut) for clip, own in cuts(np.arange(len(clips))) for cut in own)
        labels = Ragged.from_numbers([labels_of(row_events(clip, cut, recipe)) for clip, cut in every_cut])
    else:
        numbers = {name: number for number, name in enumerate(recipe.classes)}
        numbered = {names: [numbers[name] for name in names] for names in {clip.labels for clip in clips}}
        labels = Ragged.from_numbers([numbered[clip.labels] for clip in clips]).take(of_row)

    recordings = keys_of(clip.path for clip in clips)[of_row]
    groups = keys_of(clip.group or clip.path for clip in clips)[of_row]
    keys, several = keys_of(map(clip_id, clips))[of_row], counts > 1
    keys[several[of_row]] = keys_of(
        name for clip, own in cuts(np.flatnonzero(several)) for name in row_ids(clip, own)
    )

    combinations: dict[tuple[str, ...], int] = {}
    given = np.array([combinations.setdefault(clip.splits, len(combinations)) for clip in clips])
    splits = {
        name: np.array([name in own for own in combinations])[given][of_row]
        for name in dict.fromkeys(name for own in combinations for name in own)
    }
    rows = Rows(recipe.classes, labels, keys, recordings, groups, keys)
    outline = Outline(
        rows, splits, np.minimum(seconds, recipe.window_seconds)[of_row], np.zeros(len(rows), bool)
    )
    return Estimate(outline, counts, given)
