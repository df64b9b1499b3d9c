"""A change of tempo, by the Signalsmith Stretch library."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Sound
from augkit.augmentation.methods.waveform.speed import Speed
from augkit.errors import import_extra


def stretched(sound: Sound, rate: float = 1.0, semitones: float = 0.0) -> np.ndarray:
    """The sound at `rate` times the tempo and `semitones` higher, with no delay."""
    # Below half speed the library scatters phases at random. A fixed seed keeps that repeatable.
    stretcher = import_extra("python_stretch", "stretch").Signalsmith.Stretch(0)
    stretcher.preset(len(sound.samples), sound.sample_rate)
    stretcher.setTimeFactor(rate)
    stretcher.setTransposeSemitones(semitones)
    # The binding ignores strides and refuses read-only arrays, though it does not write.
    return stretcher.process(np.require(sound.samples, requirements=["C", "W"]))


@dataclass(frozen=True, kw_only=True)
class Stretch(Speed):
    """Change the tempo and keep the pitch."""

    name = "stretch"

    def check_sound(self, channels: int, spatial: str | None) -> None:
        import_extra("python_stretch", "stretch")

    def played_at(self, rate: float, sound: Sound) -> np.ndarray:
        return stretched(sound, rate=rate)
