"""Trains the models on balanced sets, on a CPU or on a CUDA GPU if there is one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .models import network

STEPS = 1000
BATCH = 32
#: One cycle: up along a cosine for 30% of the steps, and down along another.
_RATES = 4e-3 * np.sin(np.interp(range(STEPS), [0, 0.3 * STEPS, STEPS], [0.2, np.pi / 2, np.pi])) ** 2
_ON_GPU = torch.cuda.is_available()
_DEVICE = "cuda" if _ON_GPU else "cpu"
#: Models this small fill a GPU only when several train at once, each replaying a recorded step.
_SETS_AT_ONCE, _STEPS_BEFORE_RECORDING = (4 if _ON_GPU else 1), 3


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

    Features are scaled by the mean and spread of the `real` training rows. Every set starts from the
    same weights.
    """
    torch.set_num_threads(1)
    mean, spread = float(real.mean()), float(real.std())

    def scaled(features: np.ndarray) -> torch.Tensor:
        return (torch.as_tensor(features, dtype=torch.float32, device=_DEVICE) - mean) / spread

    held_out, feeds = list(map(scaled, tests)), ((name, _feed(rows, scaled, seed)) for name, rows in sets)
    while some := list(islice(feeds, _SETS_AT_ONCE)):
        learners = {(name, model): _Learner(model, feed, seed) for name, feed in some for model in models}
        for _ in range(STEPS - _STEPS_BEFORE_RECORDING):
            for learner in learners.values():
                learner.advance()
        if _ON_GPU:
            torch.cuda.synchronize()
        for (name, model), learner in learners.items():
            yield name, model, list(map(learner.predict, held_out))
        learners.clear()
        torch.cuda.empty_cache()  # Each recording has its own pool of memory, which nothing else can reuse.


def drawn_rows(rows: int, seed: int) -> np.ndarray:
    """(STEPS, BATCH): the rows that training sees, in shuffled epochs."""
    rng = np.random.default_rng(seed)
    epochs = [rng.permutation(rows) for _ in range(-(-STEPS * BATCH // rows))]
    return np.concatenate(epochs)[: STEPS * BATCH].reshape(STEPS, BATCH)


class _Feed(NamedTuple):
    features: torch.Tensor
    targets: torch.Tensor
    #: For each step, its rows and the share of each one's mixup partner.
    rows: torch.Tensor
    shares: torch.Tensor | None


def _feed(training: TrainingSet, scaled, seed: int) -> _Feed:
    used, rows = np.unique(drawn_rows(len(training.labels), seed), return_inverse=True)
    targets = np.eye(training.labels.max() + 1, dtype=np.float32)[training.labels[used]]
    shares = None
    if alpha := training.mixup:
        drawn = np.random.default_rng(seed).beta(alpha, alpha, (STEPS, BATCH, 1))
        shares = torch.tensor(drawn, dtype=torch.float32, device=_DEVICE)
    features = training.features if len(used) == len(training.labels) else training.features[used]
    on_device = (torch.tensor(array, device=_DEVICE) for array in (targets, rows.reshape(STEPS, BATCH)))
    return _Feed(scaled(features), *on_device, shares)


class _Learner:
    """One model in training. A step reads only tensors, so that a GPU can record it."""

    def __init__(self, model: str, feed: _Feed, seed: int) -> None:
        torch.manual_seed(seed)
        self._feed = feed
        self._network = network(model, feed.features.shape[2], feed.targets.shape[1]).to(_DEVICE)
        self._rates = torch.tensor(_RATES, dtype=torch.float32, device=_DEVICE)
        self._rate, self._step = self._rates[0].clone(), torch.zeros(1, dtype=torch.long, device=_DEVICE)
        self._optimizer = torch.optim.AdamW(
            self._network.parameters(), self._rate, fused=True, capturable=_ON_GPU
        )
        self._stream = self._graph = None
        if _ON_GPU:
            self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
            self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_STEPS_BEFORE_RECORDING):
                self._learn()
            if self._graph:
                self._graph.capture_begin()
                self._learn()
                self._graph.capture_end()

    def advance(self) -> None:
        with torch.cuda.stream(self._stream):
            self._graph.replay() if self._graph else self._learn()

    def predict(self, features: torch.Tensor) -> np.ndarray:
        self._network.eval()
        with torch.no_grad():
            return torch.cat([self._network(part).argmax(1) for part in features.split(256)]).cpu().numpy()

    def _learn(self) -> None:
        feed, step = self._feed, self._step
        rows = feed.rows.index_select(0, step)[0]
        batch, targets = feed.features.index_select(0, rows), feed.targets.index_select(0, rows)
        if feed.shares is not None:  # The batch is in random order, so a neighbour is a random partner.
            shares = feed.shares.index_select(0, step)[0]
            batch = batch.lerp(batch.roll(1, 0), shares[..., None, None])
            targets = targets.lerp(targets.roll(1, 0), shares)
        self._optimizer.zero_grad()
        functional.cross_entropy(self._network(batch), targets).backward()
        self._rate.copy_(self._rates.index_select(0, step)[0])
        self._optimizer.step()
        step += 1
