"""Prints the tables of docs/seld.md from the results of ablation.py.

python -m benchmarks.seld.table results.jsonl
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from augkit.evaluation.differences import crossed_interval

#: As in the paper, each detection variant is scored with one direction network, and the other way round.
USUAL_DETECTION, USUAL_DIRECTION = "mel F, T, F-T", "stft"


def read_runs(path):
    """{(detection, direction, pkr): {score: its value for each seed}}"""
    runs = defaultdict(lambda: defaultdict(list))
    for record in sorted(map(json.loads, path.read_text().splitlines()), key=lambda record: record["seed"]):
        for name, value in record.items():
            runs[record["detection"], record["direction"], record["pkr"]][name].append(value)
    return runs


def change(values, controls, digits, percent=False):
    """The mean paired difference and its 95% interval."""
    if values is controls:
        return ""
    scale = 100 / np.array(controls) if percent else 1
    # Each seed has its own test scenes, so there are no shared blocks.
    mean, low, high = crossed_interval(np.subtract(values, controls) * scale, np.empty((len(values), 0)))
    return f"{mean:+.{digits}f}{'%' * percent} ({low:+.{digits}f} to {high:+.{digits}f})"


def print_table(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(cells), "|")
    print()


def main():
    runs = read_runs(Path(sys.argv[1]))
    control = runs["mel", USUAL_DIRECTION, "none"]
    print(f"{len(control['seed'])} seeds\n")
    print_table(
        ["Detection trained on", "Error rate", "Change", "F score", "Frame recall"],
        [
            [
                detection,
                f"{np.mean(run['error_rate']):.3f}",
                change(run["error_rate"], control["error_rate"], 3),
                f"{np.mean(run['f_score']):.3f}",
                f"{np.mean(run['frame_recall']):.3f}",
            ]
            for (detection, direction, pkr), run in runs.items()
            if direction == USUAL_DIRECTION and pkr == "none"
        ],
    )
    control = runs[USUAL_DETECTION, USUAL_DIRECTION, "none"]
    print_table(
        ["Direction trained on", "PKR", "DOA error", "Change", "Without the grid", "Change"],
        [
            [direction, pkr]
            + [
                cell
                for score in ("doa_error", "exact_doa_error")
                for cell in (
                    f"{np.mean(run[score]):.1f}°",
                    change(run[score], control[score], 1, percent=True),
                )
            ]
            for (detection, direction, pkr), run in runs.items()
            if detection == USUAL_DETECTION
        ],
    )


if __name__ == "__main__":
    main()
