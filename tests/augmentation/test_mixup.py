import numpy as np
import pytest
from scipy import stats

import augkit


def test_features_are_blended_exactly_as_their_targets_with_beta_weights():
    x = np.random.default_rng(0).normal(size=(2000, 1, 3, 4)).astype(np.float32)
    blended, soft = augkit.mixup(x, np.eye(2000), alpha=0.4, rng=0)
    np.testing.assert_allclose(blended, np.tensordot(soft, x, 1), atol=1e-5)
    np.testing.assert_allclose(soft.sum(axis=1), 1)
    assert stats.kstest(soft.diagonal(), stats.beta(0.4, 0.4).cdf).pvalue > 0.01


def test_a_column_of_labels_is_never_blended_as_numbers():
    x, labels = np.zeros((3, 4, 5)), np.array([0, 2, 1])
    expected = augkit.mixup(x, np.eye(3)[labels], rng=0)[1]
    for given in (labels[:, None], labels.astype(float)):
        np.testing.assert_allclose(augkit.mixup(x, given, classes=3, rng=0)[1], expected, atol=1e-6)
    with pytest.raises(augkit.UsageError, match="classes="):
        augkit.mixup(x, labels[:, None])
    with pytest.raises(augkit.UsageError, match="classes is 5"):
        augkit.mixup(x, np.eye(3), classes=5)


def test_integer_labels_need_the_number_of_classes():
    x = np.zeros((3, 4, 5))
    assert augkit.mixup(x, [0, 0, 1], classes=5, rng=0)[1].shape == (3, 5)
    with pytest.raises(augkit.UsageError, match="classes="):
        augkit.mixup(x, [0, 0, 1])
    with pytest.raises(augkit.UsageError, match="first axis"):
        augkit.mixup(x, np.eye(4))


def test_writing_over_the_batch_and_alpha_zero():
    x, targets = np.random.default_rng(0).normal(size=(8, 4, 5)), np.eye(8)
    expected, _ = augkit.mixup(x, targets, 1.0, rng=0)
    x.flags.writeable = False
    np.testing.assert_array_equal(augkit.mixup(x, targets, 1.0, rng=0)[0], expected)
    x.flags.writeable = True
    np.testing.assert_array_equal(augkit.mixup(x, targets, 0, rng=0)[0], x)
    np.testing.assert_array_equal(augkit.mixup(x, targets, 1.0, rng=0, out=x)[0], expected)
