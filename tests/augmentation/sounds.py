"""Sounds and measurements for the tests of waveform methods."""

import numpy as np

from augkit.augmentation.method import Sound
from augkit.augmentation.policy import as_policy
from augkit.events import EVENT

RATE = 16000


def as_sound(samples, spatial=None):
    samples = np.atleast_2d(samples).astype(np.float32)
    samples.flags.writeable = False
    return Sound(samples, RATE, spatial)


def tone(hz=440, seconds=1):
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(int(seconds * RATE)) / RATE)


def hiss(*shape, seed=0):
    return (0.1 * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def step(method):
    return as_policy(method).steps[0]


def run(method, samples, seed=0, spatial=None):
    """The child and its draws."""
    method, sound = step(method), as_sound(samples, spatial)
    method.check_sound(len(sound.samples), spatial)
    drawn = method.draw(np.random.default_rng(seed), sound)
    child = method.apply(sound, drawn)
    assert child.dtype == np.float32 and child.ndim == 2
    return child, drawn


def strongest_hz(samples):
    return np.abs(np.fft.rfft(samples, 8 * RATE)).argmax() / 8


def snr_db(parent, child):
    return 10 * np.log10(np.sum(parent**2) / np.sum((child - parent) ** 2))


def share_of_energy_inside_events(method, seed, slack_seconds=0.0):
    """For a burst labelled 1.2 to 1.6 s of 2 s: the child's energy within its events, and their length."""
    parent = np.zeros(2 * RATE)
    parent[int(1.2 * RATE) : int(1.6 * RATE)] = tone(seconds=0.4)
    child, drawn = run(method, parent, seed)
    events = step(method).move_events(np.array([(0, 0, 1.2, 1.6, 0, 0)], EVENT), drawn, as_sound(parent))
    times = np.arange(child.shape[1])[:, None] / RATE
    inside = (times >= events["onset"] - slack_seconds) & (times < events["offset"] + slack_seconds)
    share = np.sum(child[0, inside.any(axis=1)] ** 2) / np.sum(child**2) if child.any() else 1.0
    return share, np.sum(events["offset"] - events["onset"])
