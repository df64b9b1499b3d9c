import os

import pytest

from augkit import DataError, UsageError


def labels(catalog):
    return {clip.path: ",".join(clip.labels) for clip in catalog.clips}


def test_every_file_of_a_class_folder_is_a_clip_a_sidecar_or_clutter(make, read):
    make("dog/a.wav", "dog/deep/b.MP3", "dog/what.xyz", "dog/bare", "dog/readme_take.wav", "cat/c.flac")
    make(
        "dog/._a.wav", "dog/.DS_Store", "__MACOSX/dog/._a.wav", "dog/README.md", "dog/Thumbs.db", ".git/HEAD"
    )
    make("dog/a.json", "cat/cover.JPG")
    catalog = read()
    assert labels(catalog) == {
        "cat/c.flac": "cat",
        **dict.fromkeys(["dog/a.wav", "dog/deep/b.MP3", "dog/what.xyz", "dog/bare"], "dog"),
        "dog/readme_take.wav": "dog",
    }
    assert catalog.notices == ["not taken as audio (2): cat/cover.JPG, dog/a.json"]


def test_no_folder_of_audio_is_left_out_without_being_named(make, read):
    make("copying/a.wav", "license/b.wav", "README/c.wav", "copying/COPYING", "LICENSE.txt")
    make(".old/dog/d.wav", "license/.e.wav", "lost+found/f.wav")
    catalog = read()
    assert catalog.classes == ("README", "copying", "license")
    assert catalog.left_out == {"they are hidden": [".old", "license/.e.wav", "lost+found"]}


def test_an_empty_folder_is_a_class_but_a_folder_of_documents_is_not(make, read):
    make("dog/a.wav", "cat/b.wav", "owl/", "fox/.gitkeep", "docs/paper.pdf")
    assert read().classes == ("cat", "dog", "fox", "owl")


def test_loose_audio_is_reported_or_extracted(make, read):
    make("dog/a.wav", "cat/b.wav", "stray.wav")
    assert "stray.wav" not in labels(read())
    assert "stray.wav" in read().notices[0]
    assert labels(read(labelled=False))["stray.wav"] == ""


def test_outputs_are_neither_clips_nor_classes(make, read, tmp_path):
    make("dog/a.wav", "cat/b.wav")
    before = read()
    make("augkit-out/x.bin", "old/.augkit", "old/x.bin", "runs/one/.augkit", "new/here/x.bin", "later/")
    make("env/pyvenv.cfg", "env/bin/python")
    assert read(skip=tmp_path / "new/here").clips == before.clips
    make("new/here/.augkit")
    assert read(skip=tmp_path / "later/on") == before


@pytest.mark.parametrize(
    "folders",
    [
        {"train": "train", "val": "val", "test": "test"},
        {"Training": "train", "Validation": "val", "TEST": "test"},
        {"train_set": "train", "dev": "val", "eval": "test"},
        {"dev": "train", "evaluation": "test"},
        {"train": "train"},
    ],
)
@pytest.mark.parametrize("top", ["", "archive/data/"])
def test_split_folders(make, read, folders, top):
    expected = {
        f"{top}{name}/{label}/a.wav": (label, split) for name, split in folders.items() for label in "xy"
    }
    make(*expected)
    assert {clip.path: (*clip.labels, *clip.splits) for clip in read().clips} == expected


def test_splits_inside_the_class_folders(make, read):
    make("dog/train/a.wav", "dog/test/b.wav", "cat/train/c.wav")
    assert [clip[1:4:2] for clip in read().clips] == [
        (("cat",), ("train",)),
        (("dog",), ("test",)),
        (("dog",), ("train",)),
    ]


def test_fold_folders(make, read):
    make("fold1/dog/a.wav", "fold2/cat/b.wav")
    assert [clip[1:4:2] for clip in read().clips] == [
        (("dog",), ("fold1/test", "fold2/train")),
        (("cat",), ("fold1/train", "fold2/test")),
    ]


def test_train_can_be_a_class(make, read):
    make("train/a.wav", "bus/b.wav", "test/c.wav")
    assert read().classes == ("bus", "test", "train")


def test_what_lies_outside_the_split_folders_is_reported(make, read):
    make("train/dog/a.wav", "test/b.wav", "extra/dog/c.wav")
    catalog = read()
    assert list(labels(catalog)) == ["train/dog/a.wav"]
    assert "extra/dog/c.wav, test/b.wav" in catalog.notices[0]


def test_linked_folders_are_followed_once(make, read, tmp_path):
    make("store/a.wav", "set/dog/b.wav")
    (tmp_path / "set/cat").symlink_to(tmp_path / "store")
    (tmp_path / "set/dog/up").symlink_to(tmp_path)
    (tmp_path / "set/alias").symlink_to("dog")
    (tmp_path / "store/back").symlink_to(tmp_path / "set")
    (tmp_path / "set/dog/knot.wav").symlink_to("knot.wav")
    catalog = read("set")
    assert labels(catalog) == {"cat/a.wav": "cat", "dog/b.wav": "dog", "dog/knot.wav": "dog"}
    assert "alias, cat/back, dog/up" in catalog.notices[0]


def test_a_pipe_is_never_handed_to_the_decoder(make, read, tmp_path):
    make("dog/a.wav", "cat/b.wav")
    os.mkfifo(tmp_path / "dog/pipe.wav")
    assert "dog/pipe.wav" in read().notices[0]


def test_a_name_that_is_not_utf8_is_named(make, read, tmp_path):
    make("dog/a.wav", "cat/b.wav")
    try:
        (tmp_path / os.fsdecode(b"dog/m\xfcde.wav")).touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    [(path, reason)] = read().missing
    assert path == "dog/m\\xfcde.wav"
    assert "not valid UTF-8" in reason


