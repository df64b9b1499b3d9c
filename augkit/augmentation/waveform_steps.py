"""Runs a policy's steps on one sound."""

from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from augkit.augmentation.method import Batch, Draws, Layout, Sound, SpectrogramMethod
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.record import Record
from augkit.frontend.mel import band_centres

#: The mel bands that a gain for each band is drawn on, when it filters audio.
_FILTER_BANDS = 40


def draw_filters(policy: Policy, sound: Sound, record: Record, random: Randomness) -> None:
    """Draw the spectrogram steps' gains for a whole batch of such sounds, exactly as for their log-mel."""
    count, layout = len(record.ran), Layout("db", None, _filter_bands(sound.sample_rate))
    values = np.zeros((count, len(sound.samples), _FILTER_BANDS, 1), np.float32)
    batch = Batch(values, np.ones(count, np.int64), layout)
    for place, step in enumerate(policy.steps):
        if isinstance(step, SpectrogramMethod):
            record.draws[place] = dict(step.draw(random.uniform, batch))


def apply_to_sound(
    policy: Policy,
    places: list[int],
    sound: Sound,
    events: np.ndarray | None,
    example: int,
    record: Record,
    random: Randomness | None,
) -> tuple[Sound, np.ndarray | None]:
    """A sound and its events after the steps at `places`. Without `random`, the record's draws are used."""
    steps: tuple[Any, ...] = policy.steps
    rng = random.generator(example) if random and places and policy.on_waveform else None
    if random and random.turns is not None:
        sound = sound._replace(turn=int(random.turns[example]))
    # Neighbours that fuse share one group, and every other step has its own.
    for _, group in groupby(places, lambda place: None if getattr(steps[place], "fuses", False) else place):
        together: list[tuple[Any, Draws]] = []
        for place in group:
            step = steps[place]
            if rng and step.domain == "waveform":
                drawn = step.draw(rng, sound)
                for name, value in drawn.items():
                    record.draws[place].setdefault(name, [None] * len(record.ran))[example] = value
            else:
                drawn = record.drawn(place, example)
            if events is not None and step.domain == "waveform":
                events = step.move_events(events, drawn, sound)
            together.append((step, drawn))
        if step.domain == "spectrogram":
            samples = step.filter(sound, drawn, _filter_bands(sound.sample_rate))
        else:
            samples = step.apply_together(together, sound) if together[1:] else step.apply(sound, drawn)
        sound = sound._replace(samples=samples)
    return sound, events


@lru_cache(maxsize=16)
def _filter_bands(sample_rate: int) -> tuple[float, ...]:
    return band_centres(_FILTER_BANDS, 0.0, sample_rate / 2)
