"""Times rivals in turns, so that whatever else the machine does falls on all of them."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.speed.table import Row

AUGKIT = Path(sys.executable).with_name("augkit")
#: Output goes to memory where there is such a folder, so that no run waits for the disk behind another.
MEMORY = Path("/dev/shm") if Path("/dev/shm").is_dir() else None
#: No further turn starts once a row has taken this long.
ROW_SECONDS = 20


def race(what, ours, peers=None, floor=None, *, rounds=7, warm=True, before=None):
    """A row of median times. `before` runs ahead of each call, off the clock."""
    peers, floor = peers or {}, floor or {}
    calls = [ours, *peers.values(), *floor.values()]

    def seconds(call, count=1):
        if before:
            before()
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count

    counts = [1] * len(calls)
    if warm:
        for call in calls:
            seconds(call)
        if not before:  # Quick calls are repeated for 20 ms a turn.
            counts = [max(1, int(0.02 / seconds(call))) for call in calls]
    turns, deadline = [], time.perf_counter() + ROW_SECONDS
    while len(turns) < rounds and time.perf_counter() < deadline:
        turns.append(list(map(seconds, calls, counts, strict=True)))
    first, *others = map(statistics.median, zip(*turns, strict=True))
    peer_times, floor_times = others[: len(peers)], others[len(peers) :]
    return Row(
        what, first, dict(zip(peers, peer_times, strict=True)), dict(zip(floor, floor_times, strict=True))
    )


def command(*words, **environment):
    """A function that runs a program to its end. With `watch=True` it returns the program's peak heap."""

    def run(watch=False):
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(map(str, words), stdout=log, stderr=log, env=os.environ | environment)
            peak = 0
            while watch and process.poll() is None:
                peak = max(peak, _heap_bytes(process.pid))
                time.sleep(0.01)
            if process.wait():
                log.seek(0)
                raise RuntimeError(f"{' '.join(map(str, words))} failed:\n{log.read()}")
        return peak

    return run


def _heap_bytes(pid):
    """Resident memory that no file backs, summed over the process and its children. Linux only."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total


def clear(*folders, cached=None):
    """A function that removes earlier output and lets the disk finish, so that no run pays for another.

    It also reads the files under `cached` into the page cache.
    """

    def run():
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        os.sync()
        for path in cached.glob("*/*") if cached else ():
            with open(path, "rb") as file:
                while file.read(2**20):
                    pass

    return run
