"""Writes the sets in this folder. Run it with augkit 0.1.0, the first release of format 1.

The tests call `write_sources` alone, to get the audio that the sets were made from.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

RATE = 4000
FEATURES = {"sample_rate": RATE, "n_fft": 256, "hop_length": 200, "n_mels": 6}
#: Each set's command, its source and its options.
SETS = {
    "class": ("balance", "class", {"target": 6, "folds": 2, "method": ["rayleigh", "mix-shuffle"]}),
    "multi": ("balance", "multi/clips.csv", {"target": 6, "val_fraction": 0.3, "method": "rayleigh"}),
    "events": ("expand", "events/strong.tsv", {"copies": 1, "method": "shift", "dtype": "float16"}),
    "directions": ("expand", "directions", {"copies": 1, "method": "rotate", "features": "mel-iv"}),
    "none": ("extract", "none", {"duration": 0.25}),
}


def write_sources(folder):
    noise = np.random.RandomState(0)  # numpy never changes this stream.

    def clip(name, channels=1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, noise.randint(-3000, 3000, (RATE // 2, channels), np.int16), RATE)

    def text(name, *lines):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n")

    for name in (*(f"dog/{number}" for number in range(6)), *(f"owl/{number}" for number in range(4))):
        clip(f"class/{name}.wav")
    labels = ["dog", "dog,owl", "dog", "owl,rain", "rain", "dog,rain", "dog", "owl"]
    lines = [f'{number}.wav,"{names}",g{number // 2},take {number}' for number, names in enumerate(labels)]
    text("multi/clips.csv", "path,labels,group,note", *lines)
    for number in range(8):
        clip(f"multi/{number}.wav")
    lines = [f"{n}.wav\t{line}" for n in range(3) for line in (f"0.{n}\t0.3\tknock", "0.25\t0.5\tdrawer")]
    text("events/strong.tsv", "filename\tonset\toffset\tevent_label", *lines)
    for number in range(3):
        clip(f"events/{number}.wav")
        clip(f"none/{number}.wav", 2)
    for name in ("dev-train-tau/fold3_room4_mix001", "dev-test-tau/fold4_room2_mix001"):
        text(f"directions/metadata_dev/{name}.csv", "1,0,0,30,10", "2,0,0,35,10", "2,1,0,-120,0")
        clip(f"directions/foa_dev/{name}.wav", 4)
    return folder


if __name__ == "__main__":
    import augkit

    if augkit.__version__ != "0.1.0":
        sys.exit("these sets must be written by augkit 0.1.0")
    with tempfile.TemporaryDirectory() as scratch:
        sources = write_sources(Path(scratch))
        for kind, (command, source, options) in SETS.items():
            out = Path(__file__).parent / kind
            shutil.rmtree(out, ignore_errors=True)
            getattr(augkit, command)(sources / source, out, **FEATURES, **options)
            (out / ".augkit.lock").unlink(missing_ok=True)
            manifest = out / "manifest.json"
            manifest.write_text(manifest.read_text().replace(json.dumps(scratch)[1:-1], "/audio"))
