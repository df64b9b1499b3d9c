"""Splits and speakers that are kept in another file than the labels."""

import json

import pytest

from augkit import DataError

CLIPS = ["cat/1.wav", "cat/2.wav", "dog/3.wav", "dog/4.wav"]
SPLITS = ["train", "test", "test", "train"]


def table(header, cells):
    return "\n".join([header, *map(",".join, zip(CLIPS, cells, strict=True))])


@pytest.fixture(params=["folders", "a folder's table", "a named table"])
def source(make, request):
    make(*CLIPS)
    if request.param != "folders":
        make(text={"labels.csv": table("path,label", [path[:3] for path in CLIPS])})
    return "labels.csv" if request.param == "a named table" else ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("splits.csv", table("file,split", SPLITS)),
        ("splits.csv", table("", SPLITS)),
        ("info.csv", table("file,is_test", "0110")),
        ("info.csv", "id,use\n1,train\n2,test\n3,test\n4,train"),
        ("info.csv", table("folder,file,split", SPLITS).replace("/", ",")),
        ("splits.json", json.dumps({"train": CLIPS[::3], "test": CLIPS[1:3]})),
        ("test.json", json.dumps(CLIPS[1:3])),
        ("test.txt", "2.wav\n3.wav"),
    ],
)
def test_splits(make, read, source, name, text):
    make(text={name: text})
    catalog = read(source)
    assert [(*clip.labels, *clip.splits) for clip in catalog.clips] == [
        (path[:3], split) for path, split in zip(CLIPS, SPLITS, strict=True)
    ]
    assert name in catalog.layout and not catalog.notices


def test_speakers_and_folds(make, read, source):
    make(
        text={"who.csv": table("file,speaker,age", ["a,1", "b,2"] * 2), "cv.csv": table("file,fold", "1212")}
    )
    catalog = read(source)
    assert [(clip.group, clip.splits[0]) for clip in catalog.clips] == [
        ("a", "fold1/test"),
        ("b", "fold1/train"),
    ] * 2
    assert "age" not in catalog.column_names


def test_a_column_that_an_option_names(make, read, source):
    make(text={"info.csv": table("file,barn", "abab")})
    assert "info.csv" in read(source).notices[0]
    assert [clip.group for clip in read(source, group_column="barn").clips] == list("abab")


def test_a_clip_that_the_splits_lack(make, read, source):
    make(text={"splits.csv": table("file,split", SPLITS).rpartition("\n")[0]})
    with pytest.raises(DataError, match="this clip is in no split"):
        read(source)


def test_tables_that_disagree(make, read, source):
    make(text={"old.csv": table("file,split", SPLITS), "new.csv": table("file,split", sorted(SPLITS))})
    with pytest.raises(DataError, match=r"cat/1\.wav has the split 'test' in .*new\.csv line 2, but 'train'"):
        read(source)


def test_a_models_results_give_no_split(make, read, source):
    make(text={"predictions.csv": table("file,fold", "1212")})
    assert {clip.splits for clip in read(source).clips} == {("train",)}
