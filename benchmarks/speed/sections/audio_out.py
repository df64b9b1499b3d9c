"""Balanced WAV folders.

`augkit balance --format wav` beside a script on audiomentations and soundfile, with two workers each. Both
run noise, stretch, pitch and shift with the same ranges and a probability of 0.5, and write to memory.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race

SCRIPT = Path(__file__).parent.parent / "audiomentations_script.py"
POLICY = (
    "noise:min_snr_db=5,max_snr_db=40,p=0.5+stretch:min_rate=0.8,max_rate=1.25,p=0.5"
    "+pitch:min_semitones=-4,max_semitones=4,p=0.5+shift:p=0.5"
)
#: Real clips in each class.
COUNTS = {"common": 200, "rare": 20}


def prepare(inputs):
    folder = inputs.scratch / "audio-out-1s"
    for label, count in COUNTS.items():
        for index in range(count):
            if not (path := folder / label / f"{index}.wav").exists():
                inputs.write(path, 1, 1, 44100, "PCM_16", 1000 * count + index)
    return folder


def _described(out):
    """How many files each class has of each format, and their mean level in dB."""
    files = sorted(out.glob("train/*/*.wav"))
    infos = zip(files, map(soundfile.info, files), strict=True)
    formats = Counter((file.parent.name, info.samplerate, info.frames, info.subtype) for file, info in infos)
    return formats, np.mean([20 * np.log10(soundfile.read(file)[0].std() + 1e-5) for file in files])


def rows(inputs):
    source, target = prepare(inputs), inputs.scaled(4800, 210)
    with tempfile.TemporaryDirectory(dir=MEMORY) as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        words = AUGKIT, "balance", source, "-o", ours, "--format", "wav", "--method", POLICY
        command(*words, "--target", 60)()  # Compiles the kernels.
        clear(ours, cached=source)()
        job = command(*words, "--target", target, "--workers", inputs.workers)
        script = command(sys.executable, SCRIPT, source, theirs, target, inputs.workers)
        what = f"Two classes of {target:,} files: 1 s, 44.1 kHz"
        row = race(what, job, {"audiomentations": script}, rounds=1, warm=False)
        (formats, level), (peer_formats, peer_level) = _described(ours), _described(theirs)
        assert formats == peer_formats, (formats, peer_formats)
        assert abs(level - peer_level) < 2, (level, peer_level)
        yield row.published()
