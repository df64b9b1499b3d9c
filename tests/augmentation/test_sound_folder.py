import pickle
import shutil

import numpy as np
import pytest
import soundfile

import augkit
from tests.augmentation.sounds import RATE, hiss, run, step

NAMES = ["a.wav", "b/c.flac", "b/d.wav"]

pytestmark = pytest.mark.parametrize("name", ["background", "impulse-response"])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sounds" / "b").mkdir(parents=True)
    for seed, file in enumerate(NAMES):
        soundfile.write(tmp_path / "sounds" / file, hiss(900, seed=seed), RATE)
    for file in ("LICENSE.txt", "._a.wav"):
        (tmp_path / "sounds" / file).write_text("not audio")
    return tmp_path / "sounds"


def children(method):
    return [run(method, hiss(300), seed) for seed in range(20)]


def test_every_file_is_drawn_wherever_the_folder_lies(name, folder, tmp_path):
    here = children(f"{name}:folder='{folder}'")
    there = children(f"{name}:folder='{shutil.copytree(folder, tmp_path / 'moved')}'")
    assert {drawn["file"] for _, drawn in here} == set(NAMES)
    np.testing.assert_equal(here, there)


def test_held_out_files_are_never_drawn_under_any_name(name, folder):
    (folder / "link.wav").symlink_to(folder / "a.wav")
    method = step(f"{name}:folder='{folder}'")
    method.check_sound(1, None)
    reduced = pickle.loads(pickle.dumps(method.without_files(frozenset([folder / "a.wav"]))))
    assert {drawn["file"] for _, drawn in children(reduced)} == set(NAMES[1:])
    assert reduced.files() == tuple(folder / file for file in NAMES[1:])
    assert len(method.files()) == 4
    with pytest.raises(augkit.UsageError, match=r"every file .* is a held-out clip"):
        method.without_files(frozenset(method.files()))


def test_a_changed_file_is_read_again(name, folder):
    method = f"{name}:folder='{folder / 'a.wav'}'"
    before = run(method, hiss(300))[0]
    soundfile.write(folder / "a.wav", hiss(901, seed=9), RATE)
    assert not np.allclose(run(method, hiss(300))[0], before, atol=1e-3)


def test_all_damaged_files_are_named_before_the_job(name, folder):
    (folder / "empty.wav").touch()
    (folder / "gone.wav").symlink_to("nowhere.wav")
    (folder / "cut.wav").write_bytes((folder / "a.wav").read_bytes()[:500])
    soundfile.write(folder / "nan.wav", [0.1, np.nan], RATE, subtype="FLOAT")
    with pytest.raises(
        augkit.DataError, match=r"(?s)4 of 7 files.*cut\.wav.*empty\.wav.*gone\.wav.*nan\.wav"
    ):
        step(f"{name}:folder='{folder}'").check_sound(1, None)


def test_a_missing_or_empty_folder_is_named(name, tmp_path):
    with pytest.raises(augkit.UsageError, match="needs the option folder"):
        step(name)
    with pytest.raises(augkit.UsageError, match="typo', which does not exist"):
        run(f"{name}:folder='{tmp_path / 'typo'}'", hiss(9))
    with pytest.raises(augkit.DataError, match="holds no audio"):
        run(f"{name}:folder='{tmp_path}'", hiss(9))
