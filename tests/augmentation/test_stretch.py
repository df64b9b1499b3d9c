import numpy as np
import pytest

from tests.augmentation.sounds import RATE, hiss, run, share_of_energy_inside_events, strongest_hz, tone


@pytest.mark.parametrize("rate", [0.4, 0.8, 1.25])
def test_the_length_changes_and_the_pitch_stays(rate):
    method = f"stretch:min_rate={rate},max_rate={rate}"
    parent = np.stack([tone(440), tone(1000)], axis=1).T
    child, _ = run(method, parent)
    assert child.shape == (2, round(RATE / rate))
    assert [strongest_hz(channel) for channel in child] == pytest.approx([440, 1000], abs=0.2)
    assert np.array_equal(child, run(method, parent)[0])


@pytest.mark.parametrize("rate", [0.8, 1.25])
def test_events_follow_the_sound(rate):
    share, seconds = share_of_energy_inside_events(f"stretch:min_rate={rate},max_rate={rate}", 0, 0.02)
    assert share > 0.99 and seconds == pytest.approx(0.4 / rate)


@pytest.mark.parametrize("length", [1, 30, 5000])
def test_short_and_silent_clips(length):
    child, _ = run("stretch:min_rate=3,max_rate=3", hiss(length))
    assert child.size and np.isfinite(child).all()
    assert not run("stretch", np.zeros(length))[0].any()
