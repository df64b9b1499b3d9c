"""What `speed`, `stretch` and `pitch` share: each multiplies the tempo, the pitch or both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augkit.audio.resample import resample
from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.ranged import RangedMethod
from augkit.augmentation.methods.waveform.vocoder import stretched


@dataclass(frozen=True, kw_only=True)
class TempoAndPitch(RangedMethod):
    """Neighbours in a policy are applied in one pass, which is quicker and colours the sound only once."""

    # The delays between an array's microphones change with the pitch, and they carry direction.
    keeps = "events"
    fuses = True

    def tempo(self, drawn: Draws) -> float:
        """How many times as fast the sound plays."""
        return 1.0

    def pitch(self, drawn: Draws) -> float:
        """What every frequency is multiplied by."""
        return 1.0

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        return self.apply_together([(self, drawn)], sound)

    @staticmethod
    def apply_together(steps: Sequence[tuple[TempoAndPitch, Draws]], sound: Sound) -> np.ndarray:
        tempo = math.prod(method.tempo(drawn) for method, drawn in steps)
        pitch = math.prod(method.pitch(drawn) for method, drawn in steps)
        samples, rate = sound.samples, sound.sample_rate
        length = max(1, round(samples.shape[1] / tempo))
        if pitch != tempo:
            samples = stretched(samples, rate, pitch / tempo, math.ceil(length * pitch))
        if pitch != 1:
            samples = resample(samples, rate * pitch, rate)[:, :length]
        return samples.copy() if samples is sound.samples else np.ascontiguousarray(samples)

    def move_events(self, events: np.ndarray, drawn: Draws, sound: Sound) -> np.ndarray:
        moved = events.copy()
        moved["onset"] /= self.tempo(drawn)
        moved["offset"] /= self.tempo(drawn)
        return moved
