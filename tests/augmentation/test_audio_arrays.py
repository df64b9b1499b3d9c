import numpy as np
import pytest

import augkit
from tests.augmentation.sounds import RATE, hiss, strongest_hz, tone


def augmented(y, method, **keywords):
    return augkit.augment_audio(y, method, **{"sample_rate": RATE, "rng": 0, **keywords})


@pytest.mark.parametrize("method", ["auto", "pitch+noise:p=0.5", "(speed|stretch)+room+shift"])
@pytest.mark.parametrize("shape", [(4000,), (2, 4000), (3, 2, 4000)])
def test_the_shape_stays_the_input_is_untouched_and_a_seed_repeats(method, shape):
    y = hiss(*shape)
    made = augmented(y, method)
    assert (made.shape, made.dtype) == (shape, np.float32) and not np.shares_memory(made, y)
    np.testing.assert_array_equal(y, hiss(*shape))
    np.testing.assert_array_equal(made, augmented(y.astype(np.float64), method))
    assert not np.array_equal(made, augmented(y, method, rng=1))


def test_channels_share_their_draws_and_clips_do_not():
    y = np.stack([tone()] * 2)
    np.testing.assert_array_equal(*augmented(y, "gain+shift+rayleigh"))
    assert not np.allclose(*augmented(y, "gain", batch=True))
    assert not np.allclose(*augmented(y, "rayleigh:per_channel=true"))


def test_lengths_pitch_and_integers():
    faster = augmented(tone(), "speed:min_rate=2,max_rate=2", keep_length=False)
    assert (len(faster), strongest_hz(faster)) == (RATE // 2, pytest.approx(880, abs=1))
    padded = augmented(hiss(2, 4000), "noise+shift", batch=True, lengths=[1000, 4000])
    assert np.count_nonzero(padded[0, 1000:]) == 0 and np.count_nonzero(padded[1, 1000:]) > 2900
    np.testing.assert_array_equal(augmented(np.array([16384, -32768], np.int16), "copy"), [0.5, -1])


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("filteraugment", 0.3), ("room:reverb=0", 1.1), ("rayleigh", 1.7), ("gaussian:std=0.3", 1.1)],
)
def test_band_gains_give_nearly_the_same_log_mel_either_way(method, tolerance, rate):
    y, fft = hiss(6, 1, rate), {8000: 512, 16000: 1024, 44100: 2048}[rate]
    before = augkit.log_mel(y, sample_rate=rate, n_fft=fft)
    expected = augkit.augment(before, method, scale="db", rng=0, sample_rate=rate)
    found = augkit.log_mel(augmented(y, method, sample_rate=rate), sample_rate=rate, n_fft=fft)
    assert np.abs(found - expected).mean() < tolerance < np.abs(before - expected).mean() / 2


def test_a_filter_delays_nothing_and_a_room_decays_in_its_time():
    click = np.eye(1, RATE, 3000, dtype=np.float32)[0]
    assert np.abs(augmented(click, "rayleigh")).argmax() == 3000
    flat = "room:curve_db=0,ripple_db=0,level_db=0,reverb=1,min_rt60=0.6,max_rt60=0.6"
    response = augmented(click, flat).astype(np.float64)
    early, late = (10 * np.log10(np.mean(response[at : at + 1600] ** 2)) for at in (3100, 3100 + 4800))
    assert (early - late, np.sum(response**2)) == (pytest.approx(30, abs=1.5), pytest.approx(1, abs=0.02))


@pytest.mark.parametrize(
    ("y", "method", "keywords", "message"),
    [
        (hiss(4000), "specaugment", {}, "only on spectrograms"),
        (hiss(4000, 2), "gain", {}, "time"),
        (hiss(128, 4000), "gain", {}, "batch=True"),
        (hiss(2, 1, 4000), "speed", {"keep_length": False}, "one length"),
        (hiss(4000), "gain", {"lengths": 5000}, "from 1 to 4000"),
        (hiss(4000), "gain", {"sample_rate": 0}, "at least 1"),
        (hiss(4000), "rotate", {}, "4 channels"),
        (np.full(100, np.nan), "gain", {}, "NaN"),
    ],
)
def test_wrong_input_is_explained(y, method, keywords, message):
    with pytest.raises(augkit.AugkitError, match=message):
        augmented(y, method, **keywords)
