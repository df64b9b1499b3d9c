import numpy as np
import pytest

from augkit import DataError, UsageError
from augkit.seld.predictions import read_predictions, seld_score, write_predictions

REFERENCE = "sound_event_recording,start_time,end_time,ele,azi,dist\nknock,0.11,0.15,10,20,1\n"
RIGHT = "".join(f"{frame},0,20,10\n" for frame in (5, 6, 7, 8))
ROWS = [(0, 3, -170, 10), (1, 10, 25.5, -40)]


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def folders(tmp_path):
    for name in "ab":
        saved(tmp_path / f"ref/{name}.csv", REFERENCE)
        saved(tmp_path / f"pred/{name}.csv", RIGHT)
    return tmp_path / "ref", tmp_path / "pred"


def test_the_official_scores(real_data):
    scores = seld_score(real_data / "seld/scoring/reference", real_data / "seld/scoring/predicted")
    np.testing.assert_allclose(scores, [0.226586, 0.856683, 14.922761, 0.797833, 0.163744], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "0,3,-170,10\n1,10,25.5,-40\n",
        "\ufeff0,3,-170,10\r\n\r\n1.0, 10, 25.5, -40",
        "0;3;-170;10\r\n1;10;25,5;-40\r\n;;;\r\n",
        '"0"\t"3"\t"-170"\t"10"\n"1"\t"10"\t"25.5"\t"-40"\n',
        "0,3,-170,10,\n1,10,25.5,-40,\n",
        "Frame,Class,Elevation,Azimuth\n0,3,10,-170\n1,10,-40,25.5\n",
        ",frame,class,azi,ele\n0,0,3,-170,10\n1,1,10,25.5,-40\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read_predictions(saved(tmp_path / "a.csv", text)).tolist() == ROWS


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", "frame,class,azimuth,elevation\n"])
def test_empty_files_hold_no_rows(tmp_path, text):
    assert len(read_predictions(saved(tmp_path / "a.csv", text))) == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,3,1,1\n-1,3,1,1\n", "line 2: the frame is -1"),
        ("0,3,1,1\n1,3,nan,1\n", "line 2"),
        ("0,3,1,1\n1,3,1\n", "line 2"),
        ("0,3,1\n1,3,1,1\n2,3,1,1\n", "line 1"),
        ("0,knock,1,1\n1,knock,1,1\n", "line 1"),
        ("0,3,0,1,1\n1,3,0,1,1\n", "sources that move"),
        ("a,b,c,d\n0,3,1,1\n", "no column for the frame"),
        (REFERENCE, "references first"),
    ],
)
def test_bad_files_are_named(tmp_path, text, words):
    with pytest.raises(DataError, match=words):
        read_predictions(saved(tmp_path / "a.csv", text))


def test_written_files_hold_whole_numbers(tmp_path):
    write_predictions(tmp_path / "a.csv", [(0, 3, -0.2, 19.6), (1, 10, -169.7, 0)])
    assert (tmp_path / "a.csv").read_bytes() == b"0,3,0,20\n1,10,-170,0\n"


def test_clutter_is_ignored_and_an_empty_file_is_silence(folders):
    for name in ("._a.csv", "notes.txt", "b.csv"):
        saved(folders[1] / name, "")
    assert seld_score(*folders).error_rate == 0.5


def test_a_reference_without_predictions(folders, caplog):
    (folders[1] / "b.csv").unlink()
    with pytest.raises(DataError, match="no predictions for b;"):
        seld_score(*folders)
    assert seld_score(*folders, missing="skip").error_rate == 0
    assert "left out" in caplog.text
    assert seld_score(*folders, missing="empty").error_rate == 0.5
    assert "as silent" in caplog.text


def test_predictions_without_a_reference(folders, caplog):
    saved(folders[1] / "c.csv", RIGHT)
    with pytest.raises(DataError, match="no reference for c;"):
        seld_score(*folders)
    assert seld_score(*folders, missing="skip").error_rate == 0
    assert "no reference: c" in caplog.text


def test_late_frames_are_left_out_with_a_notice(folders, caplog):
    saved(folders[1] / "b.csv", RIGHT + "3000,1,0,0\n")
    assert seld_score(*folders).frame_recall == 1
    assert "past 60 s" in caplog.text


def test_two_files_pair_whatever_their_names(folders):
    assert seld_score(folders[0] / "a.csv", folders[1] / "b.csv").f_score == 1


def test_other_classes(folders):
    for name in "ab":
        saved(folders[0] / f"{name}.csv", REFERENCE.replace("knock", "owl"))
    assert seld_score(*folders, classes=["owl", "fox"]).f_score == 1
    with pytest.raises(DataError, match="line 2"):
        seld_score(*folders)


def test_mistakes_in_the_call(folders):
    with pytest.raises(DataError, match="references first"):
        seld_score(*folders[::-1])
    with pytest.raises(UsageError, match="does not exist"):
        seld_score(folders[0], folders[1] / "nowhere")
    saved(folders[1] / "a.csv", "5,11,0,0\n")
    with pytest.raises(DataError, match="class 11"):
        seld_score(*folders)
    saved(folders[1] / "old/b.csv", RIGHT)
    with pytest.raises(DataError, match="share a name"):
        seld_score(*folders)
