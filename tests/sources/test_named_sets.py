"""Sets that are labelled by their paths. The names follow each set's own description."""

import csv

import numpy as np
import pytest

import augkit
from tests.miniatures import write_clip

#: For each set: the label, split and group of each file, and files that give no clip.
SETS = {
    "RAVDESS": (
        {
            "Actor_01/03-01-06-01-02-01-01.wav": "fearful train 01",
            "Actor_01/03-02-03-02-01-02-01.wav": "happy train 01",
            "Actor_12/03-01-01-01-01-01-12.wav": "neutral train 12",
        },
        ["audio_speech_actors_01-24/Actor_12/03-01-01-01-01-01-12.wav", "Actor_01/01-01-06-01-02-01-01.mp4"],
    ),
    "CREMA-D": (
        {
            "AudioWAV/1001_IEO_ANG_HI.wav": "anger train 1001",
            "AudioWAV/1040_ITH_SAD_X.wav": "sad train 1040",
            "AudioWAV/1091_DFA_NEU_XX.wav": "neutral train 1091",
        },
        ["AudioMP3/1001_IEO_ANG_HI.mp3", "VideoFlash/1001_IEO_ANG_HI.flv"],
    ),
    "MIMII": (
        {
            "-6_dB_fan/fan/id_00/abnormal/00000000.wav": "abnormal train fan/id_00",
            "6_dB_fan/fan/id_00/normal/00000000.wav": "normal train fan/id_00",
            "6_dB_pump/pump/id_00/normal/00000001.wav": "normal train pump/id_00",
        },
        [],
    ),
    "DCASE 2020 task 2": (
        {
            "dev_data/ToyCar/test/anomaly_id_01_00000000.wav": "anomaly test ",
            "dev_data/ToyCar/train/normal_id_01_00000000.wav": "normal train ",
            "dev_data/fan/test/normal_id_00_00000000.wav": "normal test ",
        },
        ["eval_data/fan/test/id_01_00000000.wav"],
    ),
    "DCASE task 2": (
        {
            "fan/source_test/section_00_source_test_anomaly_0000.wav": "anomaly test ",
            "fan/train/section_00_target_train_normal_0000_n_B.wav": "normal train ",
            "valve/test/section_00_target_test_normal_0001_vel_4_loc_F.wav": "normal test ",
        },
        ["valve/supplemental/section_00_noise_0000.wav", "valve/test/section_00_0001.wav"],
    ),
}


def described(catalog):
    return {clip.path: " ".join([*clip.labels, *clip.splits, clip.group]) for clip in catalog.clips}


@pytest.mark.parametrize("name", SETS)
def test_a_download(make, read, name):
    clips, others = SETS[name]
    make(*clips, *others, text={"SentenceFilenames.csv": "Stimulus_Number,Filename\n1,1001_IEO_ANG_HI"})
    catalog = read()
    assert (catalog.layout, described(catalog), catalog.group_doubt) == (name, clips, "")
    assert sorted(path for paths in catalog.left_out.values() for path in paths) == sorted(others)


@pytest.mark.parametrize("name", SETS)
def test_the_rows_are_those_of_class_folders(tmp_path, name):
    for path, own in SETS[name][0].items():
        label, split = own.split()[:2]
        copy = tmp_path / "folders" / split / label / path.replace("/", " ")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.hardlink_to(write_clip(tmp_path / "set" / path, 0.05))
    for source in ("set", "folders"):
        augkit.extract(tmp_path / source, tmp_path / f"{source}-out", workers=1)
    for split in {own.split()[1] for own in SETS[name][0].values()}:
        ours, theirs = (augkit.open_dataset(tmp_path / f"{out}-out", split) for out in ("set", "folders"))
        order = np.argsort(ours.labels, kind="stable")
        assert ours.classes == theirs.classes
        np.testing.assert_array_equal(ours.labels[order], theirs.labels)
        np.testing.assert_array_equal(ours[:][0][order], theirs[:][0])


def test_a_part_of_a_download(make, read):
    make(*SETS["MIMII"][0], "6_dB_fan/fan/id_02/abnormal/00000000.wav")
    catalog = read("6_dB_fan/fan")
    assert list(described(catalog).values()) == ["normal train fan/id_00", "abnormal train fan/id_02"]
    assert dict(zip(catalog.column_names, catalog.clips[0].columns, strict=True))["snr"] == "6"
    make("6_dB_fan/fan/id_02/normal/00000000.wav", "6_dB_fan/fan/id_02/normal/00000001.wav")
    assert read("6_dB_fan/fan/id_02").groups_from == ""


def test_the_users_own_labels_come_first(make, read):
    names = ["03-01-03-01-01-01-01.wav", "03-01-04-01-01-01-02.wav"]
    make(
        f"sorted/good/{names[0]}",
        f"sorted/bad/{names[1]}",
        f"as/Actor_01/{names[0]}",
        f"as/Actor_02/{names[1]}",
    )
    assert read("sorted").classes == ("bad", "good")
    assert read("as", layout="folders").classes == ("Actor_01", "Actor_02")
    assert read("as", pattern=r"^\d\d-\d\d-(?P<label>\d\d)").classes == ("03", "04")


def test_ravdess_as_its_labels_are_published(real_data, read):
    with (real_data / "tasks/emotions/labels.csv").open() as file:
        rows = {row["path"].removeprefix("audio/"): row for row in csv.DictReader(file)}
    expected = {name: f"{row['label']} train {row['group']}" for name, row in rows.items()}
    assert described(read(real_data / "tasks/emotions/audio")) == expected


def test_a_list_holds_clips_of_a_named_set_out(make, read):
    clips = [f"actor{n}/03-01-01-01-01-01-0{n}.wav" for n in (1, 2)]
    make(*clips, text={"test.txt": clips[1]})
    assert [(*clip.labels, *clip.splits) for clip in read().clips] == [
        ("neutral", "train"),
        ("neutral", "test"),
    ]
