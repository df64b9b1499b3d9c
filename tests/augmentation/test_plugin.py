import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import soundfile

import augkit
from tests import miniatures
from tests.augmentation.sounds import RATE, as_sound, hiss, run, snr_db, tone

# ruff: noqa: NPY002


def unruly(samples, sample_rate, depth=1.0):
    samples += depth * (random.random() + np.random.normal(size=samples.shape))
    return samples


@pytest.fixture
def audiomentations():
    return pytest.importorskip("audiomentations")


def test_rows_depend_on_the_seed_alone_even_in_threads():
    method, parent = augkit.as_method(unruly), hiss(2, 2000)
    serial = [run(method, parent, seed)[0] for seed in range(32)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda seed: run(method, parent, seed)[0], range(32)))
    assert np.array_equal(serial, threaded)
    assert len(np.unique(serial, axis=0)) == 32


def test_global_generators_are_left_as_they_were_even_after_an_error():
    def failing(samples, sample_rate):
        raise RuntimeError(unruly(samples, sample_rate))

    before = pickle.dumps((random.getstate(), np.random.get_state()))
    run(unruly, hiss(101))
    with pytest.raises(RuntimeError):
        run(failing, hiss(101))
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


KEPT = np.random.default_rng()


def test_generators_that_it_keeps_are_seeded_and_restored_too():
    legacy, plain = np.random.RandomState(), random.Random()

    def transform(samples, sample_rate):
        return np.array([KEPT.random(), legacy.random(), plain.random(), random.random(), np.random.random()])

    before = KEPT.bit_generator.state, legacy.get_state(), plain.getstate()
    first, again, other = (run(transform, hiss(9), seed)[0] for seed in (0, 0, 1))
    np.testing.assert_equal((KEPT.bit_generator.state, legacy.get_state(), plain.getstate()), before)
    KEPT.random()
    assert np.array_equal(first, again) and np.array_equal(first, run(transform, hiss(9))[0])
    assert len(np.unique([first, other])) == 10


def test_a_job_gives_the_same_rows_on_any_number_of_workers_and_notices_an_edit(tmp_path):
    miniatures.write_clip(tmp_path / "sounds" / "hum" / "only.wav")
    sets = [tmp_path / "one", tmp_path / "two"]
    for workers, out in enumerate(sets, 1):
        augkit.balance(tmp_path / "sounds", out, target=65, method=unruly, workers=workers)
    one, two = (augkit.open_dataset(out)[:][0] for out in sets)
    assert np.array_equal(one, two) and len(np.unique(one, axis=0)) == 65
    assert augkit.balance(tmp_path / "sounds", out, target=65, method=unruly).state == "unchanged"
    with pytest.raises(augkit.UsageError, match="the methods' code"):
        augkit.balance(tmp_path / "sounds", out, target=65, method=partial(unruly, depth=2))


def test_torch_is_seeded_and_restored():
    torch = pytest.importorskip("torch")
    before = torch.get_rng_state()
    children = [run(lambda x, rate: torch.randn(len(x)), hiss(9), seed)[0] for seed in (0, 0, 1)]
    assert np.array_equal(children[0], children[1]) and not np.array_equal(children[0], children[2])
    assert torch.equal(before, torch.get_rng_state())


def test_stored_draws_replay_in_a_pickled_copy():
    method, parent = augkit.as_method(partial(unruly, depth=2)), hiss(100)
    child, drawn = run(method, parent)
    stored = json.loads(json.dumps(drawn))
    assert np.array_equal(pickle.loads(pickle.dumps(method)).apply(as_sound(parent), stored), child)
    assert method.name == "unruly"


def test_what_the_callable_is_given():
    calls = []

    def shorten(samples, sample_rate, rng):
        calls.append((samples.shape, samples.dtype, sample_rate, rng.random()))
        return samples[..., :5].astype(np.float64)

    assert run(shorten, hiss(9))[0].shape == (1, 5)
    assert run(shorten, hiss(2, 9))[0].shape == (2, 5)
    assert calls == [((9,), np.float32, RATE, calls[0][3]), ((2, 9), np.float32, RATE, calls[0][3])]


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda x, rate: None, "returned NoneType"),
        (lambda x, rate: (x, rate), "returned tuple"),
        (lambda x, rate: x.astype(np.int16), "returned int16"),
        (lambda x, rate: x.T, r"given shape \(2, 9\) and returned \(9, 2\)"),
        (lambda x, rate: x[0], "same channels"),
        (lambda x, rate: x[:, :0], "at least one sample"),
        (lambda x, rate: x * np.nan, "NaN"),
        (lambda x: x, r"must take \(samples, sample_rate\)"),
        (dict, "is a class"),
        (3, "must be a name"),
    ],
)
def test_mistakes_are_named(transform, message):
    with pytest.raises(augkit.AugkitError, match=message):
        run(transform, hiss(2, 9))


def test_audiomentations_parameters_are_those_of_this_row(audiomentations):
    a = audiomentations
    method = augkit.as_method(a.Compose([a.Gain(p=0.5), a.PolarityInversion(p=0.5)], p=0.7))
    parent, counts = hiss(100), set()
    for seed in range(30):
        child, drawn = run(method, parent, seed)
        parts = json.loads(drawn["parameters"])
        np.testing.assert_allclose(
            child[0], parent * np.prod([part.get("amplitude_ratio", -1) for part in parts]), rtol=1e-6
        )
        counts.add(len(parts))
    assert counts == {0, 1, 2}


def test_a_mono_only_transform_treats_channels_alike_and_held_out_noise_is_refused(audiomentations, tmp_path):
    path = tmp_path / "noise.wav"
    soundfile.write(path, hiss(3 * RATE), RATE)
    method = augkit.as_method(audiomentations.AddBackgroundNoise(tmp_path, 10, 10, p=1))
    child, _ = run(method, [tone(), tone()])
    assert np.array_equal(*child) and snr_db(tone(), child[0]) == pytest.approx(10, abs=0.01)
    assert method.files() == (path,)
    assert method.without_files(frozenset([tmp_path / "other.wav"])) is method
    with pytest.raises(augkit.UsageError, match=r"held-out clips.*noise\.wav"):
        method.without_files(frozenset([path]))


def test_a_simulated_room_repeats(audiomentations):
    pytest.importorskip("pyroomacoustics")
    method = augkit.as_method(audiomentations.RoomSimulator(p=1, ray_tracing_options={"n_rays": 200}))
    assert np.array_equal(run(method, hiss(2000))[0], run(method, hiss(2000))[0])


def test_a_description_survives_calls_and_follows_settings(audiomentations):
    def compose(most):
        a = audiomentations
        return a.Compose([a.OneOf([a.Gain(max_gain_db=most), a.Shift()]), a.AddGaussianNoise()])

    used = compose(3)
    run(used, hiss(1000))
    texts = [augkit.as_method(transform).describe() for transform in (used, compose(3), compose(4))]
    assert texts[0] == texts[1] != texts[2]
    assert texts[0].startswith("Compose")
