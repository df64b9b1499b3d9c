import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import augkit
from augkit import DataError, Frontend, UsageError
from tests.frontend import references

FORMAT_1 = Path(__file__).parents[1] / "store/format_1"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Stereo clips at 22.05 kHz, from a fifth of a window to over two."""
    folder, rng = tmp_path_factory.mktemp("source"), np.random.default_rng(0)
    for split in ("train", "test"):
        for index, seconds in enumerate((0.1, 0.5, 0.51, 1.2)):
            path = folder / split / "ab"[index % 2] / f"{split}{index}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, rng.normal(0, 0.03 * (index + 1), (round(22050 * seconds), 2)), 22050)
    return folder


def assert_gives_the_held_out_rows(frontend, dataset, source):
    paths = dataset.column("path")
    for path in set(paths):
        expected = dataset[np.flatnonzero(paths == path)][0]
        np.testing.assert_array_equal(frontend(source / path), expected, strict=True)
        for dtype in ("int16", "float64"):
            y, rate = soundfile.read(source / path, dtype=dtype)
            np.testing.assert_array_equal(frontend(y.T, sample_rate=rate), expected, strict=True)


@pytest.mark.parametrize(
    ("options", "normalize"),
    [
        ({"duration": 0.5}, None),
        ({"duration": 0.5, "dtype": "float16", "padding": "repeat", "channels": "split"}, "standard"),
        ({"duration": 0.5, "features": "mel-gcc", "windows": "loudest"}, "minmax"),
        ({"duration": 0.5, "features": "pcen", "channels": "1"}, None),
        ({"duration": 0.5, "features": "waveform", "dtype": "int16"}, None),
        ({"duration": 0.5, "features": "waveform", "channels": "mean"}, "standard"),
        ({"preset": "whisper"}, None),
        ({"preset": "whisper"}, "standard"),
        ({"preset": "ast", "duration": 0.5, "dtype": "float16"}, None),
        ({"preset": "clap"}, None),
        ({"preset": "yamnet"}, None),
        ({"preset": "wav2vec2"}, None),
    ],
    ids=str,
)
def test_it_gives_exactly_what_the_loader_gives_without_the_set(source, tmp_path, options, normalize):
    augkit.extract(source, tmp_path / "set", workers=1, **options)
    Frontend.from_dataset(tmp_path / "set", normalize=normalize).save(tmp_path / "frontend.json")
    shutil.move(tmp_path / "set", tmp_path / "moved")
    frontend = pickle.loads(pickle.dumps(Frontend.load(tmp_path / "frontend.json")))
    assert frontend.classes == ["a", "b"]
    dataset = augkit.open_dataset(tmp_path / "moved", "test", normalize=normalize)
    assert_gives_the_held_out_rows(frontend, dataset, source)


@pytest.mark.parametrize("name", ["whisper", "ast", "clap", "wav2vec2"])
def test_the_loader_gives_the_models_own_input(source, tmp_path, name):
    augkit.extract(source, tmp_path, preset=name, workers=1)
    dataset, rate = augkit.open_dataset(tmp_path, "test"), Frontend.preset(name).sample_rate
    for row, path in enumerate(dataset.column("path")):
        (y,), _ = augkit.load_audio(source / path, sample_rate=rate, channels="mean")
        (expected,), found = getattr(references, name)(y), dataset[row][0]
        np.testing.assert_allclose(found[: len(expected)], expected, rtol=0, atol=1e-3)
        assert not found[len(expected) :].any()


@pytest.mark.parametrize("name", ["whisper", "clap", "panns"])
def test_the_front_end_of_a_waveform_data_set_gives_its_examples(source, tmp_path, name):
    rate = Frontend.preset(name).sample_rate
    augkit.extract(source, tmp_path / "set", features="waveform", sample_rate=rate, duration=0.5, workers=1)
    dataset = augkit.open_dataset(tmp_path / "set", "test", frontend=name)
    dataset.frontend.save(tmp_path / "frontend.json")
    paths, frontend = dataset.column("path"), Frontend.load(tmp_path / "frontend.json")
    for path in set(paths):  # The set holds stereo, which is mixed after resampling and not before.
        np.testing.assert_allclose(
            frontend(source / path), dataset[np.flatnonzero(paths == path)][0], atol=0.01
        )


def test_each_fold_has_its_own_statistics(source, tmp_path):
    augkit.extract(source / "train", tmp_path, folds=2, duration=0.5, workers=1)
    for fold in ("fold1", "fold2"):
        frontend = Frontend.from_dataset(tmp_path, normalize="standard", fold=fold)
        dataset = augkit.open_dataset(tmp_path, f"{fold}/test", normalize="standard")
        assert_gives_the_held_out_rows(frontend, dataset, source / "train")
    with pytest.raises(UsageError, match="fold= with one of: fold1, fold2"):
        Frontend.from_dataset(tmp_path, normalize="standard")


def test_a_held_out_split_in_a_folder_of_its_own_is_not_a_fold(source, tmp_path):
    augkit.extract(source, tmp_path, duration=0.5, workers=1)
    manifest = augkit.open_dataset(tmp_path).manifest
    manifest["splits"]["eval/test"] = manifest["splits"].pop("test")
    shift, _ = Frontend.from_manifest(manifest, "standard", "eval/test").normalization
    assert shift == pytest.approx(manifest["statistics"]["train"]["level"]["mean"])


def test_a_set_of_format_1_has_a_front_end():
    dataset = augkit.open_dataset(FORMAT_1 / "class", "fold1/test", normalize="standard")
    frontend = Frontend.from_dataset(FORMAT_1 / "class", normalize="standard", fold="fold1")
    channels = dataset.manifest["kinds"].count("level")
    (silence,) = frontend(np.zeros((channels, 100)), sample_rate=16000)
    statistics = dataset.manifest["statistics"]["fold1/train"]["level"]
    assert silence.shape == dataset.shape
    np.testing.assert_allclose(silence, (-100 - statistics["mean"]) / statistics["std"], rtol=1e-6)


def test_windows_come_with_their_times(source):
    path = source / "test/b/test3.wav"
    for frontend, starts in (
        (Frontend(duration=0.5), [0, 0.5, 0.7]),
        (Frontend.preset("yamnet"), [0, 0.48]),
    ):
        times, inputs = zip(*frontend.stream(path), strict=True)
        assert times == pytest.approx(starts)
        np.testing.assert_array_equal(inputs, frontend(path))
    np.testing.assert_array_equal(
        Frontend(duration=0.5)(path, start=0.5, end=1.0), Frontend(duration=0.5)(path)[1:2]
    )


@pytest.mark.parametrize("name", ["whisper", "ast", "clap", "wav2vec2"])
def test_a_batch_of_padded_waveforms_gives_what_its_clips_give(name):
    frontend, lengths = Frontend.preset(name), [22050, 9000]
    waveforms = np.random.default_rng(0).normal(0, 0.1, (2, 2, 22050)).astype(np.float32)
    waveforms[1, :, 9000:] = 0
    batch = frontend.finish(*frontend.levels(waveforms, lengths, 22050))
    for found, y, length in zip(batch, waveforms, lengths, strict=True):
        (expected,) = frontend(y[:, :length], sample_rate=22050)
        np.testing.assert_array_equal(found[: len(expected)], expected)


def test_the_callers_array_is_left_alone():
    y = np.ones(16000, np.float32)
    Frontend.preset("wav2vec2")(y, sample_rate=16000)
    assert (y == 1).all()


def test_wrong_calls_are_explained(source, tmp_path):
    augkit.extract(source, tmp_path / "set", duration=0.5, workers=1)
    frontend, y = Frontend.from_dataset(tmp_path / "set"), np.zeros((2, 8000))
    for kind, words, call in (
        (UsageError, "does not know its rate", lambda: frontend(y)),
        (UsageError, "transpose", lambda: frontend(y.T, sample_rate=16000)),
        (UsageError, "one clip at a time", lambda: frontend(y[None], sample_rate=16000)),
        (UsageError, "has 22050", lambda: frontend(source / "test/a/test0.wav", sample_rate=16000)),
        (DataError, "has 1 channel, but this front end needs 2", lambda: frontend(y[0], sample_rate=16000)),
        (DataError, "NaN", lambda: frontend(y * np.nan, sample_rate=16000)),
        (DataError, "gone.wav", lambda: frontend("gone.wav")),
        (UsageError, "has no folds", lambda: Frontend.from_dataset(tmp_path / "set", fold="fold1")),
        (UsageError, "from_dataset", lambda: Frontend.load(tmp_path / "set")),
        (DataError, "not a front end", lambda: Frontend.load(tmp_path / "set/manifest.json")),
    ):
        with pytest.raises(kind, match=words):
            call()
