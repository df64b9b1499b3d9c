from collections import Counter

import numpy as np
import pytest
import soundfile

import augkit
from tests.miniatures import write_clip, write_text
from tests.sets import class_folders


def test_classes_come_evenly_and_from_real_rows_only(built):
    data = augkit.open_dataset(built)
    real = {row.tobytes() for row in data[data.column("method") == "original"][0]}
    features, labels = map(np.concatenate, zip(*data.batches(8, balanced=True), strict=True))
    assert len(labels) == len(data) and np.ptp(np.bincount(labels)) <= 1
    assert {row.tobytes() for row in features} <= real
    assert np.count_nonzero(np.diff(labels)) > len(labels) / 3


def test_a_long_recording_counts_once_and_silence_not_at_all(tmp_path):
    class_folders(tmp_path / "in", a=2, b=1)
    write_clip(tmp_path / "in/a/long.wav", seconds=5)
    soundfile.write(tmp_path / "in/b/silent.wav", np.zeros(4000), 16000)
    augkit.extract(tmp_path / "in", tmp_path / "out", duration=0.25)
    data = augkit.open_dataset(tmp_path / "out")
    drawn = list(data.sampler(600))
    assert Counter(data.column("path")[drawn]) == {
        "a/0.wav": 100,
        "a/1.wav": 100,
        "a/long.wav": 100,
        "b/0.wav": 300,
    }
    assert [count for name, count in Counter(data.ids[drawn]).items() if "long" in name] == [5] * 20


def test_the_sampler_draws_as_batches_do_and_anew_in_each_pass(levels):
    data = augkit.open_dataset(levels)
    sampler = data.sampler()
    epochs = [list(sampler) for _ in range(30)]
    assert len(sampler) == len(data) and len(set(map(tuple, epochs))) == 30
    assert set(np.ravel(epochs)) == set(range(len(data)))
    np.testing.assert_array_equal(data[epochs[4]][0], next(data.batches(99, balanced=True, epoch=4))[0])
    sampler.set_epoch(7)
    assert list(sampler) == epochs[7]
    whole = list(data.sampler(12, seed=0))
    assert [list(data.sampler(11, rank=rank, world_size=3)) for rank in range(3)] == [
        whole[r::3] for r in range(3)
    ]


def test_a_sampler_made_for_each_epoch_draws_anew_unless_it_is_seeded(levels):
    data, again = (augkit.open_dataset(levels) for _ in "ab")
    epochs = [tuple(data.sampler()) for _ in range(5)]
    assert len(set(epochs)) == 5 and epochs == [tuple(again.sampler()) for _ in range(5)]
    assert list(data.sampler(seed=3)) == list(data.sampler(seed=3))


def test_labels_that_come_along_are_not_drawn_in_full_again(tmp_path):
    labels = ["rare;common"] * 2 + ["common"] * 20 + ["other"] * 5 + ["fourth"] * 9
    lines = [f"{write_clip(tmp_path / f'{n}.wav').name},{text}" for n, text in enumerate(labels)]
    augkit.extract(write_text(tmp_path / "clips.csv", "\n".join(["path,labels", *lines])), tmp_path / "out")
    data = augkit.open_dataset(tmp_path / "out")
    drawn = list(data.sampler(3000))
    counts = data.labels[drawn].sum(axis=0)
    assert len(counts) == 4 and counts.max() < 1.15 * counts.min()
    assert len(set(drawn)) == len(labels)


def test_a_set_without_labels_cannot_be_balanced():
    data = augkit.open_dataset("tests/store/format_1/none")
    with pytest.raises(augkit.UsageError, match="no labels to balance"):
        data.sampler()
