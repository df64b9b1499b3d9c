"""Counts a planned set's rows, and says what the user should know about them."""

from collections.abc import Sequence

import numpy as np

from augkit.build.rows import RealRows
from augkit.build.stages.plan import JobPlan
from augkit.build.stages.write import WrittenShard
from augkit.errors import counted, some
from augkit.notices import Notice
from augkit.store.manifest import SplitCounts
from augkit.store.recipe import Recipe

#: A gap between two classes' shares of padding from which a model could tell them apart.
_TELLING_PADDING = 0.25


def count_rows(
    real: RealRows, plan: JobPlan, shards: Sequence[WrittenShard], recipe: Recipe
) -> dict[str, SplitCounts]:
    """For each split its totals, and lists with one entry a class."""
    rows, width, counts = plan.rows, len(recipe.classes), dict[str, SplitCounts]()
    recordings = np.unique(rows.recordings, return_inverse=True)[1]
    padding = _padding(real, recipe)
    for split, mask in plan.splits.items():
        members = np.flatnonzero(mask)
        labels = rows.labels.take(members)
        holders, sizes = members[labels.owners], np.bincount(labels.values, minlength=width)
        parents = plan.new[split].parents[:, 0] if split in plan.new else np.empty(0, int)
        sources, of_holder = np.unique(
            labels.values * np.int64(len(rows)) + recordings[holders], return_inverse=True
        )
        classes, most_reuse = sources // len(rows), np.zeros(width, np.int64)
        children = np.bincount(of_holder, np.bincount(parents, minlength=len(rows))[holders])
        np.maximum.at(most_reuse, classes, children.astype(np.int64))
        # Moving events can take a class out of a row, so the shards have the last word.
        new = np.zeros(width, int) + (0 if shards else plan.new_counts.get(split, 0))
        for shard in shards:
            for label, made in shard.receipt.get("class_rows", ()) if split in shard.splits else ():
                new[label] += made
        shares = np.bincount(labels.values, padding[holders], width) / np.maximum(sizes, 1)
        counts[split] = {
            "real": len(members),
            "new": len(parents),
            "silent": int(np.count_nonzero(real.table["silent"][members])),
            "classes": {
                "real": sizes.tolist(),
                "new": new.tolist(),
                "recordings": np.bincount(classes, minlength=width).tolist(),
                "most_reuse": most_reuse.tolist(),
                "padding": shares.round(4).tolist(),
            },
        }
    return counts


def audio_notices(real: RealRows, shards: Sequence[WrittenShard], recipe: Recipe) -> list[str]:
    notices: list[str] = []
    if skipped := sorted({path for path, _ in real.damaged}):
        text = f"skipped {counted(len(skipped), 'file')}, with reasons in the manifest: {some(skipped)}"
        notices.append(Notice(text, "skipped"))
    if silent := np.count_nonzero(real.table["silent"]):
        text = f"{silent:,} of {len(real):,} real rows are silent (under -100 dB); check their audio"
        notices.append(Notice(text, "silent"))
    if lowered := sum(shard.receipt.get("turned_down", 0) for shard in shards):
        notices.append(
            f"turned down {counted(lowered, 'row')} that int16 would have clipped; see their peak_gain"
        )
    if empty := recipe.extractor.empty_bands:
        text = f"{empty} mel bands hold no FFT bin and stay at the floor; lower --n-mels or raise --n-fft"
        notices.append(Notice(text, "empty-bands"))
    return notices + _padding_notice(real, recipe)


def _padding(real: RealRows, recipe: Recipe) -> np.ndarray:
    """Each row's share of zero padding."""
    seconds, of_row = np.unique(real.table["duration"], return_inverse=True)
    lengths, size = (
        np.round(seconds * recipe.features.sample_rate).astype(int).tolist(),
        recipe.window_samples,
    )
    return np.array([1 - recipe.rows.filled(length, size) / size for length in lengths])[of_row]


def _padding_notice(real: RealRows, recipe: Recipe) -> list[str]:
    labels, classes = real.table.labels, recipe.classes
    sizes = np.bincount(labels.values)
    present = np.flatnonzero(sizes)
    shares = np.bincount(labels.values, _padding(real, recipe)[labels.owners])[present] / sizes[present]
    if not present.size or np.ptp(shares) < _TELLING_PADDING:
        return []
    most, least = shares.argmax(), shares.argmin()
    text = (
        f"padding is {shares[most]:.0%} of {classes[present[most]]} but {abs(shares[least]):.0%} of "
        f"{classes[present[least]]}, which a model can learn instead of the sound; consider --padding repeat"
    )
    return [Notice(text, "padding")]
