"""Counts a planned set's rows, and says what the user should know about them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augkit.build.origins.origin import Outline
from augkit.build.recipe import Recipe
from augkit.errors import counted, some
from augkit.notices import Notice
from augkit.planning.plan import Plan

#: A gap between two classes' shares of padding from which a model could tell them apart.
_TELLING_PADDING = 0.25


def count_rows(outline: Outline, plan: Plan, recipe: Recipe) -> dict[str, dict[str, Any]]:
    """The manifest's `counts`: for each split its totals, and lists with one entry a class."""
    rows, width, counts = outline.rows, len(recipe.classes), {}
    recordings = np.unique(rows.recordings, return_inverse=True)[1]
    padding = (1 - outline.seconds / recipe.window_seconds) * (recipe.rows.padding == "zero")
    for split, mask in plan.splits.items():
        members = np.flatnonzero(mask)
        labels = rows.labels.take(members)
        holders, real = members[labels.owners], np.bincount(labels.values, minlength=width)
        parents = plan.new[split].parents[:, 0] if split in plan.new else np.empty(0, int)
        sources, of_holder = np.unique(
            labels.values * np.int64(len(rows)) + recordings[holders], return_inverse=True
        )
        classes, most_reuse = sources // len(rows), np.zeros(width, np.int64)
        children = np.bincount(of_holder, np.bincount(parents, minlength=len(rows))[holders])
        np.maximum.at(most_reuse, classes, children.astype(np.int64))
        counts[split] = {
            "real": len(members),
            "new": len(parents),
            "silent": int(np.count_nonzero(outline.silent[members])),
            "classes": {
                "real": real.tolist(),
                "new": plan.new_counts.get(split, np.zeros(width, int)).tolist(),
                "recordings": np.bincount(classes, minlength=width).tolist(),
                "most_reuse": most_reuse.tolist(),
                "padding": (np.bincount(labels.values, padding[holders], width) / np.maximum(real, 1))
                .round(4)
                .tolist(),
            },
        }
    return counts


def audio_notices(outline: Outline, recipe: Recipe, provenance: Mapping[str, Any]) -> list[str]:
    notices: list[str] = []
    if skipped := provenance["skipped"]:
        names = some([entry["path"] for entry in skipped])
        text = f"skipped {counted(len(skipped), 'file')}, with reasons in the manifest: {names}"
        notices.append(Notice(text, "skipped"))
    if silent := np.count_nonzero(outline.silent):
        text = f"{silent:,} of {len(outline.rows):,} real rows are silent (under -100 dB); check their audio"
        notices.append(Notice(text, "silent"))
    if empty := recipe.extractor.empty_bands:
        text = f"{empty} mel bands hold no FFT bin and stay at the floor; lower --n-mels or raise --n-fft"
        notices.append(Notice(text, "empty-bands"))
    if recipe.rows.padding == "zero":
        notices += _padding_notice(outline, recipe.classes, recipe.window_seconds)
    return notices


def _padding_notice(outline: Outline, classes: Sequence[str], window: float) -> list[str]:
    labels = outline.rows.labels
    sizes = np.bincount(labels.values)
    present = np.flatnonzero(sizes)
    shares = 1 - np.bincount(labels.values, outline.seconds[labels.owners])[present] / sizes[present] / window
    if not present.size or np.ptp(shares) < _TELLING_PADDING:
        return []
    most, least = shares.argmax(), shares.argmin()
    text = (
        f"padding is {shares[most]:.0%} of {classes[present[most]]} but {abs(shares[least]):.0%} of "
        f"{classes[present[least]]}, which a model can learn instead of the sound; consider --padding repeat"
    )
    return [Notice(text, "padding")]
