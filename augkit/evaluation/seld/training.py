"""Trains one CRNN on segments, and predicts with it on whole recordings."""

import numpy as np
import torch

from augkit.evaluation.examples import shuffled_batches
from augkit.evaluation.models import draw_weights
from augkit.evaluation.seld.examples import Examples
from augkit.evaluation.seld.networks import Crnn, DetectionCrnn, DirectionCrnn
from augkit.evaluation.training import Trainer
from augkit.seld.settings import CrnnSettings

_NETWORKS = {"activity": (DetectionCrnn, 128), "direction": (DirectionCrnn, 64)}
_VALIDATIONS = 5


class Training(Trainer):
    """One network on its way. `advance` takes one step, so that several can share a GPU in turns.

    The network learns the target of `examples`. With `validation`, it is scored there five times and ends
    with the weights that did best.
    """

    network: Crnn

    def __init__(self, examples: Examples, validation: Examples | None, settings: CrnnSettings) -> None:
        self.examples, self.validation, (kind, batch_size) = examples, validation, _NETWORKS[examples.target]
        self.batch_size = settings.batch_size or batch_size
        self._least_error, self._best = np.inf, dict[str, torch.Tensor]()
        weights_rng, order_rng = np.random.default_rng(settings.seed).spawn(2)
        blocks = map(examples.place, shuffled_batches(len(examples), self.batch_size, order_rng))
        self._batches = (examples.take(indices) for block in blocks for indices in block)

        def build(generator: torch.Generator) -> Crnn:
            example, _ = next(self._batches)
            with torch.device("meta"):
                network = kind(example, examples.phase, examples.classes, settings.width, generator)
            draw_weights(network, generator)
            network.standardise_like(example)
            return network

        seed = int(weights_rng.integers(2**63))
        super().__init__(build, kind.loss, steps=settings.steps, seed=seed, device=examples.device)

    def advance(self) -> None:
        """Take the next of `steps` steps."""
        with self.on_stream():
            self.step(*next(self._batches))
            if self.validation and self.done * _VALIDATIONS % self.steps < _VALIDATIONS:
                self._validate(self.validation)
            if self.done == self.steps and self._best:
                self.network.load_state_dict(self._best)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """For (rows, planes, bands, frames): probabilities (rows, frames, classes), or vectors (..., 3)."""
        outputs = self.outputs(features)
        return (outputs.sigmoid() if self.examples.target == "activity" else outputs).numpy()

    @torch.no_grad()
    def _validate(self, validation: Examples) -> None:
        self.network.eval()
        batches = map(
            validation.take, validation.place(np.arange(len(validation))).split(2 * self.batch_size)
        )
        mistakes = [self.network.mistakes(self.network(features), targets) for features, targets in batches]
        wrong, out_of = torch.stack(mistakes).sum(dim=0).tolist()
        self.network.train()
        if (error := wrong / max(out_of, 1)) <= self._least_error:
            self._least_error = error
            self._best = {name: value.clone() for name, value in self.network.state_dict().items()}
