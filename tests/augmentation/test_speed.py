import numpy as np
import pytest

from tests.augmentation.sounds import RATE, run, share_of_energy_inside_events, tone


@pytest.mark.parametrize("seed", range(4))
def test_the_child_is_the_same_tone_played_at_the_drawn_rate(seed):
    child, drawn = run("speed", [tone(440), -0.1 * tone(440)], seed)
    assert child.shape[1] == pytest.approx(RATE / drawn["rate"], abs=1)
    np.testing.assert_allclose(child[0, 500:14000], tone(440 * drawn["rate"])[500:14000], atol=1e-3)
    np.testing.assert_allclose(child[1], -0.1 * child[0], atol=1e-6)


def test_what_would_pass_half_the_sample_rate_is_removed():
    assert np.abs(run("speed:min_rate=1.5,max_rate=1.5", tone(7000))[0][0, 500:-500]).max() < 1e-3


@pytest.mark.parametrize("rate", [0.7, 1.3])
def test_events_follow_the_sound(rate):
    share, seconds = share_of_energy_inside_events(f"speed:min_rate={rate},max_rate={rate}", 0)
    assert share > 0.999 and seconds == pytest.approx(0.4 / rate)


def test_one_sample_does_not_vanish():
    assert run("speed:min_rate=10,max_rate=10", [0.5])[0].shape == (1, 1)
