"""The tasks, and each run's lopsided training clips and held-out clips."""

import csv
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

import augkit

SAMPLE_RATE = 16_000
FOLDS = 3
#: Each task's window in seconds. `auto` was tuned on the first set alone.
TUNING = {"fsdd": 1.0, "esc10": 1.5, "emotions": 1.5, "drones": 1.0, "notes": 1.0}
REPORT = {"commands": 1.0, "household": 1.5, "lungs": 1.5, "meows": 1.5}
SECONDS = TUNING | REPORT


class Clips(NamedTuple):
    #: (clips, samples), padded with zeros after each clip's length.
    samples: np.ndarray
    lengths: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> Clips:
        return Clips(*(column[rows] for column in self))


def features_of(samples: np.ndarray) -> np.ndarray:
    """(clips, samples) -> (clips, 1, mels, frames) at augkit's default settings."""
    return augkit.log_mel(samples[:, None], sample_rate=SAMPLE_RATE)


@cache
def read_task(data: Path, task: str, cache_folder: Path) -> Clips:
    """The loudest window of every clip. Decoding is slow, so the result is kept in `cache_folder`."""
    saved = cache_folder / f"{task}.npz"
    if not saved.exists():
        window = round(SECONDS[task] * SAMPLE_RATE)
        sounds, labels, groups = zip(*(_notes() if task == "notes" else _recordings(data, task)), strict=True)
        sounds = [_loudest(sound, window) for sound in sounds]
        cache_folder.mkdir(parents=True, exist_ok=True)
        draft = saved.with_name(f"{task}.{os.getpid()}.npz")  # Other workers may be reading.
        np.savez(
            draft,
            np.array([np.pad(sound, (0, window - len(sound))) for sound in sounds], np.float32),
            np.array([len(sound) for sound in sounds]),
            *(np.unique(names, return_inverse=True)[1] for names in (labels, groups)),
        )
        draft.replace(saved)
    with np.load(saved) as arrays:
        return Clips(*arrays.values())


def held_out_fold(task: str, run: int) -> int:
    return run % FOLDS


def split(clips: Clips, run: int, largest: int = 80, skew: float = 8) -> tuple[Clips, Clips]:
    """Training and held-out clips. Runs take turns to hold out a third of the groups, and each draws
    its own rare classes."""
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    rest, held_out = list(folds.split(clips.labels, clips.labels, clips.groups))[run % FOLDS]
    rng = np.random.default_rng(run)
    kept = []
    for label, share in enumerate(rng.permutation(np.geomspace(1, 1 / skew, clips.labels.max() + 1))):
        rows = rng.permutation(rest[clips.labels[rest] == label])[:largest]
        kept.extend(rows[: max(round(len(rows) * share), 3)])
    return clips.take(np.array(kept)), clips.take(held_out)


def _recordings(data: Path, task: str):
    if task == "fsdd":
        listed = [(path, *path.stem.split("_")[:2]) for path in sorted(data.glob("fsdd/recordings/*.wav"))]
    elif task == "esc10":
        listed = [
            (path, path.parent.name, path.stem.split("-")[1]) for path in sorted(data.glob("esc10/*/*.ogg"))
        ]
    else:
        folder = data / "tasks" / task
        rows = csv.DictReader((folder / "labels.csv").read_text().splitlines())
        listed = [(folder / row["path"], row["label"], row["group"]) for row in rows]
    for path, label, group in listed:
        yield augkit.load_audio(path, sample_rate=SAMPLE_RATE, channels="mean")[0].reshape(-1), label, group


def _notes():
    """Eight notes a semitone apart, on 30 made-up instruments in noise. The label is the pitch."""
    rng = np.random.default_rng(0)
    seconds = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    harmonics = np.arange(1, 9)[:, None]
    for instrument in range(30):
        timbre = harmonics ** -rng.uniform(0.5, 2.5) * 10 ** (rng.normal(0, 8, harmonics.shape) / 20)
        decay, vibrato = rng.uniform(1, 8), rng.uniform(0, 0.3)
        for note in np.repeat(np.arange(8), 4):
            since = np.maximum(seconds - rng.uniform(0, 0.4), 0)
            semitones = note + rng.normal(0, 0.12) + vibrato * np.sin(2 * np.pi * 6 * since)
            turns = np.cumsum(262 * 2 ** (semitones / 12)) / SAMPLE_RATE
            sound = (timbre * np.sin(2 * np.pi * harmonics * turns)).sum(axis=0)
            sound *= np.minimum(since / 0.02, 1) * np.exp(-decay * since) / np.abs(sound).max()
            sound += rng.normal(0, 10 ** rng.uniform(-2.5, -0.7), len(sound))
            yield sound * 10 ** rng.uniform(-1.5, -0.5), note, instrument


def _loudest(sound: np.ndarray, window: int) -> np.ndarray:
    if len(sound) <= window:
        return sound
    energy = np.cumsum(np.square(sound, dtype=np.float64))
    start = np.argmax(energy[window:] - energy[:-window])
    return sound[start : start + window]
