"""What all plots share. None uses pyplot, so a program's backend and open figures stay its own."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ticker import MaxNLocator
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from augkit.store.output import MARK

#: Blue and orange stay apart under every common kind of colour blindness.
REAL_COLOUR, NEW_COLOUR = "#2667a8", "#e07b1f"
FONT_POINTS = 8

_FONT = "DejaVu Sans"
_ROUND_HZ = [first * 10**power for power in range(7) for first in (1, 2, 4)]


class Plot(Figure):
    """A matplotlib figure that a notebook shows, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> bytes:
        return png_of(self, dpi=110)


def png_of(figure: Figure, dpi: float, colours: int = 256) -> bytes:
    pixels = io.BytesIO()
    figure.savefig(pixels, format="tiff", dpi=dpi, transparent=False)
    return with_palette(Image.open(pixels), colours)


def with_palette(image: Image.Image, colours: int) -> bytes:
    """A PNG of few colours, which is far smaller than one in full colour."""
    png, info = io.BytesIO(), PngInfo()
    info.add_text("Software", MARK)
    image.convert("RGB").quantize(colours, Image.Quantize.MAXCOVERAGE).save(png, "png", pnginfo=info)
    return png.getvalue()


def verbatim(text: str, most_characters: int) -> tuple[str, dict[str, Any]]:
    """A user's text for matplotlib, with the keywords that keep it from being read as a formula.

    A long text loses its middle, and a character that no installed font has is written as its escape.
    """
    spelt = "".join(c if _font_with(c) else c.encode("unicode_escape").decode() for c in text)
    if len(spelt) > most_characters:
        head = (most_characters - 1) // 2
        spelt = spelt[:head] + "…" + spelt[head + 1 - most_characters :]
    fonts = list(dict.fromkeys([_FONT, *map(_font_with, spelt)]))
    return spelt, {"fontfamily": fonts, "parse_math": False, "usetex": False}


@cache
def _font_with(character: str) -> str | None:
    if not character.isprintable():
        return None
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    for name in (_FONT, *sorted(name for name in regular if not name.startswith("Last Resort"))):
        file = fontManager.findfont(FontProperties(family=[name], style="normal", weight=400))
        if get_font(file).get_char_index(ord(character)):
            return name
    return None


def mark_hz(axis: Axis, band_hz: Sequence[float], most_ticks: int) -> None:
    """Label an axis that counts bands with round frequencies."""
    bands, inside = np.arange(len(band_hz)), [hz for hz in _ROUND_HZ if band_hz[0] <= hz <= band_hz[-1]]
    if len(inside) < 3 or np.allclose(np.diff(band_hz, 2), 0):
        steps = MaxNLocator(most_ticks - 1, steps=[1, 2, 5]).tick_values(band_hz[0], band_hz[-1])
        inside = [hz for hz in steps if band_hz[0] <= hz <= band_hz[-1]] or [round(band_hz[0])]
    ticks: dict[float, str] = {}
    for hz in reversed(inside):
        band = float(np.interp(hz, band_hz, bands))
        if not ticks or min(ticks) - band >= len(bands) / (1.5 * most_ticks):
            ticks[band] = f"{hz / 1000:g}k" if hz >= 1000 else f"{hz:g}"
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.set_label_text("Frequency (Hz)", fontsize=FONT_POINTS)
