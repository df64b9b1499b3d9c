import pytest

import augkit
from augkit import DataError
from tests.sets import class_folders, stored_rows


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("is_valid", ["False", "TRUE", ""], ["train", "val", "train"]),
        ("Is Train", ["1", "0", "1"], ["train", "test", "train"]),
        ("for_testing", ["no", "yes", "no"], ["train", "test", "train"]),
        ("is_val,is_test", ["0,0", "1,0", "0,1"], ["train", "val", "test"]),
    ],
)
def test_yes_or_no_columns_hold_rows_out(tmp_path, columns, cells, expected):
    class_folders(tmp_path, a=3)
    lines = (f"a/{row}.wav,a,{cell}\n" for row, cell in enumerate(cells))
    (tmp_path / "clips.csv").write_text(f"path,label,{columns}\n" + "".join(lines))
    augkit.extract(tmp_path / "clips.csv", tmp_path / "out")
    for row, split in enumerate(expected):
        assert f"a/{row}.wav" in stored_rows(tmp_path / "out", split)


def test_speech_commands_lists_hold_clips_out(tmp_path):
    source = class_folders(tmp_path / "commands", yes=4, no=4)
    (source / "testing_list.txt").write_text("no/0.wav\nyes/0.wav\n")
    (source / "validation_list.txt").write_text("yes/1.wav\n")
    augkit.extract(source, tmp_path / "out")
    assert set(stored_rows(tmp_path / "out", "test")) == {"no/0.wav", "yes/0.wav"}
    assert set(stored_rows(tmp_path / "out", "val")) == {"yes/1.wav"}
    assert len(stored_rows(tmp_path / "out")) == 5


def placed(catalog):
    return {clip.path: " ".join([",".join(clip.labels), *clip.splits]) for clip in catalog.clips}


