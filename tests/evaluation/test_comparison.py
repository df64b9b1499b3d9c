import json
import logging
import math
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

torch = pytest.importorskip("torch")

QUICK = {"steps": 2, "seeds": 1, "folds": 2, "workers": 1, "target": "max", "batch_size": 8}
HZ = {"low": 300, "middle": 1200, "high": 4000}


def write_classes(folder, counts, hz=HZ):
    for label, count in zip(hz, counts, strict=False):
        for clip in range(count):
            miniatures.write_clip(folder / label / f"{'ab'[clip % 2]}_{clip}.wav", 0.1, hz=hz[label])
    return folder


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("data") / "sounds", [20, 10, 6])


class Fixed(torch.nn.Module):
    """Learns nothing: a class's logit is the level of one band. `seen` gets every training batch."""

    def __init__(self, seen=lambda batch: None, bands=(12, 8, 10)):
        super().__init__()
        self.unused, self.seen, self.bands = torch.nn.Parameter(torch.zeros(1)), seen, list(bands)

    def forward(self, batch):
        if self.training and len(batch) > 2:
            self.seen(batch.numpy().copy())
        return batch[:, 0, self.bands].mean(-1) + 0 * self.unused


def trained_on(*arguments, **options):
    """The comparison, and the examples of each variant on its first fold."""
    batches, options = [], {**QUICK, **options}
    comparison = augkit.compare(*arguments, model=Fixed(lambda batch: batches.append(batch)), **options)
    by_run = np.reshape(batches, (len(comparison.runs), -1, *batches[0].shape[1:]))
    return comparison, dict(zip(comparison.variants, by_run, strict=False))


def nearest(examples, rows):
    """For each example its nearest row, and how far that is."""
    distances = np.abs(examples[:, None] - rows).reshape(len(examples), len(rows), -1).max(axis=2)
    return distances.argmin(axis=1), distances.min(axis=1)


def runs_made(caplog, *arguments, **options):
    caplog.clear()
    with caplog.at_level(logging.INFO, "augkit"):
        comparison = augkit.compare(*arguments, **{**QUICK, **options})
    return comparison, len(re.findall(r"\[\d+/\d+\]", caplog.text))


def test_the_model_learns_and_a_harmful_method_shows(sounds, tmp_path):
    def disguise(samples, sample_rate):
        """Makes a new row sound like the next class."""
        hz = np.abs(np.fft.rfft(samples)).argmax() * sample_rate / len(samples)
        other = min((own for own in HZ.values() if own > 1.1 * hz), default=HZ["low"])
        noise = np.random.default_rng(round(hz)).normal(0, 0.02, len(samples))
        return 0.2 * np.sin(2 * np.pi * other * np.arange(len(samples)) / sample_rate) + noise

    options = {**QUICK, "steps": 30, "learning_rate": 0.01, "target": 300}
    (result,) = augkit.compare(sounds, tmp_path, method=disguise, **options).results
    scores = {name: own["macro"] for name, own in result["variants"].items()}
    assert list(scores) == ["none", "weighted", "copy", "disguise"]
    assert result["class_rows"] == {"high": 6, "low": 20, "middle": 10}
    assert scores["weighted"]["f1"] == 100
    assert scores["disguise"]["difference"] < -80


def test_a_model_sees_the_rows_that_balance_stores(sounds, tmp_path):
    policies = ["(rayleigh|filteraugment)+specaugment:p=0.5", "speed:p=0.5+rayleigh"]
    options = {"target": 8, "cap": 8, "folds": 2, "seed": 3, "workers": 1}
    _, seen = trained_on(sounds, tmp_path / "out", method=policies, steps=3, **options)
    scaling = augkit.open_dataset(
        tmp_path / "out/originals", "fold1/train", normalize="standard"
    ).normalization
    for policy in policies:
        augkit.balance(sounds, tmp_path / "set", method=policy, overwrite=True, **options)
        stored = augkit.open_dataset(tmp_path / "set", "fold1/train", normalize=scaling)[:][0]
        rows, distances = nearest(seen[policy], stored)
        assert distances.max() < 1e-4 and sorted(rows) == list(range(24))


