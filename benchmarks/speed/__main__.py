"""Times augkit beside other tools: python -m benchmarks.speed DATA [SECTION ...]

A section is a file in sections/. Its docstring is the heading and the method, `rows(inputs)` yields its rows,
and an optional `prepare(inputs)` makes slow inputs ahead. Each section runs in a process of its own, with the
numeric libraries held to one thread. Rows measured at full size replace that section's in results.json, from
which `python -m benchmarks.speed.publish` makes the tables and the plot of docs/benchmarks.md.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import augkit
from benchmarks.speed import results
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.table import HEADER

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def run_section(name, inputs, only_prepare):
    section = import_module(f"benchmarks.speed.sections.{name}")
    if hasattr(section, "prepare"):
        section.prepare(inputs)
    if only_prepare:
        return
    print(f"\n### {results.description(name)[0]}\n\n{HEADER}", flush=True)
    rows = []
    for row in section.rows(inputs):
        print(row, flush=True)
        rows.append(row)
        if inputs.share == 1:  # At once, so that a failure or an interruption keeps what has finished.
            results.save(name, rows)


def main():
    known = results.section_names()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds esc10/, rooms/ and seld/scoring/")
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(known)}")
    parser.add_argument(
        "--scratch", type=Path, default=Path(tempfile.gettempdir(), "augkit-speed"), help="keeps the inputs"
    )
    parser.add_argument("--share", type=float, default=1, help="shrinks the large inputs, for a rehearsal")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--in-this-process", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(known):
        parser.error(f"unknown sections {sorted(unknown)}; choose from {', '.join(known)}")
    options.scratch.mkdir(parents=True, exist_ok=True)

    if options.in_this_process:
        inputs = Inputs(options.data, options.scratch, options.share, options.workers)
        return run_section(options.in_this_process, inputs, options.prepare)
    # As pip does on installing, and Python may be told not to.
    for folder in (Path(augkit.__file__).parent, Path(__file__).parent):
        compileall.compile_dir(folder, quiet=1)
    failed = []
    for name in options.sections or known:
        start = time.perf_counter()
        words = [sys.executable, "-m", "benchmarks.speed", *sys.argv[1:], "--in-this-process", name]
        if subprocess.run(words, env=os.environ | ONE_THREAD).returncode:
            failed.append(name)
        print(f"\n{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
