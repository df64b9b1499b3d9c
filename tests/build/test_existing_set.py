import shutil

import numpy as np
import pytest

import augkit
from tests.miniatures import write_clip
from tests.sets import assert_same_rows, class_folders, snapshot, stored_rows


@pytest.fixture
def folders(tmp_path):
    source = class_folders(tmp_path / "in", a=9, b=5)
    augkit.balance(source, tmp_path / "first", target=12, n_mels=24)
    return source, tmp_path / "first", tmp_path / "direct", tmp_path / "second"


@pytest.mark.parametrize("options", [{}, {"folds": 2, "val_fraction": 0.3, "cap": 12}])
def test_gives_the_rows_of_a_run_on_the_audio_without_needing_it(folders, options):
    source, first, direct, second = folders
    augkit.balance(source, direct, target=12, method="mix-shuffle", n_mels=24, **options)
    shutil.rmtree(source)
    before = snapshot(first)
    augkit.balance(first, second, target=12, method="mix-shuffle", **options)
    assert snapshot(first) == before
    shutil.rmtree(first)
    assert_same_rows(direct, second)
    assert augkit.verify(second)


def test_the_options_that_made_its_splits_may_be_repeated(folders):
    source, _, direct, second = folders
    options = {"target": 12, "folds": 3, "fold": 2, "val_fraction": 0.3}
    augkit.balance(source, direct, **options)
    augkit.balance(direct, second, **options)
    assert_same_rows(direct, second)


def test_waveform_methods_find_moved_audio_and_refuse_changed_audio(folders, tmp_path):
    source, first, direct, second = folders
    augkit.balance(source, direct, target=12, method="speed", n_mels=24)
    moved = source.rename(tmp_path / "moved")
    with pytest.raises(augkit.UsageError, match="--audio-root"):
        augkit.balance(first, second, target=12, method="speed")
    augkit.balance(first, second, target=12, method="speed", audio_root=moved)
    assert_same_rows(direct, second)
    write_clip(moved / "b" / "0.wav", hz=4000)
    with pytest.raises(augkit.DataError, match=r"b/0\.wav is no longer"):
        augkit.balance(first, tmp_path / "third", target=12, method="speed", audio_root=moved)


def test_other_features_are_refused_but_the_type_can_change(folders):
    _, first, _, second = folders
    with pytest.raises(augkit.UsageError, match=r"--n-mels is 64, but .* was made with 24"):
        augkit.balance(first, second, n_mels=64)
    augkit.balance(first, second, target=12, n_mels=24, dtype="float16")
    expected = stored_rows(first)["a/0.wav"]["features"].astype(np.float16)
    np.testing.assert_array_equal(stored_rows(second)["a/0.wav"]["features"], expected)
    assert augkit.verify(second)
