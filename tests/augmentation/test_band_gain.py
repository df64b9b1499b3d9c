import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from scipy import stats

import augkit


def gains(function, **options):
    return function(np.ones((500, 1, 40, 1)), scale="magnitude", rng=3, **options).ravel()


@pytest.mark.parametrize(("sigma", "lam"), [(1, 1), (2, 1), (1, 3)])
def test_rayleigh_follows_the_analytic_cdf_and_a_ratio_of_rayleighs(sigma, lam):
    def cdf(z):
        return z**2 / ((sigma / lam) ** 2 + z**2)

    drawn = gains(augkit.rayleigh_gain, sigma=sigma, lam=lam)
    assert stats.kstest(drawn, lambda z: (cdf(z) - cdf(0.5)) / (cdf(5) - cdf(0.5))).pvalue > 0.01
    rng = np.random.default_rng(0)
    ratios = rng.rayleigh(sigma, 50000) / rng.rayleigh(lam, 50000)
    assert stats.ks_2samp(drawn, ratios[(ratios > 0.5) & (ratios < 5)]).pvalue > 0.01


def test_clipping_puts_a_fifth_of_the_gains_at_the_lower_bound():
    drawn = gains(augkit.rayleigh_gain, bounds="clip")
    assert np.isclose(drawn, 0.5).mean() == pytest.approx(0.2, abs=0.01)
    assert np.isclose(drawn, 5).mean() == pytest.approx(1 / 26, abs=0.005)


def test_gaussian_is_a_folded_normal():
    assert stats.kstest(gains(augkit.gaussian_gain), stats.foldnorm(1).cdf).pvalue > 0.01
    assert (
        stats.kstest(gains(augkit.gaussian_gain, mean=2, std=0.5), stats.foldnorm(4, 0, 0.5).cdf).pvalue
        > 0.01
    )


@given(array_shapes(min_dims=4, max_dims=4, max_side=20), st.booleans())
def test_one_gain_for_each_band_and_example(shape, per_channel):
    x = np.random.default_rng(0).uniform(-60, 0, shape)
    gain = augkit.rayleigh_gain(x, scale="db", rng=0, per_channel=per_channel) - x
    np.testing.assert_allclose(gain, np.broadcast_to(gain[..., :1], shape), atol=1e-9)
    distinct = len(np.unique(gain[..., 0].astype(np.float32)))
    assert distinct == pytest.approx(shape[0] * shape[2] * (shape[1] if per_channel else 1), rel=0.01)


def test_a_gain_equals_the_same_gain_on_the_waveform_down_to_the_floor():
    y = np.random.default_rng(0).normal(size=16000) * np.logspace(0, -6, 16000)
    halved = augkit.rayleigh_gain(
        augkit.log_mel(y, sample_rate=16000), scale="db", min_gain=0.5, max_gain=0.5
    )
    np.testing.assert_allclose(halved, augkit.log_mel(y / 2, sample_rate=16000), atol=1e-3)
