"""Percentile spectra of new rows against the real rows that they were made from."""

import os
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from augkit.augmentation.method import Layout
from augkit.frontend.settings import FLOOR_DB
from augkit.report.figures import FONT_POINTS, NEW_COLOUR, REAL_COLOUR, Plot, mark_hz, verbatim
from augkit.report.sample import Sample
from augkit.store.table import ORIGINAL

PERCENTILES = (10, 25, 50, 75, 90)
#: Percentiles are taken over about this many values, in evenly spaced frames.
_VALUES = 2**21


class Spectra(NamedTuple):
    """What a method did to a sample of its rows."""

    method: str
    rows: int
    #: (percentiles, bands) in dB over the frames that are not silent, or None if there are none.
    real: np.ndarray | None
    new: np.ndarray | None
    #: Of the children whose parent is not silent, those that equal it and those that are silent.
    unchanged: int
    silenced: int

    @property
    def shift_db(self) -> float | None:
        """How far the median spectrum moved, on average over the bands."""
        middle = PERCENTILES.index(50)
        return (
            None if self.real is None or self.new is None else float(np.mean((self.new - self.real)[middle]))
        )


def plot_spectra(path: str | os.PathLike, *, split: str | None = None) -> Plot:
    """Draw five percentiles of each band's level, for each method's rows and for their parents.

    Padding and digital silence are left out. Parents stand for the real rows so that both sides hold the
    same classes. `split` is the first training split by default. Returns a `matplotlib.figure.Figure`.
    """
    sample = Sample(path, split)
    return draw_spectra([measure_spectra(sample, method) for method in sample.families], sample.layout)


def measure_spectra(sample: Sample, method: str) -> Spectra:
    families, real, new, unchanged, silenced = sample.families[method], [], [], 0, 0
    for parent, *others in families:
        real.append(_frames(sample.levels(parent), _VALUES // len(families)))
        if others:
            child = others[-1]
            new.append(_frames(sample.levels(child), _VALUES // len(families)))
            unchanged += not parent.silent and child.row_hash == parent.row_hash
            silenced += not parent.silent and child.silent
    curves = _percentiles(real), _percentiles(new)
    return Spectra(sample.title(method), len(families), *curves, unchanged, silenced)


def draw_spectra(measured: list[Spectra], layout: Layout, titles: bool = True) -> Plot:
    columns = min(len(measured), 2)
    rows = -(-len(measured) // columns)
    figure = Plot(figsize=(4.7 * columns, (2.8 + 0.25 * titles) * rows), layout="constrained")
    for number, spectra in enumerate(measured, 1):
        axes = figure.add_subplot(rows, columns, number, sharey=figure.axes[0] if figure.axes else None)
        _draw(axes, spectra, layout)
        if titles:
            title, keywords = verbatim(spectra.method, 44)
            axes.set_title(title, loc="left", fontsize=FONT_POINTS + 1.5, **keywords)
    return figure


def _draw(axes: Axes, spectra: Spectra, layout: Layout) -> None:
    names = "real" if spectra.method == ORIGINAL else "real (parents)", "new"
    for curves, colour, name in zip(
        (spectra.real, spectra.new), (REAL_COLOUR, NEW_COLOUR), names, strict=True
    ):
        if curves is not None:
            for percentile, curve in zip(PERCENTILES, curves, strict=True):
                median = percentile == 50
                axes.plot(
                    curve,
                    color=colour,
                    linewidth=1.7 if median else 0.8,
                    linestyle="--" if name == "new" else "-",
                    label=name if median else f"_{name} {percentile}",
                )
    if spectra.real is not None:
        axes.fill_between(
            range(spectra.real.shape[1]), *spectra.real[[1, 3]], color=REAL_COLOUR, alpha=0.08, lw=0
        )
        ends = axes.secondary_yaxis("right")
        ends.set_yticks(*_apart(spectra.real), fontsize=FONT_POINTS - 1)
        ends.tick_params(length=0, pad=2)
        ends.spines[:].set_visible(False)
        axes.legend(loc="upper right", ncols=2, fontsize=FONT_POINTS, frameon=False, borderaxespad=0)
    mark_hz(axes.xaxis, layout.band_hz or (), 7)
    axes.set_ylabel("Level (dB)", fontsize=FONT_POINTS)
    axes.margins(x=0, y=0.1)
    axes.tick_params(labelsize=FONT_POINTS, length=2, pad=2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_linewidth(0.4)


def _apart(curves: np.ndarray) -> tuple[list[float], list[str]]:
    """The right ends and names of the curves, without those whose names would overlap."""
    kept: dict[float, str] = {}
    for number in (2, 0, 4, 1, 3):
        if all(abs(curves[number, -1] - level) > np.ptp(curves) / 16 for level in kept):
            kept[curves[number, -1]] = f"{PERCENTILES[number]}%"
    return list(kept), list(kept.values())


def _frames(levels: np.ndarray, most_values: int) -> np.ndarray:
    """(bands, frames) from all channels. All rows take the same step, so that frames weigh alike."""
    step = -(-levels.size // most_values)
    frames = np.concatenate(levels[..., ::step], axis=1)
    return frames[:, frames.max(axis=0) > FLOOR_DB]


def _percentiles(parts: list[np.ndarray]) -> np.ndarray | None:
    if not any(part.size for part in parts):
        return None
    return np.percentile(np.concatenate(parts, axis=1), PERCENTILES, axis=1)
