"""`roll`, `rubato`, `tempo` and `crop`: which frame lands where, and that events follow their sound."""

import numpy as np
import pytest

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.registry import method_class
from augkit.events import EVENT

FRAMES, HOP = 120, 0.01
VALID = np.tile([FRAMES, 70, 110, 1], 10)
NAMES = ["roll", "rubato", "tempo", "crop"]


def retimed(name, **options):
    """For each example, the frame that each new frame shows. Also the draws and the batch."""
    values = np.zeros((len(VALID), 2, 3, FRAMES), np.float32) + np.arange(1, FRAMES + 1, dtype=np.float32)
    for example, valid in zip(values, VALID, strict=True):
        example[0, :, valid:], example[1, :, valid:] = -100, 0
    batch, method = Batch(values, VALID, Layout("db", 1, None, HOP)), method_class(name)(**options)
    rng, out = np.random.default_rng(0), np.empty_like(values)
    draws = method.draw(lambda *shape: rng.random((len(VALID), *shape)), batch)
    method.apply(batch, draws, out)
    shown = []
    for example, valid in zip(out, method.valid_after(batch, draws), strict=True):
        assert (example[0, :, valid:] == -100).all()
        assert (example[1, :, valid:] == 0).all()
        assert (example[..., :valid] == example[0, 0, :valid]).all()
        shown.append(example[0, 0, :valid].astype(int) - 1)
    return shown, draws, batch


def test_roll_is_numpys_within_the_valid_frames():
    shown, draws, _ = retimed("roll")
    for frames, valid, delay in zip(shown, VALID, draws["delay_frames"], strict=True):
        np.testing.assert_array_equal(frames, np.roll(np.arange(valid), delay))
    assert 45 < np.abs(draws["delay_frames"]).max() <= FRAMES / 2
    assert np.abs(retimed("roll", max_seconds=0.05)[1]["delay_frames"]).max() == 5


def test_rubato_follows_its_stretches_and_keeps_the_length():
    shown, draws, _ = retimed("rubato")
    for frames, valid, stretch in zip(shown, VALID, draws["stretch"], strict=True):
        edges = np.cumsum([0, *stretch]) * valid / stretch.sum()
        expected = np.interp(np.arange(valid) + 0.5, edges, np.linspace(0, valid, len(edges)))
        np.testing.assert_allclose(frames + 0.5, expected, atol=0.501)


def test_tempo_scales_a_padded_clip_and_keeps_a_full_one_full():
    shown, draws, _ = retimed("tempo")
    for frames, valid, stretch in zip(shown, VALID, draws["stretch"], strict=True):
        length = int(np.ceil(valid * stretch))
        assert len(frames) == (FRAMES if valid == FRAMES else min(length, FRAMES))
        expected = (np.arange(len(frames)) % length + 0.5) * valid / length
        offsets = frames + 0.5 - expected
        assert np.ptp(offsets) <= 1.001
        assert length > FRAMES or np.abs(offsets).max() <= 0.501


def test_crop_keeps_one_stretch_and_repeats_it_in_a_full_clip():
    shown, draws, _ = retimed("crop")
    for frames, valid, first, kept in zip(shown, VALID, draws["first_frame"], draws["frames"], strict=True):
        assert 0.7 * valid <= kept <= valid - first
        np.testing.assert_array_equal(
            frames, np.resize(first + np.arange(kept), valid if valid == FRAMES else kept)
        )


@pytest.mark.parametrize("name", NAMES)
def test_an_event_covers_the_frames_that_show_its_sound(name):
    shown, draws, batch = retimed(name)
    events = np.array([(0, 0, 10 * HOP, 40 * HOP, 30, 5), (1, 0, 35 * HOP, 69 * HOP, -60, 0)], EVENT)
    for example in np.flatnonzero(VALID > 1):
        drawn = {key: values[example] for key, values in draws.items()}
        moved = method_class(name)().move_events(events, None, drawn, batch, example)
        centres = (np.arange(len(shown[example]))[:, None] + 0.5001) * HOP
        for event in events:
            own = moved[moved["label"] == event["label"]]
            assert len(own) <= (1 if name == "rubato" else 2)
            assert (own["azimuth"] == event["azimuth"]).all()
            heard = (shown[example] + 0.5) * HOP
            np.testing.assert_array_equal(
                ((own["onset"] <= centres) & (centres < own["offset"])).any(axis=1),
                (event["onset"] < heard) & (heard < event["offset"]),
            )
