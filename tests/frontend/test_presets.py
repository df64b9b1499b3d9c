import librosa
import numpy as np
import pytest
import soxr

import augkit
from augkit import Frontend, UsageError
from augkit.frontend.presets import PRESETS
from augkit.frontend.settings import FeatureSettings
from tests.frontend import references

every_preset = pytest.mark.parametrize("name", PRESETS)


def sound(samples, rate):
    """Noise from 8 kHz, so that the top bands are nearly empty, with an offset and a gap of silence."""
    noise = np.random.default_rng(samples).normal(0.01, 0.1, samples * 8000 // rate + 100)
    y = soxr.resample(noise.astype(np.float32), 8000, rate)[:samples]
    y[samples // 3 : samples // 2] = 0
    return y


def assert_agrees(name, y, rate):
    found, expected = Frontend.preset(name)(y, sample_rate=rate), getattr(references, name)(y)
    assert (found.dtype, found.shape) == (np.float32, expected.shape)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


@every_preset
@pytest.mark.parametrize("samples", [641, 16000, 24001, "nearly full", "full"])
def test_a_preset_gives_what_its_model_extracts(name, samples):
    rate, full = PRESETS[name].options["sample_rate"], PRESETS[name].samples or 32000
    assert_agrees(name, sound({"nearly full": full - 100, "full": full}.get(samples, samples), rate), rate)


@every_preset
def test_a_preset_agrees_on_real_audio(name, real_data):
    rate = PRESETS[name].options["sample_rate"]
    for path in ("esc10/007 - Helicopter/3-154926-B.ogg", "fsdd/recordings/5_george_12.wav"):
        (y,), _ = augkit.load_audio(real_data / path, sample_rate=rate, channels="mean", end=3)
        assert_agrees(name, y, rate)


@every_preset
@pytest.mark.parametrize("y", [np.zeros(5000), np.ones(1)], ids=["silence", "one sample"])
def test_any_clip_gives_finite_input(name, y):
    found = Frontend.preset(name)(y, sample_rate=PRESETS[name].options["sample_rate"])
    assert found.size
    assert np.isfinite(found).all()


@pytest.mark.parametrize("name", ["whisper", "ast", "yamnet", "dcase2018", "birdnet", "perch"])
def test_a_short_window_is_padded_to_the_same_input(name):
    rate = PRESETS[name].options["sample_rate"]
    y = sound(rate // 2, rate)
    found = Frontend.preset(name, duration=0.5)(y, sample_rate=rate)
    np.testing.assert_allclose(found, getattr(references, name)(y), rtol=0, atol=1e-3)


def test_whisper_has_128_bands_too():
    y = sound(8000, 16000)
    found = Frontend.preset("whisper", n_mels=128)(y, sample_rate=16000)
    np.testing.assert_allclose(found, references.whisper(y, 128), rtol=0, atol=1e-3)


def test_whisper_clamps_each_example_of_a_batch_by_its_own_peak():
    frontend, y = Frontend.preset("whisper"), sound(8000, 16000)
    batch = np.stack([y, y / 100])[:, None]
    found = frontend.finish(*frontend.levels(batch, [8000, 8000], 16000))
    np.testing.assert_allclose(
        found, np.concatenate([*map(references.whisper, batch[:, 0])]), rtol=0, atol=1e-3
    )


@pytest.mark.parametrize("n_fft", [1024, 443])
def test_pcen_is_librosas(n_fft):
    y = np.pad(np.random.default_rng(0).normal(0, 0.1, 8000) * np.geomspace(1e-3, 1, 8000), (0, 4000))
    mel = librosa.feature.melspectrogram(y=y, sr=16000, n_fft=n_fft, hop_length=320, n_mels=40, power=1)
    expected = librosa.pcen(mel * 2**31, sr=16000, hop_length=320)
    for found in (
        Frontend(features="pcen", n_fft=n_fft)(y, sample_rate=16000)[0],
        augkit.extract_features(y, "pcen", sample_rate=16000, n_fft=n_fft),
    ):
        np.testing.assert_allclose(found[0], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"features": "stft", "fmax": 4000}, "fmax has no effect with features stft"),
        ({"features": "stft", "n_mels": 40}, "n_mels has no effect"),
        ({"features": "waveform", "n_fft": 512}, "n_fft has no effect"),
        ({"preset": "birdnet", "hop_length": 100}, "no effect with preset birdnet"),
        ({"preset": "panns", "sample_rate": 16000}, "preset panns needs 32000"),
        ({"preset": "whisper", "n_mels": 40}, "needs 80 or 128"),
        ({"preset": "whisper", "features": "waveform"}, "needs log-mel"),
        ({"preset": "whisper", "duration": 31}, "needs 30 or less"),
        ({"preset": "clap", "duration": 5}, "needs 10;"),
        ({"preset": "ast", "channels": "keep"}, "one channel"),
        ({"preset": "wisper"}, "Did you mean 'whisper'"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(options, words):
    with pytest.raises(UsageError, match=words):
        Frontend(**options)


@pytest.mark.parametrize("options", [{"features": "stft"}, {"features": "waveform"}, {"preset": "WHISPER"}])
def test_settings_come_back_from_their_values(options):
    settings = FeatureSettings(**options)
    assert FeatureSettings(**settings.values()) == FeatureSettings.stored(settings.values()) == settings


def test_an_option_that_format_1_stored_and_ignored_is_still_ignored():
    stored = FeatureSettings().values() | {"features": "stft", "fmax": 4000.0}
    assert FeatureSettings.stored(stored) == FeatureSettings(features="stft")
