import numpy as np
import pytest
import soundfile
import soxr

from augkit.augmentation.methods.waveform import sound_folder
from tests.augmentation.sounds import RATE, hiss, run, snr_db, tone


def background(folder, noise, rate=RATE):
    soundfile.write(folder / "noise.wav", np.atleast_2d(noise).T, rate, subtype="FLOAT")
    return f"background:folder='{folder}'"


def assert_proportional(added, expected):
    np.testing.assert_allclose(added / np.std(added), expected / np.std(expected), atol=2e-3)


@pytest.mark.parametrize("cached_bytes", [0, 2**27])
@pytest.mark.parametrize(("seconds", "rate"), [(5, RATE), (5, 44100), (1, RATE), (0.3, RATE)])
def test_the_drawn_stretch_is_added_at_the_drawn_ratio(tmp_path, monkeypatch, cached_bytes, seconds, rate):
    monkeypatch.setattr(sound_folder, "CACHED_BYTES", cached_bytes)
    noise = hiss(int(seconds * rate))
    method, starts = background(tmp_path, noise, rate), set()
    noise = soxr.resample(noise, rate, RATE)
    for seed in range(4):
        child, drawn = run(method, tone(), seed)
        start = drawn["start_sample"]
        assert drawn["file"] == "noise.wav"
        assert snr_db(tone(), child) == pytest.approx(drawn["snr_db"], abs=0.01)
        assert_proportional(child[0] - tone(), noise.take(range(start, start + RATE), mode="wrap"))
        assert seconds <= 1 or start + RATE <= len(noise)
        starts.add(start)
    assert len(starts) == 4


@pytest.mark.parametrize(("channels", "noise_channels"), [(2, 2), (2, 1), (1, 2), (4, 2)])
def test_channels_pair_up_if_they_can_and_otherwise_share_the_mean(tmp_path, channels, noise_channels):
    parent, noise = hiss(channels, 500, seed=1), hiss(noise_channels, 2000)
    child, drawn = run(background(tmp_path, noise), parent)
    expected = noise if channels == noise_channels else np.tile(noise.mean(axis=0), (channels, 1))
    assert_proportional(child - parent, expected[:, drawn["start_sample"] :][:, :500])
    assert snr_db(parent, child) == pytest.approx(drawn["snr_db"], abs=0.01)


def test_silence_on_either_side(tmp_path):
    assert not run(background(tmp_path, hiss(900)), np.zeros(100))[0].any()
    assert np.array_equal(run(background(tmp_path, np.zeros(800)), hiss(1, 100))[0], hiss(1, 100))
    assert np.isfinite(run(background(tmp_path, np.full(700, 1e-44)), hiss(100))[0]).all()
