import itertools

import numpy as np
import pytest

from augkit.errors import DataError
from augkit.evaluation.settings import TrainingSettings

torch = pytest.importorskip("torch")

from augkit.evaluation.classifier import Classifier  # noqa: E402
from augkit.evaluation.models import MODELS, build_model  # noqa: E402

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def loud_bands(seed, several=False):
    """Endless batches in which each class is one loud band."""
    rng = np.random.default_rng(seed)
    while True:
        targets = rng.random((16, 3)) < 0.5 if several else np.eye(3)[rng.integers(3, size=16)]
        features = rng.normal(size=(16, 8, 12))
        features[:, :6:2] += 4 * targets[:, :, None]
        yield features.astype(np.float32), targets.astype(np.float32)


def trained(batches, seed=0, own=None, several=False, **options):
    settings = TrainingSettings(**{"steps": 60, "learning_rate": 0.005, **options})
    return Classifier(settings, own, (8, 12), 3, several).train(batches, seed)


def with_dropout(shape, classes):
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(), torch.nn.LazyLinear(classes))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", [*({"model": name} for name in MODELS), {"own": with_dropout}])
def test_learns_classes(model, device):
    features, targets = next(loud_bands(1))
    probabilities = trained(loud_bands(0), device=device, **model)(features[:, None])
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(probabilities.argmax(axis=1), targets.argmax(axis=1))


def test_learns_several_labels_a_row():
    features, targets = next(loud_bands(1, several=True))
    probabilities = trained(loud_bands(0, several=True), several=True)(features[:, None])
    assert ((probabilities > 0.5) == targets).mean() > 0.95


@pytest.mark.parametrize("own", [None, with_dropout])
def test_the_seed_alone_decides_a_run_and_global_state_is_untouched(own):
    before, features = torch.get_rng_state(), next(loud_bands(1))[0][:, None]
    first, again, other = (trained(loud_bands(0), seed, own, steps=5)(features) for seed in (1, 1, 2))
    assert torch.equal(before, torch.get_rng_state())
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_channels_are_averaged_when_predicting():
    predict, features = trained(loud_bands(0), steps=5), next(loud_bands(1))[0].reshape(8, 2, 8, 12)
    apart = [predict(features[:, [channel]]) for channel in (0, 1)]
    assert predict(features) == pytest.approx(np.mean(apart, axis=0), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("baseline", 40 * 32 * 5 + 32 * 64 * 3 + 64 * 64 + 64 * 9),
        ("paper", 64 * 7 + 64 * 128 * 10 + 128 * 256 * 7 + 256 * 128 + 128 * 9),
    ],
)
def test_models_have_the_published_size(name, weights):
    model = build_model(name, 40, 9, torch.Generator())
    assert sum(parameter.numel() for parameter in model.parameters() if parameter.ndim > 1) == weights


@pytest.mark.parametrize("name", MODELS)
def test_models_take_any_input(name):
    for bands, frames in ((3, 1), (43, 17)):
        assert build_model(name, bands, 9, torch.Generator())(torch.ones(2, bands, frames)).shape == (2, 9)


def test_a_run_that_diverges_gives_no_scores():
    features, targets = next(loud_bands(0))
    with pytest.raises(DataError, match="diverged"):
        trained(itertools.repeat((features * np.nan, targets)), steps=2)(features[:, None])
