import io
import json

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

from augkit.evaluation.plot import plot_results
from augkit.evaluation.results import Trial, f1_points, score_trial
from augkit.evaluation.tables import results_text

CLASSES = ["$a_{", "b", "c", "absent"]
RNG = np.random.default_rng(0)
LABELS = RNG.choice(3, 600, p=[0.6, 0.3, 0.1])
FOLDS = np.arange(600) % 5
DEVICES = np.where(FOLDS == 0, "$new_{", "old")
SKILL = {"copy": 0.4, "good": 0.8, "bad": 0.1}
PROBABILITIES = {name: RNG.random((3, 600, 4)) + skill * np.eye(4)[LABELS] for name, skill in SKILL.items()}


def scored(labels=LABELS, probabilities=PROBABILITIES):
    groups = np.arange(600) // 20
    trial = Trial(
        "held-out", labels, FOLDS, groups, {"device": DEVICES}, lambda name: iter(probabilities[name])
    )
    return score_trial(trial, list(probabilities), "copy", CLASSES)


def test_scores_and_differences_equal_scikit_learns_on_every_part():
    for result, rows in zip(scored(), [slice(None), DEVICES != "old", DEVICES == "old"], strict=True):
        for average in ("micro", "macro", "weighted", None):
            copy, good = (
                100
                * np.mean(
                    [f1_score(LABELS[rows], p[rows].argmax(1), average=average) for p in PROBABILITIES[name]],
                    0,
                )
                for name in ("copy", "good")
            )
            scores = result["variants"]["good"]
            entry = scores[average] if average else scores["per_class"]["c"]
            expected = (good, good - copy) if average else (good[2], good[2] - copy[2])
            assert (entry["f1"], entry["difference"]) == pytest.approx(expected, abs=1e-3)
            assert entry["low"] < entry["difference"] < entry["high"]


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_guesses_score_as_scikit_learns_dummies(average):
    guesses, labels = scored()[0]["guesses"], np.tile(LABELS, 200)
    for name, strategy in (("constant", "most_frequent"), ("random", "stratified")):
        dummy = DummyClassifier(strategy=strategy, random_state=0).fit(labels, labels)
        expected = 100 * f1_score(labels, dummy.predict(labels), average=average)
        assert guesses[name][average] == pytest.approx(expected, abs=0.4)


def test_it_says_when_nothing_beats_guessing():
    commonest = np.tile(np.eye(4)[0], (1, 600, 1))
    assert "nothing beats constant" in results_text(scored(probabilities={"copy": commonest}), "copy", 1)
    # Coins that follow the classes' shares beat the constant guess in macro F1, yet know nothing.
    coins = np.eye(4)[np.random.default_rng(1).permutation(LABELS)][None]
    text = results_text(scored(probabilities={"copy": commonest, "coins": coins}), "copy", 1)
    assert "beats constant or random guessing" in text and "clearly better" not in text


def test_a_part_within_one_fold_takes_its_interval_from_groups():
    assert [result["blocks"] for result in scored()] == ["5 folds", "30 groups", "4 folds"]


def test_a_class_without_rows_has_no_score():
    results = json.loads(json.dumps(scored(), allow_nan=False))
    assert results[0]["variants"]["good"]["per_class"]["absent"]["f1"] is None


def test_a_class_that_is_only_predicted_lowers_the_macro_score_as_in_scikit_learn():
    for predicted in ([0, 2, 2], [0, 2, 1]):
        expected = 100 * f1_score([0, 2, 2], predicted, average="macro")
        assert f1_points(np.array([0, 2, 2]), np.eye(4)[predicted])[1] == pytest.approx(expected)


def test_rows_with_several_labels():
    labels = RNG.random((600, 4)) < 0.3
    guesses = np.where(RNG.random((1, 600, 4)) < 0.8, labels, ~labels)
    result = scored(labels, {"copy": guesses.astype(float)})[0]
    entry, always = (
        result["variants"]["copy"]["macro"],
        f1_score(labels, np.ones_like(labels), average="macro"),
    )
    assert result["guesses"]["constant"]["macro"] == pytest.approx(100 * always, abs=1e-3)
    assert entry["f1"] == pytest.approx(100 * f1_score(labels, guesses[0], average="macro"), abs=1e-3)


def test_the_text_and_the_plot_show_the_numbers_and_keep_names_as_text():
    results = scored()
    good = results[0]["variants"]["good"]["macro"]
    text = results_text(results, "copy", 3)
    assert f"{good['f1']:.1f} {good['difference']:+.1f} ±{good['high'] - good['difference']:4.1f}*" in text
    assert "device = $new_{: 120 rows; intervals over 3 seeds and 30 groups" in text
    assert text.endswith("clearly better than copy: good; clearly worse than copy: bad")
    figure = plot_results(results, "copy")
    figure.savefig(io.BytesIO())
    assert [good["low"], good["high"]] in [list(line.get_xdata()) for line in figure.axes[0].lines]
