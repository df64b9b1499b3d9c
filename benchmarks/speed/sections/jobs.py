"""The whole job, beside a script.

`augkit balance` and the script both decode, resample to 16 kHz, compute log-mel, top up the rare classes with
Rayleigh gains and write HDF5 shards, on two workers. The script (`benchmarks/speed/script.py`) uses soxr and
audioFlux, the fastest log-mel that we found, and the decoder that the table names. Unlike augkit, it does not
hash, check or record anything. Classes have the proportions of the SINS data set. Output goes to memory.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

import augkit
from benchmarks.speed.inputs import SETS
from benchmarks.speed.peers import with_librosa
from benchmarks.speed.timing import AUGKIT, MEMORY, clear, command, race

#: By set: what its files are, and a decoder that may beat soundfile on them.
CASES = {
    "wav44": ("WAV, 5 s, 44.1 kHz", None),
    "24-bit": ("WAV, 10 s, 48 kHz, 24-bit stereo", None),
    "flac": ("FLAC, 10 s, 44.1 kHz", "miniaudio"),
    "mp3": ("MP3, 10 s, 44.1 kHz", "PyAV"),
    "ogg": ("Ogg Vorbis, 10 s, 32 kHz", "PyAV"),
    "short": ("WAV, 0.5 s, 16 kHz", None),
    "sins": ("WAV, 10 s, 16 kHz, four channels", None),
}


def _script(library, decoder, words):
    return command(sys.executable, "-m", "benchmarks.speed.script", library, decoder, *words)


def _check(inputs, name, out, library, decoder):
    """On ten files, both sides store the features that librosa finds in augkit's samples."""
    few = replace(inputs, share=0)
    first = min(few.folder(name).glob("*/*"))
    samples = augkit.load_audio(first, sample_rate=16000)[0][:, : round(min(10, SETS[name][1]) * 16000)]
    clear(out)()
    if library:
        _script(library, decoder, few.job(name, out))()
        with h5py.File(out / "real0.h5") as shard:
            found = shard["features"][0]
    else:
        command(AUGKIT, "balance", *few.job(name, out))()
        found = augkit.open_dataset(out)[0][0]
    expected = with_librosa(1024, 320, 40, htk=library == "audioFlux")(samples)
    assert np.percentile(np.abs(found - expected), 99) < 0.1, (name, library, decoder)


def prepare(inputs):
    for name in CASES:
        inputs.folder(name)


def rows(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as parent:
        out = Path(parent, "out")
        for name, (what, rival) in CASES.items():
            scripts = {f"with {each}": ("audioFlux", each) for each in ("soundfile", rival) if each}
            scripts |= {"with librosa": ("librosa", "soundfile")} if name == "wav44" else {}
            for library, decoder in [(None, None), *scripts.values()]:
                _check(inputs, name, out, library, decoder)
            for path in inputs.folder(name).glob("*/*"):
                path.read_bytes()  # Into the page cache.
            words = inputs.job(name, out)
            ours = command(AUGKIT, "balance", *words)
            peers = {title: _script(*script, words) for title, script in scripts.items()}
            floor = {"augkit with `auto`": command(AUGKIT, "balance", *inputs.job(name, out, "auto"))}
            what = f"{inputs.files(name):,} files: {what}"
            yield race(
                what, ours, peers, floor if name == "wav44" else {}, rounds=3, warm=False, before=clear(out)
            ).published()
