"""Waveform methods.

`augkit.augment_audio` beside the matching transform of audiomentations, each by its public call, on 10 s at
16 kHz. The time is the mean of twenty calls, because the cost depends on what is drawn.
"""

import random
import warnings
from functools import partial

import audiomentations
import numpy as np

import augkit
from benchmarks.speed.timing import race

CALLS = 20


def rows(inputs):
    warnings.simplefilter("ignore")
    noises, rooms, y = inputs.scratch / "noises", inputs.data / "rooms", inputs.sound(10)[0]
    for seed in range(4):
        inputs.write(noises / f"{seed}.wav", 60, 1, 16000, "PCM_16", seed)

    def ours(policy):
        rng = np.random.default_rng(0)
        for _ in range(CALLS):
            augkit.augment_audio(y, policy, sample_rate=16000, rng=rng)

    def theirs(transform):
        random.seed(0)
        for _ in range(CALLS):
            transform(y, 16000)

    for policy, transform in [
        ("pitch", audiomentations.PitchShift(-2, 2, p=1)),
        ("stretch", audiomentations.TimeStretch(0.9, 1.1, p=1)),
        ("speed", audiomentations.Resample(14545, 17778, p=1)),
        (f"impulse-response:folder={rooms}", audiomentations.ApplyImpulseResponse(rooms, p=1)),
        (f"background:folder={noises}", audiomentations.AddBackgroundNoise(noises, p=1)),
        ("noise", audiomentations.AddGaussianSNR(p=1)),
        ("gain", audiomentations.Gain(p=1)),
        ("shift", audiomentations.Shift(p=1)),
    ]:
        name, peers = policy.split(":")[0], {"audiomentations": partial(theirs, transform)}
        row = race(f"`{name}`", partial(ours, policy), peers, rounds=3).per(CALLS)
        yield row.published(name not in ("stretch", "shift"))
