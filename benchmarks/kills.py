"""Stop a job at random moments, resume it, and compare its shards with an undisturbed run's. Linux only.

Usage: python benchmarks/kills.py [--runs 50]
"""

import argparse
import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

OPTIONS = "--target 150 --cap 150 --folds 2 --duration 2 --workers 2 -m rayleigh -m mix-shuffle -m gain"


def write_source(folder, rng):
    for name, clips in (("common", 120), ("middling", 30), ("rare", 6)):
        (folder / name).mkdir(parents=True)
        for clip in range(clips):
            samples = rng.normal(0, 0.1, (rng.integers(8000, 120000), 2))
            soundfile.write(folder / name / f"{clip}.flac", samples, 16000)
    # Identical audio is found only after decoding, so the job has to regroup rows too.
    shutil.copy(folder / "common" / "0.flac", folder / "common" / "again.flac")


def start(source, out):
    command = [sys.executable, "-m", "augkit", "balance", source, "-o", out, *OPTIONS.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A shell ignores Ctrl-C for what it runs in the background, and the command would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, start_new_session=True, preexec_fn=heed_ctrl_c, **quiet)
    while not any(out.glob("shards-*")) and process.poll() is None:  # Before that, there is nothing to lose.
        time.sleep(0.001)
    return process


def kill_a_worker(process):
    workers = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None:
        if pids := workers.read_text().split():
            return os.kill(int(pids[0]), signal.SIGKILL)
        time.sleep(0.001)


STOPS = {
    "SIGKILL to the command": lambda process: process.kill(),
    "SIGKILL to a worker": kill_a_worker,
    "SIGKILL to all": lambda process: os.killpg(process.pid, signal.SIGKILL),
    "Ctrl-C": lambda process: os.killpg(process.pid, signal.SIGINT),
}


def contents(out):
    """The splits, and a digest of every shard and leftover in the folder."""
    digests = {file.name: hashlib.sha256(file.read_bytes()).digest() for file in out.rglob("*.h5*")}
    return json.loads((out / "manifest.json").read_text())["splits"], digests


def undisturbed(source, out):
    """What the job makes, and for how many seconds it writes."""
    process, began = start(source, out), time.monotonic()
    while not (out / "manifest.json").exists() and process.poll() is None:
        time.sleep(0.001)
    seconds = time.monotonic() - began
    process.wait()
    made = contents(out)
    shutil.rmtree(out)
    return made, seconds


def main(runs, scratch):
    rng, source, out = np.random.default_rng(0), scratch / "audio", scratch / "out"
    write_source(source, rng)
    undisturbed(source, out)  # The first run may have to compile.
    expected, seconds = undisturbed(source, out)
    stopped, same = Counter(), Counter()
    for _ in range(20 * runs):  # Most stops come in time.
        if stopped.total() == runs:
            break
        how = list(STOPS)[stopped.total() % len(STOPS)]
        process = start(source, out)
        time.sleep(rng.uniform(0, seconds))
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            STOPS[how](process)
        process.wait()
        if not (out / "manifest.json").exists():  # A stop that came too late does not count.
            stopped[how] += 1
            same[how] += start(source, out).wait() == 0 and contents(out) == expected
        shutil.rmtree(out)
    for how, count in stopped.items():
        print(f"{how}: {same[how]} of {count} resumed to the same {len(expected[1])} shards, byte for byte")
    return same.total() == runs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(parser.parse_args().runs, Path(folder)) else 1)