@pytest.mark.parametrize(
    "folders",
    [
        {"train_clean/{}": "train", "test_clean/{}": "test"},
        {"train-clean-100/{}": "train", "train-other/{}": "train", "dev-clean/{}": "val", "test2/{}": "test"},
        {"MyTrainData/{}": "train", "PublicTest/{}": "test"},
        {"train/{}": "train", "eval/{}": "val", "test/{}": "test"},
        {"train/{}": "train", "val/{}": "val", "eval/{}": "test"},
        {"train/{}": "train", "val/{}": "val", "test/{}": "test", "eval/{}": "eval/test"},
        {"tr/{}": "train", "cv/{}": "val", "tt/{}": "test"},
        {"trn/{}": "train", "vali/{}": "val", "Tests/{}": "test"},
        {"{}_train": "train", "test-{}": "test"},
        {f"split{k}/{role}/{{}}": f"fold{k}/{role}" for k in (1, 2) for role in ("train", "test")},
        {"trainval/{}": "train", "test/{}": "test"},
        {"{}/train": "train", "{}/test_set": "test"},
        {"{}/mic1/train": "train", "{}/mic2/train": "train", "{}/mic1/val": "val"},
        {"{}": "train", "{}/test": "test"},
        {"{}": "train", "test/{}": "test"},
        {"data/{}": "train", "validation/{}": "val"},
        {"train/audio/{}": "train", "test/{}": "test"},
        {"dev/train/{}": "train", "dev/val/{}": "val", "eval/test/{}": "test"},
        {f"fold{k}/{role}/{{}}": f"fold{k}/{role}" for k in (1, 2) for role in ("train", "test")},
        {f"{role}/Fold_0{k}/{{}}": f"fold{k}/{role}" for k in (1, 2) for role in ("train", "val")},
        {"fold1/train/{}": "train", "fold1/test/{}": "test"},
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("table", [False, True])
def test_splits_in_folders_at_any_depth(make, read, folders, table):
    clips = {f"{name.format(own)}/a.wav": (own, split) for name, split in folders.items() for own in "xy"}
    lines = "".join(f"{path},{label}\n" for path, (label, _) in clips.items())
    make(*clips, text={"metadata.csv": "file_name,label\n" + lines} if table else {})
    assert placed(read()) == {path: " ".join(own) for path, own in clips.items()}


@pytest.mark.parametrize(
    "folders",
    [
        ["train_horn", "test_tone", "car_horn"],
        ["train/steam", "train/diesel", "bus/city"],
        ["valid/ann", "invalid/ann"],
        ["tr", "te", "de"],
        ["speaker1/session1", "speaker1/session2", "speaker2/session1", "speaker2/session2"],
        ["test/ann", "yes/ann", "no/ann"],
        ["dog/train_station", "dog/park", "cat/test_room", "cat/home", "cat/garden"],
    ],
    ids=" ".join,
)
def test_classes_that_are_named_like_splits(make, read, folders):
    make(*(f"{name}/1.wav" for name in folders))
    assert placed(read()) == {f"{name}/1.wav": f"{name.split('/')[0]} train" for name in folders}


@pytest.mark.parametrize(
    "outer",
    [
        "speaker1 speaker2",
        "raw augmented",
        "train unseen",
        "v1/train v1/test v2/train",
        "train/ann train/bo test/cy",
    ],
)
def test_folders_that_may_not_be_the_classes(make, read, outer):
    make(*(f"{name}/{label}/1.wav" for name in outer.split() for label in ("cat", "dog")))
    with pytest.raises(DataError, match="or the folders cat, dog inside them") as error:
        read()
    assert read(pattern=str(error.value).split("'")[1]).classes == ("cat", "dog")
    assert read(layout="folders").classes != ("cat", "dog")


def test_clips_to_test_on_do_not_become_a_class(make, read):
    make("cat/1.wav", "dog/1.wav", "test/1.wav")
    with pytest.raises(DataError, match=r"the folder test lies beside the classes.*--layout folders"):
        read()
    assert read(layout="folders").classes == ("cat", "dog", "test")


def test_an_evaluation_set_stays_apart_in_a_job(tmp_path):
    for split in ("train", "val", "test", "eval"):
        class_folders(tmp_path / "in" / split, a=2, b=1)
    augkit.balance(tmp_path / "in", tmp_path / "out", target=3, method="rayleigh", workers=1)
    for split, folder in {"val": "val", "test": "test", "eval/test": "eval"}.items():
        assert set(stored_rows(tmp_path / "out", split)) == {
            f"{folder}/{n}.wav" for n in ("a/0", "a/1", "b/0")
        }


def test_numbers_in_a_column_of_splits_stop_the_run_or_are_folds(make, read):
    for name in ("split", "partition"):
        make("a.wav", "b.wav", text={"t.csv": f"path,label,{name}\na.wav,x,1\nb.wav,x,2"})
        with pytest.raises(DataError, match=r"line 2: the split is '1'.*--fold-column"):
            read()
        assert read(fold_column=name).clips[0].splits == ("fold1/test", "fold2/train")


def test_a_table_for_each_side_of_each_fold(make, read):
    sides = {"fold1_train": "a", "fold1_test": "b", "fold2_train": "b", "fold2_test": "a"}
    make("a.wav", "b.wav", text={f"{name}.csv": f"path,label\n{clip}.wav,x" for name, clip in sides.items()})
    assert placed(read()) == {"a.wav": "x fold1/train fold2/test", "b.wav": "x fold1/test fold2/train"}
    make(text={"fold2_test.csv": "path,label\na.wav,x\nb.wav,x"})
    with pytest.raises(DataError, match=r"b\.wav has split fold2/test"):
        read()


def test_a_split_with_one_class(make, read):
    make("train/dog/a.wav", "train/cat/b.wav", "test/dog/ann/c.wav", "test/dog/bob/d.wav")
    assert read().classes == ("cat", "dog")


def test_a_stray_clip_does_not_make_the_outer_folder_a_class(make, read):
    make("data/dog/a.wav", "data/cat/b.wav", "data/stray.wav", "loose.wav")
    catalog = read()
    assert catalog.classes == ("cat", "dog")
    assert catalog.left_out == {"they lie in no class folder": ["data/stray.wav", "loose.wav"]}


def test_splits_in_file_names(make, read):
    make("dog/train_01.wav", "dog/test_01.wav", "cat/train_02.wav")
    assert [clip.splits for clip in read().clips] == [("train",), ("test",), ("train",)]


@pytest.mark.parametrize("stray", ["dog/stray.wav", "dog/extra/stray.wav", "owl/stray.wav"])
def test_a_stray_clip_never_cancels_a_split(make, read, stray):
    make(*(f"{label}/{split}/a.wav" for label in ("dog", "cat") for split in ("train", "test")), stray)
    with pytest.raises(DataError, match=f"{stray}: this clip is in no split.*--split-column none"):
        read()
    assert {clip.splits for clip in read(split_column="none").clips} == {("train",)}


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("set", "train train _ test"),
        ("set", "test val _ _"),
        ("use", "train train tset test"),
        ("is_test", "0 0 maybe 1"),
        ("split", "train train _ test"),
    ],
)
def test_an_odd_cell_never_cancels_a_split(make, read, column, cells):
    lines = "".join(f"{at}.wav,x,{cell.strip('_')}\n" for at, cell in enumerate(cells.split()))
    make(*(f"{at}.wav" for at in range(4)), text={"t.csv": f"path,label,{column}\n{lines}"})
    with pytest.raises(DataError, match=r"t\.csv line 4: .*--split-column none"):
        read()


