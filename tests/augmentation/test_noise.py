import numpy as np
import pytest
from scipy import signal, stats

from tests.augmentation.sounds import RATE, hiss, run, snr_db, tone


@pytest.mark.parametrize(("color", "db_per_octave"), [("white", 0), ("pink", -3.01), ("brown", -6.02)])
def test_level_and_slope(color, db_per_octave):
    parent = tone(seconds=4)
    child, drawn = run(f"noise:color={color}", parent)
    assert snr_db(parent, child) == pytest.approx(drawn["snr_db"], abs=0.01)
    hz, power = signal.welch(child[0] - parent, RATE, nperseg=1024)
    slope = np.polyfit(np.log2(hz[5:-1]), 10 * np.log10(power[5:-1]), 1)[0]
    assert slope == pytest.approx(db_per_octave, abs=0.1)


def test_it_is_gaussian_and_differs_by_channel_and_by_seed():
    parent = hiss(2, RATE)
    first, second = (run("noise", parent, seed)[0] - parent for seed in (0, 1))
    assert stats.normaltest(first.ravel()).pvalue > 0.001
    assert np.abs(np.corrcoef([*first, *second]) - np.eye(4)).max() < 0.05
    assert np.array_equal(run("noise", parent, 0)[0] - parent, first)


@pytest.mark.parametrize("color", ["white", "pink"])
@pytest.mark.parametrize("length", [1, 997])
def test_a_silent_clip_stays_silent(color, length):
    assert np.array_equal(run(f"noise:color={color}", np.zeros(length))[0], np.zeros((1, length)))
