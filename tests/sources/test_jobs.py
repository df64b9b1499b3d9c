"""Each layout from its folder to a stored set."""

import random
import shlex
from collections import Counter
from itertools import product

import numpy as np
import pytest

import augkit
from augkit.store.manifest import read_manifest
from tests import miniatures
from tests.sources.published import MINIATURES


def stored_rows(out):
    """(split, path, labels, group, start) of every row."""
    rows = []
    for split in read_manifest(out)["splits"]:
        data = augkit.open_dataset(out, split)
        labels = [np.flatnonzero(label) if np.ndim(label) else [label] for label in data.labels]
        names = [" ".join(sorted(data.classes[at] for at in found)) for found in labels]
        columns = [data.column("path"), names, data.column("group"), data.column("start")]
        rows += [(split, *row) for row in zip(*columns, strict=True)]
    return sorted(rows)


@pytest.mark.parametrize("name", MINIATURES)
def test_rows_splits_and_groups(tmp_path, name):
    miniature = MINIATURES[name]
    miniature.write(tmp_path / "in")
    augkit.extract(tmp_path / "in", tmp_path / "out", workers=1)
    assert stored_rows(tmp_path / "out") == sorted(
        (split, row.path, row.labels, row.group or row.path, row.start)
        for row in miniature.rows
        for split in row.splits.split()
    )


@pytest.mark.parametrize("name", MINIATURES)
def test_new_rows_come_from_their_own_training_rows(tmp_path, name):
    miniature = MINIATURES[name]
    miniature.write(tmp_path / "in")
    augkit.balance(tmp_path / "in", tmp_path / "out", target=3, workers=1)
    for split in read_manifest(tmp_path / "out")["splits"]:
        data = augkit.open_dataset(tmp_path / "out", split)
        real = set(data.ids[data.column("method") == "original"])
        parents = set(data.column("parents").ravel()) - {""}
        assert parents <= real
        assert bool(parents) == split.endswith("train")


def test_overlapping_events_of_one_class_are_stored(tmp_path):
    MINIATURES["desed-strong"].write(tmp_path / "in")
    augkit.extract(tmp_path / "in", tmp_path / "out", workers=1)
    data = augkit.open_dataset(tmp_path / "out")
    events = [data.events(row)[["label", "onset", "offset"]].tolist() for row in range(2)]
    assert sorted(events) == [[], [(1, 0.0, 0.2), (0, 0.05, 0.1), (1, 0.1, 0.25)]]


def test_sins_follows_the_papers_protocol_in_every_fold(tmp_path):
    """At 1/200 of the size: classes with at most 4,000 training clips rise to 4,800."""
    clips = miniatures.sins(tmp_path / "in", shrink=200, seconds=0.1)
    augkit.balance(tmp_path / "in", tmp_path / "out", threshold=20, target=24, workers=1)
    for fold in (1, 2, 3, 4):
        train, test = (
            augkit.open_dataset(tmp_path / "out", f"fold{fold}/{part}") for part in ("train", "test")
        )
        assert sorted(test.column("path")) == sorted(clip[0] for clip in clips if clip[3] == fold)
        assert set(test.column("method")) == {"original"}
        before = Counter(clip[1] for clip in clips if clip[3] != fold)
        assert Counter(train.classes[label] for label in train.labels) == {
            label: 24 if count <= 20 else count for label, count in before.items()
        }
        assert not set(train.column("group")) & set(test.column("group"))
        assert not set(train.column("parents").ravel()) & set(test.ids)
        assert train.shape[-3] == 4


def test_neither_the_order_of_rows_nor_the_folder_matters(tmp_path):
    clips = miniatures.sins(tmp_path / "here", shrink=2000, seconds=0.1, channels=1)
    augkit.balance(tmp_path / "here", tmp_path / "first", target=12, workers=1)
    random.Random(0).shuffle(clips)
    (tmp_path / "here/meta.txt").write_text("\r\n".join("\t".join(clip[:3]) for clip in clips))
    (tmp_path / "here").rename(tmp_path / "there")
    augkit.balance(tmp_path / "there/meta.txt", tmp_path / "second", target=12, workers=1)
    first, second = (augkit.open_dataset(tmp_path / out, "fold2/train") for out in ("first", "second"))
    assert list(first.ids) == list(second.ids)
    np.testing.assert_array_equal(first[:][0], second[:][0])


def test_other_columns_reach_the_rows(tmp_path):
    clips = miniatures.sins_evaluation(tmp_path / "in", seconds=0.05, channels=1)
    augkit.extract(tmp_path / "in", tmp_path / "out", workers=1)
    data = augkit.open_dataset(tmp_path / "out", "test")
    nodes = dict(zip(data.column("path"), data.column("node"), strict=True))
    assert nodes == {path: str(node) for path, _, node in clips}


def test_esc10_with_its_five_folds(real_data, tmp_path):
    pattern = r"(?P<fold>\d)-(?P<group>\d+)"
    augkit.balance(real_data / "esc10", tmp_path, pattern=pattern, target=40, duration=0.5, windows="first")
    for fold in "12345":
        train, test = (augkit.open_dataset(tmp_path, f"fold{fold}/{part}") for part in ("train", "test"))
        assert np.bincount(train.labels).tolist() == [40] * 10
        assert Counter(path.split("/")[1][0] for path in test.column("path")) == {fold: 80}


def test_fsdd_with_held_out_speakers(real_data, tmp_path):
    pattern = r"(?P<label>\d)_(?P<group>[a-z]+)_"
    augkit.balance(
        real_data / "fsdd", tmp_path, pattern=pattern, folds=3, target=220, duration=0.25, windows="first"
    )
    tested = []
    for fold in "123":
        train, test = (augkit.open_dataset(tmp_path, f"fold{fold}/{part}") for part in ("train", "test"))
        assert np.bincount(train.labels).tolist() == [220] * 10
        assert not set(train.column("group")) & set(test.column("group"))
        tested += set(test.column("group"))
    assert len(tested) == len(set(tested)) == 6


def speakers_of(out, split):
    return {path.split("/")[1][:3] for path in augkit.open_dataset(out, split).column("path")}


def test_an_unclear_group_stops_only_a_job_that_makes_a_split(tmp_path):
    for label, name, take in product(("cry", "laugh"), ("ann", "bob", "cyd", "dot"), (1, 2)):
        miniatures.write_clip(tmp_path / f"in/{label}/{name}_{take}.wav", 0.05)
    source, out = tmp_path / "in", tmp_path / "out"
    with pytest.raises(augkit.UsageError, match="--group-column none") as stop:
        augkit.extract(source, out, val_fraction=0.25, workers=1)
    assert not list(out.rglob("*.h5"))
    option, pattern = shlex.split(str(stop.value).splitlines()[1], comments=True)
    augkit.extract(source, out, val_fraction=0.25, workers=1, **{option[2:]: pattern})
    assert len(speakers_of(out, "val")) == 1 and not speakers_of(out, "val") & speakers_of(out, "train")

    augkit.extract(source, tmp_path / "whole", workers=1)
    with pytest.raises(augkit.UsageError, match="--pattern"):
        augkit.balance(tmp_path / "whole", tmp_path / "folded", target=8, folds=2, workers=1)
