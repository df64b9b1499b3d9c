"""Two workers, beside one.

`augkit extract` shares a long recording among its workers. Start-up and planning run on one core.
"""

import tempfile
from pathlib import Path

from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race

CASES = {
    "long-wav": "One WAV of three hours at 44.1 kHz",
    "long-flac": "One FLAC of three hours at 44.1 kHz",
}


def prepare(inputs):
    for name in (*CASES, "ten"):
        inputs.folder(name)


def rows(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as parent:
        out = Path(parent, "out")
        for name, what in CASES.items():
            words = AUGKIT, "extract", inputs.folder(name), "-o", out, "--duration", 10, "--workers"
            many, one = command(*words, inputs.workers), {"one worker": command(*words, 1)}
            clear(out)()
            command(AUGKIT, "extract", inputs.folder("ten"), "-o", out, "--sample-rate", 8000)()  # Compiles.
            before = clear(out, cached=inputs.folder(name))
            yield race(what, many, one, rounds=3, warm=False, before=before).published()
