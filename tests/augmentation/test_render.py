import h5py
import numpy as np
import pytest

import augkit
from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.policy import as_policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import Window
from augkit.events import EVENT
from augkit.store.ancestry import ancestry
from tests.augmentation.sounds import as_sound, tone
from tests.sets import class_folders, manifest_of, new_rows, stored_rows

POLICY = "(rayleigh|filteraugment)+specaugment:p=0.5"
X = np.random.default_rng(0).uniform(-60, 0, (64, 2, 40, 30)).astype(np.float32)


def rendered(text, rows):
    source = Source(lambda own: Batch(X[own], np.full(len(own), 30), Layout("db")))
    parents = np.column_stack([rows, 63 - rows, 63 - rows])
    return render(as_policy(text), source, parents, Randomness.keyed(rows.astype(np.uint64) << np.uint64(20)))


def test_each_example_gets_just_the_steps_that_it_records():
    made = rendered(POLICY, np.arange(64))
    for row, (rayleigh, equaliser, masks) in enumerate(made.record.ran):
        assert rayleigh != equaliser
        expected = X[row] + made.record.drawn(int(equaliser), row)["gain_db"][..., None]
        assert np.allclose(made.values[row], expected, atol=1e-4) != masks
    assert 16 < made.record.ran[:, 2].sum() < 48


@pytest.mark.parametrize("text", [POLICY, "mix-shuffle:p=0.5+room:p=0.5+freq-mixstyle:p=0.3+warp:p=0.5"])
def test_an_example_does_not_depend_on_its_batch(text):
    together = rendered(text, np.arange(24)).values
    alone = [rendered(text, np.array([row])).values[0] for row in range(24)]
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_arrays_are_left_alone_by_steps_that_do_not_run():
    x = X.copy()
    changed = (augkit.augment(x, "(warp|rayleigh):p=0.5", scale="db", rng=0) != X).any(axis=(1, 2, 3))
    assert 16 < changed.sum() < 48
    np.testing.assert_array_equal(x, X)
    expected = augkit.augment(x, "warp+rayleigh:p=0.5", scale="db", rng=0)
    np.testing.assert_array_equal(
        augkit.augment(x, "warp+rayleigh:p=0.5", scale="db", rng=0, out=x), expected
    )


def test_a_job_records_what_ran_and_verify_replays_it(tmp_path):
    out = tmp_path / "out"
    augkit.balance(class_folders(tmp_path / "in", a=3, b=2), out, target=20, method=POLICY)
    rows, (shard,) = stored_rows(out), (name for name in manifest_of(out)["shards"] if "new" in name)
    with h5py.File(out / shard) as file:
        gains = file["draws/0/gain_db"][:] + file["draws/1/gain_db"][:]
    for (name, row), gain in zip(new_rows(out).items(), gains, strict=True):
        unmasked = np.allclose(
            row["features"], rows[row["parents"][0]]["features"] + gain[..., None], atol=1e-3
        )
        assert unmasked != row["ran"][2]
        steps = np.array(["rayleigh", "filteraugment", "specaugment"])[row["ran"]].tolist()
        assert [step["name"] for step in ancestry(out, name)["steps"]] == steps
    result = augkit.verify(out)
    assert result and result.replayed == {POLICY: 35}


def test_a_partner_lends_its_labels_only_where_it_is_mixed_in():
    y = np.array([[1, 0, 0, 0]] * 60 + [[0, 1, 1, 0], [0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 1, 1]])
    made, labels = augkit.balance_arrays(X, y, 30, "mix-shuffle:p=0.5", scale="db")
    copied = np.array([(row == X).all(axis=(1, 2, 3)).any() for row in made[64:]])
    assert 0 < copied.sum() < len(copied)
    assert (labels[64:][copied].sum(axis=1) == 2).all() and (labels[64:][~copied].sum(axis=1) == 3).any()


@pytest.mark.parametrize(
    "method", ["speed:min_rate=1.2,max_rate=2.5", "stretch:min_rate=1.2,max_rate=1.5,p=0.5"]
)
def test_no_method_adds_padding_that_its_parent_lacked(method, tmp_path):
    augkit.balance(class_folders(tmp_path / "in", 0.5, a=3, b=2), tmp_path / "out", target=8, method=method)
    for row in stored_rows(tmp_path / "out").values():
        assert (row["valid_frames"], row["duration"]) == (26, 0.5)
        assert row["features"].max(axis=(0, 1)).min() > -30


def test_events_follow_a_sound_that_starts_over():
    events = np.array([(0, 0, 0.1, 0.3, 0, 0)], EVENT)
    sound, moved = Window(16000).fit(as_sound(tone(seconds=0.8)), events, parent=16000)
    np.testing.assert_allclose(moved[["onset", "offset"]].tolist(), [(0.1, 0.3), (0.9, 1.0)])
    np.testing.assert_array_equal(sound.samples[:, 13000:], sound.samples[:, 200:3200])
    short, _ = Window(16000).fit(as_sound(tone(seconds=0.4)), None, parent=8000)
    assert short.samples.shape == (1, 6400)
