"""Draws the spectra of the Rayleigh-ratio gain and of Gaussian gains beside a displaced microphone.

Run as: python -m benchmarks.microphones.gaussian DATA
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import augkit
from augkit.frontend.mel import band_centres

from .scenes import SAMPLE_RATE, features_of, hear, read, room_files
from .variants import MATCHED_GAUSSIAN

PERCENTILES = (10, 25, 50, 75, 90)
DRAWS = 100
METHODS = {
    "gaussian": "gaussian",
    "gaussian, matched": MATCHED_GAUSSIAN,
    "rayleigh": "rayleigh",
    "room": "room",
}


def mean_spectrum(features: np.ndarray) -> np.ndarray:
    """(clips, 1, mels, frames) -> (clips, mels), averaged in power."""
    return 10 * np.log10((10 ** (features[:, 0] / 10)).mean(axis=-1))


def draw_spectra(data: Path, path: Path) -> None:
    """A steady sound at one position, its augmented copies, and the same sound at another position."""
    sound = read(min(data.glob("esc10/*Chainsaw/*.ogg")))[None]
    positions = room_files(data, "lecture")
    rng = np.random.default_rng(0)
    known, displaced = (features_of(hear(sound, positions[index][:1], rng)) for index in (0, -1))
    hz = band_centres(known.shape[2], 0, SAMPLE_RATE / 2)

    figure = Figure(figsize=(12, 3.6), layout="constrained")
    panels = figure.subplots(1, len(METHODS), sharey=True)
    for axes, (title, method) in zip(panels, METHODS.items(), strict=True):
        children = augkit.augment(known.repeat(DRAWS, axis=0), method, scale="db", rng=0)
        lines = dict(
            zip(PERCENTILES, np.percentile(mean_spectrum(children), PERCENTILES, axis=0), strict=True)
        )
        for low, high in ((10, 90), (25, 75)):
            label = f"{low}th to {high}th percentile"
            axes.fill_between(hz, lines[low], lines[high], color="C0", alpha=low / 60, lw=0, label=label)
        axes.plot(hz, lines[50], color="C0", label=f"median of {DRAWS} copies")
        axes.plot(hz, mean_spectrum(known)[0], color="black", lw=1, label="known microphone")
        axes.plot(hz, mean_spectrum(displaced)[0], color="C1", label="displaced microphone")
        axes.set(title=title, xlabel="Hz", xscale="log")
    panels[0].set_ylabel("dB")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds esc10 and rooms")
    parser.add_argument("--figure", type=Path, default="rayleigh-vs-gaussian.png")
    options = parser.parse_args()
    draw_spectra(options.data, options.figure)


if __name__ == "__main__":
    main()
