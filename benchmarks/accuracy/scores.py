"""The files of scores: one line for each trained model, so that an interrupted benchmark carries on."""

import csv
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import numpy as np
from filelock import FileLock
from sklearn.metrics import f1_score

from .intervals import Gain, mean_gain

FOLDER = Path(__file__).with_name("scores")
CONTROL = "copy"


def macro_f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    return 100 * f1_score(labels, predicted, labels=np.unique(labels), average="macro")


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines() if path.exists() else []))


def append(path: Path, task: str, run: int, variant: str, model: str, points: dict[str, float]) -> None:
    row = {"task": task, "run": run, "variant": variant, "model": model}
    row |= {measure: f"{value:.2f}" for measure, value in points.items()}
    with FileLock(f"{path}.lock"), path.open("a", newline="") as file:
        lines = [row.values()] if file.tell() else [row.keys(), row.values()]
        csv.writer(file, lineterminator="\n").writerows(lines)


class Scores:
    """One measure of a file. `test_set(task, run)` numbers the clips that a run held out."""

    def __init__(self, path: Path, measure: str, test_set: Callable[[str, int], int]) -> None:
        self.of: dict[str, dict[tuple[str, int, str], float]] = {}
        self._test_set = test_set
        for row in read(path):
            runs = self.of.setdefault(row["variant"], {})
            runs[row["task"], int(row["run"]), row["model"]] = float(row[measure])

    def level(self, variant: str, tasks: Collection[str] = (), models: Collection[str] = ()) -> float:
        """The mean score. No tasks, or no models, means all of them."""
        return float(np.mean([self.of[variant][key] for key in _among(self.of[variant], tasks, models)]))

    def gain(
        self, variant: str, tasks: Collection[str] = (), models: Collection[str] = (), over: str = CONTROL
    ) -> Gain:
        """The paired gain, over the runs that both variants have."""
        own, other = self.of[variant], self.of[over]
        return mean_gain(
            (task, self._test_set(task, run), own[task, run, model] - other[task, run, model])
            for task, run, model in _among(own.keys() & other.keys(), tasks, models)
        )


def _among(keys: Iterable[tuple[str, int, str]], tasks: Collection[str], models: Collection[str]) -> list:
    return [key for key in keys if key[0] in (tasks or key) and key[2] in (models or key)]


def markdown(titles: list[str], rows: Iterable[list]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
