from collections import Counter

import numpy as np
import pytest

import augkit

X = np.random.default_rng(0).uniform(-60, 0, (9, 40, 20)).astype(np.float32)
Y = np.array(["rain"] * 6 + ["dog"] * 3)


def test_real_rows_come_first_and_new_ones_are_gains_of_their_own_class():
    balanced, labels = augkit.balance_arrays(X, Y, target=12, method="rayleigh", scale="db")
    np.testing.assert_array_equal(balanced[:9], X)
    assert Counter(labels) == {"rain": 12, "dog": 12}
    parents = [np.ptp(row - X, axis=2).max(axis=1).argmin() for row in balanced[9:]]
    assert (Y[parents] == labels[9:]).all()
    assert np.bincount(parents).tolist() == [1] * 6 + [3] * 3
    assert np.ptp(balanced[9:] - X[parents], axis=2).max() < 1e-4
    np.testing.assert_array_equal(balanced, augkit.balance_arrays(X, Y, 12, "rayleigh", scale="db")[0])


def test_multi_hot_targets_channels_and_shared_methods():
    y = np.array([[1, 0, 0]] * 7 + [[0, 1, 0], [0, 1, 1]], np.float32)
    balanced, targets = augkit.balance_arrays(
        X.reshape(9, 2, 20, 20), y, "max", ["copy", "mix-shuffle"], scale="db"
    )
    assert balanced.shape == (len(targets), 2, 20, 20) and targets.dtype == y.dtype
    assert (targets.sum(axis=0) >= 7).all()


@pytest.mark.parametrize(
    ("x", "y", "method", "message"),
    [
        (X, Y[:3], "copy", "for each"),
        (X[0], Y, "copy", "mels, frames"),
        (X, Y, "speed", "waveform"),
        (X, [np.nan] * 9, "copy", "needs a label"),
    ],
)
def test_wrong_calls(x, y, method, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.balance_arrays(x, y, method=method, scale="db")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"rng": 0}, "takes seed="), ({"taget": 5}, "Did you mean 'target'"), ({"scale": "power"}, "negative")],
)
def test_wrong_keywords_name_the_right_ones(keywords, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.balance_arrays(X, Y, **{"scale": "db", **keywords})


def test_new_rows_are_padded_as_the_real_ones_are():
    padded = np.where(np.arange(20) < 12, X, 0)
    balanced, _ = augkit.balance_arrays(padded, Y, 30, "crop+level", scale="db", valid_frames=12)
    assert not balanced[..., 12:].any() and balanced[..., :8].all() and balanced.min() > -100
