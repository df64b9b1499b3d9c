"""Three small CNNs. They are fixed here, so that old scores stay comparable."""

import torch
from torch import nn

MODELS = ("1-D", "strided", "pooled")


class BandsAsChannels(nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return values.transpose(1, 2).contiguous(memory_format=torch.channels_last)


class OverTime(nn.Module):
    """The mean plus the maximum over time, of each band and channel."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return (values.mean(3) + values.max(3).values).flatten(1)


def network(model: str, bands: int, classes: int) -> nn.Module:
    """It takes (batch, 1, bands, frames)."""
    layers = (
        _baseline(bands, classes) if model == "1-D" else _two_dimensional(bands, classes, model == "pooled")
    )
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def _baseline(bands: int, classes: int) -> list[nn.Module]:
    """The 1-D baseline of DCASE 2018 task 5."""
    return [
        BandsAsChannels(),
        *(nn.Conv2d(bands, 32, (1, 5), padding="same", bias=False), nn.BatchNorm2d(32)),
        *(nn.MaxPool2d((1, 5), ceil_mode=True), nn.ReLU(), nn.Dropout(0.2)),
        *(nn.Conv2d(32, 64, (1, 3), padding="same", bias=False), nn.BatchNorm2d(64)),
        *(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.ReLU(), nn.Dropout(0.2)),
        *(nn.Linear(64, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, classes)),
    ]


def _two_dimensional(bands: int, classes: int, pooled: bool) -> list[nn.Module]:
    """Four 3 x 3 convolutions. The first three halve both axes, by their stride or by max pooling."""
    layers = []
    for inputs, outputs, halves in [(1, 16, True), (16, 32, True), (32, 64, True), (64, 64, False)]:
        layers.append(nn.Conv2d(inputs, outputs, 3, 2 if halves and not pooled else 1, 1, bias=False))
        layers += [nn.MaxPool2d(2)] * (halves and pooled)
        layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return [*layers, OverTime(), nn.Linear(64 * (bands // 8), classes)]
