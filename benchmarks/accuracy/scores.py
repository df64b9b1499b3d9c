"""The files of scores: one line for each trained model, so that an interrupted benchmark carries on."""

import csv
from pathlib import Path

import numpy as np
from filelock import FileLock
from sklearn.metrics import f1_score

FOLDER = Path(__file__).with_name("scores")


def macro_f1(labels: np.ndarray, predicted: np.ndarray) -> str:
    return f"{100 * f1_score(labels, predicted, labels=np.unique(labels), average='macro'):.2f}"


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines() if path.exists() else []))


def has(path: Path, **wanted: object) -> bool:
    """Whether a line has these values."""
    return any(all(row[name] == str(value) for name, value in wanted.items()) for row in read(path))


def append(path: Path, **row: object) -> None:
    with FileLock(f"{path}.lock"), path.open("a", newline="") as file:
        lines = [row.values()] if file.tell() else [row.keys(), row.values()]
        csv.writer(file, lineterminator="\n").writerows(lines)


def markdown(lines: list[list]) -> str:
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
