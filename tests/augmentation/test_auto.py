"""`auto` keeps the steps that leave the classes apart, and drops or weakens those that blur them."""

import numpy as np
import pytest

import augkit
from augkit.augmentation.arrays.layout import as_batch, layout_of
from augkit.augmentation.auto.choice import choose
from augkit.augmentation.auto.sample import Examples, draw_sample
from augkit.augmentation.method import Batch, Layout
from augkit.ragged import Ragged

RATE = 8000
TIME = np.arange(RATE) / RATE


def note(label, rng):
    hz = 400 * 2 ** (label / 12)
    return sum(rng.uniform(0.2, 1) * np.sin(2 * np.pi * k * hz * TIME) for k in range(1, 6))


def hum(label, rng):
    """Noise whose classes differ by a decibel or two in each band."""
    gains_db = np.interp(
        np.arange(RATE // 2 + 1),
        np.linspace(0, RATE / 2, 20),
        np.random.default_rng(label).normal(0, 0.6, 20),
    )
    return np.fft.irfft(np.fft.rfft(rng.normal(size=RATE)) * 10 ** (gains_db / 20))


def knock(label, rng):
    """The class is where in the clip it falls."""
    return rng.normal(size=RATE) * (np.abs(TIME - 0.15 - label / 4 - rng.normal(0, 0.01)) < 0.05)


def hiss(label, rng):
    """The classes differ grossly, in how much the level swings."""
    return (
        rng.uniform(0.2, 1)
        * rng.normal(size=RATE)
        * 10 ** (label * np.sin(2 * np.pi * (5 * TIME + rng.random())))
    )


def examples_of(x, labels, groups=None, scale="db"):
    layout, keys = (
        layout_of(scale, x.shape[2], sample_rate=RATE, hop_length=160),
        np.arange(len(x), dtype=np.uint64),
    )
    ragged = labels if isinstance(labels, Ragged) else Ragged.from_sizes(labels, np.ones(len(x), int))
    return Examples(lambda rows: as_batch(x[rows], layout), ragged, keys, keys if groups is None else groups)


def task(sound, clips=12, classes=4, bands=40):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(classes), clips)
    samples = np.array([[sound(label, rng) + rng.normal(0, 0.01, RATE)] for label in labels])
    return augkit.log_mel(samples, sample_rate=RATE, n_fft=512, hop_length=160, n_mels=bands), labels


def steps_of(choice):
    return {step.split(":")[0]: step for step in choice.text.split("+")}


def changed(choice):
    """The steps that differ from the unchecked ones. Each must have its reason."""
    names = {name for name, step in steps_of(choose()).items() if steps_of(choice).get(name) != step}
    assert names == {reason.split()[0] for reason in choice.reasons}
    return names


@pytest.mark.parametrize(("clips", "bands"), [(12, 40), (3, 40), (12, 128)])
def test_a_label_that_is_pitch_is_not_warped_into_its_neighbour(clips, bands):
    choice = choose(examples_of(*task(note, clips, bands=bands)))
    assert "warp" in changed(choice)
    assert "roll" not in changed(choice)
    assert steps_of(choice).get("warp", "max_semitones=0.").count("max_semitones=0.") == 1


def test_a_label_in_the_fine_spectrum_gets_no_band_gains():
    choice = choose(examples_of(*task(hum)))
    assert "rayleigh" not in steps_of(choice)
    assert not changed(choice) & {"roll", "rubato"}


def test_a_label_that_is_a_time_is_not_rolled_away():
    assert "roll" in changed(choose(examples_of(*task(knock))))


def test_steps_that_leave_the_classes_apart_all_stay():
    assert choose(examples_of(*task(hiss, classes=2))) == choose()


def test_the_choice_depends_on_neither_the_order_of_rows_nor_the_scale():
    x, labels = task(note)
    order = np.random.default_rng(0).permutation(len(x))
    shuffled = examples_of(x[order], labels[order])._replace(
        keys=order.astype(np.uint64), groups=order.astype(np.uint64)
    )
    assert (
        choose(shuffled)
        == choose(examples_of(x, labels))
        == choose(examples_of(10 ** (x / 10), labels, scale="power"))
    )


def test_waveform_steps_are_checked_through_their_counterparts():
    assert (
        steps_of(choose(examples_of(*task(note)), output="waveform")).get("pitch")
        != steps_of(choose(output="waveform"))["pitch"]
    )


def test_directions_are_rotated_and_never_bent():
    choice = choose(label_kind="directions", can_rotate=True)
    assert choice.text.startswith("rotate+")
    assert not {"warp", "contrast"} & steps_of(choice).keys()
    assert "rotate" not in choose(label_kind="events", can_rotate=True).text


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 0, 1]])
def test_too_few_rows_to_check_give_the_unchecked_steps_and_say_so(labels):
    choice = choose(examples_of(task(hum, 1)[0], np.array(labels)))
    assert choice.text == choose().text
    assert "No step was checked" in choice.reasons[0]


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (40, 1), (513, 700)])
@pytest.mark.parametrize("fill", [None, -100])
def test_any_shape_and_silence_give_a_policy(shape, fill):
    x = np.random.default_rng(0).uniform(-60, -20, (4, 2, *shape)).astype(np.float32)
    assert choose(examples_of(x if fill is None else np.full_like(x, fill), np.array([0, 0, 1, 1]))).text


def test_the_sample_is_bounded_and_keeps_rare_classes_and_groups_whole():
    labels = Ragged.from_numbers([(0,)] * 20_000 + [(1,)] * 5000 + [(0, 2)] * 6 + [()] * 10)
    keys, asked = np.arange(len(labels), dtype=np.uint64), []

    def read(rows):
        asked.extend(rows)
        return Batch(
            np.zeros((len(rows), 1, 1, 1), np.float32) + rows[:, None, None, None],
            np.ones(len(rows), int),
            Layout("db"),
        )

    sample = draw_sample(Examples(read, labels, keys, keys % 50))
    rows = sample.batch.values.ravel().astype(int)
    assert len(asked) == 512
    assert np.bincount(sample.classes).tolist() == [253, 253, 6]
    np.testing.assert_array_equal(sample.classes, np.digitize(rows, [20_000, 25_000]))
    assert all(len(set(sample.folds[rows % 50 == group])) <= 1 for group in range(50))


@pytest.mark.parametrize(
    ("counts", "options", "totals"),
    [
        ([60, 3], {}, [120, 120]),
        ([60, 3], {"target": 30}, [120, 60]),
        ([60, 3], {"target": 500}, [500, 500]),
        ([57, 3], {}, [57, 57]),
        ([60, 3], {"min_new_share": 0}, [60, 60]),
        ([60, 3], {"threshold": 10}, [60, 60]),
        ([60, 3], {"method": "rayleigh"}, [60, 60]),
    ],
)
def test_at_a_steep_skew_the_common_class_gets_new_rows_too(counts, options, totals, caplog):
    y = np.repeat([0, 1], counts)
    X = np.random.default_rng(0).normal(-40, 5, (len(y), 40, 20))
    _, labels = augkit.balance_arrays(X, y, scale="db", **{"target": "max"} | options)
    assert np.bincount(labels).tolist() == totals
    assert ("augmented means rare" in caplog.text) == (totals[0] == 120)
