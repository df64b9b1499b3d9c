from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import augkit


def numbered(valid, frames, first=1):
    """One band of power whose valid frames count up from `first`."""
    return np.pad(np.arange(first, first + valid, dtype=float), (0, frames - valid))[None]


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 99))
def test_no_frame_is_lost_and_padding_stays_at_the_end(ours, theirs, seed):
    child = augkit.mix_shuffle(numbered(ours, 70), 100 * numbered(theirs, 70), scale="power", rng=seed)[0]
    second, first = np.divmod(2 * child, 100)
    assert sorted(first[:ours]) == list(range(1, ours + 1))
    assert sorted(second[:theirs]) == list(range(1, theirs + 1))
    assert not first[ours:].any() and not second[theirs:].any()


def test_decibels_equal_the_average_power_of_two_shuffles():
    a, b = np.random.default_rng(0).uniform(-95, 10, (2, 8, 12)).astype(np.float32)

    def shuffles(x):
        return [np.hstack(order) for order in permutations(np.split(10 ** (x.astype(float) / 10), 4, axis=1))]

    expected = np.array([10 * np.log10((x + y) / 2) for x in shuffles(a) for y in shuffles(b)])
    found = set()
    for seed in range(30):
        errors = np.abs(expected - augkit.mix_shuffle(a, b, scale="db", rng=seed)).max(axis=(1, 2))
        assert errors.min() < 1e-3
        found.add(errors.argmin())
    assert len(found) > 25


@given(st.integers(4, 70), st.integers(4, 70), st.integers(0, 99))
def test_splicing_takes_every_frame_whole_from_one_parent_and_uses_both(ours, theirs, seed):
    a, b = numbered(ours, 70), numbered(theirs, 70, first=101)
    child = augkit.mix_shuffle(a, b, scale="power", rng=seed, mode="splice")[0]
    valid = child[: max(ours, theirs)]
    assert set(valid) <= {*a[0, :ours], *b[0, :theirs]}
    assert len(set(valid)) == len(valid)
    assert valid.min() < 100 < valid.max()
    assert not child[len(valid) :].any()


def test_parents_of_different_shapes_are_refused():
    with pytest.raises(augkit.UsageError, match=r"\(40, 10\) and \(40, 12\).*pad"):
        augkit.mix_shuffle(np.zeros((40, 10)), np.zeros((40, 12)), scale="db")
