"""Each method through the Python API on one core, beside the lines that a user would write instead."""

import random
import warnings
from functools import partial

import audiomentations
import numpy as np
import scipy.signal
import torch
import torchaudio

import augkit
from augkit.augmentation.method import Sound
from augkit.augmentation.policy import as_policy
from benchmarks.speed.timing import race

rng = np.random.default_rng(0)
DB_TO_NEPERS = np.float32(np.log(10) / 10)


# The plain versions take (batch, channels, mels, frames) in dB. They ignore padding, which augkit protects.
def rayleigh(x, out):
    u = rng.uniform(0.2, 25 / 26, (len(x), 1, x.shape[2], 1))
    return np.add(x, (10 * np.log10(u / (1 - u))).astype(np.float32), out=out)


def gaussian(x, out):
    gain = np.abs(rng.normal(1, 1, (len(x), 1, x.shape[2], 1)))
    return np.add(x, (20 * np.log10(gain)).astype(np.float32), out=out)


def filteraugment(x, out):
    bands = x.shape[2]
    for example, child in zip(x, out, strict=True):
        corners = [0, *sorted(rng.integers(1, bands, rng.integers(2, 5))), bands]
        curve = np.interp(np.arange(bands), corners, rng.uniform(-6, 6, len(corners)))
        np.add(example, curve.astype(np.float32)[:, None], out=child)


