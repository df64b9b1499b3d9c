"""Trains a reference model or the user's own on batches, and gives its probabilities."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import nn
from xxhash import xxh3_64

from augkit.errors import UsageError
from augkit.evaluation.models import build_model
from augkit.evaluation.settings import TrainingSettings
from augkit.evaluation.training import Trainer, find_device

_OWN_MODEL = (
    "pass a torch.nn.Module, or a function of (shape, classes) that returns one; "
    "it must map a batch of examples to (batch, classes) logits"
)


@dataclass(frozen=True)
class Classifier:
    settings: TrainingSettings
    #: The user's model, or None for the reference model that the settings name.
    own: Any
    #: Of one example.
    shape: tuple[int, ...]
    classes: int
    multi_label: bool

    def train(self, batches: Iterable[tuple[np.ndarray, np.ndarray]], seed: int) -> Callable[..., np.ndarray]:
        """Gives a function from (rows, channels, *shape) to probabilities, averaged over the channels."""
        settings, reference = self.settings, self.own is None
        with self._seeded(seed):
            trainer = Trainer(
                partial(build_model, settings.model, self.shape[0], self.classes) if reference else self._own,
                nn.BCEWithLogitsLoss() if self.multi_label else nn.CrossEntropyLoss(),
                steps=settings.steps,
                seed=seed,
                device=find_device(settings.device),
                learning_rate=settings.learning_rate,
                schedule=settings.schedule,
                capture=reference,
            )
            for batch in islice(batches, settings.steps):
                trainer.step(*batch)

        def predict(features: np.ndarray) -> np.ndarray:
            logits = trainer.outputs(features.reshape(-1, *self.shape)).unflatten(0, features.shape[:2])
            return (logits.sigmoid() if self.multi_label else logits.softmax(-1)).mean(1).float().numpy()

        return predict

    def digest(self) -> str:
        """Changes with the layers of the user's model, its first weights and what its `forward` does."""
        if self.own is None:
            return ""
        with self._seeded(0), torch.no_grad():
            network, batch = self._own().cpu().train(), torch.randn(2, *self.shape)
            try:
                logits = network(batch)
            except RuntimeError as error:
                raise UsageError(f"model fails on a batch shaped {(2, *self.shape)}: {error}") from error
        if (found := getattr(logits, "shape", type(logits).__name__)) != (2, self.classes):
            raise UsageError(f"model gives {found} for 2 examples of {self.classes} classes; {_OWN_MODEL}")
        digest = xxh3_64(f"{network} {[weights.requires_grad for weights in network.parameters()]}".encode())
        for values in (logits, *network.parameters(), *network.buffers()):
            digest.update(values.detach().float().numpy().tobytes())
        return digest.hexdigest()

    def _own(self, generator: torch.Generator | None = None) -> nn.Module:
        makes = callable(self.own) and not isinstance(self.own, nn.Module)
        network = self.own(self.shape, self.classes) if makes else self.own
        if not isinstance(network, nn.Module):
            raise UsageError(f"model {'returns' if makes else 'is'} {type(network).__name__}; {_OWN_MODEL}")
        # A function may return the same object each time, which would carry one fold's rows into the next.
        return deepcopy(network)

    @contextmanager
    def _seeded(self, seed: int) -> Iterator[None]:
        """The user's model draws from torch's global generators, so they are seeded and then put back."""
        with torch.random.fork_rng(range(torch.cuda.device_count()), enabled=self.own is not None):
            if self.own is not None:
                torch.manual_seed(seed)
            yield
