"""A change of pitch."""

from dataclasses import dataclass

from augkit.augmentation.method import Draws
from augkit.augmentation.methods.waveform.tempo_and_pitch import TempoAndPitch
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Pitch(TempoAndPitch):
    """Change the pitch and keep the tempo."""

    name = "pitch"
    quantity = "semitones"

    min_semitones: float = option(-2.0, "Lowest shift.", least=-24, most=24)
    max_semitones: float = option(2.0, "Highest shift.", least=-24, most=24)

    def pitch(self, drawn: Draws) -> float:
        return 2 ** (float(drawn["semitones"]) / 12)
