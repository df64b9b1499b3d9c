"""One run's data: lopsided training clips heard at two positions, and test clips heard in four ways."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

import augkit

from ..accuracy.tasks import SAMPLE_RATE, features_of

CLASSES = 10
SECONDS = {"esc10": 5, "fsdd": 1}
RAREST_SHARE = 1 / 8
KNOWN_POSITIONS = 2
UNSEEN = ("positions", "rooms", "microphones")


class Half(NamedTuple):
    """The two halves share no room, no microphone and no scored clip."""

    rooms: tuple[str, str]
    microphones: slice
    esc10_test_folds: tuple[int, ...]
    fsdd_takes: range


HALVES = {
    "tuning": Half(("booth", "office"), slice(0, None, 2), (1, 2), range(25)),
    "report": Half(("lecture", "meeting"), slice(1, None, 2), (3, 4, 5), range(25, 50)),
}


class Clips(NamedTuple):
    samples: np.ndarray
    labels: np.ndarray
    folds: np.ndarray


class Scene(NamedTuple):
    #: The training clips as the known microphones hear them.
    features: np.ndarray
    labels: np.ndarray
    #: The same held-out clips at the known positions, and under each of `UNSEEN`.
    tests: dict[str, np.ndarray]
    test_labels: np.ndarray


def read(path: Path) -> np.ndarray:
    return augkit.load_audio(path, sample_rate=SAMPLE_RATE, channels="mean")[0].reshape(-1)


@cache
def response(path: Path) -> np.ndarray:
    """An impulse response with unit energy."""
    samples = read(path)
    return samples / np.linalg.norm(samples)


def microphone_files(data: Path, half: str) -> list[Path]:
    return sorted(data.glob("microphones/*.wav"))[HALVES[half].microphones]


def room_files(data: Path, room: str) -> list[list[Path]]:
    """For each position in a room, the responses of its two microphones."""
    paths = sorted(data.glob(f"rooms/{room}/position*.wav"))
    return [paths[first : first + 2] for first in range(0, len(paths), 2)]


def read_clips(data: Path, sounds: str, half: str) -> Clips:
    """Every clip that a half uses, cut or padded to one length."""
    if sounds == "esc10":
        paths = sorted(data.glob("esc10/*/*.ogg"))
        labels = [int(path.parent.name[:3]) - 1 for path in paths]
        folds = [int(path.name[0]) for path in paths]
    else:
        takes = {path: int(path.stem.split("_")[2]) for path in sorted(data.glob("fsdd/recordings/*.wav"))}
        paths = [path for path, take in takes.items() if take in HALVES[half].fsdd_takes]
        labels = [int(path.name[0]) for path in paths]
        folds = [takes[path] % 5 + 1 for path in paths]
    samples = np.zeros((len(paths), SECONDS[sounds] * SAMPLE_RATE), np.float32)
    for row, path in zip(samples, paths, strict=True):
        clip = read(path)[: len(row)]
        row[: len(clip)] = clip
    return Clips(samples, np.array(labels), np.array(folds))


def hear(samples: np.ndarray, responses: list[Path], rng: np.random.Generator) -> np.ndarray:
    """Each clip through one of the responses."""
    heard = np.empty_like(samples)
    choices = rng.integers(len(responses), size=len(samples))
    for choice in np.unique(choices):
        clips = choices == choice
        convolved = fftconvolve(samples[clips], response(responses[choice])[None], axes=1)
        heard[clips] = convolved[:, : samples.shape[1]]
    return heard


def held_out_fold(sounds: str, half: str, run: int) -> int:
    folds = HALVES[half].esc10_test_folds if sounds == "esc10" else (1, 2, 3, 4, 5)
    return folds[run // 2 % len(folds)]


def build_scene(data: Path, clips: Clips, sounds: str, half: str, run: int) -> Scene:
    """Runs take turns over folds and training rooms, and draw the positions and the rare classes."""
    rng = np.random.default_rng([run, list(HALVES).index(half), list(SECONDS).index(sounds)])
    held_out = clips.folds == held_out_fold(sounds, half, run)

    kept = []
    for label, share in enumerate(rng.permutation(np.geomspace(1, RAREST_SHARE, CLASSES))):
        rows = rng.permutation(np.flatnonzero((clips.labels == label) & ~held_out))
        kept.extend(rows[: round(len(rows) * share)])

    home, away = (room_files(data, room) for room in np.roll(HALVES[half].rooms, run))
    home = [home[position] for position in rng.permutation(len(home))]
    known, moved, elsewhere = (
        [path for position in positions for path in position]
        for positions in (home[:KNOWN_POSITIONS], home[KNOWN_POSITIONS:], away)
    )
    samples = hear(clips.samples[kept], known, rng)
    dry = clips.samples[held_out]
    at_home = hear(dry, known, rng)
    tests = {
        "known": at_home,
        "positions": hear(dry, moved, rng),
        "rooms": hear(dry, elsewhere, rng),
        "microphones": hear(at_home, microphone_files(data, half), rng),
    }
    return Scene(
        features_of(samples),
        clips.labels[kept],
        {condition: features_of(heard) for condition, heard in tests.items()},
        clips.labels[held_out],
    )
