import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

import augkit
from tests.augmentation.sounds import RATE, hiss, run, share_of_energy_inside_events, tone


def responses(folder, response, rate=RATE):
    soundfile.write(folder / "room.wav", np.atleast_2d(response).T, rate, subtype="FLOAT")
    return f"impulse-response:folder='{folder}'"


def room(channels=1, delay=3000):
    response = 0.2 * hiss(channels, 4000, seed=2) * np.exp(-np.arange(4000) / 200)
    response[:, 0] = 1
    return np.pad(response, ((0, 0), (delay, 0)))


def heard_through(parent, response):
    delay = np.abs(response).argmax(axis=1).min()
    full = signal.fftconvolve(parent.astype(float), response, axes=1)[:, delay : delay + parent.shape[1]]
    return full * np.linalg.norm(parent) / np.linalg.norm(full)


def test_it_is_convolution_at_the_same_level_without_the_delay(tmp_path):
    method, parent = responses(tmp_path, room()), hiss(3, 20000)
    np.testing.assert_allclose(run(method, parent)[0], heard_through(parent, room()), atol=1e-5)
    assert share_of_energy_inside_events(method, 0)[0] > 0.98


def test_a_response_at_another_rate_keeps_its_frequencies(tmp_path):
    method = responses(tmp_path, signal.firwin(799, 2000, fs=48000), 48000)
    child, _ = run(method, tone(1500) + tone(2500))
    np.testing.assert_allclose(child[0, 500:-500], np.sqrt(2) * tone(1500)[500:-500], atol=0.02)


def test_channels_pair_up_unless_they_carry_direction(tmp_path):
    method, parent = responses(tmp_path, room(4)), hiss(4, 3000)
    np.testing.assert_allclose(run(method, parent)[0], heard_through(parent, room(4)), atol=1e-5)
    child, drawn = run(method, parent, spatial="foa")
    np.testing.assert_allclose(child, heard_through(parent, room(4)[[drawn["channel"]]]), atol=1e-5)
    assert {run(method, parent[0], seed)[1]["channel"] for seed in range(30)} == {0, 1, 2, 3}


def test_silence_on_either_side(tmp_path):
    method = responses(tmp_path, room())
    assert not run(method, np.zeros(100))[0].any()
    child, _ = run(method, np.pad(tone(seconds=0.2), RATE))
    assert (augkit.log_mel(child[0], sample_rate=RATE)[:, :45] == -100).all()
    assert np.array_equal(run(responses(tmp_path, np.zeros(50)), hiss(1, 100))[0], hiss(1, 100))


def test_a_long_recording_is_not_taken_for_a_response(tmp_path):
    with pytest.raises(augkit.DataError, match=r"room\.wav .* over 120 s"):
        run(responses(tmp_path, hiss(121_000), 1000), tone())


@pytest.mark.parametrize("folder", ["rooms", "microphones"])
def test_measured_responses(real_data, folder):
    # Resamplers differ in how they roll off, so the clip has nothing near half the sample rate.
    parent = signal.sosfilt(signal.butter(12, 6000, fs=RATE, output="sos"), hiss(1, RATE)).astype(np.float32)
    child, drawn = run(f"impulse-response:folder='{real_data / folder}'", parent)
    response, rate = soundfile.read(real_data / folder / drawn["file"])
    # Without silence before them, soxr gets the first samples wrong, and a response is loudest there.
    resampled = soxr.resample(np.pad(response, (rate, 0)), rate, RATE)[RATE:]
    expected = heard_through(parent, resampled[None])
    np.testing.assert_allclose(child, expected, atol=5e-5)
