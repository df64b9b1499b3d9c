"""Writing balanced WAV folders, beside an audiomentations and soundfile script"""

import os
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
    folder = inputs.scratch / "audio-out"
    for label, count in COUNTS.items():
        for index in range(count):
            if not (path := folder / label / f"{index}.wav").exists():
                inputs.write(path, 2, 1, 44100, "PCM_16", (count, index))
    return folder


def _described(out):
    """How many files each class has of each format, and their median level in dB."""
    files = sorted(Path(out).glob("train/*/*.wav"))
    formats = Counter(
        (
            file.parent.name,
            *(getattr(soundfile.info(file), name) for name in ("samplerate", "frames", "subtype")),
        )
        for file in files
    )
    return formats, np.median([20 * np.log10(soundfile.read(file)[0].std()) for file in files[::3]])


def rows(inputs):
    source, target = prepare(inputs), inputs.scaled(4800, 300)
    with tempfile.TemporaryDirectory(dir=MEMORY) as scratch:
        ours, theirs = os.path.join(scratch, "ours"), os.path.join(scratch, "theirs")
        options = "--target", target, "--format", "wav", "--method", POLICY, "--workers", inputs.workers
        job = command(AUGKIT, "balance", source, "-o", ours, *options)
        script = command(sys.executable, SCRIPT, source, theirs, target, inputs.workers)
        command(
            AUGKIT, "balance", source, "-o", ours, *options[2:], "--target", 30
        )()  # Compiles the kernels.
        clear(ours)()
        what = f"{target:,} WAV files a class, 2 s at 44.1 kHz: noise, stretch, pitch and shift"
        row = race(what, job, {"audiomentations": script}, rounds=1, warm=False)
        (formats, level), (peer_formats, peer_level) = _described(ours), _described(theirs)
        assert formats == peer_formats and abs(level - peer_level) < 2, (
            formats,
            peer_formats,
            level,
            peer_level,
        )
        yield row.published()
