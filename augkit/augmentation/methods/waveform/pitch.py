"""A change of pitch, by the Signalsmith Stretch library."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.ranged import RangedMethod
from augkit.augmentation.methods.waveform.stretch import stretched
from augkit.errors import import_extra
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Pitch(RangedMethod):
    """Change the pitch and keep the tempo."""

    name = "pitch"
    keeps = "events"
    quantity = "semitones"

    min_semitones: float = option(-2.0, "Lowest shift.", least=-24, most=24)
    max_semitones: float = option(2.0, "Highest shift.", least=-24, most=24)

    def check_sound(self, channels: int, spatial: str | None) -> None:
        import_extra("python_stretch", "stretch")

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        return stretched(sound, semitones=float(drawn["semitones"]))
