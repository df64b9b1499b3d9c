"""Large sets.

Memory is the peak of the resident memory that no file backs, summed over the command and its workers. The
table has segments of 20 ms in 527 classes with a long tail, as AudioSet has, so it measures planning and not
decoding.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.speed.table import Row, spell
from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race

AUDIOSET_CLASSES = 527


def _table(inputs, thousands):
    """The words of a job on a table of that many thousand clips."""
    rows = inputs.scaled(thousands) * 1000
    table = inputs.scratch / f"segments-{rows}-of-{inputs.files('sins')}.csv"
    if not table.exists():
        files = [path.relative_to(inputs.scratch) for path in sorted(inputs.folder("sins").glob("*/*"))]
        shares = 1 / np.arange(1, AUDIOSET_CLASSES + 1)
        labels = np.random.default_rng(0).choice(AUDIOSET_CLASSES, rows, p=shares / shares.sum())
        lines = (
            f"{files[row // 500]},c{label},{row % 500 / 50},{(row % 500 + 1) / 50}\n"
            for row, label in enumerate(labels)
        )
        table.write_text("path,label,start,end\n" + "".join(lines))
    columns = "--start-column", "start", "--end-column", "end"
    return rows, [
        AUGKIT,
        "balance",
        table,
        *columns,
        "--channels",
        0,
        "--method",
        "rayleigh",
        "--target",
        rows // 1000,
    ]


def _once(what, *words):
    start = time.perf_counter()
    gigabytes = command(*words)(watch=True) / 1e9
    return Row(what, shown=f"{spell(time.perf_counter() - start)}, {gigabytes:.2f} GB").published()


def prepare(inputs):
    _table(inputs, 1000)
    _table(inputs, 200)


def rows(inputs):
    from distributed import LocalCluster

    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        out = Path(folder, "out")
        count, words = _table(inputs, 1000)
        yield _once(f"`--dry-run` on a table of {count:,} clips", *words, "-o", out, "--dry-run")
        count, words = _table(inputs, 200)
        yield _once(f"The job on a table of {count:,} clips", *words, "-o", out)
        clear(out, cached=inputs.folder("sins"))()
        what, words = (
            f"{inputs.files('sins'):,} four-channel clips",
            [AUGKIT, "balance", *inputs.job("sins", out)],
        )
        yield _once(f"The job on {what} of 10 s", *words)
        yield race("`verify` on that set", command(AUGKIT, "verify", out), rounds=1)
        yield race(
            "`report` on that set", command(AUGKIT, "report", out, "-o", Path(folder, "a.html")), rounds=1
        )
        with LocalCluster(
            n_workers=inputs.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            on_dask = command(*words[: words.index("--workers")], "--scheduler", cluster.scheduler_address)
            local = {"without Dask": command(*words)}
            yield race(
                "The same job on a local Dask cluster", on_dask, {}, local, rounds=1, before=clear(out)
            )
