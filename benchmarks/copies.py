"""Plants copies of real recordings, and counts how many the search by sound finds and what else it joins.

    python -m benchmarks.copies DATA [--planted 300] [--folders esc10 fsdd] [--set n_mels=128]

A copy is found when it ends up connected with its source. Every other pair that is joined is checked on its
samples: a pair whose waveforms correlate is a copy that the public data held already.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import correlate
from scipy.stats import binomtest

import augkit
from augkit import load_audio
from augkit.planning.together import lowest_connected
from augkit.store.copies import StoredAudio

#: The thresholds were set on the first three, and on two of fsdd's six speakers.
FOLDERS = ("esc10", "lungs", "commands", "fsdd", "household", "emotions", "drones", "meows")
CHANGES = ("mp3", "ogg", "resampled", "trimmed", "quieter", "all")


def plant(source, path, change, rng):
    """Write a changed copy of the file `source` at `path`, with its format's suffix. Returns its path."""
    samples, rate = load_audio(source, channels="mean")
    samples, suffix, settings = samples[0], ".wav", {}
    if change in ("trimmed", "all"):
        first, last = (rng.uniform(0, 0.2, 2) * len(samples)).astype(int)
        samples = samples[first : len(samples) - last]
    if change in ("quieter", "all"):
        samples = samples * 10 ** (rng.uniform(-20, -3) / 20)
    if change in ("resampled", "all"):
        other = rng.choice([own for own in (8000, 11025, 22050, 32000, 44100) if own != rate])
        samples, rate = soxr.resample(samples, rate, other), other
    if change in ("mp3", "ogg", "all"):
        suffix = "." + (rng.choice(["mp3", "ogg"]) if change == "all" else change)
        settings = {"compression_level": rng.uniform(0.4, 0.8)}
    soundfile.write(path.with_suffix(suffix), samples.clip(-1, 1), rate, **settings)
    return path.with_suffix(suffix)


def waveform_correlation(first, second):
    """The highest correlation of two files' pre-emphasised samples, over at least half of the shorter."""
    a, b = (
        np.diff(load_audio(path, sample_rate=8000, channels="mean")[0][0].astype(float))
        for path in (first, second)
    )
    ones = np.ones_like
    energy = correlate(a * a, ones(b)) * correlate(ones(a), b * b)
    allowed = (correlate(ones(a), ones(b)) >= min(len(a), len(b)) / 2) & (energy > 1e-6 * energy.max())
    return np.max(np.abs(correlate(a, b))[allowed] / np.sqrt(energy[allowed]))


def measure(files, planted, folder, **options):
    """For each planted copy its change, its seconds and whether it was found; and the other joined pairs."""
    rng, audio = np.random.default_rng(1), folder / "audio"
    audio.mkdir()
    paths = [
        Path(shutil.copyfile(file, audio / f"{number}{file.suffix}")) for number, file in enumerate(files)
    ]
    sources = rng.permutation(len(files))[:planted]
    changes = np.resize(CHANGES, len(sources))
    for source, change in zip(sources, changes, strict=True):
        paths.append(plant(files[source], audio / str(len(paths)), change, rng))
    augkit.extract(audio, folder / "set", channels="mean", **{"sample_rate": 16000} | options)

    stored = StoredAudio.of_set(folder / "set")
    numbers = np.array([int(Path(path).stem) for path in stored.table["path"]])
    pairs = np.unique(np.sort(numbers[stored.copies().pairs], axis=1), axis=0)
    lowest = lowest_connected(pairs, len(paths))
    found = lowest[len(files) :] == lowest[sources]
    seconds = np.array([soundfile.info(path).duration for path in paths[len(files) :]])
    pairs = np.unique(np.sort(np.append(np.arange(len(files)), sources)[pairs], axis=1), axis=0)
    return changes, seconds, found, [(files[a], files[b]) for a, b in pairs if a != b]


def share(found):
    return f"{found.sum()} of {len(found)}" if len(found) else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--planted", type=int, default=300, help="copies in each folder")
    parser.add_argument("--folders", nargs="+", default=FOLDERS)
    parser.add_argument("--set", nargs="+", default=[], metavar="OPTION=VALUE", help="options of extract")
    arguments = parser.parse_args()
    options, results = dict(text.split("=") for text in arguments.set), []
    print(
        "| Folder | Clips | Found, 2 s or more | Found, shorter | Copies in the data | Other clips joined |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name in arguments.folders:
        home = next(
            path for path in (arguments.data / name, arguments.data / "tasks" / name) if path.is_dir()
        )
        files = sorted(path for path in home.rglob("*") if path.suffix in (".wav", ".ogg", ".flac"))
        with tempfile.TemporaryDirectory() as folder:
            changes, seconds, found, others = measure(files, arguments.planted, Path(folder), **options)
        results.append((changes, seconds, found))
        wrong = [pair for pair in others if waveform_correlation(*pair) < 0.7]
        counts = (
            share(found[seconds >= 2]),
            share(found[seconds < 2]),
            len(others) - len(wrong),
            len(set().union(*wrong)),
        )
        print(f"| {name} | {len(files):,} | {' | '.join(map(str, counts))} |", flush=True)
    changes, seconds, found = map(np.concatenate, zip(*results, strict=True))
    if len(long := found[seconds >= 2]):
        low, high = binomtest(long.sum(), len(long)).proportion_ci()
        print(f"\n2 s or more: {long.mean():.1%} (95% interval {low:.1%} to {high:.1%})")
    for change in CHANGES:
        print(f"{change}: {share(found[(changes == change) & (seconds >= 2)])}")


if __name__ == "__main__":
    main()
