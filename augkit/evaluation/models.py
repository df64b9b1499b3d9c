"""The reference classifiers. Each maps (examples, bands, frames) of any size to (examples, classes)."""

import math

import torch
from torch import nn
from torch.nn import functional


class Dropout(nn.Module):
    """Dropout that draws from the run's own generator, where torch's draws from the global one."""

    def __init__(self, share: float, generator: torch.Generator) -> None:
        super().__init__()
        self.share = share
        self.generator = generator

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return values
        draws = torch.empty_like(values).uniform_(generator=self.generator)
        return values * draws.ge_(self.share).div_(1 - self.share)


class _Planes(nn.Module):
    """(examples, ..., frames) as (examples, planes, height, frames), stored with the planes innermost.

    Pooling and batch norm use vector instructions only in that order.
    """

    def __init__(self, planes: int) -> None:
        super().__init__()
        self.planes = planes

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = values.reshape(len(values), self.planes, -1, values.shape[-1])
        return torch.empty_like(values, memory_format=torch.channels_last).copy_(values)


def _convolution(inputs: int, outputs: int, size: tuple[int, int]) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, padding="same", bias=False), nn.BatchNorm2d(outputs)]


class _OverTime(nn.Module):
    """The mean plus the maximum over time, of each plane and band."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        whole = (1, values.shape[3])
        return (functional.avg_pool2d(values, whole) + functional.max_pool2d(values, whole)).flatten(1)


def _cnn(bands: int, classes: int, generator: torch.Generator) -> list[nn.Module]:
    """Four 3 x 3 convolutions, of which three halve both axes."""
    layers: list[nn.Module] = [_Planes(1)]
    for inputs, outputs, stride in ((1, 16, 2), (16, 32, 2), (32, 64, 2), (64, 64, 1)):
        layers += [
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(True),
        ]
    return [*layers, _OverTime(), nn.Linear(64 * math.ceil(bands / 8), classes)]


def _baseline(bands: int, classes: int, generator: torch.Generator) -> list[nn.Module]:
    """The baseline of DCASE 2018 task 5 (Dekkers et al.). A ReLU gives the same after pooling, for less."""
    return [
        _Planes(bands),
        *_convolution(bands, 32, (1, 5)),
        nn.MaxPool2d((1, 5), ceil_mode=True),
        nn.ReLU(),
        Dropout(0.2, generator),
        *_convolution(32, 64, (1, 3)),
        nn.AdaptiveMaxPool2d(1),
        nn.Flatten(),
        nn.ReLU(),
        Dropout(0.2, generator),
        nn.Linear(64, 64),
        nn.ReLU(),
        Dropout(0.2, generator),
        nn.Linear(64, classes),
    ]


def _paper(bands: int, classes: int, generator: torch.Generator) -> list[nn.Module]:
    """The CNN of Inoue et al. (DCASE 2018), which the Rayleigh-ratio paper trains."""
    stacked = 64 * math.ceil(bands / 4)
    return [
        _Planes(1),
        *_convolution(1, 64, (7, 1)),
        nn.MaxPool2d((4, 1), ceil_mode=True),
        nn.ReLU(),
        Dropout(0.2, generator),
        # Its 10 x 1 convolution spans all that is left of 40 bands, so it is 1 x 1 over the stacked bands.
        _Planes(stacked),
        *_convolution(stacked, 128, (1, 1)),
        nn.ReLU(),
        *_convolution(128, 256, (1, 7)),
        nn.AdaptiveMaxPool2d(1),
        nn.Flatten(),
        nn.ReLU(),
        Dropout(0.5, generator),
        nn.Linear(256, 128),
        nn.ReLU(),
        nn.Linear(128, classes),
    ]


MODELS = {"cnn": _cnn, "baseline": _baseline, "paper": _paper}


def build_model(name: str, bands: int, classes: int, generator: torch.Generator) -> nn.Sequential:
    """A new model on the generator's device. Its weights and its dropout draw from `generator` alone."""
    with torch.device("meta"):  # Layers made anywhere else draw their weights from the global generator.
        model = nn.Sequential(*MODELS[name](bands, classes, generator))
    draw_weights(model, generator)
    return model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def draw_weights(model: nn.Module, generator: torch.Generator) -> None:
    """Move a model made on the meta device to the generator's, with weights as torch would draw them."""
    model.to_empty(device=generator.device)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.reset_parameters()
        elif isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Linear | nn.GRU):
            inputs = layer.hidden_size if isinstance(layer, nn.GRU) else layer.weight[0].numel()
            for parameter in layer.parameters():
                nn.init.uniform_(parameter, -(inputs**-0.5), inputs**-0.5, generator=generator)
