import numpy as np
import pytest
from scipy import stats

import augkit
from tests.augmentation.sounds import hiss, run


def test_all_channels_change_by_the_drawn_gain_without_clipping():
    parent = hiss(2, 500)
    child, drawn = run("gain:min_gain_db=40,max_gain_db=40", parent)
    assert drawn == {"gain_db": 40}
    np.testing.assert_allclose(child, 100 * parent, rtol=1e-6)


def test_gains_are_uniform_in_db():
    gains = [20 * np.log10(run("gain", [1.0], seed)[0].item()) for seed in range(500)]
    assert stats.kstest(gains, stats.uniform(-12, 24).cdf).pvalue > 0.001


def test_a_reversed_range_is_refused():
    with pytest.raises(augkit.UsageError, match="min_gain_db is 20, but it must be at most max_gain_db"):
        run("gain:min_gain_db=20", [1.0])
