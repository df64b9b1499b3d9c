"""Rows per class, as a table's lines and as a plot."""

import os
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from augkit.errors import UsageError
from augkit.planning.rows import role_of, sibling
from augkit.report.figures import FONT_POINTS, NEW_COLOUR, REAL_COLOUR, Plot, verbatim
from augkit.report.sample import Sample
from augkit.store.manifest import Manifest

#: Above this many classes, a plot ranks them without naming them.
MOST_NAMED = 40


class ClassCount(NamedTuple):
    name: str
    real: int
    new: int
    #: The audio files that the real rows come from, and the most new rows made from one of them.
    recordings: int
    most_reuse: int
    padding: float
    #: The real rows in each held-out split of the same fold.
    held_out: list[int]


def plot_counts(path: str | os.PathLike, *, split: str | None = None) -> Plot:
    """Draw the real and new rows of each class, the largest class first.

    `split` is the first training split by default. Returns a `matplotlib.figure.Figure`.
    """
    sample = Sample(path, split)
    if not sample.manifest["classes"]:
        raise UsageError(f"{path} has no labels, so there are no classes to count; try plot_examples")
    return draw_counts(class_counts(sample.manifest, sample.split))


def held_out_splits(manifest: Manifest, split: str) -> list[str]:
    """The val and test splits that go with a training split."""
    roles = ("val", "test") if role_of(split) == "train" else ()
    return [name for role in roles if (name := sibling(split, role)) in manifest["counts"]]


def class_counts(manifest: Manifest, split: str) -> list[ClassCount]:
    """A split's classes, from the most real rows to the fewest."""
    own = manifest["counts"][split]["classes"]
    held_out = [manifest["counts"][name]["classes"]["real"] for name in held_out_splits(manifest, split)]
    columns = [own[key] for key in ("real", "new", "recordings", "most_reuse", "padding")]
    lines = [
        ClassCount._make([name, *(column[label] for column in columns), [rows[label] for rows in held_out]])
        for label, name in enumerate(manifest["classes"])
    ]
    return sorted(lines, key=lambda line: -line.real)


def draw_counts(lines: list[ClassCount], width_inches: float = 7.0) -> Plot:
    real, new = np.array([line.real for line in lines]), np.array([line.new for line in lines])
    named, ranks = len(lines) <= MOST_NAMED, np.arange(len(lines))
    figure = Plot(figsize=(width_inches, 1 + 0.22 * len(lines) if named else 2.2), layout="constrained")
    axes = figure.add_subplot()
    if named:
        axes.barh(ranks, real, color=REAL_COLOUR, label="real")
        axes.barh(ranks, new, left=real, color=NEW_COLOUR, label="new")
        names = [verbatim(line.name, 36) for line in lines]
        axes.set_yticks(ranks, [name for name, _ in names], parse_math=False, usetex=False)
        for label, (_, keywords) in zip(axes.get_yticklabels(), names, strict=True):
            label.set(**keywords)
        axes.set_ylim(len(lines) - 0.4, -0.6)
    else:
        edges = np.arange(len(lines) + 1) + 0.5
        axes.stairs(real, edges, fill=True, color=REAL_COLOUR, label="real")
        axes.stairs(real + new, edges, baseline=real, fill=True, color=NEW_COLOUR, label="new")
        axes.set_xlabel("Classes, from the most real rows to the fewest", fontsize=FONT_POINTS)
        axes.set_xlim(edges[0], edges[-1])
        axes.set_ylim(bottom=0)
    counted = axes.xaxis if named else axes.yaxis
    counted.set_label_text("Rows", fontsize=FONT_POINTS)
    counted.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5]))
    counted.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=FONT_POINTS, frameon=False)
    axes.tick_params(labelsize=FONT_POINTS, length=2, pad=2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_linewidth(0.4)
    return figure
