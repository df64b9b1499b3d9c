"""Goes back to a parent's audio, for the methods that need the waveform."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from augkit.audio.load import load_audio
from augkit.audio.windows import pad
from augkit.augmentation.method import Sound, WaveformMethod
from augkit.build.recipe import Recipe
from augkit.errors import DataError
from augkit.events import EVENT, cut_events, fit_events
from augkit.store.table import RowTable

#: The mean gap allowed between stored levels and fresh ones, which seeking in a lossy file can change.
_SAME_AUDIO_DB = 0.5


class Child(NamedTuple):
    valid_frames: int
    seconds: float
    events: np.ndarray


class WaveformMaker:
    """Makes children of the rows of `table`. Those of one parent come in a run, so it is decoded once."""

    def __init__(self, steps: Sequence[WaveformMethod], recipe: Recipe, table: RowTable) -> None:
        self._steps, self._recipe, self._table = steps, recipe, table
        self._loaded = -1, np.empty(0)
        #: What each child drew, by the name of its data set.
        self.draws: list[dict[str, Any]] = []

    def make(self, parent: int, key: np.uint64, turn: int, out: np.ndarray) -> Child:
        """Put one child's features in `out`."""
        recipe, rng, draws = self._recipe, np.random.default_rng(key), dict[str, Any]()
        sound = Sound(self._samples(parent), recipe.features.sample_rate, recipe.spatial, int(turn))
        stored = self._table.events
        events = (
            cut_events(stored[parent], 0, self._table["duration"][parent]) if stored else np.empty(0, EVENT)
        )
        try:
            for number, step in enumerate(self._steps):
                drawn = step.draw(rng, sound)
                draws |= {f"draws/{number}/{name}": value for name, value in drawn.items()}
                samples = step.apply(sound, drawn)
                events = step.move_events(events, drawn, sound) if stored else events
                sound = sound._replace(samples=samples)
            self._features(sound.samples, out)
        except DataError as error:
            raise DataError(f"{step.name} on {self._table['id'][parent]}: {error}") from None
        self.draws.append(draws)
        length = min(sound.samples.shape[1], recipe.window_samples)
        seconds = length / sound.sample_rate
        if stored:
            events = fit_events(events, seconds, recipe.window_seconds, recipe.rows.padding == "repeat")
        return Child(recipe.valid_frames(length), seconds, events)

    def require_unchanged(self, parent: int, stored: np.ndarray) -> None:
        levels = self._recipe.channel_count
        fresh = self._features(self._samples(parent), None)
        if np.abs(fresh[:levels] - stored[:levels]).mean() > _SAME_AUDIO_DB:
            raise DataError(
                f"{self._recipe.root / self._table['path'][parent]} is no longer the audio that the set was "
                "made from; restore it, or start from the audio instead of the set"
            )

    def _features(self, samples: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        return self._recipe.extractor(
            pad(samples, self._recipe.window_samples, self._recipe.rows.padding), out
        )

    def _samples(self, parent: int) -> np.ndarray:
        if parent != self._loaded[0]:
            path, channel, start, seconds = (
                self._table[name][parent] for name in ("path", "channel", "start", "duration")
            )
            samples, _ = load_audio(
                self._recipe.root / path,
                sample_rate=self._recipe.features.sample_rate,
                channels=self._recipe.decoded_channels if channel < 0 else (int(channel),),
                start=float(start),
                end=float(start + seconds),
            )
            samples.flags.writeable = False
            self._loaded = parent, samples
        return self._loaded[1]
