import json
import logging
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

import augkit
from augkit.cli.main import main
from tests import miniatures

pytest.importorskip("torch")

QUICK = {"steps": 2, "seeds": 1, "folds": 2, "workers": 1}
HZ = {"low": 300, "middle": 1200, "high": 4000}


def write_classes(folder, counts, hz=HZ):
    for label, count in zip(hz, counts, strict=False):
        for clip in range(count):
            miniatures.write_clip(folder / label / f"{'ab'[clip % 2]}_{clip}.wav", 0.1, hz=hz[label])
    return folder


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("data") / "sounds", [20, 10, 6])


def runs_made(caplog, *arguments, **options):
    caplog.clear()
    with caplog.at_level(logging.INFO, "augkit"):
        comparison = augkit.compare(*arguments, **{**QUICK, **options})
    return comparison, len(re.findall(r"\[\d+/\d+\]", caplog.text))


def test_the_model_learns_and_a_harmful_method_shows(sounds, tmp_path):
    def disguise(samples, sample_rate):
        """Makes every new row sound like the commonest class."""
        time = np.arange(len(samples)) / sample_rate
        return 0.2 * np.sin(2 * np.pi * HZ["low"] * time) + np.random.default_rng(0).normal(
            0, 0.02, len(time)
        )

    options = {**QUICK, "steps": 60, "learning_rate": 0.01, "threshold": 3, "target": 300}
    (result,) = augkit.compare(sounds, tmp_path, method=disguise, **options).results
    scores = {name: own["macro"] for name, own in result["variants"].items()}
    assert list(scores) == ["none", "weighted", "copy", "disguise"]
    assert result["class_rows"] == {"high": 6, "low": 20, "middle": 10}
    assert scores["weighted"]["f1"] == 100
    assert scores["disguise"]["difference"] < -20


def test_it_resumes_and_never_uses_a_run_from_other_settings(sounds, tmp_path, caplog):
    first, made = runs_made(caplog, sounds, tmp_path)
    assert made == 4 * 2
    assert json.loads((tmp_path / "results.json").read_text()) == first.to_dict()
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")
    assert not list((tmp_path / "runs").rglob("*.h5"))

    lost, cut, *_ = (tmp_path / "runs").glob("*.npz")
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:100])
    assert runs_made(caplog, sounds, tmp_path) == (first, 2)
    assert runs_made(caplog, sounds, tmp_path, against="Rayleigh:sigma=1", by="channel")[1] == 0
    assert runs_made(caplog, sounds, tmp_path, method=["rayleigh", "mixup"])[1] == 2
    assert runs_made(caplog, sounds, tmp_path, target=12)[1] == 2 * 2
    assert runs_made(caplog, sounds, tmp_path, method="copy", steps=3)[1] == 3 * 2
    assert runs_made(caplog, sounds, tmp_path, method=lambda x, rate: 2 * x)[1] == 2
    assert runs_made(caplog, sounds, tmp_path, method=lambda x, rate: 3 * x)[1] == 2
    with pytest.raises(augkit.UsageError, match="--n-mels was 40 and is now 20"):
        runs_made(caplog, sounds, tmp_path, n_mels=20)


def test_an_evaluation_set_gets_the_mean_of_the_folds_with_classes_matched_by_name(sounds, tmp_path):
    field = write_classes(tmp_path / "field", [4, 6], {"low": 800, "middle": 700})
    shutil.copy(sounds / "low" / "a_0.wav", field / "low" / "b_twin.wav")
    options = {**QUICK, "steps": 15, "pattern": "(?P<device>[ab])_", "by": "device"}
    comparison = augkit.compare(sounds, tmp_path / "out", method="copy", evaluate=field, **options)
    parts = [(result["set"], result["value"], result["rows"]) for result in comparison.results]
    assert parts[3:] == [("evaluation", None, 11), ("evaluation", "a", 5), ("evaluation", "b", 6)]
    assert any("leakage: 1 rows, such as low/b_twin.wav" in notice for notice in comparison.notices)

    from augkit.augmentation.randomness import key_of
    from augkit.evaluation.training import TrainingSettings, train

    probabilities = 0
    for fold in ("fold1/train", "fold2/train"):
        rows = augkit.open_dataset(tmp_path / "out/originals", fold, normalize="standard")
        held_out = augkit.open_dataset(tmp_path / "out/evaluation", normalize=rows.normalization)
        probabilities += train(rows, 3, TrainingSettings(steps=15), seed=int(key_of(0, fold))).predict(
            held_out
        )
    truth = [name.partition("/")[0] for name in held_out.ids]
    expected = 100 * f1_score(truth, np.take(rows.classes, probabilities.argmax(1)), average="macro")
    assert comparison.results[3]["variants"]["none"]["macro"]["f1"] == pytest.approx(expected, abs=1e-3)

    write_classes(field, [1], {"novel": 500})
    with pytest.raises(augkit.DataError, match="classes that the training source lacks: novel"):
        augkit.compare(sounds, tmp_path / "out", evaluate=field, overwrite=True, **options)


def test_the_folds_of_an_evaluation_source_do_not_matter(sounds, tmp_path):
    field = write_classes(tmp_path / "field", [3, 2])
    options = {**QUICK, "method": "copy", "pattern": "(?P<fold>[ab])_", "evaluate": field}
    assert augkit.compare(sounds, tmp_path / "out", **options).results[1]["rows"] == 5


