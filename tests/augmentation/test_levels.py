"""`warp`, `contrast`, `gain-field`, `level` and `spectrum-mix`, against plain numpy and scipy."""

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import kstest

import augkit
from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.registry import method_class

HZ = np.geomspace(100, 8000, 24)
VALID = np.array([50, 31, 50, 44])


def batch_of(seed, lags=False):
    """Two planes of levels and one of something else, with padding and a gap of digital silence."""
    values = np.random.default_rng(seed).uniform(-60, -20, (len(VALID), 3, len(HZ), 50)).astype(np.float32)
    values[:, :2, :, 5:8] = -100
    for example, valid in zip(values, VALID, strict=True):
        example[:2, :, valid:], example[2, :, valid:] = -100, 0
    return Batch(values, VALID, Layout("db", 2, tuple(HZ), 0.02, lags))


def run(name, batch):
    method, rng, out = method_class(name)(), np.random.default_rng(0), np.empty_like(batch.values)
    draws = method.draw(lambda *shape: rng.random((len(VALID), *shape)), batch)
    method.apply(batch, draws, out)
    return out, draws


def levels(batch):
    return np.ma.masked_equal(batch.values[:, :2], -100)


def assert_levels(out, expected, batch):
    np.testing.assert_allclose(out[:, :2], expected.filled(-100), atol=1e-3)
    np.testing.assert_array_equal(out[:, 2], batch.values[:, 2])


@pytest.mark.parametrize("lags", [False, True])
def test_warp_reads_each_band_at_a_scaled_frequency(lags):
    batch = batch_of(0, lags)
    out, draws = run("warp", batch)
    for old, new, semitones in zip(batch.values, out, draws["semitones"], strict=True):
        read_hz = HZ / 2 ** (semitones / 12)
        expected = np.apply_along_axis(lambda column, at=read_hz: np.interp(at, HZ, column), 1, old[:2])
        np.testing.assert_allclose(new[:2], expected, atol=1e-3)
        nearest = np.abs(read_hz[:, None] - HZ).argmin(axis=1)
        np.testing.assert_array_equal(new[2], old[2] if lags else old[2, nearest])


@pytest.mark.parametrize("bands", [40, 128])
def test_warp_moves_a_tone_to_where_the_shifted_tone_is(bands):
    def tone(hz):
        samples = np.sin(2 * np.pi * hz * np.arange(8000) / 22050)
        return augkit.log_mel(samples, sample_rate=22050, n_mels=bands)

    semitones = 7 * (2 * np.random.default_rng(4).random() - 1)
    moved = augkit.augment(tone(2000), "warp:max_semitones=7", scale="db", rng=4, sample_rate=22050)
    assert semitones > 5
    assert abs(moved[:, 12].argmax() - tone(2000 * 2 ** (semitones / 12))[:, 12].argmax()) <= 1


def test_contrast_scales_the_swings_around_each_bands_mean():
    batch = batch_of(0)
    out, draws = run("contrast", batch)
    means = levels(batch).mean(axis=(1, 3), keepdims=True)
    assert_levels(out, means + (levels(batch) - means) * draws["factor"][:, None, None, None], batch)


def test_gain_field_is_bilinear_between_its_knots():
    batch = batch_of(0)
    out, draws = run("gain-field", batch)
    gains = np.zeros((len(VALID), 1, len(HZ), 50))
    for gain, knots, valid in zip(gains, draws["knots_db"], VALID, strict=True):
        field = RegularGridInterpolator(
            [np.linspace(0, 1, size) for size in knots.shape], knots.astype(float)
        )
        gain[0, :, :valid] = field(
            tuple(np.meshgrid(*(np.linspace(0, 1, n) for n in (len(HZ), valid)), indexing="ij"))
        )
    assert_levels(out, levels(batch) + gains, batch)


def test_spectrum_mix_moves_the_means_towards_the_partners():
    batch = batch_of(0)._replace(partner=batch_of(1))
    batch.partner.values[:, :2, 3] = -100
    out, draws = run("spectrum-mix", batch)
    own, other = (levels(one).mean(axis=(1, 3), keepdims=True) for one in (batch, batch.partner))
    assert_levels(out, levels(batch) + (other - own).filled(0) * draws["share"][:, None, None, None], batch)


def test_level_adds_one_uniform_gain():
    gains = augkit.augment(np.zeros((2000, 2, 3, 4)), "level:max_db=5", scale="db", rng=0).reshape(2000, -1)
    assert not np.ptp(gains, axis=1).any()
    assert kstest(gains[:, 0], "uniform", (-5, 10)).pvalue > 0.01
