"""Train a small network through a DataLoader, on balanced classes with fresh augmentation.

Usage: python train_pytorch.py SET        (a set made with --val-fraction)
"""

import sys

import torch
from torch import nn

import augkit


def main(folder):
    train = augkit.open_dataset(folder, "train", normalize="standard", augment="auto")
    val = augkit.open_dataset(folder, "val", normalize="standard")
    channels, mels, _ = train.shape
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Flatten(1, 2),
        nn.Conv1d(channels * mels, 32, 5),
        nn.ReLU(),
        nn.AdaptiveMaxPool1d(1),
        nn.Flatten(),
        nn.Linear(32, len(train.classes)),
    )
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    loss = nn.CrossEntropyLoss()
    loader = torch.utils.data.DataLoader(train, batch_size=32, sampler=train.sampler(), num_workers=2)
    for _ in range(6):
        for features, labels in loader:
            optimizer.zero_grad()
            loss(model(features), labels).backward()
            optimizer.step()

    with torch.no_grad():
        right = sum((model(torch.from_numpy(x)).argmax(1).numpy() == y).sum() for x, y in val.batches(128))
    print(f"validation accuracy: {right / len(val):.2f}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "augkit-out")
