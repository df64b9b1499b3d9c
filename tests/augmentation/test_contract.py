"""What every registered method must do."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import augkit
from augkit.augmentation.policy import as_policy
from augkit.augmentation.registry import _BUILT_IN, method_class
from tests.miniatures import write_clip
from tests.sets import assert_same_rows, class_folders, new_rows, stored_rows

ON_SPECTROGRAM = [name for name in _BUILT_IN if method_class(name).domain == "spectrogram"]
VARIANTS = [
    *ON_SPECTROGRAM,
    "specaugment:policy=LD",
    "mix-shuffle:mode=splice",
    "room+mix-shuffle+specaugment",
]
spectrogram_methods = pytest.mark.parametrize("method", VARIANTS)


def levels(seed=0, shape=(3, 2, 40, 60)):
    return np.random.default_rng(seed).uniform(-60, -20, shape).astype(np.float32)


def apply(method, x, partner=None, **keywords):
    if as_policy(method).partners:
        keywords["partner"] = np.flip(x, 0) if partner is None else partner
    return augkit.augment(x, method, **{"scale": "db", "rng": 1, **keywords})


@spectrogram_methods
def test_is_repeatable_and_touches_neither_input_nor_global_state(method):
    x, states = levels(), (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    x.flags.writeable = False
    result = apply(method, x)
    assert (result.shape, result.dtype) == (x.shape, x.dtype)
    np.testing.assert_array_equal(result, apply(method, x))
    assert np.array_equal(result, apply(method, x, rng=2)) == (method == "copy")
    assert states == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@spectrogram_methods
def test_every_scale_gives_the_same_sound(method):
    x = levels()
    expected = apply(method, x)
    for scale, per_decade in (("power", 10), ("magnitude", 20)):
        linear = apply(method, 10 ** (x / per_decade), scale=scale)
        np.testing.assert_allclose(np.maximum(per_decade * np.log10(linear), -100), expected, atol=0.02)


@spectrogram_methods
def test_padding_and_silence_stay_at_the_floor(method):
    x = levels()
    x[..., 45:] = -100
    result = apply(method, x)
    shortest, longest = {"tempo": (36, 57), "crop": (32, 45)}.get(method, (45, 45))
    assert (result[..., longest:] == -100).all()
    assert (result[..., :shortest] > -100).mean() > 0.99
    assert (apply(method, np.full_like(x, -100)) == -100).all()
    assert (apply(method, np.zeros_like(x), scale="power") == 0).all()
    assert np.isfinite(apply(method, x, partner=np.full_like(x, -100))).all()


@spectrogram_methods
def test_padding_of_another_value_stays_where_valid_frames_marks_it(method):
    x = levels()
    x[..., 45:] = -100
    expected = apply(method, x, partner=x)
    expected = np.where((expected == -100).all(axis=2, keepdims=True), 0, expected)
    zeros = np.where(x == -100, 0, x)
    result = apply(method, zeros, partner=x, valid_frames=45, out=zeros)
    np.testing.assert_array_equal(result, expected)


@spectrogram_methods
def test_minus_infinity_is_silence(method):
    x = levels()
    x[..., 10:35] = x[:, :, 30] = -np.inf
    result = np.maximum(apply(method, x), -100)
    np.testing.assert_allclose(result, apply(method, np.maximum(x, -100)), atol=0.01)


@spectrogram_methods
def test_memory_order_type_and_out_change_nothing(method):
    x = levels()
    expected, out, own = apply(method, x), np.empty_like(x), x.copy()
    assert apply(method, x, out=out) is out
    strided = np.empty((*x.shape[:3], 120), np.float32)[..., ::2]
    for result in (
        out,
        apply(method, own, partner=np.flip(x, 0), out=own),
        apply(method, x, out=strided),
        apply(method, np.asfortranarray(x)),
        apply(method, x.tolist()),
    ):
        np.testing.assert_allclose(result, expected, atol=2e-3)


@pytest.mark.parametrize("method", sorted(set(ON_SPECTROGRAM) - {"copy"}))
@pytest.mark.parametrize("scale", ["db", "power"])
def test_with_a_probability_some_examples_stay_exactly_as_they_were(method, scale):
    x = levels(shape=(24, 2, 40, 30))
    x = x if scale == "db" else 10 ** (x / 10)
    same = (apply(f"{method}:p=0.5", x, scale=scale) == x).all(axis=(1, 2, 3))
    assert 4 < same.sum() < 20


@spectrogram_methods
@pytest.mark.parametrize("shape", [(1, 1), (40, 3), (2, 500), (0, 1, 40, 9)])
def test_tiny_and_empty_input(method, shape):
    result = apply(method, levels(shape=shape))
    assert result.shape == shape
    assert np.isfinite(result).all()


@spectrogram_methods
def test_threads_and_a_pickled_copy_agree(method):
    x, copied = levels(), pickle.loads(pickle.dumps(as_policy(method)))
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: apply(copied, x), range(8)):
            np.testing.assert_array_equal(result, apply(method, x))


@pytest.mark.parametrize("name", _BUILT_IN)
def test_runs_in_a_job_and_its_rows_follow_from_the_seed(name, tmp_path):
    source = class_folders(tmp_path / "in", channels=4, a=3, b=2)
    write_clip(tmp_path / "extra" / "x.wav", 0.3, hz=2000)
    write_clip(tmp_path / "extra" / "y.wav", 0.3, hz=3000)
    needs_folder = "folder" in method_class(name).__dataclass_fields__
    method = f"{name}:folder={tmp_path / 'extra'}" if needs_folder else name
    for out, workers in (("one", 1), ("two", 2)):
        augkit.balance(source, tmp_path / out, target=8, method=method, workers=workers, spatial="foa")
    assert_same_rows(tmp_path / "one", tmp_path / "two")
    rows, children = stored_rows(tmp_path / "one"), new_rows(tmp_path / "one").values()
    changed = [not np.array_equal(row["features"], rows[row["parents"][0]]["features"]) for row in children]
    assert len(changed) == 11
    assert any(changed) == (name != "copy")
    checked = augkit.verify(tmp_path / "one")
    assert checked
    assert checked.replayed == ({name: 11} if name in ON_SPECTROGRAM else {})
