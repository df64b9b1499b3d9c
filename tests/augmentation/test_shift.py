import numpy as np
import pytest

from tests.augmentation.sounds import RATE, hiss, run, share_of_energy_inside_events


@pytest.mark.parametrize("length", [1, 2, 1000])
@pytest.mark.parametrize("seed", range(6))
def test_it_rolls_every_channel_alike(length, seed):
    parent = hiss(2, length)
    child, drawn = run("shift:fade_seconds=0,max_share=1", parent, seed)
    assert np.array_equal(child, np.roll(parent, drawn["delay_samples"], axis=1))


@pytest.mark.parametrize("seed", range(6))
def test_without_wrapping_silence_comes_in(seed):
    parent = hiss(1000)
    child, drawn = run("shift:fade_seconds=0,wrap=false", parent, seed)
    assert np.array_equal(child[0], np.roll(np.pad(parent, 1000), drawn["delay_samples"])[1000:2000])


def test_the_seam_does_not_click():
    ramp = np.linspace(-1, 1, RATE)
    assert np.abs(np.diff(run("shift", ramp)[0])).max() < 0.02


@pytest.mark.parametrize(("options", "most"), [("max_share=0.01", 160), ("max_seconds=0.001", 16)])
def test_shifts_reach_their_limit_both_ways(options, most):
    delays = [run(f"shift:{options}", np.ones(RATE), seed)[1]["delay_samples"] for seed in range(300)]
    assert -most <= min(delays) < -0.9 * most and 0.9 * most < max(delays) <= most


@pytest.mark.parametrize("wrap", [True, False])
def test_events_follow_the_sound(wrap):
    found = [share_of_energy_inside_events(f"shift:wrap={wrap},max_share=1", seed) for seed in range(40)]
    shares, seconds = np.transpose(found)
    assert shares.min() > 0.999
    assert seconds.max() == pytest.approx(0.4)
    assert seconds.min() == pytest.approx(0.4 if wrap else 0)
