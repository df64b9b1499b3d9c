"""Reads every file's header, and from those settles the window and the channels."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from augkit.audio.header import read_header
from augkit.build.running.workers import Progress, Runner
from augkit.errors import DataError, counted

#: A damaged file has no channels.
FILE = np.dtype([("bytes", "i8"), ("modified", "i8"), ("channels", "i4"), ("seconds", "f8")])
_FILES_PER_TASK = 500


def survey_files(
    root: Path, paths: Sequence[str], run: Runner, progress: Progress
) -> tuple[np.ndarray, dict[str, str]]:
    """A `FILE` record for each path, and the reason for each damaged one."""
    files, damaged, done = np.zeros(len(paths), FILE), dict[str, str](), 0

    def task(number: int) -> partial:
        return partial(
            _read_headers, str(root), paths[number * _FILES_PER_TASK : (number + 1) * _FILES_PER_TASK]
        )

    for number, (records, reasons) in run(task, math.ceil(len(paths) / _FILES_PER_TASK)):
        files[number * _FILES_PER_TASK :][: len(records)] = records
        damaged |= reasons
        progress("Reading headers", done := done + len(records), len(paths))
    return files, damaged


def _read_headers(root: str, paths: Sequence[str]) -> tuple[np.ndarray, dict[str, str]]:
    records, damaged = [], {}
    for path in paths:
        file, stamp, channels, seconds = os.path.join(root, path), (0, 0), 0, 0.0
        try:
            status = os.stat(file)
            stamp = status.st_size, status.st_mtime_ns
            _, channels, seconds = read_header(file, status)
        except (DataError, OSError) as error:
            damaged[path] = f"cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
        records.append((*stamp, channels, seconds))
    return np.array(records, FILE), damaged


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
