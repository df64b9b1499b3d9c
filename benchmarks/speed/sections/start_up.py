"""Start-up.

The first run after installing compiles the kernels and keeps them on disk.
"""

import sys

from benchmarks.speed.timing import AUGKIT, clear, command, race


def prepare(inputs):
    inputs.folder("ten")


def rows(inputs):
    out, cache = inputs.scratch / "out", inputs.scratch / "numba-cache"
    words = inputs.job("ten", out)
    yield race(
        "`augkit --help`", command(AUGKIT, "--help"), {}, {"Python": command(sys.executable, "-c", "")}
    )
    cold = command(AUGKIT, "balance", *words, NUMBA_CACHE_DIR=str(cache))
    yield race("Ten files, first run", cold, rounds=1, warm=False, before=clear(out, cache)).published()
    script = command(sys.executable, "-m", "benchmarks.speed.script", "audioFlux", "soundfile", *words)
    ours = command(AUGKIT, "balance", *words)
    yield race("Ten files, later runs", ours, {"the script": script}, rounds=5, before=clear(out)).published()
    clear(out, cache)()
