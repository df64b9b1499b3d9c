import numpy as np
import pytest
from scipy import stats

import augkit
from augkit.errors import UsageError
from augkit.frontend.mel import band_centres

DECAY_ONLY = "room:curve_db=0,ripple_db=0,level_db=0,reverb=1"


def gains_db(method, bands=40, examples=4000, **features):
    flat = np.zeros((examples, 1, bands, 1), np.float32)
    return augkit.augment(flat, method, scale="db", rng=0, **features)[:, 0, :, 0]


def test_the_level_is_normal_and_the_same_in_every_band():
    gains = gains_db("room:curve_db=0,ripple_db=0,level_db=3")
    assert np.ptp(gains, axis=1).max() == 0
    assert stats.kstest(gains[:, 0], stats.norm(0, 3).cdf).pvalue > 0.01


def test_no_band_is_louder_on_average_which_would_mark_the_rare_classes():
    assert np.abs(gains_db("room").mean(axis=0)).max() < 0.4


def test_the_curve_is_smooth_and_has_the_stated_spread():
    gains = gains_db("room:curve_db=4,ripple_db=0,level_db=0")
    weights = (np.maximum(band_centres(40, 0, 8000), 150) / 1000) ** -0.2
    assert (gains / weights).std() == pytest.approx(4, rel=0.1)
    assert np.corrcoef(gains[:, 20], gains[:, 21])[0, 1] > 0.95
    assert gains[:, 0].std() > 1.8 * gains[:, -1].std()


def test_the_curve_is_set_in_hertz_whatever_the_bands():
    def covariance(bands, sample_rate):
        gains = gains_db("room:ripple_db=0,level_db=0", bands, sample_rate=sample_rate)
        hz = band_centres(bands, 0, sample_rate / 2)
        return np.cov([np.interp((300, 1000, 3000), hz, curve) for curve in gains], rowvar=False)

    assert covariance(128, 44100) == pytest.approx(covariance(64, 8000), abs=1.5)


def test_ripple_is_independent_and_smaller_in_wide_bands():
    gains = gains_db("room:curve_db=0,ripple_db=2,level_db=0")
    width_hz = np.gradient(band_centres(40, 0, 8000))
    assert gains[:, np.abs(width_hz - 100).argmin()].std() == pytest.approx(2, rel=0.05)
    assert gains[:, 0].std() > 2 * gains[:, -1].std()
    assert abs(np.corrcoef(gains[:, 20], gains[:, 21])[0, 1]) < 0.05


@pytest.mark.parametrize(("sample_rate", "hop_length"), [(16000, 320), (44100, 256)])
def test_a_click_decays_by_60_db_in_the_stated_time(sample_rate, hop_length):
    x = np.full((11, 120), -95.0)
    x[:, 10] = 0
    method = f"{DECAY_ONLY},min_rt60=0.5,max_rt60=0.5"
    child = augkit.augment(x, method, scale="db", rng=0, sample_rate=sample_rate, hop_length=hop_length)
    assert np.array_equal(child[:, :11], x[:, :11])
    assert np.diff(child[:, 11:30]) == pytest.approx(-60 / 0.5 * hop_length / sample_rate)


def test_steady_sound_is_not_smoothed():
    x = np.random.default_rng(0).uniform(-31, -29, (40, 100))
    assert np.array_equal(augkit.augment(x, DECAY_ONLY, scale="db", rng=0), x)


def test_the_stated_share_of_rows_gets_a_decay():
    x = np.tile([0.0, -90.0], (2000, 1, 1, 1))
    child = augkit.augment(x, "room:curve_db=0,ripple_db=0,level_db=0,reverb=0.3", scale="db", rng=0)
    assert (child[..., 1] > -90).mean() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(("scale", "db_per_decade"), [("power", 10), ("magnitude", 20)])
def test_the_decay_is_the_same_on_every_scale_and_leaves_silence(scale, db_per_decade):
    x = np.random.default_rng(0).uniform(-60, 0, (4, 2, 13, 30))
    x[..., 10:12] = x[..., 25:] = -100
    in_db = augkit.augment(x, "room:reverb=1", scale="db", rng=0)
    linear = augkit.augment(10 ** (x / db_per_decade) * (x > -100), "room:reverb=1", scale=scale, rng=0)
    assert (in_db[x == -100] == -100).all()
    assert linear == pytest.approx(10 ** (in_db / db_per_decade) * (x > -100), rel=1e-4, abs=0)


@pytest.mark.parametrize("per_channel", [False, True])
def test_channels_share_a_decay_unless_asked(per_channel):
    x = np.tile(np.random.default_rng(0).uniform(-80, 0, (8, 30)), (2, 1, 1))
    child = augkit.augment(x, f"{DECAY_ONLY},per_channel={per_channel}", scale="db", rng=0, batch=False)
    assert np.array_equal(*child) != per_channel


def test_a_reversed_range_is_refused():
    with pytest.raises(UsageError, match="at most max_rt60"):
        gains_db("room:min_rt60=2")
