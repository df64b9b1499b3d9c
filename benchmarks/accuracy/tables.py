"""Print the tables of docs/results.md and draw its plot: python -m benchmarks.accuracy.tables"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .models import MODELS
from .scores import CONTROL, FOLDER, Scores, markdown
from .tasks import REPORT, SECONDS, TUNING, held_out_fold

#: The synthetic task is a check for harm, and stays out of the means.
REAL = [task for task in SECONDS if task != "notes"]
PLOTTED = {"auto": "C3", "audiomentations": "C0", "rayleigh": "0.55"}


def ranked(f1: Scores) -> list[str]:
    """The variants that were run on every task, best first."""
    names = [name for name, runs in f1.of.items() if {task for task, *_ in runs} >= set(SECONDS)]
    return sorted(set(names) - {CONTROL}, key=lambda name: -f1.gain(name, REAL).mean)


def overview(f1: Scores) -> str:
    rows = []
    for name in ranked(f1):
        worst, task = min((f1.gain(name, [task]).mean, task) for task in SECONDS)
        gains = [f1.gain(name, tasks) for tasks in (REAL, REPORT, TUNING.keys() & REAL)]
        rows.append([name, *gains, f"{worst:+.1f} ({task})"])
    return markdown(
        ["Method", "All eight tasks", "Four report tasks", "Four tuning tasks", "Worst task"], rows
    )


def by_model(f1: Scores) -> str:
    rows = []
    for name in ranked(f1):
        lead = "" if name == "auto" else f1.gain("auto", REAL, over=name)
        rows.append([name, *(f1.gain(name, REAL, [model]) for model in MODELS), lead])
    return markdown(["Method", *MODELS, "Lead of auto"], rows)


def by_task(f1: Scores) -> str:
    rows = (
        [
            task,
            f"{f1.level(CONTROL, [task]):.1f}",
            *(f1.gain("auto", [task], own) for own in (MODELS, *zip(MODELS))),
        ]
        for task in (*REPORT, *TUNING)
    )
    return markdown(["Task", "F1 of copies", "All models", *MODELS], rows)


def plot(f1: Scores, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    tasks = [*REPORT, *TUNING]
    for offset, (name, colour) in zip((-0.27, 0, 0.27), PLOTTED.items(), strict=True):
        means = [f1.gain(name, [task]).mean for task in tasks]
        bars = axes.bar(np.arange(len(tasks)) + offset, means, 0.27, color=colour, label=name)
        axes.bar_label(bars, [f"{round(mean):+d}" if round(mean) else "0" for mean in means], fontsize=8)
    axes.axhline(0, color="black", lw=0.8)
    axes.axvline(len(REPORT) - 0.5, color="0.7", ls=":")
    for middle, text in ((len(REPORT) - 1, "Report tasks"), (len(REPORT) + len(tasks) - 1, "Tuning tasks")):
        axes.text(middle / 2, 1.02, text, ha="center", transform=axes.get_xaxis_transform())
    axes.set(xticks=range(len(tasks)), xticklabels=tasks, ylabel="Macro F1 over plain copies, points")
    axes.margins(x=0.01, y=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=FOLDER / "accuracy.csv")
    parser.add_argument("--figure", type=Path, default="accuracy.png")
    options = parser.parse_args()
    f1 = Scores(options.scores, "f1", held_out_fold)
    print(overview(f1), by_model(f1), by_task(f1), sep="\n\n")
    repeats = Scores(FOLDER / "repeats.csv", "f1", held_out_fold)
    print(f"\nauto on fsdd with the 1-D model, in repeats.csv: {repeats.gain('auto', ['fsdd'])}")
    plot(f1, options.figure)


if __name__ == "__main__":
    main()
