"""The ways of balancing that are compared. All but audiomentations are `augkit balance` on WAV files."""

import random
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import augkit

from .tasks import SAMPLE_RATE, Clips, features_of

TARGET = 4800
#: audiomentations takes 100 s for one run's rows, so this many rows share one stretched and pitched clip.
#: Each row still draws its own shift.
SHARED = 8


class Variant(NamedTuple):
    #: Options of `augkit.balance`.
    options: dict
    mixup: float = 0.0


CONTROL = "copy"
VARIANTS = {
    "auto": Variant({}),
    "no balancing": Variant({"method": "copy", "target": 1}),
    "specaugment and mixup": Variant({"method": "specaugment"}, mixup=0.2),
    "auto on waveforms": Variant({"features": "waveform"}),
}


def variant_of(name: str) -> Variant:
    """Any name that is not listed is a policy."""
    return VARIANTS.get(name, Variant({"method": name}))


def training_rows(name: str, clips: Clips, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The (rows, 1, mels, frames) features and the labels of the balanced training set."""
    if name == "audiomentations":
        return _audiomentations(clips, seed)
    return balanced(clips, seed=seed, **{"target": TARGET} | variant_of(name).options)


def balanced(clips: Clips, **options) -> tuple[np.ndarray, np.ndarray]:
    """Every training row of the set that `augkit.balance` makes from the clips."""
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "labels.csv"), Path(scratch, "out")
        lines = ["path,label,group"]
        for number, (samples, length, label, group) in enumerate(zip(*clips, strict=True)):
            soundfile.write(Path(scratch, f"{number}.wav"), samples[:length], SAMPLE_RATE, subtype="FLOAT")
            lines.append(f"{number}.wav,class{label:02},group{group}")
        table.write_text("\n".join(lines))
        augkit.balance(table, out, duration=clips.samples.shape[1] / SAMPLE_RATE, workers=1, **options)
        rows = augkit.open_dataset(out)
        if options.get("features") != "waveform":
            return rows[:]
        blocks = [rows[start : start + 256] for start in range(0, len(rows), 256)]
        return np.concatenate([features_of(samples[:, 0]) for samples, _ in blocks]), rows.labels


def _audiomentations(clips: Clips, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The pipeline that opens audiomentations' README."""
    from audiomentations import AddGaussianNoise, Compose, PitchShift, Shift, TimeStretch

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002  It draws from the global generators.
    slow_steps = Compose(
        [
            AddGaussianNoise(min_amplitude=0.001, max_amplitude=0.015, p=0.5),
            TimeStretch(min_rate=0.8, max_rate=1.25, p=0.5),
            PitchShift(min_semitones=-4, max_semitones=4, p=0.5),
        ]
    )
    shift = Shift(p=0.5)
    real = features_of(clips.samples)
    features = np.empty((clips.labels.max() + 1, TARGET, *real.shape[1:]), np.float32)
    for label, rows in enumerate(features):
        parents = np.flatnonzero(clips.labels == label)
        rows[: len(parents)] = real[parents]
        for turn, start in enumerate(range(len(parents), TARGET, SHARED)):
            parent = parents[turn % len(parents)]
            sound = slow_steps(clips.samples[parent, : clips.lengths[parent]], SAMPLE_RATE)
            padded = np.zeros((min(SHARED, TARGET - start), clips.samples.shape[1]), np.float32)
            padded[:, : len(sound)] = [shift(sound, SAMPLE_RATE) for _ in padded]
            rows[start : start + SHARED] = features_of(padded)
    return features.reshape(-1, *real.shape[1:]), np.repeat(np.arange(len(features)), TARGET)
