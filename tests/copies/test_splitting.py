"""Whole jobs on sources with copies and overlaps, and what `verify` and the report say of them."""

import json
import shutil

import h5py
import numpy as np
import pytest

import augkit
from benchmarks.copies import CHANGES, plant
from tests.copies.test_copies import scene, write
from tests.sets import manifest_of, new_rows, stored_rows


def paths(out, split):
    return {row["path"] for row in stored_rows(out, split).values()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Files 0 to 5 have the copies 10 to 15."""
    folder = write(tmp_path_factory.mktemp("source") / "bird", **{f"{n}": scene(n) for n in range(8)})
    for number, change in enumerate(CHANGES):
        plant(folder / f"{number}.wav", folder / f"{number + 10}", change, np.random.default_rng(number))
    return folder


def divided(out):
    """The numbers of the planted pairs that some fold divides."""
    tests = [{int(path.partition(".")[0]) for path in paths(out, f"fold{n}/test")} for n in (1, 2, 3)]
    return {n for n in range(6) for test in tests if (n in test) != (n + 10 in test)}


def test_copies_stay_together_and_verify_finds_them_where_they_do_not(source, tmp_path):
    kept, ignored = tmp_path / "kept", tmp_path / "ignored"
    augkit.extract(source, kept, folds=3, sample_rate=16000, workers=1)
    augkit.extract(source, ignored, folds=3, sample_rate=16000, ignore_copies=True, workers=1)
    assert not divided(kept) and divided(ignored)
    assert any("12 files hold copies" in notice for notice in manifest_of(kept)["notices"])
    result = augkit.verify(kept)
    assert result and "copies found by sound" in result.checked
    assert "Not checked: speakers, sessions and sites" in repr(result)

    assert "--ignore-copies" in augkit.verify(ignored).not_checked[-1]
    assert ">not checked<" in augkit.write_report(ignored).read_text(encoding="utf-8")
    manifest = manifest_of(ignored)
    del manifest["settings"]["splits"]["ignore_copies"]
    (ignored / "manifest.json").write_text(json.dumps(manifest))
    assert "copied recording" in augkit.verify(ignored).faults[0]


def test_a_copy_across_given_splits_is_reported_and_left_where_it_is(source, tmp_path):
    for split, names in (("train", ["0.wav", "1.wav"]), ("test", ["10.mp3", "2.wav"])):
        (folder := tmp_path / "in" / split / "bird").mkdir(parents=True)
        for name in names:
            shutil.copy(source / name, folder)
    augkit.extract(tmp_path / "in", out := tmp_path / "out", workers=1)
    assert paths(out, "test") == {"test/bird/10.mp3", "test/bird/2.wav"}
    result = augkit.verify(out)
    assert result and "1 copied recording, such as train/bird/0.wav and test/bird/10.mp3" in result.notices[0]
    assert "Leakage: copies of a recording" in augkit.write_report(out).read_text(encoding="utf-8")


def test_overlapping_segments_stay_together_whatever_their_groups(tmp_path):
    write(tmp_path, talk=scene(0, 24))
    lines = [
        f"talk.wav,{start},{start + 2},speech,voice{start}" for n in range(6) for start in (4 * n, 4 * n + 1)
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["path,start,end,label,speaker", *lines]))
    augkit.extract(
        tmp_path / "labels.csv", out := tmp_path / "out", folds=3, group_column="speaker", workers=1
    )
    for fold in (1, 2, 3):
        starts = sorted(row["start"] for row in stored_rows(out, f"fold{fold}/test").values())
        assert len(starts) == 4 and [start + 1 for start in starts[::2]] == starts[1::2]
    assert augkit.verify(out).not_checked == []


def test_a_copy_of_a_test_clip_is_never_mixed_in(source, tmp_path):
    write(tmp_path / "in/train/bird", a=scene(20)), write(tmp_path / "in/test/bird", b=scene(0))
    shutil.copy(source / "10.mp3", noise := write(tmp_path / "noise", wind=scene(21)))
    augkit.expand(
        tmp_path / "in", out := tmp_path / "out", copies=12, method=f"background:folder={noise}", workers=1
    )
    assert len(new_rows(out)) == 12
    drawn = set()
    for name in manifest_of(out)["splits"]["train"]:
        with h5py.File(out / name) as shard:
            drawn.update(shard["draws/0/file"].asstr()[:] if "draws" in shard else ())
    assert drawn == {"wind.wav"}
    assert any("noise/10.mp3" in notice for notice in manifest_of(out)["notices"])
