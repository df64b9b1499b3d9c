"""Makes augmented examples: load, waveform steps, front end, spectrogram steps, events.

Jobs, the loader, arrays, previews, comparisons and `verify` all come through `render`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, cast

import numpy as np

from augkit.augmentation.method import Batch, Draws, Layout, Sound, SpectrogramMethod, WaveformMethod
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness
from augkit.augmentation.window import Window
from augkit.errors import DataError
from augkit.frontend.mel import band_centres

#: The mel bands that a gain for each band is drawn on, when it filters audio.
FILTER_BANDS = 40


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


class Record(NamedTuple):
    """What was drawn. Passed back to `render`, it makes the same examples again."""

    #: (examples, steps) bool.
    ran: np.ndarray
    #: For each step, arrays whose first axis is the example. A waveform method has a dict of lists, with
    #: None where it did not run.
    draws: list[dict[str, Any]]

    def drawn(self, step: int, example: int) -> Draws:
        return {name: values[example] for name, values in self.draws[step].items()}

    def take(self, examples: slice) -> "Record":
        draws = [{name: values[examples] for name, values in own.items()} for own in self.draws]
        return Record(self.ran[examples], draws)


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
    audio, count = source.features is None and source.front_end is None, len(parents)
    assert not policy.has_auto, "auto is replaced before a policy runs"
    policy.require_output(audio)
    if isinstance(chance, Record):
        random, record = None, chance
    else:
        random, record = chance, Record(policy.choose(chance.choices, count), [{} for _ in policy.steps])
    rows = parents[:, 0]
    events = [source.events(row) for row in rows] if source.events else []
    sounds: list[Sound | None] = [None] * count

    early = [place for place, step in enumerate(policy.steps) if audio or step.domain == "waveform"]
    heard = np.arange(count if source.features is None else 0)
    if early and source.features:  # An example that draws no waveform step needs no audio.
        heard = np.flatnonzero(record.ran[:, early].any(axis=1))
    for example in heard.tolist():
        sound = cast(Callable, source.sound)(rows[example])
        own = source.window.before(events[example], sound) if events else None
        try:
            child, own = _on_waveform(policy, early, sound, own, example, record, random)
        except DataError as error:
            raise DataError(f"{policy.name} on {source.name(rows[example])}: {error}") from None
        sounds[example], own = source.window.fit(child, own, sound.samples.shape[1])
        if own is not None:
            events[example] = own
    if audio:
        return Rendered(None, sounds, events, record)

    batch = _features(source, rows, heard, sounds)
    partners = iter(parents.T[1:])
    for place, step in enumerate(policy.steps):
        if not isinstance(step, SpectrogramMethod):
            continue
        others = next(partners) if step.partner else rows
        if step.partner:
            others = np.where(record.ran[:, place], others, rows)
            batch = batch._replace(partner=_features(source, others))
        if random:  # For every example, so that none depends on which others share its batch.
            record.draws[place] = dict(step.draw(random.uniform, batch))
        chosen = None if policy.is_fixed else record.ran[:, place]
        for example in np.flatnonzero(record.ran[:, place]).tolist() if events else ():
            theirs = source.events(others[example]) if step.partner and source.events else None
            events[example] = step.move_events(
                events[example], theirs, record.drawn(place, example), batch, example
            )
        batch = _on_spectrogram(step, batch, record.draws[place], chosen, out)
    return Rendered(_into(batch, out), sounds, events, record)


def _on_waveform(
    policy: Policy,
    places: list[int],
    sound: Sound,
    events: np.ndarray | None,
    example: int,
    record: Record,
    random: Randomness | None,
) -> tuple[Sound, np.ndarray | None]:
    running = [place for place in places if record.ran[example, place]]
    rng = random.generator(example) if random and running and policy.on_waveform else None
    if random and random.turns is not None:
        sound = sound._replace(turn=int(random.turns[example]))
    for place in places if random and policy.on_spectrogram else ():
        if not record.draws[place] and isinstance(step := policy.steps[place], SpectrogramMethod):
            _draw_gains(step, sound, place, record, cast(Randomness, random))

    for _, run in groupby(running, lambda place: getattr(policy.steps[place], "fuses", False) or -place - 1):
        steps: list[tuple[Any, Draws]] = []
        for place in run:
            step = policy.steps[place]
            if rng and isinstance(step, WaveformMethod):
                drawn = step.draw(rng, sound)
                for name, value in drawn.items():
                    record.draws[place].setdefault(name, [None] * len(record.ran))[example] = value
            else:
                drawn = record.drawn(place, example)
            if events is not None and isinstance(step, WaveformMethod):
                events = step.move_events(events, drawn, sound)
            steps.append((step, drawn))
        if isinstance(step, SpectrogramMethod):
            samples = step.filter(sound, drawn, _filter_bands(sound.sample_rate))
        else:
            step = cast(WaveformMethod, step)
            samples = step.apply_together(steps, sound) if steps[1:] else step.apply(sound, drawn)
        sound = sound._replace(samples=samples)
    return sound, events


@lru_cache(maxsize=16)
def _filter_bands(sample_rate: int) -> tuple[float, ...]:
    return band_centres(FILTER_BANDS, 0.0, sample_rate / 2)


def _draw_gains(
    step: SpectrogramMethod, sound: Sound, place: int, record: Record, random: Randomness
) -> None:
    """Draw for a whole batch of sounds like this one, exactly as for their log-mel."""
    count = len(record.ran)
    values = np.zeros((count, len(sound.samples), FILTER_BANDS, 1), np.float32)
    batch = Batch(values, np.ones(count, np.int64), Layout("db", None, _filter_bands(sound.sample_rate)))
    record.draws[place] = dict(step.draw(random.uniform, batch))


def _features(
    source: Source, rows: np.ndarray, heard: Sequence[int] | np.ndarray = (), sounds: Sequence[Any] = ()
) -> Batch:
    """The features of `rows`. Those at the places `heard` come from `sounds` instead."""
    front_end = cast(Callable, source.front_end)
    if len(heard) == len(rows) and len(rows):
        return front_end(sounds)
    if source.features is None:
        return front_end(list(map(cast(Callable, source.sound), rows)))
    batch = source.features(rows)
    if len(heard):
        fresh = front_end([sounds[example] for example in heard])
        batch.values[heard], batch.valid[heard] = fresh.values, fresh.valid
    return batch


def _on_spectrogram(
    step: SpectrogramMethod, batch: Batch, draws: Draws, chosen: np.ndarray | None, out: np.ndarray | None
) -> Batch:
    """The batch after one step. The caller's array is written to only if there is no `out`."""
    if chosen is None or chosen.all():
        if out is None:
            out = batch.values if step.in_place else np.empty_like(batch.values)
        elif out is batch.values and not step.in_place:
            batch = batch._replace(values=out.copy())
        step.apply(batch, draws, out)
        return Batch(out, step.valid_after(batch, draws), batch.layout)
    batch = _into(batch, out)
    if step.skips:
        step.apply(batch._replace(chosen=chosen), draws, batch.values)
    elif (places := np.flatnonzero(chosen)).size:
        some = _take(batch, places)
        result = some.values if step.in_place else np.empty_like(some.values)
        step.apply(some, {name: values[places] for name, values in draws.items()}, result)
        batch.values[places] = result
    valid = step.valid_after(batch, draws)
    return Batch(
        batch.values, valid if valid is batch.valid else np.where(chosen, valid, batch.valid), batch.layout
    )


def _take(batch: Batch, places: np.ndarray) -> Batch:
    partner = None if batch.partner is None else _take(batch.partner, places)
    return Batch(batch.values[places], batch.valid[places], batch.layout, partner)


def _into(batch: Batch, out: np.ndarray | None) -> Batch:
    if out is None or out is batch.values:
        return batch
    np.copyto(out, batch.values)
    return batch._replace(values=out)
