from pathlib import Path

import numpy as np
import pytest
import soundfile

import augkit
from tests.report.sounds import write_sound


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_sound(tmp_path / "dog" / "$a^{犬.wav")


def pictures(*arguments, **options):
    figure = augkit.plot_preview(*arguments, **options)
    return [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]


@pytest.mark.filterwarnings("error")
def test_writes_a_picture_and_unclipped_audio_for_waveform_methods(run, clip):
    arguments = ["preview", clip, "-m", "rayleigh", "-m", "gain:min_gain_db=20,max_gain_db=20+specaugment"]
    picture, parent, child = map(Path, run(*arguments).stdout.splitlines())
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert child == Path("augkit-preview", f"{clip.stem}-row2-gain.wav")
    np.testing.assert_array_equal(soundfile.read(parent)[0], soundfile.read(clip)[0])
    np.testing.assert_allclose(soundfile.read(child)[0], 10 * soundfile.read(clip)[0], rtol=1e-5)
    assert run(*arguments).exit_code == 0


def test_each_row_names_its_policy_and_only_steps_that_ran_give_audio(run, clip):
    policies = ["auto", "(rayleigh|filteraugment)+specaugment:p=0.5", "speed:p=0+rayleigh"]
    figure = augkit.plot_preview(clip, policies)
    titles = [axes.get_title("left") for axes in figure.axes if axes.images][1::3]
    assert [title[:18] for title in titles] == [policy[:18] for policy in policies]
    assert [text.get_text() for axes in figure.axes for text in axes.texts][-2] == "ran rayleigh"
    assert len(run("preview", clip, "-m", policies[2]).stdout.splitlines()) == 1


def test_waveform_features_let_one_hear_a_gain_for_each_band(run, clip):
    _, parent, child = run("preview", clip, "-m", "level", "--features", "waveform").stdout.splitlines()
    parent, child = soundfile.read(parent)[0], soundfile.read(child)[0]
    change = pictures(clip, "level", features="waveform")[2]
    assert 20 * np.log10(child.std() / parent.std()) == pytest.approx(np.median(change), abs=0.05)
    assert abs(np.median(change)) > 0.5


def test_its_folder_is_not_taken_for_a_class(run, clip):
    run("preview", clip, "-m", "noise", "-o", "listen")
    assert augkit.extract(".", dry_run=True).counts["train"]["real"] == 1


def test_never_replaces_a_users_file_or_its_own_input(run, clip):
    mine = write_sound(Path("x-row1-noise.wav"))
    before, result = mine.read_bytes(), run("preview", clip, "-m", "noise", "-o", "x.png")
    assert (result.exit_code, mine.read_bytes(), Path("x.png").exists()) == (2, before, False)
    run("preview", clip, "-m", "noise", "-o", "y.png")
    assert "is an input" in run("preview", "y-row1-noise.wav", "-m", "noise", "-o", "y.png").stderr


def test_draws_differ_and_follow_the_seed(clip):
    parent, first, _, _, second, _ = pictures(clip, "rayleigh", draws=2, seed=3, n_mels=64)
    samples = soundfile.read(clip, dtype="float32")[0]
    np.testing.assert_allclose(parent, augkit.log_mel(samples, sample_rate=16000, n_mels=64), atol=1e-4)
    assert not np.allclose(first, second)
    np.testing.assert_array_equal(first, pictures(samples, "rayleigh", seed=3, n_mels=64)[1])
    assert not np.allclose(first, pictures(clip, "rayleigh", seed=4, n_mels=64)[1])
    assert samples.flags.writeable


def test_settings_of_one_method_are_compared_on_the_same_draws(clip):
    drawn = pictures(clip, ["gain:min_gain_db=0,max_gain_db=5", "gain:min_gain_db=0,max_gain_db=10"])
    np.testing.assert_allclose(drawn[5], 2 * drawn[2], atol=0.01)


def test_the_window_grows_with_the_child_unless_it_is_given(clip):
    slow = "speed:min_rate=0.5,max_rate=0.5"
    assert pictures(clip, slow)[1].shape == (40, 101)
    assert pictures(clip, slow, start=0.5)[1].shape == (40, 51)
    assert pictures(clip, slow, duration=1)[1].shape == (40, 51)


def test_a_partner_is_heard_in_the_child(clip):
    parent, partner, child = pictures(clip, "mix-shuffle", partner=write_sound(Path("other.wav"), 4000))
    for source in (parent, partner):
        band = source.mean(axis=1).argmax()
        assert np.median(child[band]) == pytest.approx(np.median(source[band]) - 3, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["-m", "mix-shuffle"], 2, "--partner"),
        (["-m", "rayleigh", "--partner", "stereo.wav"], 2, "leave --partner off"),
        (["-m", "mix-shuffle", "--partner", "stereo.wav"], 1, "--channels mean"),
        (["-m", "raleigh"], 2, "Did you mean 'rayleigh'"),
        (["-m", "rotate"], 2, "4 channels"),
        (["-m", "gain", "-m", "noise", "--draws", "40"], 2, "lower --draws"),
        (["--channels", "split"], 2, "pick a channel"),
        (["--features", "mel-iv"], 2, "4 FOA channels"),
        (["--start", "5"], 1, ".wav"),
        (["-o", "a.pdf"], 2, "PNG"),
    ],
)
def test_wrong_calls_get_one_message_and_write_nothing(run, clip, arguments, code, words):
    write_sound(Path("stereo.wav"), channels=2)
    result = run("preview", clip, *arguments)
    assert result.exit_code == code
    assert words in result.stderr
    assert not Path("augkit-preview").exists()


def test_wrong_arrays():
    with pytest.raises(augkit.UsageError, match="axis order"):
        augkit.plot_preview(np.zeros((16000, 2)))
    with pytest.raises(augkit.UsageError, match="Did you mean 'n_mels'"):
        augkit.plot_preview(np.zeros(16000), nmels=3)
