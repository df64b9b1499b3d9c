"""augkit's audio export, read back."""

import pytest

from augkit.sources.exports import without_new_files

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
