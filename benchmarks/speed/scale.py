"""More workers, more clips, and a cluster."""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import augkit
from augkit.augmentation.policy import as_policies
from augkit.build.executors.cluster import run_on_cluster
from augkit.planning.plan import make_plan
from augkit.planning.rows import Rows
from augkit.planning.settings import BalanceSettings, SplitSettings
from augkit.ragged import Ragged
from benchmarks.speed.jobs import MEMORY, arguments
from benchmarks.speed.table import Row
from benchmarks.speed.timing import AUGKIT, clear, command, heap_row, race

AUDIOSET_CLASSES = 527


def workers(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        out, many = Path(folder, "out"), inputs.workers
        job = partial(augkit.balance, inputs.folder("sins"), out, target=inputs.target("sins"))
        for what, run in [
            ("command", lambda count: command(AUGKIT, "balance", *arguments(inputs, "sins", out, count))),
            ("API", lambda count: partial(job, workers=count)),
        ]:
            row = race(
                f"{many} workers, {what}", run(many), {"1 worker": run(1)}, rounds=3, before=clear(out)
            )
            yield row.faster(0.9 * many)

        clear(out)()
        before = os.times()
        job(workers=many)
        own, children = np.subtract(os.times()[:4], before[:4]).reshape(2, 2).sum(axis=1)
        yield Row("CPU time that is not in the workers", 0, shown=f"{own / (own + children):.0%}")

        def samples(*flags):
            clear(out)()
            spy = [
                AUGKIT.with_name("py-spy"),
                "record",
                "-r",
                "300",
                "-f",
                "raw",
                "-o",
                Path(folder, "stacks"),
                *flags,
            ]
            subprocess.run(
                map(str, [*spy, "--", AUGKIT, "balance", *arguments(inputs, "sins", out, 1)]),
                capture_output=True,
            )
            return sum(
                map(int, re.findall(r"(?m)^.*run_locally.* (\d+)$", Path(folder, "stacks").read_text()))
            )

        yield Row("A worker's time under the GIL", 0, shown=f"{samples('--gil') / samples('--idle'):.0%}")


def _labels(rows):
    """Long-tailed, as AudioSet's are."""
    shares = 1 / np.arange(1, AUDIOSET_CLASSES + 1)
    return np.random.default_rng(0).choice(AUDIOSET_CLASSES, rows, p=shares / shares.sum())


def plan(rows):
    """Five folds of real rows in groups of ten, each fold's classes topped up."""
    keys = np.random.default_rng(0).integers(2**63, size=rows).astype(np.uint64)
    labels = Ragged.from_numbers(_labels(rows // 10).repeat(10)[:, None].tolist())
    real = Rows(tuple(map(str, range(AUDIOSET_CLASSES))), labels, keys, keys, keys[::10].repeat(10), keys)
    growth = BalanceSettings(target=rows // 1000)
    make_plan(real, {"train": np.ones(rows, bool)}, SplitSettings(folds=5), growth, as_policies("rayleigh"))


def _table(inputs, rows):
    """A table of 20 ms segments: as many clips to plan for as in a huge set, with little audio to decode."""
    table = inputs.scratch / f"segments-{rows}.csv"
    if not table.exists():
        root = inputs.folder("sins")
        files = [path.relative_to(inputs.scratch) for path in sorted(root.glob("*/*"))]
        lines = (
            f"{files[row // 500]},c{label},{row % 500 / 50},{(row % 500 + 1) / 50}\n"
            for row, label in enumerate(_labels(rows))
        )
        table.write_text("path,label,start,end\n" + "".join(lines))
    return [
        table,
        "--start-column",
        "start",
        "--end-column",
        "end",
        "--channels",
        "0",
        "--target",
        rows // 1000,
    ]


def clips(inputs):
    with tempfile.TemporaryDirectory(dir=inputs.scratch) as folder:
        out = Path(folder, "out")
        jobs = {
            name: command(AUGKIT, "balance", *arguments(inputs, name, out))
            for name in ("sins", "short", "short-tenfold")
        }
        for name, job in jobs.items():
            clear(out)()
            kind = "four-channel 10 s" if name == "sins" else "half-second"
            yield heap_row(f"Heap, {inputs.files(name):,} {kind} WAVs", job)
        what, tenth = (
            f"{inputs.files('short-tenfold'):,} half-second WAVs",
            {"a tenth of them": jobs["short"]},
        )
        yield race(
            what, jobs["short-tenfold"], {}, tenth, rounds=3, warm=False, before=clear(out)
        ).near_floor(11)

        rows = inputs.scaled(1000) * 1000
        planner = command(sys.executable, "-c", f"from benchmarks.speed.scale import plan; plan({rows})")
        yield race(f"Planning {rows:,} real rows in five folds", planner, rounds=1).under(10)
        yield heap_row("Heap for that", planner)
        dry_run = command(AUGKIT, "balance", *_table(inputs, rows), "-o", out, "--dry-run")
        clear(out)()
        yield from _once(f"`--dry-run` on a table of {rows:,} clips", dry_run)


def _once(what, run):
    start = time.perf_counter()
    gigabytes = run(watch=True) / 1e9
    yield Row(what, time.perf_counter() - start)
    yield Row("Heap for that", gigabytes, shown=f"{gigabytes:.2f} GB")


def cluster(inputs):
    from distributed import Client, LocalCluster

    local = LocalCluster(
        n_workers=inputs.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with local, Client(local) as client, tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        out, address = Path(folder, "out"), local.scheduler_address
        empty = race(
            "Overhead of one task", lambda: list(run_on_cluster(client, lambda _: int, 500)), rounds=3
        )
        yield empty.per(500)
        words = [AUGKIT, "balance", *arguments(inputs, "sins", out)]
        what = f"{inputs.files('sins'):,} four-channel 10 s WAVs"
        yield race(
            what,
            command(*words, "--scheduler", address),
            {},
            {"local": command(*words)},
            rounds=3,
            before=clear(out),
        )

        clear(out)()
        rows, before = inputs.scaled(2000) * 1000, os.times()
        job = command(AUGKIT, "balance", *_table(inputs, rows), "-o", out, "--scheduler", address)
        yield from _once(f"A whole job on a table of {rows:,} clips of 20 ms", job)
        own = sum(os.times()[2:4]) - sum(before[2:4])
        yield Row("The client's CPU time in that: labels, plan and manifest", own)
        size, shards = (out / "manifest.json").stat().st_size, len(list(out.rglob("*.h5")))
        yield Row("Its manifest", 0, shown=f"{size / 1e6:.1f} MB, {shards} shards")
