"""Recorded noise."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from augkit.audio.load import load_audio
from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.additive import AdditiveMethod
from augkit.augmentation.methods.waveform.sound_folder import FolderMethod
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Background(FolderMethod, AdditiveMethod):
    """Add a random stretch of a recording from a folder, at a drawn signal-to-noise ratio."""

    name = "background"

    folder: str = option(help="A folder of noise recordings, or one file.")
    min_snr_db: float = option(3.0, "Lowest signal-to-noise ratio.", least=-100, most=200)
    max_snr_db: float = option(30.0, "Highest signal-to-noise ratio.", least=-100, most=200)

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        name = self.draw_file(rng)
        available, needed = self._length(name, sound), sound.samples.shape[1]
        # A file shorter than the clip is looped anyway, so it may start anywhere.
        starts = available - needed + 1 if available > needed else available
        return {**super().draw(rng, sound), "file": name, "start_sample": int(rng.random() * starts)}

    def noise(self, sound: Sound, drawn: Draws) -> np.ndarray:
        name, start, rate = drawn["file"], int(drawn["start_sample"]), sound.sample_rate
        channels, needed = sound.samples.shape
        picked = "keep" if self.sounds.headers[name].channels == channels else "mean"
        if self.sounds.fits_in_memory(rate) or self._length(name, sound) <= needed:
            noise = self.sounds.remember(_load, name, rate, picked)
            start %= noise.shape[1]
        else:
            noise = _load(self.sounds.root / name, rate, picked, start / rate, (start + needed) / rate)
            start = 0
        if start + needed > noise.shape[1]:
            noise = np.tile(noise, (start + needed) // noise.shape[1] + 1)
        return noise[:, start : start + needed]

    def _length(self, name: str, sound: Sound) -> int:
        return max(1, round(self.sounds.headers[name].seconds * sound.sample_rate))


def _load(path: Path, rate: int, channels: str, start: float = 0.0, end: float | None = None) -> np.ndarray:
    return load_audio(path, sample_rate=rate, channels=channels, start=start, end=end)[0]
