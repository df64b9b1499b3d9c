import csv
import io
import json
import shutil
import sys
from collections import Counter

import numpy as np
import pytest
import soundfile

import augkit
from tests.sets import class_folders, manifest_of, run, snapshot, stored_rows


def metadata(out, name="metadata.csv"):
    with open(out / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def noise(path, seconds=0.3, rate=16000, channels=1, level=0.1, subtype=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(path.name.encode() + path.parent.name.encode()))
    soundfile.write(path, rng.uniform(-level, level, (round(seconds * rate), channels)), rate, subtype)


@pytest.fixture(scope="module")
def waves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waves")
    for name, count in {"cat": 10, "dog": 5}.items():
        for index in range(count):
            noise(folder / "in" / name / f"{index}.wav", 0.2 + index / 100)
    options = {"features": "waveform", "dtype": "int16", "val_fraction": 0.2}
    augkit.balance(folder / "in", folder / "set", target=12, method="gain:p=0.5+rayleigh", **options)
    return folder / "set"


def expected(waves, split="train"):
    return {
        name: (row["class"], row["features"][0, : row["valid_frames"]])
        for name, row in stored_rows(waves, split).items()
    }


def assert_same_examples(found, wanted):
    assert found.keys() == wanted.keys()
    for name, (label, file) in found.items():
        assert label == wanted[name][0]
        np.testing.assert_array_equal(soundfile.read(file, dtype="int16")[0], wanted[name][1])


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")

    def load(*arguments, as_paths=False, **keywords):
        loaded = datasets.load_dataset(*arguments, **keywords, cache_dir=str(tmp_path / "cache"))
        assert all(isinstance(split.features["audio"], datasets.Audio) for split in loaded.values())
        return loaded.cast_column(
            "audio", datasets.Value("string") if as_paths else datasets.Audio(decode=False)
        )

    return load


@pytest.mark.parametrize("format", ["wav", "flac"])
def test_folders_hold_the_stored_samples_without_padding(waves, tmp_path, format):
    run("export", waves, "-o", tmp_path / "out", "--format", format)
    rows = metadata(tmp_path / "out")
    for split in ("train", "val"):
        own = [row for row in rows if row["split"] == split]
        assert all(row["file_name"].startswith(f"{split}/{row['label']}/") for row in own)
        found = {row["id"]: (row["label"], tmp_path / "out" / row["file_name"]) for row in own}
        assert_same_examples(found, expected(waves, split))
    assert len(list((tmp_path / "out").rglob(f"*.{format}"))) == len(rows) == 27
    for row in (row for row in rows if row["parent"]):
        stored = stored_rows(waves)[row["id"]]
        assert [row["parent"]] == stored["parents"]
        assert [step["name"] for step in json.loads(row["steps"])] == ["gain"] * int(stored["ran"][0]) + [
            "rayleigh"
        ]


def test_hugging_face_reads_folders_and_parquet(waves, tmp_path, load):
    augkit.export(waves, tmp_path / "parquet", "parquet")
    loaded = load("parquet", data_dir=str(tmp_path / "parquet"))
    for theirs, ours in {"train": "train", "validation": "val"}.items():
        names = loaded[theirs].features["label"].names
        found = {
            row["id"]: (names[row["label"]], io.BytesIO(row["audio"]["bytes"])) for row in loaded[theirs]
        }
        assert_same_examples(found, expected(waves, ours))

    augkit.export(waves, tmp_path / "folders")
    # With the audio as a path, datasets does not ask for torchcodec.
    files = {split: str(tmp_path / "folders" / split / "**") for split in ("train", "val")}
    loaded = load("audiofolder", as_paths=True, data_files=files, streaming=True)
    names = loaded["train"].features["label"].names
    found = {row["audio"]: (split, names[row["label"]]) for split in loaded for row in loaded[split]}
    assert found == {
        str(tmp_path / "folders" / row["file_name"]): (row["split"], row["label"])
        for row in metadata(tmp_path / "folders")
    }


def test_webdataset_reads_shuffled_archives(waves, tmp_path):
    webdataset = pytest.importorskip("webdataset")
    augkit.export(waves, tmp_path / "out", "webdataset")
    samples = list(
        webdataset.WebDataset(str(tmp_path / "out" / "train-000000.tar"), shardshuffle=False).decode()
    )
    found = {one["json"]["id"]: (["cat", "dog"][one["cls"]], io.BytesIO(one["wav"])) for one in samples}
    assert_same_examples(found, expected(waves))
    assert np.count_nonzero(np.diff([one["cls"] for one in samples])) > 5


@pytest.mark.parametrize("format", ["wav", "parquet"])
def test_augkit_reads_an_export_back_and_keeps_children_with_their_parents(waves, tmp_path, format):
    augkit.export(waves, tmp_path / "out", format)
    counts = augkit.extract(tmp_path / "out", tmp_path / "again").counts
    assert {split: own["classes"]["real"] for split, own in counts.items()} == {
        "train": [12, 12],
        "val": [2, 1],
    }

    augkit.export(waves, tmp_path / "train", format, split="train")
    augkit.extract(tmp_path / "train", tmp_path / "folds", folds=2)
    for fold in ("fold1", "fold2"):
        train, val = (augkit.open_dataset(tmp_path / "folds", f"{fold}/{role}") for role in ("train", "test"))
        assert set(val.column("columns/method")) == {"original"}
        assert not set(train.column("columns/parent")) & set(val.column("columns/id"))


def test_features_go_to_parquet_but_never_to_audio(built, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    augkit.export(built, tmp_path / "out", "parquet", split="val")
    (file,) = (tmp_path / "out").glob("*.parquet")
    rows = stored_rows(built, "val")
    for row in parquet.read_table(file).to_pylist():
        np.testing.assert_array_equal(row["features"], rows.pop(row["id"])["features"])
    assert not rows
    assert "--features waveform" in run("export", built, "-o", tmp_path / "wav", status=2).stderr


def test_damage_and_a_full_disk_leave_nothing_that_looks_whole(waves, tmp_path, monkeypatch):
    copy = shutil.copytree(waves, tmp_path / "set")
    with open(copy / manifest_of(copy)["splits"]["val"][0], "r+b") as shard:
        shard.seek(4200)
        shard.write(b"oops")
    with pytest.raises(augkit.DataError, match="has changed"):
        augkit.export(copy, tmp_path / "out")
    assert all(entry.name.startswith(".") for entry in (tmp_path / "out").iterdir())
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=1000))
    with pytest.raises(augkit.AugkitError, match="need about"):
        augkit.export(waves, tmp_path / "large")
    assert not (tmp_path / "large").exists()


def test_only_its_own_files_are_replaced(waves, tmp_path):
    out = tmp_path / "out"
    augkit.export(waves, out)
    (out / "train" / "cat" / "notes.txt").write_text("mine")
    before = snapshot(out)
    assert augkit.export(waves, out).state == "unchanged"
    with pytest.raises(augkit.UsageError, match="--overwrite"):
        augkit.export(waves, out, "flac")
    assert snapshot(out) == before
    augkit.export(waves, out, "flac", overwrite=True)
    assert Counter(file.suffix for file in out.glob("*/*/*")) == {".flac": 27, ".txt": 1}
    with pytest.raises(augkit.UsageError, match="choose another -o"):
        augkit.export(waves, waves.parent / "in", overwrite=True)


def test_a_shard_has_the_same_bytes_under_a_profiler(tmp_path):
    source, frames = class_folders(tmp_path / "in", a=2), []
    augkit.extract(source, tmp_path / "plain", workers=1)
    sys.setprofile(lambda frame, *_: frames.append(frame))
    try:
        augkit.extract(source, tmp_path / "profiled", workers=1)
    finally:
        sys.setprofile(None)
    assert manifest_of(tmp_path / "plain")["shards"] == manifest_of(tmp_path / "profiled")["shards"]
