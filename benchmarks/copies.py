"""Plants copies of real recordings, and counts how many the search by sound finds and what else it joins.

python -m benchmarks.copies DATA
"""

import soundfile
import soxr

from augkit import load_audio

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
