"""A job's record of its settings and input files, and how two records differ."""

import json
import os
from collections import Counter
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_64

from augkit.audio.files import name_of
from augkit.errors import some
from augkit.store.output import write_whole
from augkit.store.writer import whole_file

RECORD_FILES = _INPUTS, _FIRST_INPUTS, SETTINGS = "inputs.npy", "inputs.txt", "job.json"
VERSION = "augkit's version"
#: One input: its `stamp`, its header (no channels if it is damaged), and a digest of its clips' labels.
FILE = np.dtype(
    [
        *(("bytes", "<i8"), ("modified", "<i8"), ("inode", "<u8"), ("changed", "<i8")),
        *(("sample_rate", "<i4"), ("channels", "<i4"), ("seconds", "<f8"), ("labels", "<u8")),
    ]
)


def stamp(status: os.stat_result) -> tuple[int, int, int, int]:
    """Programs can copy a size and a modification time, but not the inode and the time of the last change."""
    return status.st_size, status.st_mtime_ns, status.st_ino % 2**64, status.st_ctime_ns


class Changes(NamedTuple):
    """The paths of the inputs that differ between two jobs."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    relabelled: list[str]
    #: These have their old size and modification time, but may have been written to.
    touched: list[str]
    #: The new path of each file that certainly holds its old audio, by its old path.
    same_audio: dict[str, str]

    def phrases(self) -> list[str]:
        titles = "new files", "files gone", "changed files", "changed labels or groups"
        return [f"{title}: {some(paths)}" for title, paths in zip(titles, self[:4], strict=True) if paths]


class Inputs(NamedTuple):
    paths: list[str]
    #: A `FILE` for each path.
    files: np.ndarray

    def of(self, paths: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The `FILE` of each of these paths, or zeros; and the mask of those that have one."""
        numbers = {path: number for number, path in enumerate(self.paths)}
        found = np.array([numbers.get(path, -1) for path in paths], np.int64)
        return np.append(self.files, np.zeros(1, FILE))[found], found >= 0

    def since(self, earlier: Self) -> Changes:
        now, (then, known) = self.files, earlier.of(self.paths)
        alike = known & (now["bytes"] == then["bytes"]) & (now["modified"] == then["modified"])
        untouched = np.where(
            then["inode"] > 0,
            (now["inode"] == then["inode"]) & (now["changed"] == then["changed"]),
            now["changed"] <= then["changed"],
        )
        masks = ~known, known & ~alike, known & (now["labels"] != then["labels"]), alike & ~untouched
        added, changed, relabelled, touched = (list(compress(self.paths, mask)) for mask in masks)
        gone = ~self.of(earlier.paths)[1]
        removed = list(compress(earlier.paths, gone))
        same_audio = {path: path for path in compress(self.paths, alike & untouched)}
        if added and removed:  # A clip is relabelled by moving it to another folder.
            marks = ["bytes", "modified", "inode"][: 2 + earlier.files["inode"].any()]
            old, new = _by_marks(removed, earlier.files[gone][marks]), _by_marks(added, now[~known][marks])
            same_audio |= {old[key]: new[key] for key in old.keys() & new.keys()}
        return Changes(added, removed, changed, relabelled, touched, same_audio)


def _by_marks(paths: list[str], marks: np.ndarray) -> dict[tuple, str]:
    keys = list(zip(map(name_of, paths), marks.tolist(), strict=True))
    counts = Counter(keys)
    return {key: path for key, path in zip(keys, paths, strict=True) if counts[key] == 1}


class JobRecord(NamedTuple):
    """Everything that decides a set's rows."""

    #: Plain JSON values, under the names that the user knows.
    settings: dict[str, Any]
    inputs: Inputs

    def fingerprint(self, base: str) -> str:
        """Names the job. `base` describes the job that it updates, or is empty."""
        digest = xxh3_64(json.dumps([base, self.settings, self.inputs.paths]).encode())
        digest.update(self.inputs.files.tobytes())
        return digest.hexdigest()[:12]

    def other_settings(self, earlier: Self) -> list[str]:
        then, now = earlier.settings, self.settings
        return [
            f"{name} was {_shown(then.get(name))} and is now {_shown(now.get(name))}"
            for name in then | now
            if then.get(name) != now.get(name) and (name in then or now[name] is not False)
        ]

    def write(self, folder: Path) -> None:
        write_whole(folder / SETTINGS, [json.dumps(self.settings, indent=1)])
        with whole_file(folder / _INPUTS) as draft, open(draft, "wb") as file:
            np.save(file, np.frombuffer(json.dumps(self.inputs.paths).encode(), np.uint8))
            np.save(file, self.inputs.files)

    @classmethod
    def read(cls, folder: Path) -> JobRecord:
        """The record in a job's folder. One that is lost or damaged is empty."""
        with suppress(OSError, ValueError, EOFError):
            settings = json.loads((folder / SETTINGS).read_bytes())
            if not (folder / _INPUTS).exists():
                return cls(settings, _first_release_inputs(folder / _FIRST_INPUTS))
            with open(folder / _INPUTS, "rb") as file:
                return cls(settings, Inputs(json.loads(np.load(file).tobytes()), np.load(file)))
        return NO_RECORD


NO_RECORD = JobRecord({}, Inputs([], np.zeros(0, FILE)))


def _first_release_inputs(path: Path) -> Inputs:
    """0.1.0 wrote a line for each clip, without inodes. Files older than the list count as untouched."""
    files, written = dict[str, tuple](), path.stat().st_mtime_ns
    for line in path.read_text("utf-8").splitlines():
        name, state, labels = line.split("\t")
        size, modified = map(int, state.split()) if " " in state else (0, 0)
        digest = (int(labels, 16) if len(labels) == 16 else 0) + files.get(name, (0,))[-1]
        files[name] = size, modified, 0, written, 0, 0, 0, digest % 2**64
    return Inputs(list(map(json.loads, files)), np.array(list(files.values()), FILE))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return some(list(map(str, value)))
    return "not set" if value is None else str(value)
