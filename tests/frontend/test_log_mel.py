import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from augkit import DataError, UsageError, log_mel

pytestmark = pytest.mark.filterwarnings("ignore:.*(Empty filters|too large for input|hold no FFT bin)")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def assert_like_librosa(y, sample_rate=16000, **settings):
    settings = {"n_fft": 1024, "hop_length": 320, "n_mels": 40, **settings}
    fixed = {"window": "hann", "center": True, "pad_mode": "constant", "htk": False, "norm": "slaney"}
    power = librosa.feature.melspectrogram(y=y.astype(np.float64), sr=sample_rate, **fixed, **settings)
    expected = 10 * np.log10(np.maximum(power, 1e-10))
    found = log_mel(y, sample_rate=sample_rate, **settings)
    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    audible = expected >= expected.max(axis=-2, keepdims=True) - 80
    assert np.abs(found - expected)[audible].max() < 0.01


@pytest.mark.parametrize("n_fft", [256, 400, 441, 480, 512, 550, 882, 1024, 2048, 4096, 65536])
def test_every_size_agrees_with_librosa(n_fft):
    assert_like_librosa(noise(2, 12345), n_fft=n_fft, hop_length=n_fft // 3)


@pytest.mark.parametrize(("n_fft", "n_mels"), [(400, 80), (1024, 40), (2048, 128), (1102, 64)])
def test_real_audio_agrees_with_librosa(real_data, n_fft, n_mels):
    for path in (
        sorted(real_data.glob("esc10/*/*.ogg"))[::40] + sorted(real_data.glob("fsdd/**/*.wav"))[::500]
    ):
        y, rate = soundfile.read(path, dtype="float32")
        assert_like_librosa(y.T, rate, n_fft=n_fft, n_mels=n_mels)


def test_the_quiet_bands_beside_a_pure_tone_agree_with_librosa():
    assert_like_librosa(np.sin(np.arange(16000) * 0.3).astype(np.float32), n_mels=128)


@given(st.data(), st.sampled_from([2, 6, 7, 16, 30, 50, 64, 98, 128, 400, 512]), st.integers(1, 3000))
def test_any_settings_agree_with_librosa(data, n_fft, length):
    assert_like_librosa(
        noise(data.draw(st.integers(1, 3)), length),
        n_fft=n_fft,
        hop_length=data.draw(st.integers(1, 3 * n_fft)),
        win_length=data.draw(st.integers(1, n_fft)),
        n_mels=data.draw(st.integers(1, 50)),
        fmin=data.draw(st.sampled_from([0, 50, 1234.5])),
        fmax=data.draw(st.sampled_from([None, 2001, 7600])),
    )


@pytest.mark.parametrize("n_fft", [512, 441])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8", ">i2", ">f4"])
def test_type_and_memory_order_change_nothing(dtype, channels, n_fft):
    pcm = (noise(channels, 7001) * 30000).astype(np.int16)
    expected = log_mel((pcm / 32768).astype(np.float32), sample_rate=16000, n_fft=n_fft)
    y = (pcm if "i" in dtype else pcm / 32768).astype(dtype)
    for layout in (y, np.asfortranarray(y), y[::-1, ::-1].copy()[::-1, ::-1], y.repeat(3, axis=1)[:, ::3]):
        layout.flags.writeable = False
        np.testing.assert_array_equal(log_mel(layout, sample_rate=16000, n_fft=n_fft), expected)


def test_integers_are_pcm_up_to_32_bits():
    steps = np.random.default_rng(0).integers(-128, 128, 4000)
    expected = log_mel(steps / 128, sample_rate=16000)
    for pcm in (steps.astype("i1"), (steps + 128).astype("u1"), (steps << 24).astype("i4")):
        np.testing.assert_array_equal(log_mel(pcm, sample_rate=16000), expected)
    np.testing.assert_array_equal(*(log_mel(y, sample_rate=16000) for y in (steps.tolist(), steps * 1.0)))


def test_no_value_depends_on_another_clip():
    batch = noise(3, 2, 5000) * np.float32([1, 1e-5, 0])[:, None, None]
    together = log_mel(batch, sample_rate=16000)
    for index in np.ndindex(3, 2):
        np.testing.assert_array_equal(together[index], log_mel(batch[index], sample_rate=16000))
    assert (together[2] == -100).all()


def test_a_tenth_of_the_amplitude_is_20_db_lower():
    left, right = log_mel(noise(5000) * [[1], [0.1]], sample_rate=16000)
    np.testing.assert_allclose(left - right, 20, atol=1e-3)


def test_out_takes_the_result_in_any_memory_order():
    y = noise(2, 3, 2000)
    for order in "CF":
        out = np.empty((2, 3, 40, 7), np.float32, order=order)
        assert log_mel(y, sample_rate=16000, out=out) is out
        np.testing.assert_array_equal(out, log_mel(y, sample_rate=16000))


def test_an_empty_batch_and_an_endless_hop_have_the_right_shape():
    assert log_mel(np.zeros((0, 3200)), sample_rate=16000).shape == (0, 40, 11)
    for n_fft in (1024, 441):
        first = log_mel(noise(900), sample_rate=16000, n_fft=n_fft)[:, :1]
        found = log_mel(noise(900), sample_rate=16000, n_fft=n_fft, hop_length=10**30)
        np.testing.assert_allclose(found, first, atol=1e-4)


@pytest.mark.parametrize(
    ("y", "settings", "words"),
    [
        (np.zeros((16000, 2)), {}, "axis order"),
        (np.zeros((8, 16000, 1)), {}, "axis order"),
        (np.zeros(0), {}, "empty"),
        (np.zeros(99, complex), {}, "real numbers"),
        ("a.wav", {}, "load_audio"),
        ([[0.0], [0.0, 1.0]], {}, "differ in length"),
        (np.zeros(99), {"n_fft": 2**20}, "n_fft is 1048576"),
        (np.zeros(99), {"n_fft": [512]}, "n_fft is"),
        (np.zeros(99), {"hop_length": 0}, "hop_length is 0"),
        (np.zeros(99), {"fmax": 9000}, "fmax 9000 is over half of sample_rate"),
        (np.zeros(99), {"out": np.zeros((40, 1))}, r"float32 array of shape \(40, 1\)"),
    ],
)
def test_wrong_calls_are_explained(y, settings, words):
    with pytest.raises(UsageError, match=words):
        log_mel(y, sample_rate=16000, **settings)


@pytest.mark.parametrize("n_fft", [1024, 441])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("place", [0, 4000, -1])
def test_values_that_are_not_finite_are_refused(place, value, n_fft):
    y = np.zeros(9601, np.float32)
    y[place] = value
    with pytest.raises(DataError, match="NaN"):
        log_mel(y, sample_rate=16000, n_fft=n_fft)


def test_bands_without_a_bin_are_pointed_out():
    empty = ~librosa.filters.mel(sr=16000, n_fft=128, n_mels=97).any(axis=1)
    with pytest.warns(UserWarning, match=f"^{empty.sum()} mel bands"):
        assert (log_mel(noise(999), sample_rate=16000, n_fft=128, n_mels=97)[empty] == -100).all()


def test_threads_and_forked_children_get_the_same():
    y = noise(4, 80000)
    expected = log_mel(y, sample_rate=16000)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(log_mel, (y,), {"sample_rate": 16000}), expected)
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_array_equal(list(threads.map(lambda x: log_mel(x, sample_rate=16000), y)), expected)
