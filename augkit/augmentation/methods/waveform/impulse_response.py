"""Convolution with measured responses of rooms or microphones (Morocutti et al. 2023)."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from augkit import limits
from augkit.audio.load import load_audio
from augkit.augmentation.method import Draws, Sound
from augkit.augmentation.methods.waveform.convolution import convolve, partition
from augkit.augmentation.methods.waveform.sound_folder import FolderMethod
from augkit.errors import DataError, some
from augkit.kernels.waveform import energy
from augkit.options import option

#: The draw that stands for "each channel through its own channel of the response".
_EACH_ITS_OWN = -1


@dataclass(frozen=True, kw_only=True)
class ImpulseResponse(FolderMethod):
    """Play the clip through a measured room or microphone from a folder, keeping its level and timing."""

    name = "impulse-response"
    keeps = "directions"

    folder: str = option(help="A folder of impulse responses, or one file.")

    def check_sound(self, channels: int, spatial: str | None) -> None:
        most = limits.MAX_RESPONSE_SECONDS
        if long := [name for name, header in self.sounds.headers.items() if header.seconds > most]:
            raise DataError(
                f"{self.spell('folder')}: {some(long)} in {self.sounds.root} last over {most} s, which no "
                "impulse response does; move them out, or use background to mix recordings in"
            )

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        name = self.draw_file(rng)
        channels = self.sounds.headers[name].channels
        # Where channels carry direction, one filter for all leaves their relations as they were.
        paired = channels == len(sound.samples) > 1 and sound.spatial is None
        return {"file": name, "channel": _EACH_ITS_OWN if paired else int(rng.random() * channels)}

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        partitions, peaks = self.sounds.remember(_load, drawn["file"], sound.sample_rate)
        samples, channel = sound.samples, int(drawn["channel"])
        used = list(range(len(samples))) if channel == _EACH_ITS_OWN else [channel] * len(samples)
        # Taking off the time that sound needs to arrive keeps events where their labels are.
        delay = min(peaks[index] for index in used)
        child = np.empty(samples.shape, np.float32)
        for row, index in enumerate(used):
            convolve(samples[row], partitions[index], delay, child[row])
        if not (child_energy := energy(child)):  # A silent response must not erase a labelled sound.
            return samples.copy()
        child *= math.sqrt(energy(samples) / child_energy)
        return child


def _load(path: Path, sample_rate: int) -> tuple[np.ndarray, list[int]]:
    """The response's spectra, and where each channel peaks."""
    response = load_audio(path, sample_rate=sample_rate)[0]
    magnitudes = np.abs(response)
    # Any scale will do, as the level is restored. This one keeps sums far from float32's limits.
    return partition(response / (magnitudes.max() or 1)), magnitudes.argmax(axis=1).tolist()
