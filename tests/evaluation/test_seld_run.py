import json

import pytest
from click.testing import CliRunner

import augkit
from augkit.cli.main import main
from tests import seld_scenes

pytest.importorskip("torch")


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_a_run_scores_its_own_files_resumes_and_keeps_to_its_folder(tmp_path):
    source, out = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=1, seconds=1), tmp_path / "out"
    small = ["--fold", "1", "--sample-rate", "8000", "--n-mels", "16", "--width", "4", "--batch-size", "2"]
    command = ["seld", "run", source, *small, "--workers", "1", "--json", "--steps", "2", "-o"]
    scores = json.loads(run(*command, out).stdout)["fold1"]
    for stage, folder in (("raw", "predictions-raw"), ("pkr", "predictions")):
        assert (
            scores[stage]
            == augkit.seld_score(source / "metadata_dev", out / folder, missing="skip")._asdict()
        )

    trained = (out / "networks/fold1.pt").stat().st_mtime_ns
    assert json.loads(run(*command, out).stdout)["fold1"] == scores
    assert (out / "networks/fold1.pt").stat().st_mtime_ns == trained
    assert "steps was 2" in run(*command, out, "--steps", "3").stderr
    (out / "seld-run.json").write_text("{")
    assert "--overwrite" in run(*command, out).stderr
    assert "choose another -o" in run(*command, source).stderr