def test_the_weighted_control_evens_the_classes_and_mixup_blends_the_same_rows(sounds, tmp_path):
    _, seen = trained_on(sounds, tmp_path, method="mixup:alpha=0.001", steps=45)
    real = augkit.open_dataset(tmp_path / "originals", "fold1/train", normalize="standard")
    for name, shares in (("none", np.array([3, 10, 5]) / 18), ("weighted", [1 / 3] * 3)):
        rows, distances = nearest(seen[name], real[:][0])
        assert not distances.any()
        assert np.bincount(real.labels[rows]) / len(rows) == pytest.approx(shares, abs=0.05)
    # So small an alpha leaves an example as it is, or all but replaces it by its partner.
    same = np.isclose(seen["mixup:alpha=0.001"], seen["none"], atol=1e-3).all(axis=(1, 2, 3))
    assert 0.4 < same.mean() < 0.65


def test_auto_is_chosen_on_each_folds_training_rows_alone(tmp_path):
    """In one half the classes are a semitone apart, so only the fold that trains on it must not warp."""
    for half, ratio in (("a", 2 ** (1 / 12)), ("b", 8)):
        for label, hz in (("low", 800), ("high", 800 * ratio)):
            for clip in range(10):
                miniatures.write_clip(tmp_path / "in" / label / f"{half}_{clip}.wav", 0.1, hz=hz)
    options = {"pattern": "(?P<fold>[ab])_", "workers": 1, "target": 12}
    comparison = augkit.compare(tmp_path / "in", tmp_path / "out", method="auto", steps=1, **options)
    assert comparison.auto == augkit.balance(tmp_path / "in", tmp_path / "set", **options).auto
    assert sorted("warp:max_semitones=4" in own["policy"] for own in comparison.auto.values()) == [
        False,
        True,
    ]
    assert "auto is: --method" in str(comparison) and "differs in other folds" in str(comparison)


@pytest.mark.parametrize(
    ("features", "own_shape"),
    [
        ({"features": "waveform"}, (1, 1600)),
        ({"features": "pcen"}, (1, 40, 6)),
        ({"preset": "ast"}, (1024, 128)),
    ],
)
def test_sets_of_other_features(sounds, tmp_path, features, own_shape):
    augkit.extract(sounds, tmp_path / "set", workers=1, **features)
    options = {**QUICK, "steps": 15, "learning_rate": 0.01, "method": "gain+specaugment:p=0.1"}
    (result,) = augkit.compare(tmp_path / "set", tmp_path / "out", **options).results
    assert min(own["macro"]["f1"] for own in result["variants"].values()) > 60

    shapes = set()

    def linear(shape, classes):
        shapes.add(shape)
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(math.prod(shape), classes))

    augkit.compare(tmp_path / "set", tmp_path / "out", model=linear, method="auto", **QUICK)
    assert shapes == {own_shape}


def test_the_users_model_is_never_changed_and_an_edit_gives_new_runs(sounds, tmp_path, caplog):
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(240, 3))
    before = model[1].weight.clone()
    for own, expected in (
        (model, 6),
        (lambda shape, classes: model, 0),
        (Fixed(), 6),
        (Fixed(bands=(1, 2, 3)), 6),
    ):
        assert runs_made(caplog, sounds, tmp_path, model=own, method="copy")[1] == expected
    assert torch.equal(before, model[1].weight)


def test_it_resumes_and_never_uses_a_run_from_other_settings(sounds, tmp_path, caplog):
    first, made = runs_made(caplog, sounds, tmp_path)
    assert made == 5 * 2 and first.variants == ["none", "weighted", "copy", "auto", "rayleigh"]
    assert json.loads((tmp_path / "results.json").read_text()) == first.to_dict()
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")
    assert {file.relative_to(tmp_path).parts[0] for file in tmp_path.rglob("*.h5")} == {"originals"}

    lost, cut, *_ = (tmp_path / "runs").glob("*.npz")
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:100])
    assert runs_made(caplog, sounds, tmp_path, workers=2) == (first, 2)
    assert runs_made(caplog, sounds, tmp_path, against="Rayleigh:sigma=1", by="channel")[1] == 0
    assert runs_made(caplog, sounds, tmp_path, method=["rayleigh", "mixup"])[1] == 2
    assert runs_made(caplog, sounds, tmp_path, target=12)[1] == 3 * 2
    assert runs_made(caplog, sounds, tmp_path, method="copy", steps=3)[1] == 3 * 2
    assert runs_made(caplog, sounds, tmp_path, method=lambda x, rate: 2 * x)[1] == 2
    assert runs_made(caplog, sounds, tmp_path, method=lambda x, rate: 3 * x)[1] == 2
    with pytest.raises(augkit.UsageError, match="--n-mels was 40 and is now 20"):
        runs_made(caplog, sounds, tmp_path, n_mels=20)


