import math

import numpy as np
import pytest
from sklearn.metrics import f1_score

from augkit.errors import UsageError
from augkit.evaluation.scores import f1_scores


@pytest.mark.parametrize("multi_label", [False, True])
def test_f1_equals_scikit_learn(multi_label):
    rng = np.random.default_rng(0)
    probabilities = rng.random((200, 5))
    labels = rng.random((200, 5)) < 0.3 if multi_label else rng.choice(4, 200, p=[0.6, 0.2, 0.15, 0.05])
    predicted = probabilities >= 0.5 if multi_label else probabilities.argmax(axis=1)
    scores = f1_scores(labels, probabilities)
    for average in ("micro", "macro", "weighted"):
        assert getattr(scores, average) == pytest.approx(f1_score(labels, predicted, average=average))
    assert scores.per_class == pytest.approx(f1_score(labels, predicted, average=None))


def test_a_class_that_never_comes_up_does_not_lower_the_macro_score():
    scores = f1_scores([0, 2], np.eye(3)[[0, 2]])
    assert scores.macro == 1
    assert math.isnan(scores.per_class[1])


def test_unequal_lengths_are_refused():
    with pytest.raises(UsageError, match="shaped"):
        f1_scores([0], np.eye(2))
