"""The readers on label files as their authors published them, with an empty file for each clip."""

import csv
import shutil
from collections import Counter

import pytest


@pytest.fixture
def labels(real_data):
    return real_data / "real-labels"


def touch(folder, names):
    folder.mkdir()
    for name in names:
        (folder / name).touch()


def csv_rows(file):
    return list(csv.reader(file.read_text().splitlines(), skipinitialspace=True))


def test_audioset(labels, read, tmp_path):
    shutil.copy(labels / "audioset/balanced_train_segments.csv", tmp_path)
    rows = csv_rows(tmp_path / "balanced_train_segments.csv")
    touch(tmp_path / "audio", (f"Y{row[0]}.wav" for row in rows))
    catalog = read()
    assert (len(catalog.clips), len(catalog.classes), catalog.label_kind) == (22160, 527, "multi")
    assert {clip.path: (clip.labels, clip.end) for clip in catalog.clips} == {
        f"audio/Y{row[0]}.wav": (tuple(row[3].split(",")), None) for row in rows
    }


def test_fsdkaggle2018(labels, read, tmp_path):
    for name, folder in (("training.csv", "audio_train"), ("test.csv", "audio_test")):
        shutil.copy(labels / "fsdkaggle2018" / name, tmp_path)
        touch(tmp_path / folder, (row[0] for row in csv_rows(tmp_path / name)[1:] if row[1] != "None"))
    catalog = read()
    assert Counter(clip.splits for clip in catalog.clips) == {("train",): 9473, ("test",): 1600}
    trained = [(clip.path[12:], *clip.labels) for clip in catalog.clips if clip.splits == ("train",)]
    assert trained == sorted((row[0], row[1]) for row in csv_rows(tmp_path / "training.csv")[1:])
    assert len(catalog.classes) == 41
    assert (catalog.missing, len(catalog.left_out["their usage is Ignored"])) == ([], 7800)


@pytest.mark.parametrize(("folder", "count"), [("raven", 6), ("raven/opensoundscape", 10)])
def test_raven(labels, read, tmp_path, folder, count):
    expected = set()
    for file in (labels / folder).glob("*.txt"):
        shutil.copy(file, tmp_path)
        recording = file.name.split(".")[0] + ".wav"
        (tmp_path / recording).touch()
        rows = [line.split("\t") for line in file.read_text().splitlines()[1:] if line.strip()]
        expected |= {(recording, float(row[3]), float(row[4]), row[7]) for row in rows if row[7:8] > [""]}
    assert {(clip.path, clip.start, clip.end, *clip.labels) for clip in read().clips} == expected
    assert len(expected) == count
