"""The whole job.

`augkit balance` and a script both decode, resample to 16 kHz, compute log-mel, top up the rare classes with
Rayleigh gains and write HDF5 shards to memory. The script (`benchmarks/speed/script.py`) has forked workers,
soxr, audioFlux for log-mel, and the fastest decoder for each format. Unlike augkit, it does not hash, check
or record anything. Classes have the proportions of the SINS data set. Compressed audio gains least, because
most of the time goes to the decoder on both sides.
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np

import augkit
from benchmarks.speed.inputs import SETS
from benchmarks.speed.peers import DECODERS, with_librosa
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


def _fastest_decoder(inputs, name, rival):
    files = sorted(inputs.folder(name).glob("*/*"))[:20]
    calls = {
        each: lambda each=each: list(map(DECODERS[each], files)) for each in ("soundfile", rival) if each
    }
    times = race("", lambda: None, calls, rounds=3).peers
    return min(times, key=times.get)


def _check(inputs, name, out, library=None, decoder=None):
    """On ten files, the features are those that librosa finds in augkit's samples. Returns the row count."""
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
    return sum(len(h5py.File(shard)["label"]) for shard in out.rglob("*.h5"))


def prepare(inputs):
    for name in CASES:
        inputs.folder(name)
        replace(inputs, share=0).folder(name)


def rows(inputs):
    with tempfile.TemporaryDirectory(dir=MEMORY) as parent:
        out = Path(parent, "out")
        for name, (what, rival) in CASES.items():
            decoder, words = _fastest_decoder(inputs, name, rival), inputs.job(name, out)
            assert _check(inputs, name, out) == _check(inputs, name, out, "audioFlux", decoder), name
            ours = command(AUGKIT, "balance", *words)
            peers = {f"script with {decoder}": _script("audioFlux", decoder, words)}
            timed = partial(race, "", warm=False, before=clear(out, cached=inputs.folder(name)))
            row = replace(timed(ours, peers, rounds=3), what=f"{inputs.files(name):,} files: {what}")
            if name == "wav44":  # The default policy, and the script that most people have.
                _check(inputs, name, out, "librosa", "soundfile")
                auto = command(AUGKIT, "balance", *inputs.job(name, out, "auto"))
                row.floor["augkit with `auto`"] = timed(auto, rounds=1, warm=True).ours
                row.floor["script with librosa"] = timed(_script("librosa", decoder, words), rounds=1).ours
            yield row.published()
