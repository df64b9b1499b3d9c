"""Decoded rows are reused whenever they can be, and are never stale."""

import os
import shutil
from pathlib import Path

import pytest

import augkit
from tests.miniatures import write_clip, write_text
from tests.sets import Decoded, assert_same_rows, class_folders, manifest_of, snapshot


def assert_as_fresh(source, out, **options):
    """Returns the rows that overwriting `out` decoded."""
    augkit.balance(source, out, overwrite=True, progress=(decoded := Decoded()), **options)
    augkit.balance(source, fresh := out.with_name("fresh"), **options)
    assert manifest_of(out)["shards"] == manifest_of(fresh)["shards"]
    shutil.rmtree(fresh)
    return decoded.rows


def test_another_target_method_split_or_label_decodes_nothing(tmp_path):
    class_folders(tmp_path, seconds=0.5, x=12)
    out, options = tmp_path / "out", {"target": 9, "duration": 0.25, "method": "rayleigh"}

    def table(labels):
        lines = [f"x/{number}.wav,{label}" for number, label in enumerate(labels)]
        return write_text(tmp_path / "clips.csv", "\n".join(["path,label", *lines]))

    augkit.balance(table("aaaaaaaabbbb"), out, **options)
    for change in ({"target": 20}, {"method": "gaussian"}, {"folds": 3}, {"seed": 1}):
        options |= change
        assert assert_as_fresh(table("aaaaaaaabbbb"), out, **options) == 0
    assert assert_as_fresh(table("cccaaaaabbbb"), out, **options) == 0
    write_clip(tmp_path / "x/3.wav", 0.5, hz=3000)
    assert assert_as_fresh(table("cccaaaaabbbb"), out, **options) == 2
    assert assert_as_fresh(table("cccaaaaabbbb"), out, **options, n_mels=20) == 24


def test_windows_that_a_cap_left_out_come_back(tmp_path):
    source = class_folders(tmp_path / "in", seconds=1, a=4, b=1)
    augkit.balance(source, tmp_path / "out", target=6, cap=6, duration=0.25, method="copy")
    assert assert_as_fresh(source, tmp_path / "out", target=6, duration=0.25, method="copy") == 16


@pytest.mark.parametrize("how", ["renamed", "rewritten"])
def test_files_of_equal_size_and_time_that_were_swapped(how, tmp_path):
    source, out, options = (
        class_folders(tmp_path / "in", a=2, b=2),
        tmp_path / "out",
        {"target": 4, "method": "copy"},
    )
    first, second = source / "a/0.wav", source / "b/0.wav"
    for file in (first, second):
        os.utime(file, (10**9, 10**9))
    augkit.balance(source, out, **options)
    if how == "renamed":
        for old, new in ((first, tmp_path / "aside"), (second, first), (tmp_path / "aside", second)):
            old.rename(new)
    else:
        for file, content in ((first, second.read_bytes()), (second, first.read_bytes())):
            file.write_bytes(content)
            os.utime(file, (10**9, 10**9))
    with pytest.raises(augkit.UsageError, match=r"changed files: a/0\.wav, b/0\.wav"):
        augkit.balance(source, out, **options)
    assert_as_fresh(source, out, **options)


def test_a_copy_of_the_source_and_its_set_is_still_finished(tmp_path):
    augkit.extract(class_folders(tmp_path / "here/in", a=3), tmp_path / "here/out")
    there = shutil.copytree(tmp_path / "here", tmp_path / "there")
    shards = snapshot(there / "out").keys()
    for rows in (3, 0):
        assert (
            augkit.extract(there / "in", there / "out", progress=(decoded := Decoded())).state == "unchanged"
        )
        assert decoded.rows == rows and snapshot(there / "out").keys() == shards


def test_audio_replaced_during_a_run_is_an_error(tmp_path):
    source, out = class_folders(tmp_path / "in", a=3, b=1), tmp_path / "out"

    def replace(stage, done, total):
        if stage == "Making new rows" and not done:
            write_clip(source / "b/0.wav", hz=610)

    with pytest.raises(augkit.DataError, match=r"b/0\.wav"):
        augkit.balance(source, out, target=5, method="gain", progress=replace)
    augkit.balance(source, out, target=5, method="gain")
    augkit.balance(source, tmp_path / "fresh", target=5, method="gain")
    assert_same_rows(out, tmp_path / "fresh")


def test_overwriting_where_open_files_cannot_be_deleted(tmp_path, monkeypatch):
    source, out, unlink = class_folders(tmp_path / "in", a=3), tmp_path / "out", Path.unlink
    augkit.balance(source, out, target=4, method="copy")
    dataset, in_use = augkit.open_dataset(out), set(out.rglob("*.h5"))

    def as_on_windows(path, missing_ok=False):
        if path in in_use:
            raise PermissionError(13, "The process cannot access the file", str(path))
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    augkit.balance(source, out, target=6, method="copy", overwrite=True)
    assert (len(dataset[range(4)][0]), len(augkit.open_dataset(out))) == (4, 6)
    in_use.clear()
    assert augkit.balance(source, out, target=6, method="copy").state == "unchanged"
    assert len(list(out.glob("shards-*"))) == 1
