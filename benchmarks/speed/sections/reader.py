"""Reading a stored set.

The time is for one shuffled batch of 128 rows. The peer maps each shard's features with `np.memmap`, and
copies the rows into one array. Each side has one thread.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np

import augkit
from benchmarks.speed.plain_methods import PLAIN, mixup
from benchmarks.speed.timing import race


class PlainReader:
    def __init__(self, folder):
        self.rows, labels = [], []
        for name in json.loads((folder / "manifest.json").read_text())["splits"]["train"]:
            with h5py.File(folder / name) as shard:
                features = shard["features"]
                mapped = np.memmap(
                    folder / name, features.dtype, "r", features.id.get_offset(), features.shape
                )
                self.rows += list(np.asarray(mapped))
                labels.append(shard["label"][:])
        self.targets = np.eye(9, dtype=np.float32)[np.concatenate(labels)]

    def read(self, indices):
        batch = np.empty((len(indices), *self.rows[0].shape), np.float32)
        for example, index in zip(batch, indices, strict=True):
            example[...] = self.rows[index]
        return batch

    def normalised_and_mixed(self, indices):
        batch = self.read(indices)
        batch -= np.float32(-40)
        batch *= np.float32(1 / 15)
        return mixup(batch, self.targets[indices], np.empty_like(batch))

    def augmented(self, method, indices):
        batch = self.read(indices)
        partners = [self.read(indices[::-1])] if method in ("mix-shuffle", "freq-mixstyle") else []
        PLAIN[method](batch, batch, *partners)


def _epoch_row(what, dataset, plain, checked=False, **options):
    """Both sides read one shuffled epoch; the row is for one batch."""
    batches = len(dataset) // 128
    order = np.random.default_rng(0).permutation(len(dataset))[: batches * 128].reshape(-1, 128)
    batch = dataset[order[0]][0]
    out = batch.copy()
    if checked:
        np.testing.assert_array_equal(plain(order[0]), batch)

    def ours():
        for _ in dataset.batches(128, shuffle=True, drop_last=True, threads=0, **options):
            pass

    def theirs():
        for indices in order:
            plain(indices)

    floor = {"a copy": lambda: [np.copyto(out, batch) for _ in order]}
    return race(what, ours, {"numpy": theirs}, floor, rounds=5).per(batches)


def prepare(inputs):
    inputs.folder("medium")


def rows(inputs):
    for channels, shape in [("0", "1 x 40 x 501"), ("keep", "4 x 40 x 501")]:
        with tempfile.TemporaryDirectory(dir=inputs.scratch) as parent:
            folder, half = Path(parent, "set"), Path(parent, "half")
            build = partial(
                augkit.balance, inputs.folder("medium"), target=150, method="rayleigh", channels=channels
            )
            build(folder)
            plain, opened = PlainReader(folder), partial(augkit.open_dataset, folder)
            yield _epoch_row(f"{shape}, as stored", opened(), plain.read, checked=True).published(
                channels == "0"
            )
            what = f"{shape}, normalised, with mixup"
            yield _epoch_row(
                what, opened(normalize="standard"), plain.normalised_and_mixed, mixup=0.2
            ).published(channels == "0")
            if channels == "0":
                build(half, dtype="float16")
                yield _epoch_row(
                    f"{shape}, from float16", augkit.open_dataset(half), PlainReader(half).read, checked=True
                )
                for method in PLAIN:
                    yield _epoch_row(
                        f"{shape}, `{method}` while reading",
                        opened(augment=method),
                        partial(plain.augmented, method),
                    ).published(method == "specaugment")
