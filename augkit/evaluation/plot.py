"""A comparison's results as a picture."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from augkit.evaluation.tables import is_clear, title

_MOST_PANELS = 12
_BETTER, _WORSE, _UNCLEAR = "#0072b2", "#d55e00", "#6b6b6b"


def plot_results(results: Sequence[Mapping[str, Any]], against: str) -> Figure:
    """Each variant's difference in macro F1, with its interval: a panel for each of the first results."""
    whole_sets = sorted(range(len(results)), key=lambda index: results[index]["column"] is not None)
    shown = [results[index] for index in sorted(whole_sets[:_MOST_PANELS])]
    labels = [textwrap.fill(name, 36, max_lines=3) for name in shown[0]["variants"]]
    across = 2 if len(shown) == 4 else min(len(shown), 3)
    down = math.ceil(len(shown) / across)
    panel_height = 0.7 + sum(0.3 + 0.15 * label.count("\n") for label in labels)
    figure = Figure((2.5 + 3.6 * across, 0.4 + panel_height * down), dpi=130, layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for panel, result in zip(panels, shown, strict=False):
        _draw(panel, result)
        # Names are the user's text, and a dollar sign must not start a formula.
        panel.set_yticks(range(len(labels)), labels, parse_math=False)
        panel.set_ylim(len(labels) - 0.5, -0.5)
    for panel in panels[len(shown) :]:
        panel.set_visible(False)
    figure.supxlabel(
        textwrap.fill(f"Macro F1 points over {against}, with 95% intervals", 70), size=10, parse_math=False
    )
    return figure


def _draw(panel: Axes, result: Mapping[str, Any]) -> None:
    panel.axvline(0, color="black", linewidth=0.8)
    for row, scores in enumerate(result["variants"].values()):
        entry = scores["macro"]
        if entry["f1"] is None:
            continue
        colour = _UNCLEAR if not is_clear(entry) else _BETTER if entry["difference"] > 0 else _WORSE
        if entry["low"] is not None:
            panel.plot([entry["low"], entry["high"]], [row, row], color=colour, linewidth=2)
        panel.plot(entry["difference"], row, "o", color=colour)
        panel.text(
            1.02, row, f"{entry['f1']:.1f}", transform=panel.get_yaxis_transform(), va="center", size=9
        )
    panel.text(1.02, 1, "F1", transform=panel.transAxes, size=9, weight="bold")
    guess = max(own["macro"] or 0 for own in result["guesses"].values())
    panel.set_title(
        textwrap.fill(f"{title(result)}; guessing scores {guess:.1f}", 44), size=10, parse_math=False
    )
    panel.tick_params(left=False, labelsize=9)
    panel.grid(axis="x", alpha=0.3)
    panel.spines[["top", "right", "left"]].set_visible(False)
