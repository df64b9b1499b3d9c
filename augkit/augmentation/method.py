"""What a method is: frozen settings, a `draw` that returns small values, and a pure `apply`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from augkit.frontend.settings import FLOOR_DB
from augkit.options import Options

Scale = Literal["db", "power", "magnitude"]
EXPONENTS = {"db": 0.0, "magnitude": 1.0, "power": 2.0}

#: Drawn values by name. They are stored with each row, so keep them small, and of one shape for all rows.
Draws = Mapping[str, Any]

#: `uniform(*shape)` gives float64 values in [0, 1), shaped (examples, *shape). Each call gives new ones.
Uniform = Callable[..., np.ndarray]


class Layout(NamedTuple):
    """What the values and axes of a batch mean."""

    scale: Scale
    #: The leading planes hold levels; any after them hold phase or direction. None: all hold levels.
    level_planes: int | None = None
    #: Each band's centre in Hz, and the seconds from one frame to the next. None where they are unknown.
    band_hz: tuple[float, ...] | None = None
    frame_seconds: float | None = None
    #: Whether the other planes hold GCC-PHAT, whose rows are lags rather than bands.
    lags: bool = False

    @property
    def exponent(self) -> float:
        """The power of magnitude that the values are: 1 or 2 on a linear scale, 0 in dB."""
        return EXPONENTS[self.scale]

    @property
    def floor(self) -> float:
        """The value of padding and digital silence in a plane of levels. In other planes it is zero."""
        return FLOOR_DB if self.scale == "db" else 0.0


class Batch(NamedTuple):
    """Spectrograms on their way through a method."""

    #: (examples, planes, bands, frames), C-contiguous float32 or float64.
    values: np.ndarray
    #: (examples,) int64: the frames before the padding.
    valid: np.ndarray
    layout: Layout
    #: One partner for each example, if the method takes them.
    partner: Batch | None = None
    #: (examples,) bool, for a method that `skips`: the examples to change. None means all.
    chosen: np.ndarray | None = None

    @property
    def level_planes(self) -> int:
        """How many leading planes hold levels."""
        return self.layout.level_planes or self.values.shape[1]

    @property
    def examples(self) -> np.ndarray:
        """The numbers of the examples to change."""
        return np.arange(len(self.values)) if self.chosen is None else self.chosen.nonzero()[0]


class Sound(NamedTuple):
    """One waveform on its way through a method."""

    #: (channels, samples) float32, without padding. Never written to.
    samples: np.ndarray
    sample_rate: int
    #: "foa" or "mic" where the four channels have that meaning.
    spatial: str | None = None
    #: In a job, a number that rises by one with each child of this sound and method. A method with few
    #: possible results can step through them instead of drawing repeats.
    turn: int | None = None


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    """Base of both kinds of method. The docstring's first line is what `augkit methods` shows."""

    name: ClassVar[str]
    domain: ClassVar[Literal["spectrogram", "waveform"]]
    #: The richest labels that stay right: a class for the whole clip, event times too, or directions too.
    keeps: ClassVar[Literal["class", "events", "directions"]] = "class"

    def spell(self, name: str) -> str:
        return f"{self.name} option {name}"

    def describe(self) -> str:
        """What a job compares, beside the options, to know that it resumes with the same method."""
        if type(self).__module__.startswith("augkit."):
            return self.name
        from augkit.augmentation.plugins.identity import identity  # Only a user's method needs it.

        return f"{self.name}:digest={identity(type(self))}"

    def files(self) -> tuple[Path, ...]:
        """Audio files that the method mixes in. A job watches them for changes and for held-out clips."""
        return ()

    def without_files(self, held_out: frozenset[Path]) -> Self:
        """The same method, never using these of its `files`."""
        return self


@dataclass(frozen=True, kw_only=True)
class SpectrogramMethod(Method):
    """Works on stored features, a batch at a time."""

    domain: ClassVar = "spectrogram"
    #: Where a second parent comes from. A partner of the same class is heard in the child and adds its
    #: labels; one of any class only lends its statistics.
    partner: ClassVar[Literal["same-class", "any-class"] | None] = None
    #: Whether `apply` is right when `out` is `batch.values` itself.
    in_place: ClassVar[bool] = False
    #: Whether `apply`, in place, passes over examples that `batch.chosen` leaves out. That saves two copies.
    skips: ClassVar[bool] = False
    #: Whether it has a `filter`, and so also works on audio.
    filters_audio: ClassVar[bool] = False

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        """Arrays whose first axis is the example. They may depend on shapes and lengths, not on values."""
        return {}

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        """Fill `out`, which is like `batch.values`. Padding and digital silence stay at the floor."""
        raise NotImplementedError

    def filter(self, sound: Sound, drawn: Draws, band_hz: tuple[float, ...]) -> np.ndarray:
        """The samples whose spectrogram is nearly what `apply` gives. `drawn` holds one example's draws."""
        raise NotImplementedError

    def valid_after(self, batch: Batch, draws: Draws) -> np.ndarray:
        """Each child's frames before the padding."""
        return batch.valid

    def move_events(
        self, events: np.ndarray, partner_events: np.ndarray | None, drawn: Draws, batch: Batch, example: int
    ) -> np.ndarray:
        """One child's events. `drawn` holds that example's draws."""
        return events


@dataclass(frozen=True, kw_only=True)
class WaveformMethod(Method):
    """Works on decoded audio, a sound at a time. The result is cut or padded to the window."""

    domain: ClassVar = "waveform"
    #: Neighbouring steps that fuse are drawn on the same sound, and then applied by one `apply_together`.
    fuses: ClassVar[bool] = False

    def check_sound(self, channels: int, spatial: str | None) -> None:
        """Raise `UsageError` before a job starts, if the method cannot work on such audio."""

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        """Numbers, short arrays or text."""
        return {}

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        """New float32 samples with the same channels, of any length."""
        raise NotImplementedError

    @staticmethod
    def apply_together(steps: Sequence[tuple[Any, Draws]], sound: Sound) -> np.ndarray:
        """What `apply` gives for each (method, drawn) in turn, in one pass."""
        raise NotImplementedError

    def move_events(self, events: np.ndarray, drawn: Draws, sound: Sound) -> np.ndarray:
        """The child's events, given the parent's."""
        return events
