"""The one trainer: a fixed number of Adam steps, on a CPU or a GPU."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

from augkit.errors import DataError, UsageError

_STEPS_BEFORE_CAPTURE = 3


class Trainer:
    """Trains the network that `build` makes from a generator, which is all that a reference model draws from.

    On a CPU a seed repeats exactly. CUDA sums in no fixed order, so there it does not. With `capture`, a GPU
    replays each step as one CUDA graph: small models spend their time on launching kernels.
    """

    def __init__(
        self,
        build: Callable[[torch.Generator], nn.Module],
        loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
        *,
        steps: int,
        seed: int,
        device: torch.device,
        learning_rate: float = 1e-3,
        schedule: str = "cosine",
        capture: bool = True,
    ) -> None:
        self.steps, self.done, self.device, on_gpu = steps, 0, device, device.type == "cuda"
        self._loss, self._learning_rate, self._schedule = loss, learning_rate, schedule
        # A stream of its own lets the run be captured, and lets several runs share a GPU.
        self._stream = torch.cuda.Stream(device) if on_gpu else None
        self._graph = torch.cuda.CUDAGraph() if on_gpu and capture else None
        with self.on_stream():
            self._generator = torch.Generator(device).manual_seed(seed)
            self.network = build(self._generator).to(device).train()
            self._rate = torch.tensor(learning_rate, device=device)
            self._optimizer = torch.optim.Adam(
                self.network.parameters(), lr=self._rate, fused=True, capturable=on_gpu
            )

    def on_stream(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._stream) if self._stream else nullcontext()

    def step(self, features: np.ndarray | torch.Tensor, targets: np.ndarray | torch.Tensor) -> None:
        """Take the next of `steps` steps."""
        with self.on_stream():
            if self._schedule == "cosine":
                self._rate.fill_(self._learning_rate * math.cos(math.pi / 2 * self.done / self.steps) ** 2)
            batch = [torch.as_tensor(values, device=self.device) for values in (features, targets)]
            # The first steps set up the optimiser and the libraries.
            if self._graph and self.done >= _STEPS_BEFORE_CAPTURE:
                self._replay(self._graph, batch)
            else:
                self._update(*batch)
        self.done += 1

    @torch.no_grad()
    def outputs(self, features: np.ndarray) -> torch.Tensor:
        """What the network gives for a batch, on the CPU."""
        with self.on_stream():
            outputs = self.network.eval()(torch.tensor(features, device=self.device).float()).cpu()
        if not outputs.isfinite().all():
            raise DataError("training diverged; try another --seed, or a lower learning rate")
        return outputs

    def _update(self, features: torch.Tensor, targets: torch.Tensor) -> None:
        self._loss(self.network(features), targets).backward()
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _replay(self, graph: torch.cuda.CUDAGraph, batch: list[torch.Tensor]) -> None:
        if self.done == _STEPS_BEFORE_CAPTURE:
            self._batch = [values.clone() for values in batch]
            graph.register_generator_state(self._generator)
            graph.capture_begin(capture_error_mode="thread_local")
            self._update(*self._batch)
            graph.capture_end()
        for captured, values in zip(self._batch, batch, strict=True):
            captured.copy_(values)
        graph.replay()


def find_device(name: str) -> torch.device:
    """The device called `name`, or a `UsageError` that lists those that exist."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    known = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if name not in known:
        raise UsageError(f"--device is {name!r}, but PyTorch finds only: {', '.join(known)}")
    return torch.device(name)
