import numpy as np
import pytest

from tests.augmentation.sounds import RATE, run, share_of_energy_inside_events, strongest_hz, tone


@pytest.mark.parametrize("seed", range(4))
def test_the_pitch_changes_and_the_length_stays(seed):
    child, drawn = run("pitch:min_semitones=-12,max_semitones=12", tone(1000), seed)
    assert child.shape == (1, RATE)
    assert 12 * np.log2(strongest_hz(child[0]) / 1000) == pytest.approx(drawn["semitones"], abs=0.02)


def test_events_stay_where_the_sound_is():
    share, _ = share_of_energy_inside_events("pitch", 0, slack_seconds=0.02)
    assert share > 0.99


def test_silence_stays_silent():
    assert not run("pitch", np.zeros((2, RATE)))[0].any()
