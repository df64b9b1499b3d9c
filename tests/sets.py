"""Builds small sources, runs the command, and reads sets back without augkit."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

from tests.miniatures import write_clip

COMMAND = [sys.executable, "-m", "augkit"]


def class_folders(folder, seconds=0.25, channels=1, **counts):
    for number, (name, count) in enumerate(counts.items()):
        for index in range(count):
            write_clip(folder / name / f"{index}.wav", seconds, channels, hz=300 * (number + 1))
    return folder


def run(*arguments, status=0, **settings):
    """Run the command in a process of its own. No outcome may show a traceback."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **settings)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def manifest_of(out):
    return json.loads(Path(out, "manifest.json").read_text())


def stored_rows(out, split="train"):
    """A split's rows by id, in stored order, each a dict of its data sets."""
    manifest, rows = manifest_of(out), {}
    for name in manifest["splits"][split]:
        with h5py.File(Path(out, name)) as shard:
            columns = {
                key: data.asstr()[:] if data.dtype.kind in "SO" else data[:]
                for key, data in shard.items()
                if isinstance(data, h5py.Dataset) and not key.startswith("event")
            }
            for row, row_id in enumerate(columns["id"]):
                assert row_id not in rows
                rows[row_id] = own = {key: values[row] for key, values in columns.items()}
                own["class"] = manifest["classes"][own["label"]] if own["label"] >= 0 else None
                own["parents"] = [parent for parent in own["parents"] if parent]
                if "events" in shard:
                    own["events"] = shard["events"][slice(*shard["event_offsets"][row : row + 2])]
    return rows


def new_rows(out, split="train"):
    return {name: row for name, row in stored_rows(out, split).items() if row["method"] != "original"}


def class_counts(out, split="train"):
    return Counter(row["class"] for row in stored_rows(out, split).values())


def assert_same_rows(first, second):
    assert manifest_of(first)["splits"].keys() == manifest_of(second)["splits"].keys()
    for split in manifest_of(first)["splits"]:
        assert_among(stored_rows(first, split), stored_rows(second, split))
        assert len(stored_rows(first, split)) == len(stored_rows(second, split))


def assert_among(some, more, tolerance=0):
    for name, row in some.items():
        assert (row["class"], row["parents"]) == (more[name]["class"], more[name]["parents"])
        np.testing.assert_allclose(row["features"], more[name]["features"], rtol=0, atol=tolerance)


def snapshot(folder):
    """Each file's size and time, to show that nothing was written."""
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files}


class Decoded:
    """Passed as a job's `progress`, it counts the rows that the job decodes."""

    rows = 0

    def __call__(self, stage, done, total):
        if stage == "Decoding":
            self.rows = total
