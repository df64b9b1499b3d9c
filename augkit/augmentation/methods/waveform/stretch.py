"""A change of tempo."""

from dataclasses import dataclass

from augkit.augmentation.method import Draws
from augkit.augmentation.methods.waveform.tempo_and_pitch import TempoAndPitch
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Stretch(TempoAndPitch):
    """Change the tempo and keep the pitch."""

    name = "stretch"
    quantity = "rate"

    min_rate: float = option(0.9, "Slowest rate; 1 changes nothing.", least=0.1, most=10)
    max_rate: float = option(1.1, "Fastest rate.", least=0.1, most=10)

    def tempo(self, drawn: Draws) -> float:
        return float(drawn["rate"])
