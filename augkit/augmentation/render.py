"""Makes augmented examples: load, waveform steps, front end, spectrogram steps, events.

Jobs, the loader, arrays, previews, comparisons and `verify` all come through `render`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from augkit.augmentation.method import Batch, Sound, SpectrogramMethod
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.record import Record
from augkit.augmentation.spectrogram_steps import apply_to_all, apply_to_some
from augkit.augmentation.waveform_steps import apply_to_sound, draw_filters
from augkit.augmentation.window import Window
from augkit.errors import DataError


class Source(NamedTuple):
    """How to load real examples by their numbers, already cropped. With only `sound`, the result is audio."""

    #: Stored features. `render` writes over the array that it gets, unless it is given an `out`.
    features: Callable[[np.ndarray], Batch] | None = None
    sound: Callable[[int], Sound] | None = None
    #: The features of several sounds, padded to one length.
    front_end: Callable[[Sequence[Sound]], Batch] | None = None
    #: `augkit.events.EVENT` records, where the labels have times.
    events: Callable[[int], np.ndarray] | None = None
    window: Window = Window()
    #: What an error calls an example.
    name: Callable[[int], str] = "example {}".format


class Rendered(NamedTuple):
    #: None where the result is audio.
    batch: Batch | None
    #: Each example after its waveform steps, without padding. None where stored features served.
    sounds: list[Sound | None]
    #: Empty where the labels have no times.
    events: list[np.ndarray]
    record: Record

    @property
    def values(self) -> np.ndarray:
        """The features, where the result is not audio."""
        return cast(Batch, self.batch).values

    @property
    def audio(self) -> list[Sound]:
        """The sounds, where there were no stored features."""
        return cast(list[Sound], self.sounds)


def render(
    policy: Policy,
    source: Source,
    parents: np.ndarray,
    chance: Randomness | Record,
    out: np.ndarray | None = None,
) -> Rendered:
    """One example for each row of `parents`: its first parent, then one for each of `policy.partners`.

    `out` takes the features, and may be the array that `source.features` returns.
    """
    gives_audio = source.features is None and source.front_end is None
    assert not policy.has_auto, "auto is replaced before a policy runs"
    policy.require_output(gives_audio)
    if isinstance(chance, Record):
        random, record = None, chance
    else:
        random, record = (
            chance,
            Record(policy.choose(chance.choices, len(parents)), [{} for _ in policy.steps]),
        )
    rows = parents[:, 0]
    events = [source.events(row) for row in rows] if source.events else []
    sounds: list[Sound | None] = [None] * len(rows)
    if source.features is None or policy.on_waveform:
        sounds = _waveform_steps(policy, source, rows, events, record, random)
    if gives_audio:
        return Rendered(None, sounds, events, record)
    batch = _features(source, rows, sounds)
    batch = _spectrogram_steps(policy, source, parents, events, record, random, batch, out)
    return Rendered(batch, sounds, events, record)


def _waveform_steps(
    policy: Policy,
    source: Source,
    rows: np.ndarray,
    events: list[np.ndarray],
    record: Record,
    random: Randomness | None,
) -> list[Sound | None]:
    """Each example's sound, or None where stored features will do. Moves `events`."""
    assert source.sound
    gives_audio, sounds = source.front_end is None, list[Sound | None]()
    places = [place for place, step in enumerate(policy.steps) if gives_audio or step.domain == "waveform"]
    for example, (row, ran) in enumerate(zip(rows.tolist(), record.ran.tolist(), strict=True)):
        running = [place for place in places if ran[place]]
        if source.features and not running:
            sounds.append(None)
            continue
        parent = source.sound(row)
        if example == 0 and random and gives_audio and policy.on_spectrogram:
            draw_filters(policy, parent, record, random)
        own = source.window.before(events[example], parent) if events else None
        try:
            sound, own = apply_to_sound(policy, running, parent, own, example, record, random)
        except DataError as error:
            raise DataError(f"{policy.name} on {source.name(row)}: {error}") from None
        sound, own = source.window.fit(sound, own, parent.samples.shape[1])
        sounds.append(sound)
        if own is not None:
            events[example] = own
    return sounds


def _features(source: Source, rows: np.ndarray, sounds: Sequence[Any] = ()) -> Batch:
    """The features of `sounds`, and the stored ones of the rows that have no sound."""
    if source.features and not any(sounds):
        return source.features(rows)
    assert source.front_end and source.sound
    if source.features is None or all(sounds):
        return source.front_end(sounds or list(map(source.sound, rows.tolist())))
    heard = [example for example, sound in enumerate(sounds) if sound]
    batch, fresh = source.features(rows), source.front_end([sounds[example] for example in heard])
    batch.values[heard], batch.valid[heard] = fresh.values, fresh.valid
    return batch


def _spectrogram_steps(
    policy: Policy,
    source: Source,
    parents: np.ndarray,
    events: list[np.ndarray],
    record: Record,
    random: Randomness | None,
    batch: Batch,
    out: np.ndarray | None,
) -> Batch:
    """The batch after its spectrogram steps. Moves `events`."""
    count, column = len(parents), 0
    runs = [count] * len(policy.steps) if policy.is_fixed else record.ran.sum(axis=0).tolist()
    for place, step in enumerate(policy.steps):
        if not isinstance(step, SpectrogramMethod):
            continue
        if step.partner:
            column += 1
            others = np.where(record.ran[:, place], parents[:, column], parents[:, 0])
            batch = Batch(batch.values, batch.valid, batch.layout, _features(source, others))
        if random:  # For every example, so that none depends on which others share its batch.
            record.draws[place] = dict(step.draw(random.uniform, batch))
        if not runs[place]:
            continue
        for example in record.ran[:, place].nonzero()[0].tolist() if events else ():
            theirs = source.events(others[example]) if step.partner and source.events else None
            drawn = record.drawn(place, example)
            events[example] = step.move_events(events[example], theirs, drawn, batch, example)
        if runs[place] < count:
            target = batch.values if out is None else out
            batch = apply_to_some(step, batch, record.draws[place], record.ran[:, place], target)
        else:
            target = (
                out if out is not None else batch.values if step.in_place else np.empty_like(batch.values)
            )
            batch = apply_to_all(step, batch, record.draws[place], target)
    if out is not None and out is not batch.values:
        np.copyto(out, batch.values)
        return Batch(out, batch.valid, batch.layout)
    return batch
