import inspect

import numpy as np
import pytest

import augkit
from augkit.augmentation.policy import as_policy
from augkit.augmentation.randomness import keyed_uniform, subkeys

X = np.zeros((3, 40, 10), np.float32)


def test_three_axes_are_read_as_declared():
    as_batch, as_channels = (
        augkit.rayleigh_gain(X, scale="db", rng=0, batch=batch) for batch in (True, False)
    )
    assert not np.array_equal(as_batch[0], as_batch[1])
    np.testing.assert_array_equal(as_channels[0], as_channels[1])


@pytest.mark.parametrize(
    ("x", "keywords", "message"),
    [
        (X, {}, "batch=True"),
        (X[0, 0], {}, "log_mel first"),
        (X[0], {"scale": "dB"}, "Did you mean 'db'"),
        (X[0], {"sigm": 2}, "Did you mean 'sigma'"),
        (X[0], {"sigma": -1}, "sigma is -1"),
        (X[0], {"out": X}, "shaped"),
        (X[0], {"valid_frames": 11}, "0 to 10"),
        (X[0] - 30, {"scale": "power"}, "holds -30.*scale='db'"),
        (np.zeros((3, 40, 50, 1)), {}, "moveaxis"),
        (np.sin(np.arange(16000))[None], {}, "looks like a waveform"),
        ([X[0], X[0, :, :5]], {"batch": True}, "differ in shape"),
        (X[0], {"seed": 0}, "takes rng="),
        (X[0].astype(complex), {}, "np.abs"),
    ],
)
def test_wrong_calls_name_their_remedy(x, keywords, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.rayleigh_gain(x, **{"scale": "db", **keywords})


def test_scale_has_no_default():
    with pytest.raises(TypeError, match="scale"):
        augkit.rayleigh_gain(X[0])


def test_a_chain_equals_its_steps_one_after_another():
    x, rng = np.random.default_rng(1).uniform(-60, 0, (40, 50)), np.random.default_rng(0)
    expected = augkit.spec_augment(augkit.rayleigh_gain(x, scale="db", rng=rng, sigma=2), scale="db", rng=rng)
    np.testing.assert_allclose(augkit.augment(x, "rayleigh:sigma=2+specaugment", scale="db", rng=0), expected)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" Rayleigh : sigma=1, Max-Gain = 1e+3 ", "rayleigh:max_gain=1000"),
        ("mix_shuffle+SpecAugment:policy=ld", "mix-shuffle+specaugment:policy=LD"),
        ("background:folder='a+b, c'+copy", 'background:folder="a+b, c"+copy'),
    ],
)
def test_text_has_one_spelling_that_reads_back(typed, name):
    assert as_policy(typed).name == name
    assert as_policy(name) == as_policy(typed)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("raleigh", "Did you mean 'rayleigh'"),
        ("rayleigh,room", "repeat --method"),
        ("rayleigh+", "lacks a name"),
        ("rayleigh:sigma", "has no value"),
        ("rayleigh:sigma=1,sigma=2", "repeats"),
        ("rayleigh:sigma=nan", "finite"),
        ("background", "folder="),
        ("mixup", "while loading"),
    ],
)
def test_wrong_text_is_explained(typed, message):
    with pytest.raises(augkit.UsageError, match=message):
        as_policy(typed)


def test_keys_are_splitmix64_and_each_example_has_its_own_stream():
    # The generator's published first outputs for the seed 1234567.
    assert subkeys(np.uint64(1234567), np.arange(2)).tolist() == [6457827717110365317, 3203168211198807973]
    keys = np.arange(5, dtype=np.uint64)
    together, alone = keyed_uniform(keys), keyed_uniform(keys[3:4])
    np.testing.assert_array_equal(np.hstack([together(2), together(3)])[3], alone(5)[0])


@pytest.mark.parametrize("shape", [(16, 16), (40, 101), (3, 2, 33, 17), (2, 1, 7, 50)])
def test_frames_first_memory_goes_in_and_out_unchanged(shape):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    turned = x.mT.copy().mT
    np.testing.assert_array_equal(augkit.augment(turned, "copy", scale="db"), x)
    np.testing.assert_array_equal(augkit.augment(x, "copy", scale="db", out=np.empty_like(turned)), x)


@pytest.mark.parametrize(
    ("function", "method"),
    [
        ("rayleigh_gain", "rayleigh"),
        ("gaussian_gain", "gaussian"),
        ("spec_augment", "specaugment"),
        ("mix_shuffle", "mix-shuffle"),
    ],
)
def test_a_methods_function_spells_out_its_options_with_their_defaults(function, method):
    spelt = {
        name: own.default for name, own in inspect.signature(getattr(augkit, function)).parameters.items()
    }
    assert as_policy(method).steps[0].values().items() <= spelt.items()
