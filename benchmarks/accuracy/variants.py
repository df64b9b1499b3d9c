"""The ways of balancing that are compared. All but audiomentations are `augkit balance` on WAV files."""

import random
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import augkit

from .tasks import SAMPLE_RATE, Clips, features_of
from .training import TrainingSet, drawn_rows

TARGET = 4800
MIXUP_ALPHA = 0.2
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
    """The pipeline that opens audiomentations' README. It is slow, so rows that training never draws stay empty."""
    from audiomentations import AddGaussianNoise, Compose, PitchShift, Shift, TimeStretch

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002  It draws from the global generators.
    pipeline = Compose(
        [
            AddGaussianNoise(min_amplitude=0.001, max_amplitude=0.015, p=0.5),
            TimeStretch(min_rate=0.8, max_rate=1.25, p=0.5),
            PitchShift(min_semitones=-4, max_semitones=4, p=0.5),
            Shift(p=0.5),
        ]
    )
    real, members = (
        features_of(clips.samples),
        [np.flatnonzero(clips.labels == one) for one in np.unique(clips.labels)],
    )
    features = np.zeros((len(members) * TARGET, *real.shape[1:]), np.float32)
    for row in np.unique(drawn_rows(len(features), seed)):
        parents, turn = members[row // TARGET], row % TARGET
        parent = parents[turn % len(parents)]
        if turn < len(parents):
            features[row] = real[parent]
        else:
            sound = pipeline(clips.samples[parent, : clips.lengths[parent]], SAMPLE_RATE)
            features[row] = features_of(np.pad(sound, (0, clips.samples.shape[1] - len(sound)))[None])
    return TrainingSet(features, np.repeat(np.arange(len(members)), TARGET))
