"""The whole job as a competent user would script it: python -m benchmarks.speed.script --help

Forked workers decode, resample, cut or pad windows, take log-mel and write HDF5 shards. Then they top the
classes up with Rayleigh-ratio gains on rows read back from the shards. Nothing is synced, hashed or checked.
"""

import argparse
import multiprocessing
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import soxr

from benchmarks.speed.peers import DECODERS, LOG_MELS

RATE, N_FFT, HOP, MELS = 16000, 1024, 320, 40
SHARD_ROWS_AT_TEN_SECONDS = 100


def windows(path):
    """float32 (channels, samples)."""
    frames, rate = DECODERS[options.decoder](path)
    if rate != RATE:
        frames = soxr.resample(frames, rate, RATE)
    size = round(options.duration * RATE)
    for first in range(0, max(1, round(len(frames) / size)) * size, size):
        part = frames[first : first + size].T
        yield (
            np.ascontiguousarray(part)
            if part.shape[1] == size
            else np.pad(part, [(0, 0), (0, size - part.shape[1])])
        )


def write(name, features, labels, ids):
    with h5py.File(options.out / name, "w") as shard:
        shard["features"], shard["label"], shard["id"] = features, labels, ids
        return shard["features"].id.get_offset()


def extract(number, clips):
    rows = [(log_mel(y), label, f"{path}#{k}") for path, label in clips for k, y in enumerate(windows(path))]
    features, labels, ids = zip(*rows, strict=True)
    features = np.array(features, np.float32)
    return (f"real{number}.h5", write(f"real{number}.h5", features, labels, ids), features.shape), labels


def top_up(number, label, parents):
    shards = {
        shard: np.memmap(options.out / shard[0], np.float32, "r", *shard[1:]) for shard in dict(parents)
    }
    features = np.array([shards[shard][row] for shard, row in parents])
    u = np.random.default_rng(number).uniform(0.2, 25 / 26, (len(features), 1, MELS, 1))
    features += (10 * np.log10(u / (1 - u))).astype(np.float32)
    write(
        f"new{number}.h5", features, [label] * len(features), [f"{shard[0]}:{row}" for shard, row in parents]
    )


def in_parts(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def main():
    options.out.mkdir()
    classes = sorted(options.source.iterdir())
    clips = [(path, label) for label, folder in enumerate(classes) for path in sorted(folder.iterdir())]
    rows = round(SHARD_ROWS_AT_TEN_SECONDS * 10 / options.duration)
    files = max(1, min(rows, len(clips) // (4 * options.workers)))
    with multiprocessing.get_context("fork").Pool(options.workers) as pool:
        shards = pool.starmap(extract, enumerate(in_parts(clips, files)), chunksize=1)
        by_class = defaultdict(list)
        for shard, labels in shards:
            for row, label in enumerate(labels):
                by_class[label].append((shard, row))
        tasks = [
            (label, part)
            for label, real in by_class.items()
            for part in in_parts([real[k % len(real)] for k in range(options.target - len(real))], rows)
        ]
        pool.starmap(top_up, [(number, *task) for number, task in enumerate(tasks)], chunksize=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=list(LOG_MELS))
    parser.add_argument("decoder", choices=list(DECODERS))
    parser.add_argument("source", type=Path)
    parser.add_argument("-o", dest="out", type=Path, required=True)
    parser.add_argument("--target", type=int, required=True)
    parser.add_argument("--method", choices=["rayleigh"])
    parser.add_argument("--duration", type=float, default=10)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    np.empty(31 * 2**20, np.uint8)  # As in augkit: glibc then keeps freed memory for reuse.
    log_mel = LOG_MELS[options.library](N_FFT, HOP, MELS)
    log_mel(np.zeros((1, RATE), np.float32))  # Lazy imports happen once, before the fork.
    main()
