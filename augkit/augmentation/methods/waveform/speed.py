"""Speed perturbation, by resampling."""

from dataclasses import dataclass

from augkit.augmentation.method import Draws
from augkit.augmentation.methods.waveform.stretch import Stretch


@dataclass(frozen=True, kw_only=True)
class Speed(Stretch):
    """Play the clip faster or slower, like a tape: tempo and pitch change together."""

    name = "speed"

    def pitch(self, drawn: Draws) -> float:
        return self.tempo(drawn)
