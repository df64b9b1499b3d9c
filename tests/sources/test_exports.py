"""augkit's audio export, read back."""

import csv

import numpy as np
import pytest

import augkit
from augkit.sources.assembly.new_files import without_new_files
from tests.sets import class_folders

ROWS = [
    "train/dog/a.wav,dog,train,ann,a,original,",
    "train/dog/a-1.wav,dog,train,ann,a#1,speed,a",
    "train/dog/b.wav,dog,train,bob,b,original,",
    "train/dog/b-1.wav,dog,train,bob,b#1,speed,b",
    "train/cat/c.wav,cat,train,cy,c,original,",
    "test/cat/d.wav,cat,test,dora,d,original,",
]


@pytest.fixture
def export(make):
    def export(rows=ROWS):
        text = "\n".join(["file_name,label,split,group,id,method,parent", *rows])
        make(*(row.split(",")[0] for row in rows), text={"metadata.csv": text})

    return export


def stems(catalog):
    return sorted(clip.path.split("/")[-1][:-4] for clip in catalog.clips)


@pytest.mark.parametrize(("source", "options"), [("", {}), ("", {"layout": "folders"}), ("train", {})])
def test_new_files_are_known_however_the_export_is_named(export, read, source, options):
    export()
    catalog = read(source, **options)
    assert [clip.group for clip in catalog.clips if clip.labels == ("dog",)] == ["ann", "ann", "bob", "bob"]
    assert catalog.group_doubt
    real = without_new_files(catalog)
    assert sorted(set(stems(catalog)) - set(stems(real))) == ["a-1", "b-1"]
    assert (len(*real.left_out.values()), real.group_doubt) == (2, "")


def test_a_split_that_was_edited_never_parts_a_new_file_from_its_parent(export, read):
    export([row.replace("train,ann,a,", "val,ann,a,").replace("train,bob,b#", "val,bob,b#") for row in ROWS])
    catalog = read()
    assert stems(catalog) == ["a", "b", "c", "d"]
    assert list(catalog.left_out.values()) == [["train/dog/a-1.wav", "train/dog/b-1.wav"]]


def test_folds_by_a_column_train_on_a_new_file_only_with_its_parent(export, read):
    export()
    splits = {clip.path: clip.splits for clip in read(fold_column="group").clips}
    assert splits["train/dog/a.wav"] == ("foldann/val", "foldbob/train", "foldcy/train")
    assert splits["train/dog/a-1.wav"] == ("foldbob/train", "foldcy/train")


def test_labels_and_events_come_back_as_they_were_stored(make, read):
    header = "file_name,labels,split,group,id,method,parent\n"
    rows = "train/a.wav,'-6 dB;x\\;y,train,ann,a,original,\ntrain/b.wav,,train,bob,b,original,"
    make("train/a.wav", "train/b.wav", text={"metadata.csv": header + rows})
    assert [clip.labels for clip in read().clips] == [("-6 dB", "x;y"), ()]
    header = "file_name,label,onset,offset,source,azimuth,elevation\n"
    for angles, kind in [(",", "events"), ("-170,10", "directions")]:
        make(text={"events.csv": f"{header}train/a.wav,x;y,0.5,1,2,{angles}"})
        catalog = read("train")
        first, second = (
            clip.events[["label", "source", "onset", "offset"]].tolist() for clip in catalog.clips
        )
        assert (catalog.label_kind, first, second) == (kind, [(1, 2, 0.5, 1.0)], [])
    assert catalog.clips[0].events["azimuth"] == -170


def test_a_real_export_comes_back_whole_and_is_split_by_its_real_clips(tmp_path):
    source = class_folders(tmp_path / "in", 0.05, **{"-6 dB": 4, "a;b": 2})
    augkit.balance(source, tmp_path / "wav", target=6, method="speed", format="wav", workers=1)
    augkit.extract(tmp_path / "wav", tmp_path / "whole", workers=1)
    whole = augkit.open_dataset(tmp_path / "whole")
    assert (list(whole.classes), np.bincount(whole.labels).tolist()) == (["-6 dB", "a;b"], [6, 6])

    augkit.extract(tmp_path / "wav", tmp_path / "split", val_fraction=0.3, workers=1)
    with (tmp_path / "wav/metadata.csv").open(encoding="utf-8") as file:
        real = [row["file_name"] for row in csv.DictReader(file) if row["method"] == "original"]
    train, val = (augkit.open_dataset(tmp_path / "split", split).column("path") for split in ("train", "val"))
    assert len(val) and sorted([*train, *val]) == sorted(real)
    with pytest.raises(augkit.UsageError, match="new files"):
        augkit.extract(tmp_path / "whole", tmp_path / "again", val_fraction=0.3, workers=1)
