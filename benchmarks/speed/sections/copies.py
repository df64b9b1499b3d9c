"""The search for copies by sound.

The floor is the same job with `--ignore-copies`. Clips are noise that swells at random, and one in a hundred
is a trimmed, quieter copy of another.
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import augkit
from augkit.store.copies import StoredAudio
from benchmarks.speed.table import Row
from benchmarks.speed.timing import AUGKIT, clear, command, race

_RATE, _SECONDS, _JOB_CLIPS, _SIZES = 8000, 2.5, 4000, (10_000, 100_000)
_FEATURES = {"sample_rate": _RATE, "n_fft": 512, "hop_length": 160, "dtype": "float16"}


def _sound(rng, seconds, rate):
    count = round(seconds * rate)
    swell = np.repeat(rng.uniform(0.02, 0.4, -(-count // (rate // 8))).astype(np.float32), rate // 8)[:count]
    return (rng.random(count, np.float32) - 0.5) * swell


def _clips(inputs, count):
    """Five-second WAV files in ten class folders: the quickest job, so the search has its largest share."""
    folder = inputs.scratch / f"copies-clips-{count}"
    if not (folder / ".done").exists():
        rng, samples = np.random.default_rng(0), np.empty(0)
        for number in range(count):
            samples = samples[3217:] / 2 if number % 100 == 1 else _sound(rng, 5, 16000)
            (home := folder / f"class{number // 2 % 10}").mkdir(parents=True, exist_ok=True)
            soundfile.write(home / f"{number}.wav", samples, 16000)
        (folder / ".done").touch()
    return folder


def _set(inputs, count):
    """A set of `count` clips, each a group of its own. They are segments, to spare the disk."""
    out = inputs.scratch / f"copies-set-{count}"
    if not (out / "manifest.json").exists():
        rng, lines = np.random.default_rng(1), ["path,start,end,label,group"]
        with tempfile.TemporaryDirectory(dir=inputs.scratch) as folder:
            for first in range(0, count, 100):
                tape = _sound(rng, 100 * _SECONDS, _RATE).reshape(100, -1)
                tape[1] = np.roll(tape[0], -1517) / 2
                soundfile.write(Path(folder, f"{first}.wav"), tape.ravel(), _RATE, "PCM_16")
                lines += [
                    f"{first}.wav,{n * _SECONDS},{(n + 1) * _SECONDS - 0.2},{n % 2},{first + n}"
                    for n in range(100)
                ]
            Path(folder, "clips.csv").write_text("\n".join(lines))
            shutil.rmtree(out, ignore_errors=True)
            augkit.extract(Path(folder, "clips.csv"), out, group_column="group", **_FEATURES)
    return out


def _sizes(inputs):
    return [100 * inputs.scaled(count // 100) for count in _SIZES]


def prepare(inputs):
    _clips(inputs, inputs.scaled(_JOB_CLIPS, 20))
    for count in _sizes(inputs):
        _set(inputs, count)


def rows(inputs):
    out, count = inputs.scratch / "copies-out", inputs.scaled(_JOB_CLIPS, 20)
    for what, source in (
        (f"{count:,} WAV clips of 5 s", _clips(inputs, count)),
        ("ESC-10's 400 Ogg clips", inputs.data / "esc10"),
    ):
        job = AUGKIT, "extract", source, "-o", out, "--val-fraction", 0.2, "--group-column", "none"
        floor = {"without the search": command(*job, "--ignore-copies")}
        yield race(
            f"`extract --val-fraction`, {what}", command(*job), None, floor, rounds=3, before=clear(out)
        ).published()
    for count in _sizes(inputs):
        stored = StoredAudio.of_set(_set(inputs, count))
        stored.copies()  # Loads the kernels, and brings the rows into the page cache.
        start = time.perf_counter()
        pairs = np.sort(stored.table["group"][stored.copies().pairs].astype(int), axis=1)
        seconds = time.perf_counter() - start
        planted = (pairs[:, 0] % 100 == 0) & (pairs[:, 1] == pairs[:, 0] + 1)
        assert planted.all() and planted.sum() >= 0.95 * count / 100, (planted.sum(), len(pairs))
        yield Row(
            f"The search alone, for each of {count:,} clips ({planted.sum()} of {count // 100} copies found)",
            seconds / count,
        ).published()
