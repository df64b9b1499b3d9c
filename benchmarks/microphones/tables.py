"""Reads the scores file and lays it out as Markdown tables."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..accuracy.intervals import Gain, mean_gain
from .scenes import CONDITIONS, SECONDS, UNSEEN, held_out_fold
from .variants import CONTROL

AVERAGES = ("macro", "micro", "weighted")
MEASURES = [f"{average} {condition}" for average in AVERAGES for condition in CONDITIONS]
COLUMNS = ["half", "model", "steps", "sounds", "run", "variant", *MEASURES]

#: variant -> (sounds, run, held-out fold) -> measure -> F1 in points
Scores = dict[str, dict[tuple[str, int, int], dict[str, float]]]


def read_scores(path: Path, half: str, model: str, steps: int) -> Scores:
    scores: Scores = defaultdict(dict)
    for row in csv.DictReader(path.read_text().splitlines() if path.exists() else []):
        if (row["half"], row["model"], int(row["steps"])) == (half, model, steps):
            points = {measure: float(row[measure]) for measure in MEASURES}
            for average in AVERAGES:
                points[f"{average} unseen"] = np.mean([points[f"{average} {name}"] for name in UNSEEN])
            sounds, run = row["sounds"], int(row["run"])
            scores[row["variant"]][sounds, run, held_out_fold(sounds, half, run)] = points
    return scores


def gain(scores: Scores, variant: str, measure: str, sounds: str | None, over: str) -> Gain:
    """Over the runs that both variants have, on one data set or on both."""
    own, other = scores[variant], scores[over]
    return mean_gain(
        (run[0], run[2], own[run][measure] - other[run][measure])
        for run in own.keys() & other.keys()
        if sounds in (None, run[0])
    )


def table(scores: Scores, variants: list[str], over: str = CONTROL) -> str:
    """Each variant's gain with its 95% interval, under the scores of the variant that it is compared with."""
    columns = {"Unseen": ("macro unseen", None), "Known": ("macro known", None)}
    for sounds in SECONDS:
        columns |= {f"{sounds} {name}": (f"macro {name}", sounds) for name in ("unseen", "known")}
    columns |= {name.title(): (f"macro {name}", None) for name in UNSEEN}
    columns |= {f"Unseen, {average}": (f"{average} unseen", None) for average in AVERAGES[1:]}
    control = {
        title: [points[measure] for run, points in scores[over].items() if sounds in (None, run[0])]
        for title, (measure, sounds) in columns.items()
    }
    columns = {title: column for title, column in columns.items() if control[title]}

    levels = [f"{np.mean(control[title]):.1f}" for title in columns]
    rows = [["Variant", "Runs", *columns], ["---"] * (len(columns) + 2), [over, len(scores[over]), *levels]]
    for variant in variants:
        gains = [gain(scores, variant, *column, over) for column in columns.values()]
        rows.append([variant, len(scores[variant].keys() & scores[over].keys()), *gains])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
