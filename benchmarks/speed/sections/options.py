"""Each kind of feature and each method, by the command.

The input is 300 four-channel clips of 10 s. For scale, the same call is made in a running Python.
"""

import tempfile
from functools import partial
from pathlib import Path

import augkit
from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race


def prepare(inputs):
    inputs.folder("medium")
    inputs.folder("ten")


def rows(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        out, stored = Path(folder, "out"), Path(folder, "stored")

        def row(what, function, source, **options):
            options |= {"workers": inputs.workers}
            words = [f"--{name}={value}" for name, value in options.items()]
            ours = command(AUGKIT, function, source, "-o", out, *words)
            api = partial(getattr(augkit, function), source, out, **options)
            clear(out)()
            api()  # Compiles.
            return race(what, ours, {}, {"API": api}, rounds=1, warm=False, before=clear(out))

        for kind in ("log-mel", "mel-iv", "mel-gcc", "stft", "waveform"):
            yield row(f"`extract --features {kind}`", "extract", inputs.folder("medium"), features=kind)
        augkit.extract(inputs.folder("medium"), stored)
        for method in [
            *("rayleigh", "specaugment", "mix-shuffle", "room", "noise", "speed"),
            f"impulse-response:folder={inputs.data / 'rooms'}",
            f"background:folder={inputs.folder('ten')}",
        ]:
            yield row(f"`expand --method {method.split(':')[0]}`", "expand", stored, copies=1, method=method)
