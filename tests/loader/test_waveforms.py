"""Policies and front ends on a waveform set."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import augkit
from tests.miniatures import write_clip, write_text


@pytest.mark.parametrize("normalize", [None, "standard", "minmax"])
def test_a_front_end_gives_what_a_set_of_its_features_holds(waves, levels, normalize):
    data = augkit.open_dataset(waves, "val", frontend=augkit.Frontend(), normalize=normalize)
    expected = augkit.open_dataset(levels, "val", normalize=normalize)
    assert data.shape == expected.shape
    np.testing.assert_allclose(data[:][0], expected[:][0], atol=1e-4)


@pytest.mark.parametrize("preset", ["whisper", "ast", "wav2vec2"])
def test_a_preset_gives_the_models_input_from_either_kind_of_set(sounds, waves, tmp_path, preset):
    augkit.extract(sounds, tmp_path / "out", val_fraction=0.25, preset=preset)
    for data in (
        augkit.open_dataset(waves, "val", frontend=preset),
        augkit.open_dataset(tmp_path / "out", "val"),
    ):
        expected = augkit.Frontend.preset(preset)(sounds / data.column("path")[1])[0]
        assert data.shape == expected.shape and data[[]][0].shape == (0, *expected.shape)
        np.testing.assert_allclose(data[1][0], expected, atol=1e-4)
        np.testing.assert_allclose(data.frontend(sounds / data.column("path")[1])[0], expected, atol=1e-4)


def test_a_crop_for_a_model_that_repeats_short_clips_needs_the_waveform(sounds, waves, tmp_path):
    data = augkit.open_dataset(waves, "val", frontend="clap", crop=0.25)
    assert data[0][0][0, -100:].mean() == pytest.approx(data[0][0][0, :100].mean(), abs=1)
    augkit.extract(sounds / "c", tmp_path / "out", preset="clap")
    with pytest.raises(augkit.UsageError, match="frontend='clap'"):
        augkit.open_dataset(tmp_path / "out", crop=0.25)


def test_a_front_ends_own_window_is_kept(waves):
    assert augkit.open_dataset(waves, frontend=augkit.Frontend(duration=0.2))[0][0].shape == (1, 40, 11)


def test_waveform_steps_come_before_the_front_end_and_spectrogram_steps_after_it(waves, levels):
    louder = "gain:min_gain_db=6,max_gain_db=6"
    features = augkit.open_dataset(waves, augment=f"{louder}+rayleigh", frontend=augkit.Frontend())[:][0]
    plain = augkit.open_dataset(levels)[:][0]
    gains = augkit.open_dataset(levels, augment="rayleigh")[:][0] - plain
    assert np.abs(gains).mean() > 1
    np.testing.assert_allclose(features, plain + gains + 6, atol=1e-3)


def test_any_function_can_be_the_front_end(waves):
    samples = augkit.open_dataset(waves, augment="speed+rayleigh")[:][0]
    assert samples.shape[1:] == (1, 8000) and samples[:, :, -50:].any(axis=(1, 2)).all()
    for function in (lambda y: y[0, ::4], lambda y, rate: y[0, :: rate // 4000].tolist()):
        data = augkit.open_dataset(waves, augment="speed+rayleigh", frontend=function)
        assert data.shape == (2000,)
        np.testing.assert_array_equal(data[:][0], samples[:, 0, ::4], strict=True)


def test_a_function_gets_the_sample_rate_by_name_too(waves, levels):
    features = augkit.open_dataset(waves, frontend=augkit.log_mel)[:][0]
    np.testing.assert_allclose(features, augkit.open_dataset(levels)[:][0], atol=1e-4)


def test_auto_becomes_a_policy_for_each_kind_of_output(waves, levels):
    for out, frontend in ((levels, None), (waves, None), (waves, augkit.Frontend())):
        data, plain = (
            augkit.open_dataset(out, augment=policy, frontend=frontend) for policy in ("auto", None)
        )
        again = augkit.open_dataset(out, augment=str(data.policy), frontend=frontend)
        features = data[:][0]
        assert not np.array_equal(features, plain[:][0])
        np.testing.assert_array_equal(features, again[:][0])


def test_held_out_clips_are_never_mixed_in(tmp_path):
    for name, hz in {"a": 300, "b": 300, "noise/held": 3000, "noise/other": 1000}.items():
        write_clip(tmp_path / f"{name}.wav", hz=hz)
    table = "path,label,split\na.wav,x,train\nb.wav,y,train\nnoise/held.wav,x,test"
    augkit.extract(write_text(tmp_path / "clips.csv", table), tmp_path / "out", features="waveform")
    policy = augkit.Step("background", folder=tmp_path / "noise", min_snr_db=0, max_snr_db=0)
    spectra = np.abs(np.fft.rfft(augkit.open_dataset(tmp_path / "out", augment=policy)[[0, 1] * 20][0][:, 0]))
    assert spectra[:, 250].min() > 20 * spectra[:, 750].max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"augment": "specaugment"}, "or pass frontend="),
        ({"augment": "rayleigh+speed", "frontend": "whisper"}, r"order them as speed\+rayleigh"),
        ({"frontend": np.abs, "normalize": "standard"}, "scale the features in the function"),
        ({"frontend": "wisper"}, "Did you mean 'whisper'"),
        ({"frontend": lambda y: {"input": y}}, "returned a dict"),
        ({"frontend": augkit.Frontend}, "frontend is <class"),
        ({"frontend": lambda y, rate, more: y}, r"must take \(samples\) or"),
        ({"frontend": 3}, "frontend is 3"),
        ({"frontend": "whisper", "crop": 31}, "at most 30 s"),
        ({"crop": 1e-6}, "less than one sample"),
    ],
)
def test_wrong_calls(waves, options, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.open_dataset(waves, **options)


def test_memory_stays_level_over_ten_epochs(waves):
    data = augkit.open_dataset(waves, augment="noise+shift+mix-shuffle", frontend=augkit.Frontend(), crop=0.4)
    list(data.batches(4))
    tracemalloc.start()
    held = []
    for epoch in range(10):
        list(data.batches(4, balanced=True, mixup=0.2, threads=2))
        next(data.batches(4, threads=2))  # An epoch that is given up.
        if epoch in (1, 9):
            gc.collect()
            sys._clear_internal_caches()  # It fills up with 4,096 names, slowly.
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < data[:4][0].nbytes
