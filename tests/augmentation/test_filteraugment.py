import numpy as np
import pytest
from scipy import stats

import augkit


def curves(options="", bands=128, count=3000):
    flat = np.zeros((count, bands, 1))
    return augkit.augment(flat, f"filteraugment:{options}", scale="db", batch=True, rng=0)[..., 0]


def piece_starts(curve, shape):
    changes = np.abs(np.diff(curve))
    # Neighbouring lines share a gain, so the curve is level for one band where they meet.
    return np.flatnonzero(changes > 0 if shape == "step" else changes == 0) + 1


@pytest.mark.parametrize(
    ("shape", "counts", "least_width"), [("linear", {3, 4, 5}, 6), ("step", {2, 3, 4}, 4)]
)
def test_pieces_are_as_many_and_as_wide_as_published(shape, counts, least_width):
    widths = [np.diff([0, *piece_starts(curve, shape), 128]) for curve in curves(f"shape={shape}")]
    found, times = np.unique([len(pieces) for pieces in widths], return_counts=True)
    assert set(found) == counts
    assert stats.chisquare(times).pvalue > 0.001
    assert min(pieces[0] for pieces in widths) == min(pieces[-1] for pieces in widths) == least_width
    assert min(pieces.min() for pieces in widths) == least_width


def test_pieces_are_straight_lines():
    for curve in curves(count=50):
        for piece in np.split(curve, piece_starts(curve, "linear")):
            np.testing.assert_allclose(piece, np.linspace(piece[0], piece[-1], len(piece)), atol=1e-5)


@pytest.mark.parametrize("band", [0, -1])
def test_gains_are_uniform_in_db(band):
    assert stats.kstest(curves("max_db=9")[:, band], stats.uniform(-9, 18).cdf).pvalue > 0.001


@pytest.mark.parametrize("bands", [1, 2, 5, 40])
def test_few_bands_and_wide_pieces_still_fill_every_band(bands):
    gains = curves("min_width=0.9", bands, 200)
    assert np.abs(gains).max() <= 6
    assert (gains.std(axis=0) > 1).all()


def test_channels_share_a_curve_unless_asked():
    flat = np.zeros((2, 40, 3))
    shared = augkit.augment(flat, "filteraugment", scale="db", batch=False, rng=0)
    apart = augkit.augment(flat, "filteraugment:per_channel=true", scale="db", batch=False, rng=0)
    assert np.array_equal(*shared)
    assert not np.allclose(*apart)


def test_one_bound_on_pieces_moves_the_other_and_two_must_agree():
    assert np.ptp(curves("shape=step,max_pieces=1", count=5), axis=1).max() == 0
    with pytest.raises(augkit.UsageError, match="min_pieces is 4, but it must be at most 2"):
        curves("min_pieces=4,max_pieces=2")
