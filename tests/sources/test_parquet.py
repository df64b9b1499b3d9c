import json
import random
import sys

import numpy as np
import pytest

import augkit
from augkit import DataError, UsageError
from augkit.audio import embedded
from tests.sets import assert_same_rows, class_folders, new_rows, stored_rows

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

NAMES = ["dog", "Bark, far", "cat"]
CLASS_LABEL = {"names": NAMES, "_type": "ClassLabel"}


def write(file, features=None, /, **columns):
    """A file as the datasets library writes it."""
    described = json.dumps({"info": {"features": {"audio": {"_type": "Audio"}} | (features or {})}})
    file.parent.mkdir(parents=True, exist_ok=True)
    table = arrow.table(columns).replace_schema_metadata({"huggingface": described})
    parquet.write_table(table, file, row_group_size=2)


def sounds(*names):
    return [{"bytes": b"RIFF", "path": name} for name in names]


def test_a_download_has_its_splits_and_class_names(read, tmp_path):
    for name, labels in {
        "train-00000-of-00002": [0, 2],
        "train-00001-of-00002": [1, 0],
        "test-00000": [2, 0],
    }.items():
        write(
            tmp_path / f"data/{name}.parquet",
            {"intent": CLASS_LABEL},
            audio=sounds("x/a.wav", None),
            intent=labels,
        )
    assert [(clip.path[5:], *clip.labels, *clip.splits) for clip in read().clips] == [
        ("test-00000.parquet/audio/000000/a.wav", "cat", "test"),
        ("test-00000.parquet/audio/000001", "dog", "test"),
        ("train-00000-of-00002.parquet/audio/000000/a.wav", "dog", "train"),
        ("train-00000-of-00002.parquet/audio/000001", "cat", "train"),
        ("train-00001-of-00002.parquet/audio/000000/a.wav", "Bark, far", "train"),
        ("train-00001-of-00002.parquet/audio/000001", "dog", "train"),
    ]


def test_many_shards_in_a_folder_for_each_split(read, tmp_path):
    for number in range(40):
        split = "validation" if number % 8 == 0 else "train"
        write(tmp_path / f"default/{split}/{number:04d}.parquet", audio=sounds("a.wav"), label=["x"])
    assert sorted(clip.splits[0] for clip in read().clips) == ["train"] * 35 + ["val"] * 5


def test_shards_and_rows_are_no_groups_and_absent_shards_are_named(read, tmp_path):
    for shard in (0, 2):
        audio = sounds(*(f"{shard}{n}.wav" for n in range(8)))
        write(tmp_path / f"data/train-0000{shard}-of-00003.parquet", audio=audio, label=["x", "y"] * 4)
    catalog = read()
    assert not catalog.group_doubt
    assert catalog.left_out == {"they were not downloaded": ["data/train-00001-of-00003"]}


def test_splits_of_several_parts_and_shards_of_none(read, tmp_path):
    for name in ("train.clean", "test.clean", "test.other", "invalidated"):
        write(tmp_path / f"all/{name}/0000.parquet", audio=sounds("a.wav"), label=["x"])
    catalog = read()
    assert [clip.splits[0] for clip in catalog.clips] == ["test", "test", "train"]
    assert catalog.left_out == {"they are of no split": ["all/invalidated/0000.parquet"]}


def test_a_shard_for_each_fold(read, tmp_path):
    for fold in (1, 2):
        write(tmp_path / f"data/fold{fold}-00000-of-00001.parquet", audio=sounds("a.wav"), label=["x"])
    assert read().clips[0].splits == ("fold1/test", "fold2/train")


def test_configurations_are_not_mixed(read, tmp_path):
    for name in ("all", "en"):
        write(tmp_path / f"{name}/train-0.parquet", audio=sounds("a.wav"), label=["x"])
    with pytest.raises(DataError, match="all, en; name one as SOURCE"):
        read()
    assert len(read("en").clips) == 1


@pytest.mark.parametrize("feature", [[CLASS_LABEL], {"feature": CLASS_LABEL, "_type": "List"}])
def test_lists_of_classes_and_other_columns(read, tmp_path, feature):
    columns = {"labels": [[2, 1], []], "file": ["/old/1.wav"] * 2, "fold": [1.0, 2.0], "vector": [[0.5]] * 2}
    write(tmp_path / "a.parquet", {"labels": feature}, audio=sounds("a.wav", "b.wav"), **columns)
    catalog = read("a.parquet")
    assert [clip.labels for clip in catalog.clips] == [("cat", "Bark, far"), ()]
    assert catalog.column_names == ("file", "fold")
    assert catalog.clips[0].splits == ("fold1/test", "fold2/train")


def test_a_test_set_with_withheld_labels_is_left_out(read, tmp_path):
    for split, label in (("train", 0), ("test", -1)):
        write(tmp_path / f"{split}.parquet", {"label": CLASS_LABEL}, audio=sounds("a.wav"), label=[label])
    catalog = read()
    assert (len(catalog.clips), catalog.missing) == (1, [])
    assert catalog.left_out == {"they have no label": ["test.parquet/audio/000000/a.wav"]}


