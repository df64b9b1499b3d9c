import csv

import pytest

from augkit import DataError, UsageError
from augkit.seld.labels import DCASE2019_CLASSES, read_seld_labels

HEADER = "sound_event_recording,start_time,end_time,ele,azi,dist\n"


def test_real_references_keep_every_value(real_data):
    for file in sorted((real_data / "seld/dcase2019-labels").glob("*.csv"))[::10]:
        with file.open() as text:
            rows = [(name, *map(float, rest[:4])) for name, *rest in list(csv.reader(text))[1:]]
        events = read_seld_labels(file)
        values = events[["label", "onset", "offset", "elevation", "azimuth"]].tolist()
        assert sorted((DCASE2019_CLASSES[label], *rest) for label, *rest in values) == sorted(rows)
        assert len(set(events["source"])) == len(events)


def test_real_frames_can_be_recovered_from_their_runs(real_data):
    for file in (real_data / "seld/starss22-labels").glob("*/*.csv"):
        rows = sorted(tuple(map(int, line.split(","))) for line in file.read_text().split())
        events = read_seld_labels(file)
        assert len(events) < len(rows)
        assert rows == sorted(
            (frame, label, source, azimuth, elevation)
            for label, source, onset, offset, azimuth, elevation in events.tolist()
            for frame in range(round(10 * onset), round(10 * offset))
        )


def test_runs_break_where_a_source_moves_or_pauses(make, tmp_path):
    make(text={"a.csv": "1,8,0,5,0,90\n2,8,0,5,0,91\n2,8,1,5,0,90\n3,8,0,6,0,90\n5,8,0,6,0,90"})
    assert read_seld_labels(tmp_path / "a.csv").tolist() == [
        (8, 0, 0.1, 0.3, 5, 0),
        (8, 1, 0.2, 0.3, 5, 0),
        (8, 0, 0.3, 0.4, 6, 0),
        (8, 0, 0.5, 0.6, 6, 0),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "cough,0,1,0,0,1\nsneeze,0,1,0,0,1", "line 3 .* must be one of knock"),
        (HEADER + "cough,2,1,0,0,1", "line 2 .* not end before"),
        (HEADER.replace("azi", "x") + "cough,0,1,0,0,1", "no column 'azi'"),
        ("1,2,0,0,0\n1.5,2,0,0,0", "line 2 .* whole numbers"),
        ("1,2,0", "3 columns"),
        ("1,8,0,30", "4 columns"),
        ("frame,class,source,azimuth,distance,onscreen\n1,8,0,30,80,1", "no column for the elevation"),
        ("1,8,0,30,0\n2,8,0,30,250", "line 2 .* -90 to 90"),
        (HEADER + "cough,0,1,170,-10,1", "line 2 .* -90 to 90"),
    ],
)
def test_bad_label_files(make, tmp_path, text, message):
    make(text={"a.csv": text})
    with pytest.raises(DataError, match=message):
        read_seld_labels(tmp_path / "a.csv")


def test_choosing_the_format(make, read):
    make("foa_dev/a.wav", "mic_dev/a.wav", text={"metadata_dev/a.csv": HEADER + "dog,0,1,0,0,1"})
    for catalog, spatial in [(read(), "foa"), (read(spatial="mic"), "mic"), (read("mic_dev"), "mic")]:
        assert (catalog.spatial, catalog.clips[0].path) == (spatial, f"{spatial}_dev/a.wav")
        assert catalog.classes == ("dog",)
    with pytest.raises(UsageError, match="holds mic"):
        read("mic_dev", spatial="foa")


def test_an_evaluation_set_without_labels_can_be_extracted(make, read):
    make("foa_dev/a.wav", "metadata_dev/a.csv", "foa_eval/b.wav")
    with pytest.raises(DataError, match="no label file"):
        read("foa_eval")
    assert [clip.path for clip in read("foa_eval", labelled=False).clips] == ["b.wav"]


def test_recordings_and_labels_without_each_other_are_named(make, read):
    make("foa_dev/a.wav", "foa_dev/b.wav", "metadata_dev/a.csv", "metadata_dev/c.csv")
    catalog = read()
    assert [clip.path for clip in catalog.clips] == ["foa_dev/a.wav"]
    assert "foa_dev/b.wav" in catalog.notices[0]
    assert [path for path, _ in catalog.missing] == ["foa_dev/c.wav"]


def test_a_header_orders_the_columns_of_frames(make, tmp_path):
    make(text={"a.csv": "Frame;Class;Track;Distance;Elevation;Azimuth\n1;8;0;80;-20;30"})
    assert read_seld_labels(tmp_path / "a.csv").tolist() == [(8, 0, 0.1, 0.2, 30, -20)]


def test_a_mistyped_class_is_pointed_out(make, read):
    make("foa_dev/a.wav", text={"metadata_dev/a.csv": HEADER + "cough,0,1,0,0,1\ncough.,2,3,0,0,1"})
    assert "cough and cough." in read().notices[0]


def test_setting_the_folds_aside_keeps_the_evaluation_set_held_out(make, read):
    names = ["dev/split1_a", "dev/split2_a", "eval/split0_a"]
    labels = {f"metadata_{name}.csv": HEADER + "cough,0,1,0,0,1" for name in names}
    make(*(f"foa_{name}.wav" for name in names), text=labels)

    def splits(**options):
        return [" ".join(clip.splits) for clip in read(**options).clips]

    assert splits(fold_column="none") == ["train", "train", "test"]
    assert splits(pattern=r"split(?P<fold>\d)")[::2] == ["fold1/val fold2/train", "fold1/test fold2/test"]
    assert splits(fold_column="none", split_column="none") == ["train"] * 3