def test_blank_columns(make, read):
    make("a.wav", text={"split.csv": "path,label,split\na.wav,x,", "label.csv": "path,label\na.wav,"})
    assert placed(read("split.csv")) == {"a.wav": "x train"}
    with pytest.raises(DataError, match="the label is blank"):
        read("label.csv")


def test_two_columns_of_splits_are_rivals(make, read):
    make("a.wav", "b.wav", text={"t.csv": "path,label,old,new\na.wav,x,train,test\nb.wav,x,test,train"})
    with pytest.raises(DataError, match="old, new; pass --split-column"):
        read()
    assert read(split_column="new").clips[0].splits == ("test",)


@pytest.fixture
def words(make):
    make("yes/a.wav", "yes/b.wav", "no/a.wav", "no/c.wav")


@pytest.mark.parametrize(
    "text",
    [
        "./yes/a.wav\n",
        "yes/a.flac",
        "yes/a",
        "YES\\A.WAV\r\n\r\n",
        '\ufeff"yes/a.wav"',
        "/home/me/commands/yes/a.wav",
        "commands/yes/a.wav",
        "# held out\nyes/a.wav 1",
        "Test clips\n\nid;path;label\n0;yes/a.wav;yes",
        "yes/a\tyes",
    ],
)
@pytest.mark.parametrize("name", ["testing_list.txt", "Test.TXT", "lists/test_files.lst"])
def test_ways_to_list_a_clip(make, read, words, name, text):
    make(text={name: text})
    catalog = read()
    assert [clip.path for clip in catalog.clips if clip.splits == ("test",)] == ["yes/a.wav"]
    assert (len(catalog.clips), catalog.notices) == (4, [])


def test_an_entry_that_matches_nothing_is_named(make, read, words):
    make(text={"testing_list.txt": "yes/a.wav\nyes/c.wav\n", "test_notes.txt": "Recorded in May."})
    assert list(read().left_out.values()) == [["yes/c.wav (testing_list.txt line 2)"]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"test.txt": "wavs/b.wav"}, r"test\.txt line 1: there is no wavs/b\.wav.*as in yes/b\.wav"),
        ({"test_speakers.txt": "ann\nbob"}, "a list must name clips"),
        ({"test_idx.txt": "0\n3"}, "by row numbers"),
        ({"test.txt": "a.wav"}, r"test\.txt: 'a\.wav' could be any of no/a\.wav, yes/a\.wav"),
        ({"test.txt": "b.wav", "train.txt": "c.wav\nb.wav"}, r"train\.txt line 2: b\.wav is listed for both"),
    ],
)
def test_unclear_lists(make, read, words, lists, message):
    make(text=lists)
    with pytest.raises(DataError, match=message):
        read()


def test_a_list_of_training_clips_leaves_the_unlisted_out(make, read, words):
    make(text={"train.txt": "c.wav", "val.txt": "b.wav", "trainval.txt": "b.wav\nc.wav", "test.txt": "no/a"})
    catalog = read()
    assert placed(catalog) == {"no/a.wav": "no test", "no/c.wav": "no train", "yes/b.wav": "yes val"}
    assert list(catalog.left_out.values()) == [["yes/a.wav"]]


@pytest.mark.parametrize("entry", ["1_b.wav", "1_b.wav 1"])
def test_a_list_in_a_flat_folder(make, read, entry):
    make("1_a.wav", "1_b.wav", "2_c.wav", text={"testing_list.txt": entry})
    assert list(placed(read(pattern=r"(?P<label>\d)_")).values()) == ["1 train", "1 test", "2 train"]


def test_a_log_is_not_a_list(make, read, words):
    make(text={"train_log.txt": "yes/b.wav is short", "test_results.csv": "path,p\nno/c.wav,0.9"})
    make(text={"val_acc.json": "[0.5, 0.7]"})
    assert [clip.splits for clip in read().clips] == [("train",)] * 4


def test_lists_of_folds(make, read, words):
    make(text={"folds/fold1_test.txt": "b.wav", "folds/fold2_test.txt": "c.wav"})
    assert [" ".join(clip.splits) for clip in read().clips][1:] == [
        "fold1/train fold2/test",
        "fold1/train fold2/train",
        "fold1/test fold2/train",
    ]


def test_lists_beside_a_table_or_split_folders(make, read):
    make(
        "table/a.wav", "table/b.wav", "folders/train/x/a.wav", "folders/train/y/b.wav", "folders/test/x/c.wav"
    )
    make(text={"table/labels.csv": "path,label\na.wav,x\nb.wav,y", "table/val.txt": "b.wav"})
    make(text={"folders/val.txt": "b.wav"})
    assert list(placed(read("table")).values()) == ["x train", "y val"]
    assert list(placed(read("folders")).values()) == ["x test", "x train", "y val"]
