"""Steps that were tried for `auto`. Each takes (rows, 1, bands, frames) in dB, a strength near 1, and partners."""

import torch
from torch.nn import functional as F

from augkit.frontend.mel import band_centres

HZ = torch.tensor(band_centres(40, 0.0, 8000.0), dtype=torch.float32)
#: Bands that one semitone moves each band by.
PER_SEMITONE = (HZ * (2 ** (1 / 12) - 1) / torch.gradient(HZ)[0])[:, None]


def u(x, most, high=1, wide=1):
    """A smooth field, uniform within `most` at its knots."""
    knots = (2 * torch.rand(len(x), 1, high, wide) - 1) * most
    size = (x.shape[2] if high > 1 else 1, x.shape[3] if wide > 1 else 1)
    return F.interpolate(knots, size, mode="bilinear", align_corners=True)


def r(x):
    return torch.rand(len(x), 1, 1, 1)


def live(x):
    return x[:, :, 2:3] > -100


def means(x):
    m = live(x)
    return (x * m).sum(3, keepdim=True) / m.sum(3, keepdim=True).clamp(min=1)


def place(x):
    """Each frame's place in its clip, from 0 to 1."""
    m = live(x)
    return m.cumsum(3) / m.sum(3, keepdim=True).clamp(min=1)


def fitted(other, x):
    """The partner, stretched to the clip's length."""
    index = (place(x) * live(other).sum(3, keepdim=True) - 1).round().long().clamp(0, x.shape[3] - 1)
    return other.gather(3, index.expand_as(x))


def moved(x, bands):
    at = (torch.arange(40.0)[:, None] + bands).clamp(0, 38.999)
    low = at.long().expand_as(x)
    return x.gather(2, low).lerp(x.gather(2, low + 1), at.frac())


def smooth(x, width):
    k = torch.exp(-0.5 * ((torch.arange(40.0)[:, None] - torch.arange(40.0)) / width) ** 2)
    return (k / k.sum(1, keepdim=True)) @ x


def splice(x, s, p):
    start = r(x) * 1.5 - 0.5
    return torch.where((place(x) > start) & (place(x) < start + 0.5 * s), fitted(p.same(), x), x)


def band_splice(x, s, p):
    other = fitted(p.same(), x)
    other = other + (means(x) - means(other)).mean(2, keepdim=True)
    return x.lerp(other, (0.5 + u(x, 2 * s, 3)).clamp(0, 1))


def blend(x, s, p):
    return x.lerp(fitted(p.same(), x), r(x) * 0.5 * s)


def away(x, s, p):
    return x.lerp(fitted(p.same(), x), -r(x) * 0.25 * s)


def stranger(x, s, p):
    other = fitted(p.any(), x)
    return x + (other - means(other)) * u(x, 0.3 * s)


def overlay(x, s, p):
    other = fitted(p.same(), x)
    return torch.maximum(x, other + x.amax((2, 3), True) - other.amax((2, 3), True) - r(x) * 12 / s)


def patch(x, s, p):
    start, other = r(x), fitted(p.any(), x)
    return torch.where((place(x) > start) & (place(x) < start + 0.15 * s), other - means(other) + means(x), x)


def reverse(x, s, p):
    index = (live(x).sum(3, keepdim=True) - 1 - torch.arange(x.shape[3])).clamp(min=0)
    return x.gather(3, index.expand_as(x))


def bend(x, s, p):
    return moved(x, u(x, 2 * s, 5) * PER_SEMITONE)


def glide(x, s, p):
    return moved(x, u(x, 2 * s, 1, 5) * PER_SEMITONE)


def lift(x, s, p):
    return moved(x, u(x, s))


def elastic(x, s, p):
    return moved(x, u(x, s, 5, 5))


def harmonics(x, s, p):
    envelope = smooth(x, 1.5)
    return envelope + moved(x - envelope, u(x, 8 * s) * PER_SEMITONE)


def shear(x, s, p):
    last = live(x).sum(3, keepdim=True) - 1
    index = (torch.arange(x.shape[3]) + u(x, 2 * s, 4)).round().long().minimum(last).clamp(min=0)
    return x.gather(3, index)


def focus(x, s, p):
    return x + (x - smooth(x, 1.2)) * u(x, 0.7 * s).clamp(min=-1)


def smear(x, s, p):
    y = torch.where(live(x), x, means(x))
    return x + F.pad(y.diff(2, dim=3), (1, 1)) * u(x, 0.3 * s)


def grain(x, s, p):
    return x + (2 * torch.rand_like(x) - 1) * r(x) * 6 * s


def blotch(x, s, p):
    return x + u(x, 5 * s, 14, x.shape[3] // 4)


def depth(x, s, p):
    peak = x.amax((2, 3), True)
    return peak + (x - peak) * u(x, 0.25 * s).exp()


def colour(x, s, p):
    m = means(x)
    return x + (m - m.mean(2, keepdim=True)) * u(x, 0.35 * s)


def band_contrast(x, s, p):
    m = means(x)
    return m + (x - m) * u(x, 0.35 * s, 5).exp()


def voice(x, s, p):
    a, b = p.pair()
    return x + (means(a) - means(b)) * r(x) * 0.7 * s


def kin(x, s, p):
    return x + (means(p.same()) - means(x)) * r(x) * 0.8 * s


def hiss(x, s, p):
    m = means(x)
    floor = (
        (m + m.mean(2, keepdim=True)) / 2 + u(x, 8, 4) + 10 * (s - 1) - 15 * r(x) + 2.5 * torch.randn_like(x)
    )
    return torch.maximum(x, floor)


def gate(x, s, p):
    return x - (means(x) + u(x, 6) - x).clamp(min=0) * r(x) * s


def squash(x, s, p):
    return x + (means(x) + u(x, 6) - x).clamp(min=0) * (r(x) * 0.7 * s).clamp(max=1)


def fade(x, s, p):
    return x + u(x, 8 * s, 1, 5)


def tilt(x, s, p):
    return x + u(x, 10 * s, 2)


def band_limit(x, s, p):
    bands = torch.arange(40.0)[:, None]
    return x - ((bands - 40 + 16 * r(x)).clamp(min=0) * 2 + (5 * r(x) - bands).clamp(min=0) * 5) * s


def cutout(x, s, p):
    start, low, bands = r(x), r(x) * 40, torch.arange(40.0)[:, None]
    inside = ((place(x) - start).abs() < 0.15 * s) & ((bands - low).abs() < 6 * s)
    return torch.where(inside, means(x), x)


def slide(x, s, p):
    delay = (r(x) * min(s, 1) * (~live(x)).sum(3, keepdim=True)).long()
    return x.gather(3, ((torch.arange(x.shape[3]) - delay) % x.shape[3]).expand_as(x))