def test_rows_without_bytes_name_files(make, read, tmp_path):
    make("clips/b.wav", "clips/c.wav")
    cells = [*sounds("a.wav"), *({"bytes": None, "path": f"clips/{name}.wav"} for name in "bc")]
    write(tmp_path / "t.parquet", audio=cells, label=list("xyz"))
    assert [clip.path for clip in read().clips] == [
        "clips/b.wav",
        "clips/c.wav",
        "t.parquet/audio/000000/a.wav",
    ]
    write(tmp_path / "t.parquet", file_name=["clips/b.wav"], label=[3])
    assert [(clip.path, clip.labels) for clip in read().clips] == [("clips/b.wav", ("3",))]


def test_bad_files(make, read, tmp_path, monkeypatch):
    for message, columns in {
        "holds 3, but it names 3 classes": {"audio": sounds("a.wav"), "label": [3]},
        "decoded samples": {"audio": [{"array": [0.0], "sampling_rate": 1}], "label": [0]},
        "audio, clean all hold audio": {"audio": sounds("a.wav"), "clean": sounds("a.wav"), "label": [0]},
    }.items():
        write(tmp_path / "t.parquet", {"label": CLASS_LABEL}, **columns)
        with pytest.raises(DataError, match=message):
            read()
    make(text={"t.parquet": "version https://git-lfs.github.com/spec/v1\n"})
    with pytest.raises(DataError, match=r"t\.parquet: .*damaged.*download"):
        read()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match="pip install pyarrow"):
        read()


def test_a_row_group_is_unpacked_once_and_never_held_whole(tmp_path, monkeypatch):
    clips = [random.Random(row).randbytes(50_000) for row in range(400)]
    file = tmp_path / "t.parquet"
    parquet.write_table(arrow.table({"audio": clips}), file, write_batch_size=8, use_dictionary=False)
    held, stream = [], embedded._clips

    def watched(*arguments):
        for clip in stream(*arguments):
            held.append(arrow.total_allocated_bytes())
            yield clip

    monkeypatch.setattr(embedded, "_clips", watched)
    before = arrow.total_allocated_bytes()
    for row in random.Random(0).sample(range(400), 400):
        assert (
            embedded.embedded_bytes(embedded.embedded_path(str(file), "audio", row), file.stat())
            == clips[row]
        )
    assert len(held) == 400
    assert max(held) - before < file.stat().st_size / 3


def test_waveform_methods_read_their_parents_from_the_file(tmp_path):
    files = sorted(class_folders(tmp_path / "folders", dog=4, cat=2).glob("*/*.wav"))
    audio = [{"bytes": file.read_bytes(), "path": file.name} for file in files]
    write(tmp_path / "in/train.parquet", audio=audio, label=[file.parent.name for file in files])
    augkit.balance(
        tmp_path / "in", tmp_path / "out", target=4, method="gain:min_gain_db=-6,max_gain_db=-6", workers=1
    )
    rows, children = stored_rows(tmp_path / "out"), new_rows(tmp_path / "out")
    assert [row["class"] for row in children.values()] == ["cat", "cat"]
    for row in children.values():
        np.testing.assert_allclose(row["features"], rows[row["parents"][0]]["features"] - 6, atol=0.1)
    assert not augkit.verify(tmp_path / "out").faults


def download(folder, files):
    audio = [{"bytes": file.read_bytes(), "path": f"{file.parent.name}{file.name}"} for file in files]
    write(folder / "data/train-0.parquet", audio=audio, label=[file.parent.name for file in files])


def test_an_update_keeps_the_splits_of_clips_whose_rows_moved(tmp_path):
    files = sorted(class_folders(tmp_path / "folders", dog=12, cat=12).glob("*/*.wav"))
    options = {"target": "max", "method": "rayleigh", "val_fraction": 0.3, "workers": 1}

    def real(split):
        return {row["path"].rpartition("/")[2] for row in stored_rows(tmp_path / "out", split).values()}

    download(tmp_path / "in", files[2:])
    augkit.balance(tmp_path / "in", tmp_path / "out", **options)
    before = {split: real(split) for split in ("train", "val")}
    download(tmp_path / "in", files)
    augkit.balance(tmp_path / "in", tmp_path / "out", update=True, **options)
    assert before["train"] <= real("train") and before["val"] <= real("val")
    assert len(real("train") | real("val")) == 24


def test_an_interrupted_job_resumes(tmp_path):
    download(tmp_path / "in", sorted(class_folders(tmp_path / "folders", dog=6, cat=2).glob("*/*.wav")))
    options = {"target": 6, "method": "gain", "workers": 1}

    def interrupt(stage, done, total):
        if stage.startswith("Decod") and done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        augkit.balance(tmp_path / "in", tmp_path / "out", progress=interrupt, **options)
    for out in ("out", "fresh"):
        augkit.balance(tmp_path / "in", tmp_path / out, **options)
    assert_same_rows(tmp_path / "out", tmp_path / "fresh")


def test_the_columns_of_an_export_read_back(read, tmp_path):
    lineage = {
        "group": ["s1", "s1"],
        "id": ["a.wav", "new-1"],
        "method": ["original", "gain"],
        "parent": ["", "a.wav"],
    }
    write(tmp_path / "train-00000.parquet", audio=sounds("a.wav", "new-1.wav"), label=["dog"] * 2, **lineage)
    catalog = read()
    assert [(clip.labels, clip.group) for clip in catalog.clips] == [(("dog",), "s1")] * 2
    assert (catalog.column_names, catalog.clips[1].columns) == (
        ("id", "method", "parent"),
        ("new-1", "gain", "a.wav"),
    )
