"""The base of waveform methods that draw one number between two options."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augkit.augmentation.method import Draws, Sound, WaveformMethod
from augkit.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class RangedMethod(WaveformMethod):
    """Draws `quantity` uniformly between the options `min_<quantity>` and `max_<quantity>`."""

    quantity: ClassVar[str]

    def _range(self) -> tuple[float, float]:
        return getattr(self, f"min_{self.quantity}"), getattr(self, f"max_{self.quantity}")

    def check(self) -> None:
        low, high = self._range()
        if low > high:
            raise UsageError(
                f"{self.spell(f'min_{self.quantity}')} is {low:g}, but it must be at most "
                f"max_{self.quantity}, which is {high:g}; set both"
            )

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        low, high = self._range()
        return {self.quantity: low + (high - low) * rng.random()}