def specaugment(x, out):
    bands, frames = x.shape[2:]
    for example, child in zip(x, out, strict=True):
        child[...], mean = example, example.mean()
        height, width = rng.integers(1, bands // 10 + 1), rng.integers(1, frames // 10 + 1)
        band, frame = rng.integers(bands - height + 1), rng.integers(frames - width + 1)
        child[:, band : band + height] = child[:, :, frame : frame + width] = mean


def mix_shuffle(x, out, partner):
    cuts = np.linspace(0, x.shape[3], 5).astype(int)
    for *parents, child in zip(x, partner, out, strict=True):
        first, second = (
            np.concatenate([parent[..., cuts[k] : cuts[k + 1]] for k in rng.permutation(4)], axis=-1)
            for parent in parents
        )
        power = np.exp(first * DB_TO_NEPERS) + np.exp(second * DB_TO_NEPERS)
        np.divide(np.log(power / 2), DB_TO_NEPERS, out=child)


def freq_mixstyle(x, out, partner):
    for own, other, child in zip(x, partner, out, strict=True):
        weight, mean, spread = (
            float(rng.beta(0.4, 0.4)),
            own.mean(-1, keepdims=True),
            own.std(-1, keepdims=True),
        )
        scale = weight + (1 - weight) * other.std(-1, keepdims=True) / (spread + 1e-6)
        np.add((own - mean) * scale, weight * mean + (1 - weight) * other.mean(-1, keepdims=True), out=child)


def room(x, out):
    """A smooth curve, ripple and one exponential decay: less than augkit's `room` does."""
    bands = x.shape[2]
    cosines = np.cos(np.pi * np.outer(np.linspace(0, 1, bands), range(9)))
    for example, child in zip(x, out, strict=True):
        gain_db = cosines @ rng.normal(0, 2, 9) + rng.normal(0, 1.5, bands)
        kept = 10 ** (-6 * 0.02 / rng.uniform(0.2, 1))
        power = scipy.signal.lfilter(
            np.float32([1 - kept]), np.float32([1, -kept]), np.exp(example * DB_TO_NEPERS)
        )
        np.add(np.log(power) / DB_TO_NEPERS, gain_db.astype(np.float32)[:, None], out=child)


def mixup(x, targets, out):
    """Row by row, which stays in the cache and so beats whole-batch arithmetic."""
    weights, partners = rng.beta(0.2, 0.2, len(x)).astype(np.float32), rng.permutation(len(x))
    for own, weight, partner, child in zip(x, weights, partners, out, strict=True):
        np.multiply(own, weight, out=child)
        child += (1 - weight) * x[partner]
    return out, weights[:, None] * targets + (1 - weights[:, None]) * targets[partners]


PLAIN = {
    "rayleigh": rayleigh,
    "gaussian": gaussian,
    "filteraugment": filteraugment,
    "specaugment": specaugment,
    "mix-shuffle": mix_shuffle,
    "freq-mixstyle": freq_mixstyle,
    "room": room,
}
FUNCTIONS = {"rayleigh": "rayleigh_gain", "gaussian": "gaussian_gain", "specaugment": "spec_augment"}


def _calls(name, x, out=None):
    """augkit's call and numpy's. Without `out`, each allocates its result."""
    partner = np.roll(x, 1, axis=0) if name in ("mix-shuffle", "freq-mixstyle") else None
    keywords = {"scale": "db", "rng": rng, "out": out} | ({} if partner is None else {"partner": partner})
    if name in FUNCTIONS:
        ours = partial(getattr(augkit, FUNCTIONS[name]), x, **keywords)
    else:
        ours = partial(augkit.augment, x, name, **keywords, sample_rate=16000, hop_length=320)
    batch, *partners = (each[(None,) * (4 - x.ndim)] for each in (x, partner) if each is not None)
    return ours, lambda: PLAIN[name](batch, np.empty_like(batch) if out is None else out, *partners)


def on_a_batch(inputs):
    x = np.array([augkit.log_mel(inputs.sound(10, 4, seed=seed), sample_rate=16000) for seed in range(128)])
    out, targets = np.empty_like(x), np.eye(9, dtype=np.float32)[np.arange(128) % 9]
    floor = {"`np.copyto`": partial(np.copyto, out, x)}
    masks = torch.nn.Sequential(
        torchaudio.transforms.FrequencyMasking(4, iid_masks=True),
        torchaudio.transforms.TimeMasking(50, iid_masks=True),
    )
    for name in PLAIN:
        ours, plain = _calls(name, x, out)
        peers = {"numpy": plain} | (
            {"torchaudio": partial(masks, torch.from_numpy(x))} if name == "specaugment" else {}
        )
        row = race(f"`{name}`", ours, peers, floor)
        if name in ("mix-shuffle", "room"):
            row.faster(2)
        elif name != "freq-mixstyle":
            row.near_floor(1.5)
        yield row.faster(10, "torchaudio") if name == "specaugment" else row
    ours = partial(augkit.mixup, x, targets, rng=rng, out=out)
    yield race("`mixup`", ours, {"numpy": partial(mixup, x, targets, out)}, floor).faster(2)
    for what, other in [
        ("float64", x.astype(np.float64)),
        ("frames-first memory", x.swapaxes(2, 3).copy().swapaxes(2, 3)),
    ]:
        out = np.empty_like(other)
        ours, plain = _calls("rayleigh", other, out)
        yield race(
            f"`rayleigh`, {what}", ours, {"numpy": plain}, {"`np.copyto`": partial(np.copyto, out, other)}
        ).near_floor(1.5)


def on_one_example(inputs):
    x = augkit.log_mel(inputs.sound(10)[0], sample_rate=16000)
    for name in PLAIN:
        ours, plain = _calls(name, x)
        yield race(f"`{name}`", ours, {"numpy": plain}, {"copy": x.copy}).faster(1)


def on_a_waveform(inputs):
    """A turn is twenty calls, because the cost depends on what is drawn."""
    warnings.simplefilter("ignore")
    noises, rooms = inputs.scratch / "noises", inputs.data / "rooms"
    for seed in range(4):
        inputs.write(noises / f"{seed}.wav", 60, 1, 16000, "PCM_16", seed)
    sound = Sound(inputs.sound(10), 16000)

    def ours(method):
        generator = np.random.default_rng(0)
        for _ in range(20):
            method.apply(sound, method.draw(generator, sound))

    def theirs(transform):
        random.seed(0)
        for _ in range(20):
            transform(sound.samples[0], 16000)

    for text, transform, times in [
        (f"impulse-response:folder={rooms}", audiomentations.ApplyImpulseResponse(rooms, p=1), 2),
        (f"background:folder={noises}", audiomentations.AddBackgroundNoise(noises, p=1), 2),
        ("noise", audiomentations.AddGaussianSNR(p=1), 1),
        ("gain", audiomentations.Gain(p=1), 1),
        ("shift", audiomentations.Shift(p=1), 1),
        ("speed", audiomentations.Resample(14545, 17778, p=1), 1),
        ("pitch", audiomentations.PitchShift(-2, 2, p=1), 1),
        ("stretch", audiomentations.TimeStretch(0.9, 1.1, leave_length_unchanged=False, p=1), 1),
    ]:
        (method,) = as_policy(text).steps
        peers = {"audiomentations": partial(theirs, transform)}
        floor = {"copy": lambda: [sound.samples.copy().size for _ in range(20)]}
        yield race(f"`{method.name}`", partial(ours, method), peers, floor, rounds=5).per(20).faster(times)
