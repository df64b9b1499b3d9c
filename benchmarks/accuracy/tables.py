"""Print the tables of docs/results.md and draw its plot: python -m benchmarks.accuracy.tables"""

import argparse
from collections.abc import Collection
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from . import scores
from .intervals import Gain, mean_gain
from .models import MODELS
from .tasks import FOLDS, REPORT, SECONDS, TUNING
from .variants import CONTROL

#: The synthetic task is a check for harm, and stays out of the means.
REAL = [task for task in SECONDS if task != "notes"]
PLOTTED = {"auto": "C3", "audiomentations": "C0", "rayleigh": "0.55"}


class Results:
    def __init__(self, path: Path) -> None:
        self.f1: dict[str, dict[tuple[str, int, str], float]] = {}
        for row in scores.read(path):
            self.f1.setdefault(row["variant"], {})[row["task"], int(row["run"]), row["model"]] = float(
                row["f1"]
            )

    def gain(
        self,
        variant: str,
        tasks: Collection[str] = REAL,
        models: Collection[str] = MODELS,
        over: str = CONTROL,
    ) -> Gain:
        own, other = self.f1[variant], self.f1[over]
        return mean_gain(
            (task, run % FOLDS, own[task, run, model] - other[task, run, model])
            for task, run, model in own.keys() & other.keys()
            if task in tasks and model in models
        )

    def complete(self) -> list[str]:
        """The variants that were run on every task, best first."""
        names = [name for name, runs in self.f1.items() if {task for task, *_ in runs} >= set(SECONDS)]
        return sorted(set(names) - {CONTROL}, key=lambda name: -self.gain(name).mean)


def overview(results: Results) -> str:
    lines = [
        ["Method", "All eight tasks", "Four report tasks", "Four tuning tasks", "Worst task"],
        ["---"] * 5,
    ]
    for name in results.complete():
        worst, task = min((results.gain(name, [task]).mean, task) for task in SECONDS)
        gains = [results.gain(name, tasks) for tasks in (REAL, REPORT, TUNING.keys() & REAL)]
        lines.append([name, *gains, f"{worst:+.1f} ({task})"])
    return scores.markdown(lines)


def by_model(results: Results) -> str:
    lines = [["Method", *MODELS, "Lead of auto"], ["---"] * 5]
    for name in results.complete():
        gains = [results.gain(name, REAL, [model]) for model in MODELS]
        lines.append([name, *gains, "" if name == "auto" else results.gain("auto", over=name)])
    return scores.markdown(lines)


def by_task(results: Results, variant: str) -> str:
    lines = [["Task", "F1 of copies", "All models", *MODELS], ["---"] * 6]
    for task in dict.fromkeys(task for task, *_ in results.f1[variant]):
        level = np.mean([f1 for key, f1 in results.f1[CONTROL].items() if key[0] == task])
        gains = [results.gain(variant, [task], models) for models in (MODELS, *zip(MODELS))]
        lines.append([task, f"{level:.1f}", *gains])
    return scores.markdown(lines)


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    tasks = [*REPORT, *TUNING]
    for offset, (name, colour) in zip((-0.27, 0, 0.27), PLOTTED.items(), strict=True):
        means = [results.gain(name, [task]).mean for task in tasks]
        bars = axes.bar(np.arange(len(tasks)) + offset, means, 0.27, color=colour, label=name)
        axes.bar_label(bars, [f"{round(mean):+d}" if round(mean) else "0" for mean in means], fontsize=8)
    axes.axhline(0, color="black", lw=0.8)
    axes.axvline(len(REPORT) - 0.5, color="0.7", ls=":")
    for middle, text in (
        ((len(REPORT) - 1) / 2, "Report tasks"),
        ((len(REPORT) + len(tasks) - 1) / 2, "Tuning tasks"),
    ):
        axes.text(middle, 1.02, text, ha="center", transform=axes.get_xaxis_transform())
    axes.set(xticks=range(len(tasks)), xticklabels=tasks, ylabel="Macro F1 over plain copies, points")
    axes.margins(x=0.01, y=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=scores.FOLDER / "accuracy.csv")
    parser.add_argument("--figure", type=Path, default="accuracy.png")
    options = parser.parse_args()
    results = Results(options.scores)
    print(overview(results), by_model(results), sep="\n\n")
    for variant in results.f1:
        if variant.startswith("auto"):
            print(f"\n{variant}\n\n{by_task(results, variant)}")
    plot(results, options.figure)


if __name__ == "__main__":
    main()
