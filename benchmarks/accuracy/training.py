"""Trains the models on balanced sets."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from .models import network

STEPS = 1000
BATCH = 32
#: One cycle: up along a cosine for 30% of the steps, and down along another.
_RATES = 4e-3 * np.sin(np.interp(range(STEPS), [0, 0.3 * STEPS, STEPS], [0.2, np.pi / 2, np.pi])) ** 2


class TrainingSet(NamedTuple):
    #: (rows, 1, bands, frames) in dB.
    features: np.ndarray
    labels: np.ndarray
    #: The alpha of mixup, which is applied to each batch.
    mixup: float = 0.0


def predictions(
    sets: Iterable[tuple[Hashable, TrainingSet]],
    models: Sequence[str],
    real: np.ndarray,
    tests: Iterable[np.ndarray],
    seed: int,
) -> Iterator[tuple[Hashable, str, list[np.ndarray]]]:
    """For each named set and each model: the name, the model, and the predicted classes of each test set.

    Features are scaled by the mean and spread of the `real` training rows.
    """
    torch.set_num_threads(1)
    mean, spread = float(real.mean()), float(real.std())

    def scaled(features: np.ndarray) -> torch.Tensor:
        return (torch.as_tensor(features, dtype=torch.float32) - mean) / spread

    held_out = [scaled(test).split(256) for test in tests]
    for name, rows in sets:
        for model in models:
            trained = _train(model, rows, scaled, seed).requires_grad_(False)
            yield name, model, [torch.cat(list(map(trained, parts))).argmax(1).numpy() for parts in held_out]


def drawn_rows(rows: int, seed: int) -> np.ndarray:
    """(STEPS, BATCH): the rows that training sees, in shuffled epochs."""
    rng = np.random.default_rng(seed)
    epochs = [rng.permutation(rows) for _ in range(-(-STEPS * BATCH // rows))]
    return np.concatenate(epochs)[: STEPS * BATCH].reshape(STEPS, BATCH)


def _train(model: str, training: TrainingSet, scaled, seed: int) -> nn.Module:
    """Runs with one seed start from the same weights."""
    torch.manual_seed(seed)
    rng, one_hot = np.random.default_rng(seed), torch.eye(training.labels.max() + 1)
    learner = network(model, training.features.shape[2], len(one_hot))
    optimizer = torch.optim.AdamW(learner.parameters(), rate := torch.zeros(()), fused=True)
    for step, rows in enumerate(drawn_rows(len(training.labels), seed)):
        batch, targets = scaled(training.features[rows]), one_hot[training.labels[rows]]
        if training.mixup:  # The batch is in random order, so a neighbour is a random partner.
            shares = torch.tensor(rng.beta(training.mixup, training.mixup, (BATCH, 1)), dtype=torch.float32)
            batch = batch.lerp(batch.roll(1, 0), shares[..., None, None])
            targets = targets.lerp(targets.roll(1, 0), shares)
        optimizer.zero_grad()
        functional.cross_entropy(learner(batch), targets).backward()
        rate.fill_(_RATES[step])
        optimizer.step()
    return learner.eval()
