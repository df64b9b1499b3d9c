import pickle
from itertools import combinations

import librosa
import numpy as np
import pytest

from augkit import DataError, UsageError
from augkit.frontend.extractor import Extractor
from augkit.frontend.log_mel import extract_features, log_mel
from augkit.frontend.settings import FeatureSettings

KINDS = ["log-mel", "stft", "mel-iv", "mel-gcc"]
both_ffts = pytest.mark.parametrize("n_fft", [1024, 441])
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (4, 60000)).astype(np.float32)


def spectra(n_fft):
    return librosa.stft(NOISE.astype(float), n_fft=n_fft, hop_length=320, pad_mode="constant")


@both_ffts
def test_levels_and_phases_rebuild_librosas_stft(n_fft):
    found = extract_features(NOISE, "stft", sample_rate=16000, n_fft=n_fft)
    np.testing.assert_allclose(10 ** (found[:4] / 20) * np.exp(1j * found[4:]), spectra(n_fft), atol=1e-4)


@both_ffts
def test_intensity_follows_its_formula(n_fft):
    w, *others = x = spectra(n_fft)
    energy = np.abs(w) ** 2 + (np.abs(x[1:]) ** 2).mean(axis=0)
    weights = librosa.filters.mel(sr=16000, n_fft=n_fft, n_mels=40, norm=1)
    found = extract_features(NOISE, "mel-iv", sample_rate=16000, n_fft=n_fft)
    np.testing.assert_allclose(found[4:], weights @ ((w.conj() * others).real / energy), atol=1e-4)
    np.testing.assert_allclose(found[:4], log_mel(NOISE, sample_rate=16000, n_fft=n_fft), atol=1e-4)


def test_intensity_points_at_a_plane_wave():
    y_z_x = np.array([0.6, -0.48, -0.64])
    found = extract_features(np.append(1, y_z_x)[:, None] * NOISE[0], "mel-iv", sample_rate=16000)
    np.testing.assert_allclose(found[4:].T / 0.75 - y_z_x, 0, atol=1e-3)


@both_ffts
def test_gcc_follows_its_formula(n_fft):
    crossed = np.array([first.conj() * second for first, second in combinations(spectra(n_fft), 2)])
    lags = np.fft.irfft(np.exp(1j * np.angle(crossed)), n_fft, axis=1)
    found = extract_features(NOISE, "mel-gcc", sample_rate=16000, n_fft=n_fft)
    np.testing.assert_allclose(found[4:], np.concatenate([lags[:, -20:], lags[:, :20]], axis=1), atol=1e-4)


def test_gcc_peaks_at_the_delay():
    found = extract_features([NOISE[0], np.roll(NOISE[0], 7)], "mel-gcc", sample_rate=16000)
    assert (found[2].argmax(axis=0) == 20 + 7).all()


@both_ffts
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("real", "win_length"), [(1, None), (3000, None), (3000, 200), (15999, None)])
def test_padding_is_exactly_the_floor_from_the_valid_frames_on(kind, n_fft, real, win_length):
    extractor = Extractor(FeatureSettings(features=kind, n_fft=n_fft, win_length=win_length))
    found = extractor(np.pad(NOISE[:, :real], [(0, 0), (0, 16000 - real)]))
    valid = extractor.valid_frames(real, 16000)
    assert found.shape == extractor.shape(4, 16000)
    assert (found[:4, :, valid - 1] > -100).any()
    for plane, name in zip(found, extractor.kinds(4), strict=True):
        assert (plane[:, valid:] == (-100 if name == "level" else 0)).all()


@both_ffts
@pytest.mark.parametrize("kind", KINDS)
def test_a_silent_channel_is_finite_and_nan_is_refused(kind, n_fft):
    y = NOISE[:, :5000] * [[0], [1], [1], [1]]
    found = extract_features(y, kind, sample_rate=16000, n_fft=n_fft)
    assert np.isfinite(found).all()
    assert (found[0] == -100).all()
    assert not found[4:5].any()
    y[2, 1234] = np.nan
    with pytest.raises(DataError, match="NaN"):
        extract_features(y, kind, sample_rate=16000, n_fft=n_fft)


def test_a_batch_equals_its_examples_and_an_extractor_can_be_pickled():
    extractor = pickle.loads(pickle.dumps(Extractor(FeatureSettings(features="mel-iv"))))
    batch = NOISE.reshape(3, 4, -1)
    np.testing.assert_array_equal(
        extract_features(batch, "mel-iv", sample_rate=16000), [*map(extractor, batch)]
    )


def test_band_centres_are_librosas():
    found = Extractor(FeatureSettings(n_mels=64, fmin=50)).band_hz
    np.testing.assert_allclose(found, librosa.mel_frequencies(66, fmin=50, fmax=8000)[1:-1])
    found = Extractor(FeatureSettings(features="stft")).band_hz
    np.testing.assert_allclose(found, librosa.fft_frequencies(sr=16000, n_fft=1024))


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("mel-iv", {}, "4 FOA channels"),
        ("mel-gcc", {}, "at least 2 channels"),
        ("mel-gcc", {"n_fft": 32}, "lags"),
        ("melgcc", {}, "Did you mean 'mel-gcc'"),
        ("stft", {"nfft": 512}, "Did you mean 'n_fft'"),
    ],
)
def test_wrong_calls_are_explained(kind, settings, words):
    with pytest.raises(UsageError, match=words):
        extract_features(NOISE[0], kind, sample_rate=16000, **settings)


@pytest.mark.filterwarnings("ignore:.*hold no FFT bin")
@pytest.mark.parametrize(("n_fft", "lags"), [(2, 1), (2, 2), (7, 7), (16, 16), (64, 9)])
def test_gcc_is_right_for_any_number_of_lags(n_fft, lags):
    y = NOISE[:2, :6001]
    first, second = librosa.stft(y.astype(float), n_fft=n_fft, hop_length=320, pad_mode="constant")
    expected = np.fft.irfft(np.exp(1j * np.angle(first.conj() * second)), n_fft, axis=0)
    found = extract_features(y, "mel-gcc", sample_rate=16000, n_fft=n_fft, n_mels=lags)
    np.testing.assert_allclose(found[2], expected[np.arange(lags) - lags // 2], atol=1e-4)
