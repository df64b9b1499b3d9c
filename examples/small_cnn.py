"""Train a small CNN from scratch, save it with its front end, and classify a new file.

Usage: python small_cnn.py CLASS_FOLDERS NEW_FILE        (needs torch)
"""

import sys

import torch
from torch import nn

import augkit


def network(classes):
    def block(inputs, outputs):
        convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
        return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())

    # Only time is pooled, because where a sound lies in frequency says what it is. 40 bands become 5.
    pooling = nn.AdaptiveMaxPool2d((5, 1))
    return nn.Sequential(
        block(1, 16), block(16, 32), block(32, 32), pooling, nn.Flatten(), nn.Linear(160, classes)
    )


def train(source):
    augkit.balance(source, "cnn-set", target="max", val_fraction=0.2, channels="mean")
    rows = augkit.open_dataset("cnn-set", "train", normalize="standard")
    held_out = augkit.open_dataset("cnn-set", "val", normalize="standard")

    torch.manual_seed(0)
    model = network(len(rows.classes))
    optimizer = torch.optim.AdamW(model.parameters(), 2e-3)
    for _ in range(12):
        for features, labels in rows.batches(32, shuffle=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(
                model(torch.from_numpy(features)), torch.from_numpy(labels)
            ).backward()
            optimizer.step()

    model.eval().requires_grad_(False)
    right = sum((model(torch.from_numpy(x)).argmax(1).numpy() == y).sum() for x, y in held_out.batches(128))
    print(f"validation accuracy: {right / len(held_out):.2f}")
    torch.save(model.state_dict(), "cnn.pt")
    augkit.Frontend.from_dataset("cnn-set", normalize="standard").save("frontend.json")


def predict(path):
    """Needs cnn.pt and frontend.json, but not the set."""
    frontend = augkit.Frontend.load("frontend.json")
    model = network(len(frontend.classes)).eval().requires_grad_(False)
    model.load_state_dict(torch.load("cnn.pt"))
    probabilities = model(torch.from_numpy(frontend(path))).softmax(1).mean(0)  # The mean over the windows.
    print(f"{path}: {frontend.classes[probabilities.argmax()]} ({probabilities.max():.0%})")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    train(sys.argv[1])
    predict(sys.argv[2])
