"""One CRNN body with two heads: which classes sound in a frame, and where each one is."""

import math

import torch
from torch import nn
from torch.nn import functional

from augkit.evaluation.models import Dropout

CHANNELS = 4
_DROPOUT = 0.3
_GRU_SIZE = 64
#: (bands, frames) pooled after each convolution.
_POOLS = ((4, 2), (4, 2), (2, 1))


class Crnn(nn.Module):
    """Maps features (examples, planes, bands, frames) to outputs (examples, frames, classes, ...).

    `example` is a batch of training features, whose mean and spread standardise each plane. `phase` says
    that the planes after the four of levels hold phase.
    """

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(
        self, example: torch.Tensor, phase: bool, classes: int, width: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.phase = phase
        _, planes, bands, _ = self.planes(example[:1]).shape
        layers: list[nn.Module] = []
        for pool in _POOLS:
            # Pooling before the norm leaves an eighth of the values to normalise.
            layers += [
                nn.Conv2d(planes, width, 3, padding=1, bias=False),
                nn.MaxPool2d(pool, ceil_mode=True),
                nn.BatchNorm2d(width),
                nn.ReLU(),
            ]
            planes, bands = width, math.ceil(bands / pool[0])
        self.convolutions = nn.Sequential(*layers)
        self.dropout = Dropout(_DROPOUT, generator)
        self.gru = nn.GRU(width * bands, _GRU_SIZE, num_layers=2, bidirectional=True, batch_first=True)
        self.head = self.build_head(2 * _GRU_SIZE, classes)

    def standardise_like(self, example: torch.Tensor) -> None:
        """Take each plane's mean and spread from a batch of training features."""
        spread, centre = torch.std_mean(self.planes(example), dim=(0, 2, 3), keepdim=True)
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread.clamp(min=1e-3))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        planes = (self.planes(features) - self.centre) / self.spread
        maps = self.convolutions(planes.contiguous(memory_format=torch.channels_last))
        sequence, _ = self.gru(self.dropout(maps.permute(0, 3, 1, 2).flatten(2)))
        outputs = self.head(self.dropout(sequence))
        frames = outputs.shape[1] * math.prod(pool[1] for pool in _POOLS)
        stretched = functional.interpolate(outputs.transpose(1, 2), frames, mode="linear")
        return stretched.transpose(1, 2)[:, : features.shape[-1]]

    def planes(self, features: torch.Tensor) -> torch.Tensor:
        """What the first convolution sees."""
        if not self.phase:
            return features
        # Direction lies in how the channels' phases differ. The phase itself is noise, and wraps around.
        lead = features[:, CHANNELS + 1 :] - features[:, CHANNELS, None]
        return torch.cat([features[:, :CHANNELS], lead.cos(), lead.sin()], dim=1)

    def build_head(self, inputs: int, classes: int) -> nn.Module:
        raise NotImplementedError

    @staticmethod
    def loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def mistakes(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """A sum of errors and what to divide it by. The quotient picks the best weights on validation."""
        raise NotImplementedError


class DetectionCrnn(Crnn):
    """Gives a logit for each class in each frame."""

    def build_head(self, inputs: int, classes: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, inputs), nn.ReLU(), nn.Linear(inputs, classes))

    @staticmethod
    def loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(outputs, targets)

    def mistakes(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """One minus the frame-wise F score."""
        reported = (outputs > 0).float()
        return torch.stack([(reported - targets).abs().sum(), reported.sum() + targets.sum()])


class DirectionCrnn(Crnn):
    """Gives a vector (x, y, z) for each class in each frame. Unlike an azimuth, it has no seam at 180."""

    def build_head(self, inputs: int, classes: int) -> nn.Module:
        return nn.Linear(inputs, 3 * classes)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return super().forward(features).unflatten(2, (-1, 3))

    def planes(self, features: torch.Tensor) -> torch.Tensor:
        planes = super().planes(features)
        first = planes[:, :1]
        return torch.cat([first, planes[:, 1:CHANNELS] - first, planes[:, CHANNELS:]], dim=1)

    @staticmethod
    def loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The squared error over active frames. Targets are unit vectors there, and zero elsewhere."""
        active = targets.square().sum(dim=-1)
        return ((outputs - targets).square().sum(dim=-1) * active).sum() / active.sum().clamp(min=1)

    def mistakes(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The mean angle in degrees, over active frames."""
        active = targets.square().sum(dim=-1)
        cosines = (functional.normalize(outputs, dim=-1) * targets).sum(dim=-1).clamp(-1, 1)
        return torch.stack([(cosines.acos().rad2deg() * active).sum(), active.sum()])