def test_an_evaluation_set_gets_the_mean_of_the_folds_with_classes_matched_by_name(sounds, tmp_path):
    field = write_classes(tmp_path / "field", [4, 6], {"low": 800, "middle": 700})
    shutil.copy(sounds / "low" / "a_0.wav", field / "low" / "b_twin.wav")
    options = {**QUICK, "model": Fixed(), "pattern": "(?P<device>[ab])_", "by": "device"}
    comparison = augkit.compare(sounds, tmp_path / "out", method="copy", evaluate=field, **options)
    parts = [(result["set"], result["value"], result["rows"]) for result in comparison.results]
    assert parts[3:] == [("evaluation", None, 11), ("evaluation", "a", 5), ("evaluation", "b", 6)]
    assert any("leakage: 1 rows, such as low/b_twin.wav" in notice for notice in comparison.notices)

    probabilities = 0
    for fold in ("fold1/train", "fold2/train"):
        rows = augkit.open_dataset(tmp_path / "out/originals", fold, normalize="standard")
        held_out = augkit.open_dataset(tmp_path / "out/evaluation", normalize=rows.normalization)
        probabilities += Fixed()(torch.tensor(held_out[:][0])).softmax(1).detach().numpy()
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


def test_a_set_as_the_source_is_balanced_as_by_default(tmp_path):
    augkit.extract(write_classes(tmp_path / "even", [6, 6]), tmp_path / "set")
    shutil.rmtree(tmp_path / "even")
    comparison = augkit.compare(tmp_path / "set", tmp_path / "out", method="copy", steps=2, folds=2)
    assert {run["variant"]: run["training_rows"] for run in comparison.runs} == {
        "none": 6,
        "weighted": 6,
        "copy": 2 * 4800,
    }


def test_the_default_target_always_gives_rows_to_compare(sounds, tmp_path):
    def settings(source, **options):
        found = augkit.compare(source, tmp_path / "out", dry_run=True, folds=2, **options).settings
        return found["target"], found["augment_all"]

    assert settings(sounds) == (4800, False) and settings(sounds, cap=8) == ("max", False)
    for label in ("one", "two"):
        for clip in range(2):
            miniatures.write_clip(tmp_path / "large" / label / f"{clip}.wav", 5, sample_rate=1000)
    assert settings(tmp_path / "large", duration=0.001, group_column="none") == (4800, True)


def test_a_dry_run_counts_the_folds_that_the_groups_allow_and_writes_nothing(sounds, tmp_path):
    assert "Would train 25 models" in str(augkit.compare(sounds, tmp_path / "out", dry_run=True))
    assert len(augkit.compare(sounds, tmp_path / "out", pattern=r"(?P<group>[ab])_", dry_run=True).folds) == 2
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
        ({"model": "cn"}, "Did you mean 'cnn'"),
        ({"model": object()}, "model is object; pass a torch.nn.Module"),
        ({"model": torch.nn.Linear(99, 3)}, r"fails on a batch shaped \(2, 1, 40, 6\)"),
        ({"model": Fixed(bands=(1, 2))}, "for 2 examples of 3 classes"),
    ],
)
def test_mistakes_are_named_before_any_training(sounds, tmp_path, options, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.compare(sounds, tmp_path, **{**QUICK, **options})
    assert not list(tmp_path.glob("runs/*.npz"))


def test_a_folder_of_the_users_is_left_alone(sounds, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(augkit.UsageError, match="no earlier comparison"):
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