def test_both_spellings_of_an_umlaut_are_one_class(make, read):
    make("train/m\u00fcde/a.wav", "test/mu\u0308de/b.wav")
    assert read().classes == ("müde",)


def test_unlabelled_audio(make, read):
    make("a.wav", "b.wav", "Makefile")
    with pytest.raises(DataError, match=r"--pattern.*augkit extract"):
        read()
    with pytest.raises(UsageError, match="augkit extract"):
        read("a.wav")
    assert labels(read(labelled=False)) == {"a.wav": "", "b.wav": ""}
    assert read("a.wav", labelled=False).label_kind == "none"


def test_nothing_to_read(make, read):
    make("dog/", "notes.txt", "labels.numbers", "set.zip")
    for source, error, message in [
        ("", DataError, "no audio found"),
        ("absent", UsageError, "does not exist"),
        ("labels.numbers", DataError, "Excel"),
        ("set.zip", DataError, "unpack"),
    ]:
        with pytest.raises(error, match=message):
            read(source)


def test_pattern(make, read):
    make("rec/3_ann_1_zoom.wav", "rec/07_bob_2_phone.wav")
    catalog = read(pattern=r"(?P<label>\d+)_(?P<group>.+)_(?P<fold>\d)_(?P<device>.+)")
    assert catalog.column_names == ("fold", "device")
    assert [(*clip[1:4], clip.columns[1]) for clip in catalog.clips] == [
        (("07",), "bob", ("fold1/train", "fold2/test"), "phone"),
        (("3",), "ann", ("fold1/test", "fold2/train"), "zoom"),
    ]
    assert read(pattern=r"^(?P<label>[a-z]+)/.*\.wav").classes == ("rec",)
    by_name = read(pattern=r"(?P<label>\d+)_(?P<who>[a-z]+)", fold_column="who")
    assert by_name.clips[0].splits == ("foldann/train", "foldbob/test")


@pytest.mark.parametrize(
    ("pattern", "error", "message"),
    [
        ("(?P<label>", UsageError, "not a regular expression"),
        (r"(\d)_", UsageError, "no named group"),
        (r"(?P<label>\d)_", DataError, r"1 of 2 files: odd\.wav"),
    ],
)
def test_wrong_patterns(make, read, pattern, error, message):
    make("1_a.wav", "odd.wav")
    with pytest.raises(error, match=message):
        read(pattern=pattern)


def test_a_pattern_never_loses_its_groups_silently(make, read):
    make("dog/1_ann.wav", "cat/2_bob.wav")
    with pytest.raises(UsageError, match="Did you mean 'group'"):
        read(pattern="_(?P<grup>[a-z]+)")
    with pytest.raises(DataError, match="empty 'group' for every file"):
        read(pattern="(?P<group>[a-z]*)")
    assert read(pattern="_(?P<groups>[a-z]+)", group_column="groups").clips[0].group == "bob"
    assert read(pattern="(?P<folder>[a-z]+)/").column_names == ("folder",)


def test_speech_commands_noise_is_not_a_class(make, read):
    make("yes/a.wav", "no/a.wav", "_background_noise_/pink.wav", "_background_noise_/README.md")
    catalog = read()
    assert catalog.classes == ("no", "yes")
    assert list(catalog.left_out.values()) == [["_background_noise_/pink.wav"]]


def test_birdnet_folders(make, read):
    folders = {
        "Owl": "Owl",
        "Owl,Wren": "Owl,Wren",
        "Jay, Owl": "Jay,Owl",
        "Jay": "Jay",
        "-Owl": "",
        "Noise": "",
    }
    make(*(f"{name}/a.wav" for name in folders))
    catalog = read()
    assert labels(catalog) == {f"{name}/a.wav": own for name, own in folders.items()}
    assert (catalog.classes, catalog.label_kind) == (("Jay", "Owl", "Wren"), "multi")
    assert read(label_kind="class").classes == tuple(sorted(folders))


def test_a_comma_may_be_part_of_a_class(make, read):
    folders = ("-6 dB", "1,5 kHz", "6 dB", "Bark", "Bark, distant", "noise")
    make(*(f"{name}/a.wav" for name in folders))
    assert read().classes == folders


def test_a_class_for_every_clip_is_questioned(make, read):
    clips = [f"song{at}/mix.wav" for at in range(12)]
    make(*clips)
    with pytest.raises(DataError, match=r"12 of the 12 clips have a class to themselves.*--label-kind class"):
        read()
    assert len(read(label_kind="class").classes) == 12
    make(
        text={"t.csv": "path,label\n" + "".join(f"{path},take {at or 1}\n" for at, path in enumerate(clips))}
    )
    with pytest.raises(DataError, match=r"10 of the 12 clips.*--label-kind class"):
        read()
    assert len(read(label_kind="class").classes) == 11


def test_a_class_that_is_spelt_in_two_ways_is_one(make, read):
    make(
        "train/dog/a.wav", "train/dog/b.wav", "test/Dog/c.wav", "test/DOG/", "train/1/d.wav", "test/1.0/e.wav"
    )
    make("train/Am/f.wav", "test/AM/g.wav")
    catalog = read()
    assert catalog.classes == ("1", "AM", "Am", "dog")
    assert "dog and Dog and DOG" in catalog.notices[0] and "AM and Am" in catalog.notices[1]


def test_one_clip_of_each_named_class_is_a_set(make, read):
    make(*(f"bird {letter}/call.wav" for letter in "abcdefghijkl"))
    assert "12 of the 12 clips have a class to themselves" in read().notices[0]
