"""The benchmark's inputs, cut from real recordings. Each is made when first needed, and kept."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests.miniatures import SINS_COUNTS

#: By name: files, seconds, channels, sample rate, suffix, subtype.
SETS = {
    "sins": (4000, 10, 4, 16000, "wav", "PCM_16"),
    "medium": (300, 10, 4, 16000, "wav", "PCM_16"),
    "short": (12_000, 0.5, 1, 16000, "wav", "PCM_16"),
    "ten": (10, 10, 1, 16000, "wav", "PCM_16"),
    "wav44": (4000, 5, 1, 44100, "wav", "PCM_16"),
    "24-bit": (1000, 10, 2, 48000, "wav", "PCM_24"),
    "ogg": (1500, 10, 1, 32000, "ogg", "VORBIS"),
    "mp3": (1500, 10, 1, 44100, "mp3", "MPEG_LAYER_III"),
    "long-wav": (1, 10_800, 1, 44100, "wav", "PCM_16"),
    "long-flac": (1, 10_800, 1, 44100, "flac", "PCM_16"),
    "flac": (1500, 10, 1, 44100, "flac", "PCM_16"),
}


@dataclass
class Inputs:
    """`data` holds esc10/ and rooms/. `share` shrinks the large inputs, for a rehearsal."""

    data: Path
    scratch: Path
    share: float
    workers: int

    def scaled(self, count, least=1):
        return max(least, round(count * self.share))

    @cached_property
    def _tapes(self):
        clips = [
            soundfile.read(path, dtype="float32", always_2d=True)
            for path in sorted(self.data.glob("esc10/*/*"))[::8]
        ]
        return {44100: 0.7 * np.concatenate([soxr.resample(y[:, 0], rate, 44100) for y, rate in clips])}

    def sound(self, seconds, channels=1, rate=16000, seed=0):
        """(channels, samples) of ESC-10, over a noise floor so that no frame is digital silence."""
        if rate not in self._tapes:
            self._tapes[rate] = soxr.resample(self._tapes[44100], 44100, rate)
        tape, rng, length = self._tapes[rate], np.random.default_rng(seed), round(seconds * rate)
        parts = np.array(
            [tape[start : start + length] for start in rng.integers(len(tape) - length, size=channels)]
        )
        return parts + (rng.random(length, np.float32) - 0.5) / 2000

    def write(self, path, seconds, channels, rate, subtype, seed=0):
        """A file of `sound`, ten seconds at a time."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", rate, channels, subtype) as file:
            for start in np.arange(0, seconds, 10):
                file.write(self.sound(min(10, seconds - start), channels, rate, (seed, int(start))).T)
        return path

    def files(self, name):
        return self.scaled(SETS[name][0], least=min(10, SETS[name][0]))

    def target(self, name):
        """The paper's 4,800 rows a class, in proportion to the set's rows."""
        rows = self.files(name) * max(1, SETS[name][1] // 10)
        return max(2, round(4800 * rows / sum(SINS_COUNTS.values())))

    def job(self, name, out, method="rayleigh"):
        """What `augkit balance` and the script are both told."""
        options = {"--target": self.target(name), "--duration": min(10, SETS[name][1])}
        options |= {"--method": method, "-o": out, "--workers": self.workers}
        return [self.folder(name), *chain.from_iterable(options.items())]

    def folder(self, name):
        """Class folders in SINS's proportions."""
        files, (_, seconds, channels, rate, suffix, subtype) = self.files(name), SETS[name]
        seconds = self.scaled(seconds, 20) if files == 1 else seconds
        folder, draft = (
            self.scratch / f"{name}-{files}x{seconds}",
            self.scratch / f"{name}-{os.getpid()}.draft",
        )
        if not folder.exists():
            bounds = np.cumsum(list(SINS_COUNTS.values())) / sum(SINS_COUNTS.values())
            for index in range(files):
                label = list(SINS_COUNTS)[np.searchsorted(bounds, (index + 0.5) / files)]
                self.write(draft / label / f"{index}.{suffix}", seconds, channels, rate, subtype, index)
            draft.rename(folder)
        return folder
