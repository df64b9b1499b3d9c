"""Three small CNNs and their trainer. They are fixed here, so that old scores stay comparable."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

MODELS = ("1-D", "strided", "pooled")
STEPS = 1000
BATCH = 32


class OverTime(nn.Module):
    """The mean plus the maximum over time, of each band and channel."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        whole = (1, values.shape[3])
        return (functional.avg_pool2d(values, whole) + functional.max_pool2d(values, whole)).flatten(1)


def baseline(bands: int, classes: int) -> list[nn.Module]:
    """The 1-D baseline of DCASE 2018 task 5. Its channels are the bands."""
    return [
        *(nn.Conv2d(bands, 32, (1, 5), padding="same", bias=False), nn.BatchNorm2d(32)),
        *(nn.MaxPool2d((1, 5), ceil_mode=True), nn.ReLU(), nn.Dropout(0.2)),
        *(nn.Conv2d(32, 64, (1, 3), padding="same", bias=False), nn.BatchNorm2d(64)),
        *(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.ReLU(), nn.Dropout(0.2)),
        *(nn.Linear(64, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, classes)),
    ]


def two_dimensional(bands: int, classes: int, pooled: bool) -> list[nn.Module]:
    """Four 3 x 3 convolutions. The first three halve both axes, by their stride or by max pooling."""
    layers = []
    for inputs, outputs, halves in [(1, 16, True), (16, 32, True), (32, 64, True), (64, 64, False)]:
        layers.append(nn.Conv2d(inputs, outputs, 3, 2 if halves and not pooled else 1, 1, bias=False))
        layers += [nn.MaxPool2d(2)] * (halves and pooled)
        layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return [*layers, OverTime(), nn.Linear(64 * (bands // 8), classes)]


def train_and_predict(
    model: str,
    features: np.ndarray,
    labels: np.ndarray,
    real: np.ndarray,
    tests: list[np.ndarray],
    seed: int,
    mixup: float = 0.0,
) -> list[np.ndarray]:
    """The predicted classes of each test set.

    All features are (rows, 1, bands, frames) in dB, and are scaled by the mean and spread of the `real`
    training rows. Runs with one seed start from the same weights.
    """
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    bands, classes, flat = features.shape[2], int(labels.max()) + 1, model == "1-D"
    layers = baseline(bands, classes) if flat else two_dimensional(bands, classes, model == "pooled")
    network = nn.Sequential(*layers).to(memory_format=torch.channels_last)
    mean, spread = float(real.mean()), float(real.std())

    def logits(batch: torch.Tensor) -> torch.Tensor:
        batch = batch.transpose(1, 2) if flat else batch
        scaled = torch.empty_like(batch, memory_format=torch.channels_last).copy_((batch - mean) / spread)
        with torch.autocast("cpu", enabled=not flat):
            return network(scaled).float()

    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=STEPS)
    epochs = [rng.permutation(len(labels)) for _ in range(-(-STEPS * BATCH // len(labels)))]
    one_hot = torch.eye(classes)
    for rows in np.concatenate(epochs)[: STEPS * BATCH].reshape(STEPS, BATCH):
        batch, targets = torch.from_numpy(features[rows]), one_hot[labels[rows]]
        if mixup:  # The batch is in random order, so a neighbour is a random partner.
            shares = torch.from_numpy(rng.beta(mixup, mixup, (BATCH, 1)).astype(np.float32))
            batch = batch.lerp(batch.roll(1, 0), shares[..., None, None])
            targets = targets.lerp(targets.roll(1, 0), shares)
        functional.cross_entropy(logits(batch), targets).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()

    network.eval()
    with torch.inference_mode():
        return [
            torch.cat([logits(part).argmax(1) for part in torch.from_numpy(test).split(BATCH)]).numpy()
            for test in tests
        ]
