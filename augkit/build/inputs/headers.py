"""Reads every file's header, and from those settles the window and the channels."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from augkit.audio.embedded import container_of
from augkit.audio.header import read_header
from augkit.build.executors.executor import Executor
from augkit.build.folder.record import FILE, Inputs, stamp
from augkit.errors import DataError, counted

_FILES_PER_TASK = 500


def read_headers(
    root: Path, paths: list[str], known: Inputs, executor: Executor
) -> tuple[np.ndarray, list[tuple[str, str]]]:
    """A `FILE` for each path, and (path, reason) for the damaged. Those that are `known` stay closed."""
    files, damaged = known.of(paths)[0], list[tuple[str, str]]()
    shares = [slice(first, first + _FILES_PER_TASK) for first in range(0, len(paths), _FILES_PER_TASK)]

    def task(number: int) -> partial:
        return partial(_read_some, str(root), paths[shares[number]], files[shares[number]])

    for number, (found, reasons) in executor.run(
        "Reading headers", task, [len(files[own]) for own in shares]
    ):
        files[shares[number]] = found
        damaged += reasons
    return files, damaged


def _read_some(
    root: str, paths: Sequence[str], known: np.ndarray
) -> tuple[np.ndarray, list[tuple[str, str]]]:
    files, damaged = [], []
    for path, before in zip(paths, known.tolist(), strict=True):
        file, now, header = os.path.join(root, path), (0, 0, 0, 0), (0, 0, 0.0)
        try:
            status = os.stat(container_of(file))
            now = stamp(status)
            header = before[4:7] if before[:4] == now and before[5] else read_header(file, status)
        except DataError as error:
            damaged.append((path, str(error)))
        except OSError as error:
            damaged.append((path, f"cannot be read ({error.strerror})"))
        files.append((*now, *header, 0))
    return np.array(files, FILE), damaged


def require_same_files(root: Path, paths: list[str], inputs: Inputs) -> None:
    """Raise `DataError` if one of these files has been replaced since its header was read."""
    for path, before in zip(paths, inputs.of(paths)[0].tolist(), strict=True):
        if stamp(os.stat(container_of(root / path)))[:3] != before[:3]:
            raise DataError(
                f"{root / path} changed during the run, so its new rows may not match its real ones; "
                "run the command again"
            )


def default_duration(seconds: np.ndarray) -> float:
    """The longest clip; the 95th percentile if the longest is over twice that; 10 s if over 30 s."""
    longest, usual = float(seconds.max()), float(np.percentile(seconds, 95))
    duration = usual if longest > 2 * usual else longest
    return 10.0 if duration > 30 else duration


def settle_channels(counts: np.ndarray, choice: str) -> tuple[str, int, dict[int, str]]:
    """The choice to use, the channels of a row, and why files with some channel counts cannot be used."""
    tally = Counter(counts[counts > 0].tolist())
    if choice in ("mean", "split"):
        return choice, 1, {}
    if choice != "keep":
        picked = [int(number) for number in choice.split(",")]
        rule = f"but --channels {choice} counts from 0 and needs {max(picked) + 1}; pick others"
        return (
            choice,
            len(picked),
            {count: f"has {counted(count, 'channel')} {rule}" for count in tally if count <= max(picked)},
        )
    usual = max(tally, key=lambda count: (tally[1] + tally[2] if count <= 2 else tally[count], count))
    fitting = {1, 2} & tally.keys() if usual <= 2 else {usual}
    agreeing = sum(tally[count] for count in fitting)
    others = f"the other {agreeing:,} files have {' or '.join(map(str, sorted(fitting)))}"
    unfit = {
        count: f"has {counted(count, 'channel')} but {others}; pass --channels mean"
        for count in tally.keys() - fitting
    }
    return ("mean", 1, unfit) if len(fitting) > 1 else ("keep", usual, unfit)
