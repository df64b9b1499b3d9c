import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from augkit.cli.main import main
from tests import seld_scenes
from tests.miniatures import write_text

REFERENCE = "sound_event_recording,start_time,end_time,ele,azi,dist\nknock,0,0.01,0,-180,1\n"
TINY = (
    "--sample-rate",
    4000,
    "--n-mels",
    16,
    "--width",
    16,
    "--batch-size",
    4,
    "--copies",
    1,
    "--workers",
    1,
)


def seld(*words):
    return CliRunner().invoke(main, ["seld", *map(str, words)])


def test_score_prints_the_five_keys_and_loads_nothing_heavy(tmp_path):
    write_text(tmp_path / "ref/a.csv", REFERENCE)
    write_text(tmp_path / "pred/a.csv", "0,0,-170,0\n1,0,-180,0\n")
    command = [sys.executable, "-X", "importtime", "-c", "from augkit.cli.main import main; main()"]
    done = subprocess.run(
        [*command, "seld", "score", tmp_path / "ref", tmp_path / "pred", "--json"],
        capture_output=True,
        text=True,
    )
    wanted = {"error_rate": 0, "f_score": 1, "doa_error": 5, "frame_recall": 1, "seld_score": 5 / 720}
    assert json.loads(done.stdout) == pytest.approx(wanted)
    assert not [name for name in ("scipy", "numba", "torch", "h5py") if f" {name}\n" in done.stderr]


def test_pkr_writes_new_files_and_overwrites_none(tmp_path):
    write_text(tmp_path / "pred/a.csv", "0,0,170,0\n1,0,-170,0\n5,1,10,0\n5,1,90,0\n")
    result = seld("pkr", tmp_path / "pred", "-o", tmp_path / "new")
    assert (tmp_path / "new/a.csv").read_text() == "0,0,180,0\n1,0,180,0\n5,1,10,0\n5,1,90,0\n"
    assert "averaged 3 events" in result.stdout
    assert seld("pkr", tmp_path / "pred", "-o", tmp_path / "pred").exit_code == 2
    assert (tmp_path / "pred/a.csv").read_text().startswith("0,0,170,0")


def test_pkr_refuses_labels_of_moving_sources(tmp_path):
    result = seld("pkr", seld_scenes.starss(tmp_path) / "metadata_dev", "-o", tmp_path / "new")
    assert (result.exit_code, "sources that move" in result.stderr) == (1, True)


def test_run_learns_and_its_files_give_its_scores(tmp_path):
    pytest.importorskip("torch")
    source, out = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=4, seconds=1.5), tmp_path / "run"
    words = ("run", source, "-o", out, *TINY, "--fold", 1, "--rotations", 15, "--json", "--steps", 150)
    scores = json.loads(seld(*words).stdout)["fold1"]
    # Guessing gives an F score of about 0.3 and a DOA error of 90 degrees.
    assert scores["pkr"]["f_score"] > 0.85
    assert scores["pkr"]["doa_error"] < 45
    for stage, folder in (("raw", "predictions-raw"), ("pkr", "predictions")):
        again = seld("score", source / "metadata_dev", out / folder, "--missing", "skip", "--json")
        assert json.loads(again.stdout) == scores[stage]

    trained = (out / "networks/fold1.pt").stat().st_mtime_ns
    assert json.loads(seld(*words).stdout)["fold1"] == scores
    assert (out / "networks/fold1.pt").stat().st_mtime_ns == trained
    assert "steps was 150" in seld(*words[:-1], 1).stderr


def test_run_pools_the_folds_and_repeats_without_the_global_generator(tmp_path):
    torch = pytest.importorskip("torch")
    source = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=1, seconds=1, spatial="mic")
    state = torch.get_rng_state()
    first, second = (seld("run", source, "-o", tmp_path / name, *TINY, "--steps", 2).stdout for name in "ab")
    assert first == second
    assert [line.split()[0] for line in first.splitlines()[1::2]] == [
        "fold1",
        "fold2",
        "fold3",
        "fold4",
        "all",
    ]
    assert torch.equal(state, torch.get_rng_state())


def test_run_refuses_what_it_cannot_use(tmp_path):
    pytest.importorskip("torch")
    source = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=1, seconds=1)
    for words, message in (
        ((seld_scenes.starss(tmp_path / "starss"), "-o", tmp_path / "run"), "may move"),
        ((source, "-o", source), "is not empty"),
        ((source, "-o", tmp_path / "run", "--fold", 5), "unknown fold"),
        ((source, "-o", tmp_path / "run", "--direction-features", "mel-gcc"), "--spatial mic"),
    ):
        result = seld("run", *words)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "run").exists()
