"""Runs methods one after another. Every interface reaches a method through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from augkit.augmentation.method import Batch, Draws, Method, SpectrogramMethod, Uniform, WaveformMethod
from augkit.augmentation.spec import parse_steps, spell_step
from augkit.errors import UsageError

_RICHNESS = {"none": 0, "class": 0, "multi": 0, "events": 1, "directions": 2}


class Step(NamedTuple):
    """What one spectrogram method was given and what it drew. Only the batch's shapes and lengths last."""

    batch: Batch
    draws: Draws


@dataclass(frozen=True)
class Chain:
    """One or more methods: those on the waveform, then those on the spectrogram."""

    steps: tuple[Method, ...]

    def __post_init__(self) -> None:
        if self.steps != (*self.on_waveform, *self.on_spectrogram):
            right = "+".join(step.name for step in (*self.on_waveform, *self.on_spectrogram))
            raise UsageError(
                f"method {self.name!r} puts a waveform method after a spectrogram method, "
                f"but a spectrogram cannot be turned back into audio; order them as {right}"
            )

    @cached_property
    def name(self) -> str:
        """The chain as text, as stored with each row that it makes."""
        return "+".join(map(spell_step, self.steps))

    @cached_property
    def on_waveform(self) -> tuple[WaveformMethod, ...]:
        return tuple(step for step in self.steps if isinstance(step, WaveformMethod))

    @cached_property
    def on_spectrogram(self) -> tuple[SpectrogramMethod, ...]:
        return tuple(step for step in self.steps if isinstance(step, SpectrogramMethod))

    @cached_property
    def partners(self) -> tuple[str, ...]:
        """For each step that takes a partner, where it comes from."""
        return tuple(step.partner for step in self.on_spectrogram if step.partner)

    @cached_property
    def in_place(self) -> bool:
        """Whether `run` may write over its input."""
        return all(step.in_place for step in self.on_spectrogram)

    def require_spectrogram(self, place: str) -> None:
        """Refuse waveform methods where only features are at hand."""
        if self.on_waveform:
            raise UsageError(
                f"{self.on_waveform[0].name} works on the waveform, but {place} has only spectrograms; "
                "choose a spectrogram method, or use augkit.balance on the audio"
            )

    def require_keeping(self, label_kind: str) -> None:
        """Refuse a method that would leave labels of this kind wrong."""
        for step in self.steps:
            if _RICHNESS[step.keeps] < _RICHNESS[label_kind]:
                lost = "event times" if step.keeps == "class" else "directions"
                raise UsageError(
                    f"{step.name} cannot keep {lost} right, and this source's labels have them; "
                    "choose a method that `augkit methods` lists as keeping them"
                )

    def run(
        self, batch: Batch, partners: Sequence[Batch], draws: Uniform | Sequence[Draws], out: np.ndarray
    ) -> tuple[np.ndarray, list[Step]]:
        """Apply the spectrogram steps into `out`, drawing afresh or replaying each step's stored draws.

        Returns the children's valid frames, and a record of each step.
        """
        record: list[Step] = []
        waiting, valid = iter(partners), batch.valid
        for step in self.on_spectrogram:
            if record:
                batch = Batch(out if step.in_place else out.copy(), valid, batch.layout)
            if step.partner:
                batch = Batch(batch.values, valid, batch.layout, next(waiting))
            drawn = step.draw(draws, batch) if callable(draws) else draws[len(record)]
            step.apply(batch, drawn, out)
            record.append(Step(batch, drawn))
            valid = step.valid_after(batch, drawn)
        return valid, record

    def move_events(
        self, events: np.ndarray, partner_events: Sequence[np.ndarray], record: Sequence[Step], example: int
    ) -> np.ndarray:
        """One child's events after the steps that `run` recorded."""
        waiting = iter(partner_events)
        for step, (batch, draws) in zip(self.on_spectrogram, record, strict=True):
            drawn = {name: values[example] for name, values in draws.items()}
            events = step.move_events(events, next(waiting) if step.partner else None, drawn, batch, example)
        return events


def parse_method(method: Any) -> Chain:
    """A chain from text, a `Method`, an audiomentations transform or an `f(samples, sample_rate)`."""
    if isinstance(method, str):
        return Chain(parse_steps(method))
    if isinstance(method, Chain):
        return method
    if isinstance(method, Method):
        return Chain((method,))
    from augkit.augmentation.plugin import as_method  # Loaded on first use, like the methods in the registry.

    return Chain((as_method(method),))


def parse_methods(methods: Any) -> tuple[Chain, ...]:
    """The chains that share new rows equally: one method, or a list of them."""
    listed = methods if isinstance(methods, list | tuple) else [methods]
    if not listed:
        raise UsageError("method is an empty list; name at least one, such as 'rayleigh'")
    return tuple(map(parse_method, listed))


def chain(*methods: Any) -> Chain:
    """Methods of any kind applied one after another, as `a+b` does for names."""
    if not methods:
        raise UsageError("chain() got no methods; name at least one, such as 'rayleigh'")
    return Chain(tuple(step for method in methods for step in parse_method(method).steps))