def test_evaluation_audio_is_never_mixed_in(sounds, tmp_path):
    field = write_classes(tmp_path / "field", [2, 2])
    method = f"background:folder='{shutil.copytree(field, tmp_path / 'noise')}'"
    with pytest.raises(augkit.UsageError, match="is a held-out clip"):
        augkit.compare(sounds, tmp_path / "out", method=method, evaluate=field, **QUICK)


def test_given_splits_and_several_labels(tmp_path):
    lines = ["path,labels,split"]
    for clip in range(16):
        miniatures.write_clip(tmp_path / f"{clip}.wav", 0.1)
        lines.append(
            f'{clip}.wav,"{"a,b" if clip % 5 == 0 else "a"}",{["train", "val", "train", "test"][clip % 4]}'
        )
    table = miniatures.write_text(tmp_path / "clips.csv", "\n".join(lines))
    comparison = augkit.compare(table, tmp_path / "out", method="copy", steps=2, seeds=2, workers=1)
    found = [(result["set"], result["class_rows"], result["blocks"]) for result in comparison.results]
    assert found == [(role, {"a": 4, "b": 1}, "4 groups") for role in ("val", "test")]
    assert (comparison.folds, comparison.seeds) == (["train"], [0, 1])


def test_a_set_as_the_source_and_even_classes(tmp_path):
    augkit.extract(write_classes(tmp_path / "even", [6, 6]), tmp_path / "set")
    shutil.rmtree(tmp_path / "even")
    comparison = augkit.compare(tmp_path / "set", tmp_path / "out", method="copy", **QUICK)
    assert {run["variant"]: run["training_rows"] for run in comparison.runs} == {
        "none": 6,
        "weighted": 6,
        "copy": 12,
    }


def test_a_dry_run_counts_five_folds_and_writes_nothing(sounds, tmp_path):
    assert "Would train 60 models" in str(augkit.compare(sounds, tmp_path / "out", dry_run=True))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 5}, "Did you mean 'steps'"),
        ({"against": "nome"}, "Did you mean 'none'"),
        ({"by": "grup"}, "Did you mean 'group'"),
        ({"target": 2}, "adds no rows"),
        ({"method": "rotate"}, "needs the 4 channels"),
        ({"device": "tpu"}, "PyTorch finds only"),
        ({"evaluate": "nowhere"}, "nowhere"),
    ],
)
def test_mistakes_are_named_before_any_training(sounds, tmp_path, options, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.compare(sounds, tmp_path, **{**QUICK, **options})
    assert not list(tmp_path.rglob("*.npz"))


def test_a_folder_of_the_users_is_left_alone(sounds, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(augkit.UsageError, match="not a comparison"):
        augkit.compare(sounds, tmp_path, **QUICK)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_without_pytorch_the_command_names_the_extra(sounds, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from augkit.cli.main import main; main()"
    ran = subprocess.run(
        [sys.executable, "-c", code, "compare", sounds], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 2 and "pip install torch" in ran.stderr and "Traceback" not in ran.stderr


def test_it_runs_again_inside_the_source(sounds, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sounds, tmp_path / "here"))
    command = ["compare", "-m", "copy", "--steps", "2", "--seeds", "1", "--folds", "2"]
    first, second = (CliRunner().invoke(main, command) for _ in range(2))
    assert "intervals over 2 folds" in first.stdout
    assert (
        first.stdout == second.stdout and "0 still to do" in second.stderr and "Notice" not in second.stderr
    )


def test_the_documented_command_follows_the_papers_protocol(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/compare.md").read_text(encoding="utf-8")
    command = re.search(r"\$ augkit (compare DCASE2018.*?)```", page, re.DOTALL)[1].replace("\\\n", "")
    monkeypatch.chdir(tmp_path)
    clips = miniatures.sins(Path("DCASE2018-task5-dev"), seconds=0.1, channels=4)
    miniatures.sins_evaluation(Path("DCASE2018-task5-eval"), seconds=0.1)
    smaller = command.replace("--threshold 4000 --target 4800", "--threshold 20 --target 24")
    ran = CliRunner().invoke(
        main, shlex.split(f"{smaller} --steps 1 --seeds 1 --device cpu --workers 1 --json")
    )
    assert ran.exit_code == 0, ran.output
    found = json.loads(ran.stdout)

    assert len(found["runs"]) == 11 * 4 and found["against"] == "none"
    for run in found["runs"]:
        _, sizes = np.unique(
            [clip[1] for clip in clips if run["fold"] != f"fold{clip[3]}/train"], return_counts=True
        )
        topped_up = run["variant"] not in ("none", "weighted", "mixup")
        assert run["training_rows"] == np.where(topped_up & (sizes <= 20), 24, sizes).sum()
    assert [(result["set"], result["value"], result["rows"]) for result in found["results"]] == [
        ("test", None, len(clips)),
        ("evaluation", None, 63),
        ("evaluation", "known", 36),
        ("evaluation", "unknown", 27),
    ]


def test_planes_of_phase_are_not_taken_for_examples(sounds, tmp_path):
    augkit.extract(sounds, tmp_path / "set", features="stft", workers=1)
    for source, options in ((sounds, {"features": "stft"}), (tmp_path / "set", {})):
        with pytest.raises(augkit.UsageError, match="compare on log-mel"):
            augkit.compare(source, tmp_path / "out", **QUICK, **options)
