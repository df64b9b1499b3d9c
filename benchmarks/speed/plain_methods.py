"""The lines that a user would write in place of each spectrogram method, in float32 and in place."""

import numpy as np
import scipy.signal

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
    """A smooth curve and ripple, and for a quarter of the rows one exponential decay, as in augkit."""
    bands = x.shape[2]
    cosines = np.cos(np.pi * np.outer(np.linspace(0, 1, bands), range(9)))
    for example, child in zip(x, out, strict=True):
        gain_db = cosines @ rng.normal(0, 2, 9) + rng.normal(0, 1.5, bands)
        np.add(example, gain_db.astype(np.float32)[:, None], out=child)
        if rng.random() < 0.25:
            kept = 10 ** (-6 * 0.02 / rng.uniform(0.15, 0.8))
            power = np.exp(child * DB_TO_NEPERS)
            power = scipy.signal.lfilter(np.float32([1 - kept]), np.float32([1, -kept]), power)
            np.divide(np.log(power), DB_TO_NEPERS, out=child)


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
