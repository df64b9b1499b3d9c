"""Adding 1% to a set with `--update`, beside a fresh build.

Both run `augkit balance` with `auto` and a validation split, so both search for copies. The MP3 clips are
made of short pieces of one recording, which gives that search more near misses to compare than usual.
"""

import io
import os
import tempfile
from functools import cache
from pathlib import Path

import av
import numpy as np

import augkit
from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race
from tests.miniatures import SINS_COUNTS

CLIPS, RATE, RUNS, RUN_FRAMES = 20_000, 44100, 48, 4  # 5 s


def _clip_count(inputs):
    return inputs.scaled(CLIPS, 200)


def prepare(inputs):
    """Clips of frames drawn at random from one encoded recording, which is far quicker than encoding each."""
    count = _clip_count(inputs)
    folder = inputs.scratch / f"update-{count}"

    @cache
    def runs():
        with av.open(io.BytesIO(), "w", "mp3") as file:
            # Without the bit reservoir, each frame can be decoded by itself.
            stream = file.add_stream("libmp3lame", RATE, {"reservoir": "0"}, layout="mono", bit_rate=96_000)
            audio = av.AudioFrame.from_ndarray(inputs.sound(200, 1, RATE), "fltp", "mono")
            audio.sample_rate = RATE
            frames = list(map(bytes, stream.encode(audio)))
        return [b"".join(frames[at : at + RUN_FRAMES]) for at in range(len(frames) - RUN_FRAMES)]

    rng, shares = np.random.default_rng(0), np.array(list(SINS_COUNTS.values())) / sum(SINS_COUNTS.values())
    if not (folder / "whole").exists():
        for number in range(count + count // 100):
            path = folder / ("old" if number < count else "new") / rng.choice(list(SINS_COUNTS), p=shares)
            path.mkdir(parents=True, exist_ok=True)
            picks = rng.integers(len(runs()), size=RUNS)
            (path / f"{number}.mp3").write_bytes(b"".join(runs()[at] for at in picks))
        (folder / "whole").touch()
    return folder


def rows(inputs):
    folder, count = prepare(inputs), _clip_count(inputs)
    target = round(4800 * count / sum(SINS_COUNTS.values()))
    with (
        tempfile.TemporaryDirectory(dir=inputs.scratch) as source,
        tempfile.TemporaryDirectory(dir=MEMORY) as out,
    ):

        def add(part):
            for path in (folder / part).glob("*/*"):
                Path(source, path.parent.name).mkdir(exist_ok=True)
                os.link(path, Path(source, path.parent.name, path.name))
                path.read_bytes()  # Into the page cache.

        def held_out():
            return set(augkit.open_dataset(out, "val").ids)

        options = "-o", out, "--workers", inputs.workers, "--target", target, "--val-fraction", 0.2
        command(AUGKIT, "balance", folder / "new", *options)()  # Compiles the kernels.
        add("old")
        words = AUGKIT, "balance", source, *options
        built, before = race("", command(*words), rounds=1, warm=False, before=clear(out)).ours, held_out()
        add("new")
        what = f"{count // 100:,} clips added to {count:,} of 5 s, with a validation split"
        row = race(what, command(*words, "--update"), rounds=1, warm=False, before=clear())
        assert before <= held_out() and augkit.open_dataset(out).manifest["real_rows"] == count + count // 100
        row.peers["the fresh build"] = built
        yield row.published()
