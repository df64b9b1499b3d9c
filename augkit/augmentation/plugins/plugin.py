"""Lets an audiomentations transform, or any `f(samples, sample_rate)`, act as a method."""

import inspect
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from augkit.augmentation.method import Draws, Sound, WaveformMethod
from augkit.augmentation.plugins.identity import identity, is_audiomentations
from augkit.augmentation.plugins.seeding import GENERATORS_LOCK, generators_of, seeded
from augkit.errors import DataError, UsageError, some, unknown_name

_KEEPS = ("class", "events", "directions")


def as_method(transform: Callable[..., Any], *, name: str | None = None, keeps: str = "class") -> Plugin:
    """Wrap a waveform transform as a method. `augkit.balance(method=...)` does so by itself.

    Parameters
    ----------
    transform
        An audiomentations transform, or any `f(samples, sample_rate)`. It gets a float32 copy, shaped
        (samples,) for mono and otherwise (channels, samples), and returns the same channels at any length.
        The global generators of `random`, numpy and PyTorch, and those of the first two that it keeps, are
        seeded for each row and restored after it. A parameter `rng` gets a seeded numpy `Generator`.
    name
        What new rows are called. Default: the name of the function or class.
    keeps
        The richest labels that stay right without being moved: "class", "events" or "directions".
    """
    if inspect.isclass(transform):
        raise UsageError(f"method {transform.__name__} is a class; pass an instance: {transform.__name__}()")
    if not callable(transform):
        raise UsageError(
            f"method is {transform!r}, but it must be a name, a Method or a function f(samples, sample_rate)"
        )
    if keeps not in _KEEPS:
        raise unknown_name("keeps value", keeps, _KEEPS)
    function = getattr(transform, "func", transform)
    own_name = function.__name__ if inspect.isroutine(function) else type(function).__name__
    return Plugin(
        transform=transform,
        name=name or own_name.strip("<>"),
        keeps=keeps,
        takes_rng=_takes_rng(transform, own_name),
        # Taken now, because calls may change what the transform holds.
        settings_digest=identity(transform),
    )


class _Outcome(dict):
    """Draws that carry their result: a transform's parameters are known only once it has run."""

    source: np.ndarray
    samples: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Plugin(WaveformMethod):
    """A transform from outside augkit. Make one with `as_method`."""

    transform: Callable[..., Any] = field(compare=False)  # The digest stands for it, and is hashable.
    name: str  # type: ignore[misc]
    keeps: str  # type: ignore[misc, assignment]
    takes_rng: bool
    settings_digest: str

    @cached_property
    def _generators(self) -> list[Any]:
        return generators_of(self.transform)

    def __getstate__(self) -> dict[str, Any]:
        # A function is pickled by name, so in another process it uses that process's generators.
        return {name: value for name, value in vars(self).items() if name != "_generators"}

    def describe(self) -> str:
        """The name, and a digest that changes with the transform's code or settings and with nothing else."""
        return f"{self.name}:digest={self.settings_digest}"

    def files(self) -> tuple[Path, ...]:
        lists = (
            getattr(part, attribute, ())
            for part in _parts(self.transform)
            for attribute in ("sound_file_paths", "ir_files")
        )
        return tuple(sorted({Path(path).resolve() for paths in lists for path in paths}))

    def without_files(self, held_out: frozenset[Path]) -> Self:
        if leaking := [str(path) for path in self.files() if path in held_out]:
            raise UsageError(
                f"method {self.name} would mix held-out clips into training rows: {some(leaking)}; give it "
                "a folder without them, or use background or impulse-response, which leave them out"
            )
        return self

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        return self._run(sound, int(rng.integers(2**53)))

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        if isinstance(drawn, _Outcome) and drawn.source is sound.samples:
            return drawn.samples
        return self._run(sound, int(drawn["seed"])).samples

    def _run(self, sound: Sound, seed: int) -> _Outcome:
        mono_only = any(not getattr(part, "supports_multichannel", True) for part in _parts(self.transform))
        # One seed for every channel gives a mono-only transform the same parameters on each.
        pieces = list(sound.samples) if mono_only or len(sound.samples) == 1 else [sound.samples]
        with GENERATORS_LOCK:
            results = [self._call(piece, sound.sample_rate, seed) for piece in pieces]
            outcome = _Outcome(seed=seed, parameters=_parameters(self.transform))
        length = min(result.shape[1] for result in results)
        outcome.source = sound.samples
        outcome.samples = np.concatenate([result[:, :length] for result in results])
        return outcome

    def _call(self, samples: np.ndarray, sample_rate: int, seed: int) -> np.ndarray:
        for part in _parts(self.transform):
            if hasattr(part, "parameters") and not part.are_parameters_frozen:
                part.parameters = {"should_apply": None}  # A skipped part would show an earlier row's.
        extra = {"rng": np.random.default_rng(seed)} if self.takes_rng else {}
        with seeded(seed, self._generators):
            result = self.transform(samples.copy(), sample_rate, **extra)
        return self._checked(result, samples.shape)

    def _checked(self, result: Any, given: tuple[int, ...]) -> np.ndarray:
        channels = given[0] if len(given) == 2 else 1
        samples = np.empty(0, object) if isinstance(result, tuple) else np.asarray(result)
        if samples.dtype.kind != "f":
            kind = getattr(result, "dtype", type(result).__name__)
            raise UsageError(f"method {self.name} returned {kind}, but it must return an array of floats")
        if samples.ndim not in (1, 2) or len(np.atleast_2d(samples)) != channels or not samples.size:
            raise UsageError(
                f"method {self.name} was given shape {given} and returned {samples.shape}, but it must "
                "return the same channels, with time as the last axis and at least one sample"
            )
        with np.errstate(over="ignore"):
            samples = np.atleast_2d(samples).astype(np.float32, copy=False)
        if not np.isfinite(samples).all():
            raise DataError(
                f"method {self.name} returned NaN or infinity, but samples must be finite; "
                "check what it does with silence and very short clips"
            )
        return samples


def _takes_rng(transform: Callable[..., Any], name: str) -> bool:
    try:
        signature = inspect.signature(transform)
    except ValueError:  # Compiled functions need not have one.
        return False
    extra = {"rng": None} if "rng" in signature.parameters else {}
    try:
        signature.bind(None, None, **extra)
    except TypeError as error:
        raise UsageError(f"method {name}{signature} must take (samples, sample_rate): {error}") from None
    return bool(extra)


def _parts(transform: Any) -> Iterator[Any]:
    """An audiomentations transform and all those inside it. Nothing for any other callable."""
    if is_audiomentations(transform):
        yield transform
        for inner in (*getattr(transform, "transforms", ()), getattr(transform, "noise_transform", None)):
            yield from _parts(inner)


def _parameters(transform: Any) -> str:
    """As JSON, what each audiomentations transform that ran has drawn."""
    drawn = [
        {"transform": type(part).__name__, **part.parameters}
        for part in _parts(transform)
        if getattr(part, "parameters", {}).get("should_apply")
    ]
    return json.dumps(drawn, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.size <= 64 else f"array of shape {value.shape}"
    return str(value) if isinstance(value, os.PathLike) else type(value).__name__
