"""Measure the responses that `room` starts from: python -m benchmarks.microphones.responses DATA"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np

import augkit
from augkit.frontend.mel import band_centres

from .scenes import HALVES, SAMPLE_RATE, features_of, microphone_files, response, room_files

HZ = np.array(band_centres(40, 0, SAMPLE_RATE / 2))


def band_levels(path: Path) -> np.ndarray:
    """The response's energy in each default mel band, in dB."""
    features = features_of(np.pad(response(path), 1024)[None])[0, 0]
    return 10 * np.log10((10 ** (features / 10)).sum(axis=1))


def describe(name: str, differences_db: np.ndarray) -> None:
    """Print a row for (pairs, bands) differences, their overall level removed."""
    shapes = differences_db - differences_db.mean(axis=1, keepdims=True)
    spreads = [np.sqrt(np.mean(shapes[:, bands] ** 2)) for bands in (HZ > 0, HZ < 1000, HZ > 3000)]
    neighbours = np.mean(shapes[:, 1:] * shapes[:, :-1]) / spreads[0] ** 2
    print(f"| {name} | {' | '.join(f'{spread:.1f}' for spread in spreads)} | {neighbours:.2f} |")


def rt60_seconds(samples: np.ndarray) -> float:
    """From the slope of the energy that is left, between -5 and -25 dB."""
    left_db = 10 * np.log10(np.cumsum(samples[::-1] ** 2)[::-1] + 1e-30)
    decay = np.flatnonzero((left_db < -5) & (left_db > -25))
    return -60 / np.polyfit(decay / SAMPLE_RATE, left_db[decay], 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="tuning")
    options = parser.parse_args()
    rooms = {
        room: [pair[0] for pair in room_files(options.data, room)] for room in HALVES[options.half].rooms
    }

    def differences(paths: list[Path]) -> np.ndarray:
        return np.array([first - second for first, second in combinations(map(band_levels, paths), 2)])

    print(
        "| Difference between | Spread, dB | Under 1 kHz | Over 3 kHz | Correlation of neighbouring bands |"
    )
    print("| --- | --- | --- | --- | --- |")
    describe("two positions in a room", np.vstack([differences(paths) for paths in rooms.values()]))
    describe("two microphones", differences(microphone_files(options.data, options.half)))
    flat = np.zeros((10_000, 1, len(HZ), 1))
    for method in ("room:curve_db=0", "room:ripple_db=0", "room", "rayleigh", "filteraugment"):
        describe(f"a clip and its `{method}`", augkit.augment(flat, method, scale="db", rng=0)[:, 0, :, 0])
    for room, paths in rooms.items():
        print(f"\n{room}: RT60 {np.mean([rt60_seconds(response(path)) for path in paths]):.2f} s")


if __name__ == "__main__":
    main()
