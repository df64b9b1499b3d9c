"""Fits a sound back into its row, after waveform methods have changed its length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from augkit.audio.windows import pad
from augkit.augmentation.method import Batch, Layout, Sound
from augkit.events import cut_events, fit_events
from augkit.frontend.extractor import Extractor
from augkit.frontend.rows import RowSettings

#: A sound that fills this share of its window counts as having no padding.
_FULL = 0.95
_FADE_SECONDS = 0.005


class Window(NamedTuple):
    #: None keeps each sound's own length, and infinity whatever length the methods give it.
    samples: float | None = None
    #: The samples that padding by repetition fills, given a sound's length. None for zero padding.
    repeated: Callable[[int], int] | None = None

    def before(self, events: np.ndarray, sound: Sound) -> np.ndarray:
        """A row's events without those that its padding repeats."""
        return cut_events(events, 0, sound.samples.shape[1] / sound.sample_rate)

    def fit(self, sound: Sound, events: np.ndarray | None, parent: int) -> tuple[Sound, np.ndarray | None]:
        """The sound cut to the window, and its events. `parent` is the length that it had.

        Where the parent had no padding, a shorter child starts over to reach the same length. Padding would
        tell a model which rows are new, and so which classes are rare.
        """
        window, length = self.samples or parent, sound.samples.shape[1]
        wanted = int(min(max(length, parent) if parent >= _FULL * window else length, window))
        samples = sound.samples[:, :wanted] if length >= wanted else _looped(sound, wanted)
        if events is not None:
            rate = sound.sample_rate
            events = fit_events(events, length / rate, wanted / rate, length < wanted)
            if self.repeated:
                events = fit_events(events, wanted / rate, self.repeated(wanted) / rate, True)
        return sound._replace(samples=samples), events


def _looped(sound: Sound, wanted: int) -> np.ndarray:
    length = sound.samples.shape[1]
    looped = np.concatenate(
        [sound.samples] * (wanted // length) + [sound.samples[:, : wanted % length]], axis=1
    )
    if fade := min(round(_FADE_SECONDS * sound.sample_rate), length // 2):
        dip = np.abs(np.arange(-fade, fade, dtype=np.float32)) / fade
        for seam in range(length, wanted, length):
            looped[:, seam - fade : seam + fade] *= dip[: wanted - seam + fade]
    return looped


@dataclass(frozen=True)
class RowMaker:
    """Turns sounds into rows as a set stores them: a `Source.front_end`."""

    extractor: Extractor
    settings: RowSettings
    layout: Layout

    @property
    def samples(self) -> int:
        return self.settings.window_samples(self.extractor.settings.sample_rate)

    @property
    def window(self) -> Window:
        filled = partial(self.settings.filled, window_samples=self.samples)
        return Window(self.samples, None if self.settings.padding == "zero" else filled)

    @property
    def gives_audio(self) -> bool:
        return self.extractor.settings.features == "waveform"

    def __call__(self, sounds: Sequence[Sound]) -> Batch:
        size, valid = self.samples, np.empty(len(sounds), np.int64)
        values = np.empty((len(sounds), *self.extractor.shape(len(sounds[0].samples), size)), np.float32)
        for example, (samples, *_) in enumerate(sounds):
            self.extractor(pad(samples, size, self.settings.padding), values[example])
            valid[example] = self.extractor.valid_frames(self.settings.filled(samples.shape[1], size), size)
        return Batch(values, valid, self.layout)
