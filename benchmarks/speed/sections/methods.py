"""Spectrogram methods.

A batch is 128 x 4 x 40 x 501, changed into an array that exists. The numpy peers are the fastest plain lines
that we could write. They ignore padding, which augkit protects.
"""

from functools import partial

import numpy as np
import torch
import torchaudio

import augkit
from benchmarks.speed.plain_methods import PLAIN, mixup, rng
from benchmarks.speed.timing import race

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


def rows(inputs):
    x = np.array([augkit.log_mel(inputs.sound(10, 4, seed=seed), sample_rate=16000) for seed in range(128)])
    out, targets = np.empty_like(x), np.eye(9, dtype=np.float32)[np.arange(128) % 9]
    floor = {"a copy": partial(np.copyto, out, x)}
    masks = torch.nn.Sequential(
        torchaudio.transforms.FrequencyMasking(4, iid_masks=True),
        torchaudio.transforms.TimeMasking(50, iid_masks=True),
    )
    for batch in (x, x[:, :1].copy()):
        result, partner = np.empty_like(batch), np.roll(batch, 1, axis=0)
        ours = partial(augkit.augment, batch, "auto", scale="db", rng=rng, partner=partner, out=result)
        what = f"`auto` with all its steps, {' x '.join(map(str, batch.shape))}"
        yield race(what, ours, floor={"a copy": partial(np.copyto, result, batch)}).published()
    for name in PLAIN:
        ours, plain = _calls(name, x, out)
        peers = {"numpy": plain} | (
            {"torchaudio": partial(masks, torch.from_numpy(x))} if name == "specaugment" else {}
        )
        yield race(f"`{name}`", ours, peers, floor).published(
            name in ("rayleigh", "specaugment", "mix-shuffle", "room")
        )
    ours = partial(augkit.mixup, x, targets, rng=rng, out=out)
    yield race("`mixup`", ours, {"numpy": partial(mixup, x, targets, out)}, floor)
    frames_first = x.swapaxes(2, 3).copy().swapaxes(2, 3)
    for what, other in [("float64", x.astype(np.float64)), ("frames first in memory", frames_first)]:
        ours, plain = _calls("rayleigh", other, np.empty_like(other))
        yield race(f"`rayleigh`, {what}", ours, {"numpy": plain})
    for name in PLAIN:
        ours, plain = _calls(name, x[0, 0])
        yield race(f"`{name}`, one example of 40 x 501", ours, {"numpy": plain})
