"""Draws parents beside their children."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from augkit.augmentation.method import Layout
from augkit.augmentation.render import Record
from augkit.frontend.settings import FLOOR_DB
from augkit.report.figures import FONT_POINTS, Plot, mark_hz, verbatim

#: The widest range of levels that colours tell apart. Anything quieter takes the darkest colour.
_RANGE_DB = 80
#: Inches: a panel, the margins round it, and a colour bar with its labels.
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _BELOW, _TITLE, _BAR = 2.75, 1.45, 0.55, 0.1, 0.42, 0.38, 0.62
_LINE_POINTS = 9


class Panel(NamedTuple):
    """One picture."""

    #: (bands, frames) in dB.
    values: np.ndarray
    #: What it is, and which row or which draws.
    title: str
    detail: str
    #: The ends of its colour scale.
    limits: tuple[float, float]
    #: Whether the values are a difference of levels.
    change: bool = False
    #: The audio of the channel that is shown, where the set stores it.
    samples: np.ndarray | None = None


class Member(NamedTuple):
    """A parent or a child."""

    #: (level planes, bands, frames) in dB.
    levels: np.ndarray
    title: str
    detail: str = ""
    samples: np.ndarray | None = None


def family_panels(families: Sequence[Sequence[Member]]) -> list[list[Panel]]:
    """A row of panels for each family, all on one colour scale.

    A family is its parents and then its child. Where a child has one parent, their difference follows.
    """
    planes = [_telling_plane(family) for family in families]
    pictures = [
        [member.levels[plane].copy() for member in family]
        for family, plane in zip(families, planes, strict=True)
    ]
    limits = _level_limits([values for row in pictures for values in row])
    most = _change_limit([row for row in pictures if len(row) == 2])
    rows = []
    for family, plane, values in zip(families, planes, pictures, strict=True):
        channel = f", channel {plane}" * (len(family[0].levels) > 1)
        row = [
            Panel(
                own,
                member.title + channel,
                member.detail,
                limits,
                False,
                None if member.samples is None else member.samples[plane],
            )
            for member, own in zip(family, values, strict=True)
        ]
        if len(row) == 2:
            row.append(Panel(values[1] - values[0], "Change", "child minus parent", (-most, most), True))
        rows.append(row)
    return rows


def spell_record(record: Record, steps: Sequence[str], fixed: bool) -> str:
    """The steps that ran on a record's first example, and the single values that they drew.

    A lone step of a `fixed` policy needs no name. Seeds tell nothing, so they are left out.
    """
    texts = []
    for step in np.flatnonzero(record.ran[0]).tolist():
        values = {name: np.asarray(value) for name, value in record.drawn(step, 0).items() if name != "seed"}
        drawn = ", ".join(
            f"{name}={value.item():.3g}" if value.dtype.kind == "f" else f"{name}={value.item()!s:.60}"
            for name, value in values.items()
            if value.size == 1
        )
        if fixed and len(steps) == 1:
            return drawn
        texts.append(f"{steps[step]} ({drawn})" if drawn else steps[step])
    return "ran " + (", ".join(texts) or "no step")


def draw_panels(rows: Sequence[Sequence[Panel]], layout: Layout, titles: bool = True) -> Plot:
    """A grid of panels, with a colour bar after each run of them that shares a scale.

    Places are set in inches, as matplotlib's layout engines take longer than all the drawing.
    """
    lines = max(len(_detail_lines(panel)) for row in rows for panel in row)
    above = _TITLE + max(lines - 1, 0) * _LINE_POINTS / 72 if titles else 0.08
    columns, row_height = max(map(len, rows)), above + _HEIGHT + _BELOW
    ends = [[a.limits != b.limits or a.change != b.change for a, b in pairwise(row)] + [True] for row in rows]
    barred = [any(own[column] for own in ends if column < len(own)) for column in range(columns)]
    lefts = np.cumsum([0, *(_LEFT + _WIDTH + _RIGHT + _BAR * bar for bar in barred)])
    size = np.array([lefts[-1], len(rows) * row_height])
    figure = Plot(figsize=tuple(size))
    figure.set_layout_engine("none")

    def place(left: float, bottom: float, width: float) -> Axes:
        return figure.add_axes(tuple(np.array([left, bottom, width, _HEIGHT]) / np.tile(size, 2)))

    for number, row in enumerate(rows):
        bottom = size[1] - (number + 1) * row_height + _BELOW
        for panel, left, last in zip(row, lefts + _LEFT, ends[number], strict=False):
            axes = place(left, bottom, _WIDTH)
            image = _draw(axes, panel, layout)
            if titles:
                _entitle(axes, panel)
            if last:
                bar = figure.colorbar(
                    image, place(left + _WIDTH + 0.06, bottom, 0.08), ticks=MaxNLocator(5, steps=[1, 2, 5])
                )
                bar.ax.tick_params(labelsize=FONT_POINTS, length=2, pad=2)
                bar.ax.yaxis.set_major_formatter("{x:zg} dB")
                bar.ax.spines[:].set_linewidth(0.4)
    return figure


def _draw(axes: Axes, panel: Panel, layout: Layout) -> AxesImage:
    (bands, frames), step = panel.values.shape, layout.frame_seconds or 1
    image = axes.imshow(
        panel.values,
        "RdBu_r" if panel.change else "magma",
        vmin=panel.limits[0],
        vmax=panel.limits[1],
        origin="lower",
        aspect="auto",
        interpolation="nearest" if max(bands * 2, frames) < 600 else "hanning",
        interpolation_stage="data",
        extent=(-step / 2, (frames - 0.5) * step, -0.5, bands - 0.5),
    )
    mark_hz(axes.yaxis, layout.band_hz or (), 5)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    axes.set_xlabel("Time (s)", fontsize=FONT_POINTS, labelpad=2)
    axes.yaxis.labelpad = 2
    axes.tick_params(labelsize=FONT_POINTS, length=2, pad=2)
    axes.spines[:].set_linewidth(0.4)
    axes.grid(False)
    return image


def _entitle(axes: Axes, panel: Panel) -> None:
    title, keywords = verbatim(panel.title, 38)
    lines = _detail_lines(panel)
    pad = 5 + _LINE_POINTS * len(lines) if lines else 4
    axes.set_title(title, loc="left", y=1, pad=pad, fontsize=FONT_POINTS + 1.5, **keywords)
    keywords = verbatim(panel.detail, 1000)[1] | {"fontsize": FONT_POINTS - 0.5, "alpha": 0.65}
    axes.text(0, 1.035, "\n".join(lines), transform=axes.transAxes, **keywords)


def _detail_lines(panel: Panel) -> list[str]:
    return textwrap.wrap(verbatim(panel.detail, 1000)[0], 54, max_lines=4, placeholder=" …")


def _telling_plane(family: Sequence[Member]) -> int:
    """The first channel, unless it is silent or stays as it was while another does not."""
    first, last = family[0].levels, family[-1].levels
    changed = np.abs(last - first).max(axis=(1, 2)) > 0.1
    return int(np.argmax(changed * 2 + (first.max(axis=(1, 2)) > FLOOR_DB)))


def _level_limits(pictures: Sequence[np.ndarray]) -> tuple[float, float]:
    heard = [own for values in pictures if (own := values[values > FLOOR_DB]).size] or [np.array([FLOOR_DB])]
    ends = np.array([np.percentile(values, (1, 99.8)) for values in heard])
    low, high = ends.min(), ends.max()
    low = 5 * np.floor(max(low, high - _RANGE_DB) / 5)
    return float(low), float(max(5 * np.ceil(high / 5), low + 10))


def _change_limit(pairs: Sequence[Sequence[np.ndarray]]) -> float:
    most = 0.0
    for parent, child in pairs:
        # Moved padding differs by a hundred decibels, and must not set the scale.
        sizes = np.abs(child - parent)[(child != parent) & (np.minimum(parent, child) > FLOOR_DB)]
        most = max(most, float(np.percentile(sizes, 98)) if sizes.size else 0)
    return 5 * float(np.clip(np.ceil(most / 5), 1, 6))
