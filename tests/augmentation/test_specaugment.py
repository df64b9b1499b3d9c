import numpy as np
import pytest
from scipy import stats

import augkit


def masked(shape, valid=None, **options):
    """The input, the output, and which bands and frames of each example are hidden."""
    x = np.random.default_rng(0).uniform(-60, -20, shape).astype(np.float32)
    x[..., valid or shape[-1] :] = -100
    result = augkit.spec_augment(x, scale="db", rng=0, **options)
    changed = (result != x)[..., :valid]
    return x, result, changed.all(axis=-1), changed.all(axis=-2)


def test_default_masks_cover_at_most_a_tenth_and_fall_uniformly():
    _, _, bands, frames = masked((10000, 1, 40, 100))
    for hidden, widest in ((bands[:, 0], 4), (frames[:, 0], 10)):
        widths, length = hidden.sum(axis=1), hidden.shape[1]
        assert set(widths) == set(range(1, widest + 1))
        assert stats.chisquare(np.bincount(widths)[1:]).pvalue > 0.001
        starts = hidden.argmax(axis=1)[widths == widest]
        assert stats.chisquare(np.bincount(starts, minlength=length - widest + 1)).pvalue > 0.001
        assert hidden[:, 0].any() and hidden[:, -1].any()


def test_masks_hold_the_mean_of_the_valid_frames_and_stay_inside_them():
    x, result, _, frames = masked((200, 2, 40, 500), valid=20, policy="sins")
    assert set(frames[:, 0].sum(axis=1)) == set(range(5, 11))
    for before, after in zip(x, result, strict=True):
        np.testing.assert_allclose(after[after != before], before[..., :20].mean(), atol=1e-3)
    assert (result[..., 20:] == -100).all()


@pytest.mark.parametrize("policy", ["sins", "LB", "LD"])
@pytest.mark.parametrize("valid", [3, 4, 10])
def test_a_clip_no_longer_than_its_masks_is_never_hidden_whole(policy, valid):
    hidden = masked((500, 1, 40, 50), valid=valid, policy=policy, axes="time", warp_frames=0)[3].sum(axis=2)
    assert 0 < hidden.max() < valid


def test_the_papers_policy_hides_ten_to_thirty_bands():
    widths = masked((3000, 1, 40, 30), policy="sins")[2].sum(axis=2)
    assert (widths.min(), widths.max()) == (10, 30)


@pytest.mark.parametrize(
    ("policy", "bands", "frames"), [("LB", 27, 100), ("LD", 54, 200), ("SM", 30, 120), ("SS", 54, 120)]
)
def test_published_policies_reach_their_published_sizes(policy, bands, frames):
    _, _, hidden_bands, hidden_frames = masked((600, 1, 80, 300), policy=policy, warp_frames=0)
    assert 0.85 * bands <= hidden_bands.sum(axis=2).max() <= bands
    assert 0.85 * frames <= hidden_frames.sum(axis=2).max() <= frames


def test_published_policies_keep_their_hz_and_seconds_on_other_features():
    _, _, bands, frames = masked((600, 1, 40, 300), policy="LB", warp_frames=0, hop_length=320)
    assert (bands.sum(axis=2).max(), frames.sum(axis=2).max()) == (14, 50)


def test_channels_share_masks_unless_asked_and_axes_choose_them():
    _, _, bands, frames = masked((50, 3, 40, 100), axes="frequency")
    assert (bands == bands[:, :1]).all() and not frames.any()
    _, _, bands, frames = masked((50, 3, 40, 100), axes="time", per_channel=True)
    assert (frames != frames[:, :1]).any() and not bands.any()


def test_time_warp_is_linear_on_both_sides_of_one_moved_frame():
    ramp = np.broadcast_to(np.arange(200.0), (100, 1, 2, 200))
    warped = augkit.spec_augment(ramp, scale="db", rng=0, warp_frames=30, freq_masks=0, time_masks=0)[:, 0, 0]
    shifts = np.abs(warped - np.arange(200))
    assert 25 < shifts.max() <= 30
    for row, knee in zip(warped, shifts.argmax(axis=1), strict=True):
        np.testing.assert_allclose(
            row, np.interp(np.arange(200), [0, knee, 199], [0, row[knee], 199]), atol=1e-4
        )
