"""The ways of balancing that are compared. All but audiomentations are `augkit balance` on WAV files."""

import random
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

import augkit

from .tasks import SAMPLE_RATE, Clips, features_of
from .training import TrainingSet, drawn_rows

TARGET = 4800
MIXUP_ALPHA = 0.2
#: audiomentations would take minutes for each run, so this many rows share their noise, stretch and pitch.
#: Each row still draws its own shift.
SHARED = 4
#: Options of `augkit.balance`, and the trainer's mixup. Any name that is not listed is a policy.
VARIANTS = {
    "auto": {},
    "no balancing": {"method": "copy", "target": 1},
    "specaugment and mixup": {"method": "specaugment", "mixup": MIXUP_ALPHA},
    "auto on waveforms": {"features": "waveform"},
}


def training_set(name: str, clips: Clips, seed: int) -> TrainingSet:
    if name == "audiomentations":
        return _audiomentations(clips, seed)
    return balanced(clips, seed=seed, **{"target": TARGET} | VARIANTS.get(name, {"method": name}))


def balanced(clips: Clips, mixup: float = 0.0, **options) -> TrainingSet:
    """Every training row of the set that `augkit.balance` makes from the clips."""
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "labels.csv"), Path(scratch, "out")
        lines = ["path,label,group"]
        for number, (samples, length, label, group) in enumerate(zip(*clips, strict=True)):
            soundfile.write(Path(scratch, f"{number}.wav"), samples[:length], SAMPLE_RATE, subtype="FLOAT")
            lines.append(f"{number}.wav,class{label:02},group{group}")
        table.write_text("\n".join(lines))
        augkit.balance(table, out, duration=clips.samples.shape[1] / SAMPLE_RATE, workers=1, **options)
        with augkit.open_dataset(out) as rows:
            if options.get("features") != "waveform":
                return TrainingSet(*rows[:], mixup)
            blocks = (rows[start : start + 256][0] for start in range(0, len(rows), 256))
            return TrainingSet(
                np.concatenate([features_of(block[:, 0]) for block in blocks]), rows.labels, mixup
            )


def _audiomentations(clips: Clips, seed: int) -> TrainingSet:
    """The pipeline that opens audiomentations' README. Rows that training never draws stay empty."""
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
    shift, real = Shift(p=0.5), features_of(clips.samples)
    labels = np.repeat(np.unique(clips.labels), TARGET)
    features, used = (
        np.zeros((len(labels), *real.shape[1:]), np.float32),
        np.unique(drawn_rows(len(labels), seed)),
    )
    for label in np.unique(labels):
        parents, first = np.flatnonzero(clips.labels == label), label * TARGET
        features[first : first + len(parents)] = real[parents]
        new = used[(used >= first + len(parents)) & (labels[used] == label)]
        for parent, rows in zip(cycle(parents), np.array_split(new, len(new) // SHARED)):
            sound = slow_steps(clips.samples[parent, : clips.lengths[parent]], SAMPLE_RATE)
            padded = np.zeros((len(rows), clips.samples.shape[1]), np.float32)
            padded[:, : len(sound)] = [shift(sound, SAMPLE_RATE) for _ in rows]
            features[rows] = features_of(padded)
    return TrainingSet(features, labels)
