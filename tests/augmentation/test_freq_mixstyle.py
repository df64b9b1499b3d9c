import numpy as np
import pytest
from scipy import stats

import augkit

RNG = np.random.default_rng(0)
OWN = RNG.normal(-40, 3, (2, 8, 50))
OTHER = RNG.normal(-20, 7, (2, 8, 50))


def mixed(own, other, scale="db"):
    return augkit.augment(own, "freq-mixstyle", partner=other, scale=scale, batch=False, rng=3)


def moments(levels):
    return levels.mean(axis=(0, 2), keepdims=True), levels.std(axis=(0, 2), keepdims=True)


def test_it_follows_the_published_formula():
    child = mixed(OWN, OTHER)
    (mean, spread), (other_mean, other_spread) = moments(OWN), moments(OTHER)
    share = (child.mean() - OWN.mean()) / (OTHER.mean() - OWN.mean())
    assert 0.01 < share < 0.999
    expected = (OWN - mean) / spread * ((1 - share) * spread + share * other_spread)
    np.testing.assert_allclose(child, expected + (1 - share) * mean + share * other_mean, atol=1e-4)


def test_the_weight_is_beta_distributed():
    ones = np.ones((4000, 1, 1))
    weights = augkit.augment(ones, "freq-mixstyle", partner=0 * ones, scale="db", batch=True, rng=0)
    assert stats.kstest(weights.ravel(), stats.beta(0.4, 0.4).cdf).pvalue > 0.001


@pytest.mark.parametrize(("scale", "db_per_decade"), [("power", 10), ("magnitude", 20)])
def test_linear_scales_give_the_same_sound(scale, db_per_decade):
    own, other = 10 ** (OWN / db_per_decade), 10 ** (OTHER / db_per_decade)
    np.testing.assert_allclose(
        db_per_decade * np.log10(mixed(own, other, scale)), mixed(OWN, OTHER), atol=1e-3
    )
    own[..., 5] = 0
    assert not mixed(own, other, scale)[..., 5].any()


def test_padding_and_silence_stay_and_do_not_count():
    silent = np.full((2, 8, 10), -100.0)
    child = mixed(np.dstack([silent, OWN, silent]), np.dstack([OTHER, silent, silent]))
    np.testing.assert_allclose(child[..., 10:60], mixed(OWN, OTHER), atol=1e-6)
    assert (child[..., :10] == -100).all() and (child[..., 60:] == -100).all()


def test_a_silent_partner_changes_nothing():
    np.testing.assert_allclose(mixed(OWN, np.full_like(OWN, -100)), OWN)


def test_a_steady_band_stays_steady():
    child = mixed(np.full(OWN.shape, -37.3, np.float32), OTHER)
    assert np.ptp(child, axis=2).max() == 0
    assert (child > -37.3).all() and (child < -15).all()
