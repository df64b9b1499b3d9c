"""FilterAugment (Nam et al. 2022)."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.band_gain import BandGain
from augkit.errors import UsageError
from augkit.kernels.filter_curve import filter_curves
from augkit.options import option

#: The authors' fewest and most pieces, and a piece's least width as a share of their 128 bands.
_PUBLISHED = {"linear": (3, 5, 6 / 128), "step": (2, 4, 4 / 128)}


@dataclass(frozen=True, kw_only=True)
class FilterAugment(BandGain):
    """A random equaliser: a gain curve of a few straight pieces over the bands."""

    name = "filteraugment"
    skips = True

    shape: str = option("linear", "Pieces slope from gain to gain, or are flat.", choices=tuple(_PUBLISHED))
    max_db: float = option(6.0, "Gains are uniform within plus or minus this.", least=0, most=100)
    min_pieces: int | None = option(None, "Fewest pieces. [default: 3, or 2 steps]", least=1, most=100)
    max_pieces: int | None = option(None, "Most pieces. [default: 5, or 4 steps]", least=1, most=100)
    min_width: float | None = option(
        None, "Least share of the bands in a piece. [default: 6/128, or 4/128 for steps]", least=0, most=1
    )

    def _pieces(self) -> tuple[int, int, float]:
        fewest, most, width = _PUBLISHED[self.shape]
        return (
            self.min_pieces or min(fewest, self.max_pieces or fewest),
            self.max_pieces or max(most, self.min_pieces or most),
            width if self.min_width is None else self.min_width,
        )

    def check(self) -> None:
        fewest, most, _ = self._pieces()
        if fewest > most:
            raise UsageError(f"{self.spell('min_pieces')} is {fewest}, but it must be at most {most}")

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        fewest, most, width = self._pieces()
        channels, bands = self.gain_shape(batch)
        gain_db = np.empty((len(batch.values), channels, bands), np.float32)
        filter_curves(
            uniform(channels, 2 * most + 1).reshape(-1, 2 * most + 1),
            fewest,
            most,
            max(round(width * bands), 1),
            self.max_db,
            self.shape == "step",
            gain_db.reshape(-1, bands),
        )
        return {"gain_db": gain_db}
