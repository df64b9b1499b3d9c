"""What is compared, grouped into experiments, and how each training set is made."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import augkit
from augkit.augmentation.policy import as_policies

from .scenes import HALVES, SAMPLE_RATE, Scene, microphone_files


class Variant(NamedTuple):
    #: They share the new rows equally. With none, nothing is topped up.
    methods: tuple[str, ...] = ()
    mixup: float = 0.0
    weighted: bool = False
    augment_all: bool = False


def alone(*methods: str) -> dict[str, Variant]:
    return {method: Variant((method,)) for method in methods}


CONTROL = "copy"
MIXUP_ALPHA = 0.2
RIVALS = ("rayleigh", "filteraugment", "freq-mixstyle", "specaugment", "mixup")
#: The same mean and standard deviation in dB as the default Rayleigh-ratio gain.
MATCHED_GAUSSIAN = "gaussian:mean=1.39,std=0.55"
#: Only sigma / lam matters, so a sweep of one of them covers the paper's grid.
SWEEP = {
    0.25: "rayleigh:lam=4",
    0.5: "rayleigh:lam=2",
    1: "rayleigh",
    2: "rayleigh:sigma=2",
    4: "rayleigh:sigma=4",
}

VARIANTS = {
    **alone(
        CONTROL, "auto", "room", "filteraugment", "freq-mixstyle", "specaugment", "specaugment:policy=sins"
    ),
    **alone("mix-shuffle", "gaussian", MATCHED_GAUSSIAN, *SWEEP.values()),
    **alone("noise", "gain", "shift", "speed", "pitch", "stretch"),
    "no balancing": Variant(),
    "weighted sampler": Variant(weighted=True),
    # On copies, so that it is balanced like its rivals. The paper's own is not.
    "mixup": Variant((CONTROL,), MIXUP_ALPHA),
    "mixup, no balancing": Variant((), MIXUP_ALPHA),
    "measured responses": Variant(("impulse-response:folder={rooms}+impulse-response:folder={microphones}",)),
    "rayleigh and mix-shuffle": Variant(("rayleigh", "mix-shuffle")),
    "rayleigh and specaugment:policy=sins": Variant(("rayleigh", "specaugment:policy=sins")),
    "rayleigh and mixup": Variant(("rayleigh",), MIXUP_ALPHA),
    "room and mixup": Variant(("room",), MIXUP_ALPHA),
    "rayleigh, augment all": Variant(("rayleigh",), augment_all=True),
    "auto, augment all": Variant(("auto",), augment_all=True),
    "room, augment all": Variant(("room",), augment_all=True),
}

EXPERIMENTS = {
    "ranking": ["auto", "filteraugment", "room", "rayleigh"],
    "rivals": [*RIVALS, "measured responses", "no balancing"],
    "paper": [
        *("weighted sampler", "mix-shuffle", "specaugment:policy=sins", "mixup, no balancing"),
        *("rayleigh and mix-shuffle", "rayleigh and specaugment:policy=sins", "rayleigh and mixup"),
    ],
    "sweep": list(SWEEP.values()),
    "gaussian": ["rayleigh", "gaussian", MATCHED_GAUSSIAN, "noise"],
    "more": ["room, augment all", "rayleigh, augment all", "room and mixup"],
    "waveform": ["gain", "shift", "speed", "pitch", "stretch"],
}


def training_set(variant: Variant, scene: Scene, data: Path, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The scene's training features and labels, topped up to the largest class."""
    if not variant.methods:
        return scene.features, scene.labels
    settings = {"target": "max", "augment_all": variant.augment_all, "seed": seed}
    if not any(chain.on_waveform for chain in as_policies(variant.methods)):
        return augkit.balance_arrays(
            scene.features, scene.labels, method=list(variant.methods), scale="db", **settings
        )
    with tempfile.TemporaryDirectory() as scratch:
        clips, out, rooms, microphones = (Path(scratch, name) for name in ("clips", "out", "rooms", "mics"))
        for index, (samples, label) in enumerate(zip(scene.samples, scene.labels, strict=True)):
            (clips / str(label)).mkdir(parents=True, exist_ok=True)
            soundfile.write(clips / str(label) / f"{index}.wav", samples, SAMPLE_RATE, subtype="FLOAT")
        # Convolution gets the responses that `room` was fitted to, and none that it is scored on.
        for room in HALVES["tuning"].rooms:
            shutil.copytree(data / "rooms" / room, rooms / room)
        microphones.mkdir()
        for path in microphone_files(data, "tuning"):
            shutil.copy(path, microphones)
        methods = [method.format(rooms=rooms, microphones=microphones) for method in variant.methods]
        augkit.balance(clips, out, method=methods, workers=1, **settings)
        rows = augkit.open_dataset(out)
        return rows[list(range(len(rows)))]
