"""Two workers, beside one.

Workers share a long recording as well as a folder of clips. Start-up and planning run on one core.
"""

import tempfile
from pathlib import Path

from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race

CASES = {
    "long-wav": "One WAV of three hours at 44.1 kHz",
    "long-flac": "One FLAC of three hours at 44.1 kHz",
    "ogg": "{:,} Ogg files of 10 s",
}


def prepare(inputs):
    for name in CASES:
        inputs.folder(name)


def rows(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as parent:
        out = Path(parent, "out")
        for name, what in CASES.items():
            words = AUGKIT, "extract", inputs.folder(name), "-o", out, "--duration", 10, "--workers"
            many, one = command(*words, inputs.workers), {"one worker": command(*words, 1)}
            clear(out)()
            many()  # Reads the inputs into the page cache.
            what = what.format(inputs.files(name))
            yield race(what, many, one, rounds=3, warm=False, before=clear(out)).published()
