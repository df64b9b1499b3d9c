"""A policy says which methods make an example: one after another, one of several, each with a probability."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from augkit.augmentation.method import Method, SpectrogramMethod, Uniform, WaveformMethod
from augkit.augmentation.registry import build_method
from augkit.errors import UsageError
from augkit.options import Options, names_of, option, options_of, spell_value

_RICHNESS = {"none": 0, "class": 0, "multi": 0, "events": 1, "directions": 2}


@dataclass(frozen=True, kw_only=True)
class _Probability(Options):
    p: float = option(1.0, least=0, most=1)

    def spell(self, name: str) -> str:
        return "the probability p"


class Policy:
    """Base of `Step`, `Compose` and `OneOf`. Policies never change, and `+` and `|` combine them.

    `str(policy)` is the text that the command takes.
    """

    parts: tuple[Policy, ...] = ()

    def __init__(self, p: float = 1.0) -> None:
        self.p = _Probability(p=p).p

    def __add__(self, other: Any) -> Policy:
        return Compose([self, other])

    def __radd__(self, other: Any) -> Policy:
        return Compose([other, self])

    def __or__(self, other: Any) -> Policy:
        # As in text, a | b | c gives each a third.
        return OneOf([*(self.parts if type(self) is OneOf and self.p == 1 else [self]), other])

    def __ror__(self, other: Any) -> Policy:
        return OneOf([other, self])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and (self.name, self.steps) == (other.name, other.steps)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<augkit.{type(self).__name__} {self.name}>"

    @cached_property
    def name(self) -> str:
        """The policy as text, as stored with each row that it makes."""
        return self._text() if self.p == 1 else f"({self._text()}):p={spell_value(self.p)}"

    @cached_property
    def steps(self) -> tuple[Method, ...]:
        """Every method, in the order of the text. Draws are stored under a step's place here."""
        return tuple(node.method for node in self._nodes() if isinstance(node, Step))

    @cached_property
    def on_waveform(self) -> tuple[WaveformMethod, ...]:
        return tuple(step for step in self.steps if isinstance(step, WaveformMethod))

    @cached_property
    def on_spectrogram(self) -> tuple[SpectrogramMethod, ...]:
        return tuple(step for step in self.steps if isinstance(step, SpectrogramMethod))

    @cached_property
    def partner_steps(self) -> list[int]:
        """The places in `steps` of those that take a partner."""
        return [place for place, step in enumerate(self.steps) if getattr(step, "partner", None)]

    @cached_property
    def partners(self) -> tuple[str, ...]:
        """For each step that takes a partner, where it comes from."""
        return tuple(step.partner for step in self.on_spectrogram if step.partner)

    @cached_property
    def has_auto(self) -> bool:
        """Whether `with_auto` must be called before the policy can run."""
        return any(isinstance(node, Auto) for node in self._nodes())

    @cached_property
    def is_fixed(self) -> bool:
        """Whether every step runs on every example."""
        return all(node.p == 1 and not isinstance(node, OneOf) for node in self._nodes())

    def sometimes(self, p: float) -> Policy:
        """This policy with probability `p`, and otherwise nothing."""
        return self if p == 1 else Compose([self], p=p)

    def with_auto(self, chosen: Policy) -> Policy:
        """The same policy, with `chosen` wherever `auto` stands."""
        return self._rebuilt(lambda leaf: chosen.sometimes(leaf.p) if isinstance(leaf, Auto) else leaf)

    def with_steps(self, change: Callable[[Method], Method]) -> Policy:
        """The same policy, with each method passed through `change`."""
        return self._rebuilt(
            lambda leaf: Step(change(leaf.method), p=leaf.p) if isinstance(leaf, Step) else leaf
        )

    def choose(self, uniform: Uniform, examples: int) -> np.ndarray:
        """(examples, steps) bool: which steps run. A fixed policy draws nothing."""
        if self.is_fixed:
            ran = np.empty((examples, len(self.steps)), bool)
            ran.fill(True)  # Several times as quick as `np.ones`, which shows for one example.
            return ran
        low, high, nodes, starts = self._conditions
        drawn = uniform(nodes[-1] + 1)[:, nodes]
        return np.logical_and.reduceat((low <= drawn) & (drawn < high), starts, axis=1)

    def require_spectrogram(self, place: str) -> None:
        """Refuse waveform methods where only features are at hand."""
        if self.on_waveform:
            raise UsageError(
                f"{self.on_waveform[0].name} works on the waveform, but {place} has only spectrograms; "
                "choose a spectrogram method, or start from audio: augkit.augment_audio, or augkit.balance"
            )

    def require_output(self, audio: bool) -> None:
        """Refuse steps that cannot give audio or, for features, a waveform step after a spectrogram step."""
        if audio and (unfit := [step.name for step in self.on_spectrogram if not step.filters_audio]):
            raise UsageError(
                f"{unfit[0]} works only on spectrograms, but the result here is audio; choose auto, "
                "a waveform method, or a gain for each band: rayleigh, filteraugment, gaussian or room"
            )
        if not audio and not self._is_in_order:
            right = "+".join(step.name for step in (*self.on_waveform, *self.on_spectrogram))
            raise UsageError(
                f"method {self.name!r} puts a waveform method after a spectrogram method, "
                f"but a spectrogram cannot be turned back into audio; order them as {right}"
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

    def _text(self) -> str:
        raise NotImplementedError

    def _nodes(self) -> Iterator[Policy]:
        yield self
        for part in self.parts:
            yield from part._nodes()

    def _rebuilt(self, change: Callable[[Policy], Policy]) -> Policy:
        if not isinstance(self, Compose | OneOf):
            return change(self)
        return type(self)([part._rebuilt(change) for part in self.parts], p=self.p)

    @cached_property
    def _is_in_order(self) -> bool:
        return not any(
            part.on_spectrogram and later.on_waveform
            for node in self._nodes()
            if isinstance(node, Compose)
            for place, part in enumerate(node.parts, 1)
            for later in node.parts[place:]
        )

    @cached_property
    def _conditions(self) -> tuple[np.ndarray, ...]:
        """Each node has one uniform draw. A step runs if all draws on its path lie in their ranges."""
        paths: list[list[tuple[float, float, int]]] = []
        numbers = iter(range(2**31))

        def visit(node: Policy, path: list[tuple[float, float, int]]) -> None:
            number = next(numbers)
            if isinstance(node, Step):
                paths.append([*path, (0, node.p, number)])
            edges = np.linspace(0, node.p, len(node.parts) + 1)
            for place, part in enumerate(node.parts):
                low, high = edges[place : place + 2] if isinstance(node, OneOf) else (0, node.p)
                visit(part, [*path, (low, high, number)])

        visit(self, [])
        columns = zip(*(condition for path in paths for condition in path), strict=True)
        return *map(np.array, columns), np.cumsum([0, *map(len, paths[:-1])])


class Step(Policy):
    """One method, run with probability `p`.

    Parameters
    ----------
    method
        A name, a `Method`, an audiomentations transform or an `f(samples, sample_rate)`.
    **options
        The options of a method that is given by name.

    Examples
    --------
    >>> print((Step("rayleigh", sigma=2) | "room") + Step("specaugment", p=0.5))
    (rayleigh:sigma=2|room)+specaugment:p=0.5
    """

    def __init__(self, method: Any, *, p: float = 1.0, **options: Any) -> None:
        super().__init__(p)
        if isinstance(method, Policy) or (isinstance(method, str) and re.search(r"[:+|]|^auto$", method)):
            text = repr(str(method))
            raise UsageError(f"Step takes one method, but {text} is a policy; use Compose([{text}], p={p})")
        if isinstance(method, str):
            method = build_method(method, options)
        elif options:
            raise UsageError(f"Step got the option {next(iter(options))}, which needs a method given by name")
        elif not isinstance(method, Method):
            from augkit.augmentation.plugins.plugin import as_method  # Loaded on first use, like the methods.

            method = as_method(method)
        self.method: Method = method

    @cached_property
    def name(self) -> str:
        text = self._text()
        if self.p == 1 or "p" in names_of(type(self.method)):  # A user's method may have a p of its own.
            return super().name
        return f"{text}{',' if ':' in text else ':'}p={spell_value(self.p)}"

    def _text(self) -> str:
        changed = [
            f"{field.name}={spell_value(value)}"
            for field in options_of(type(self.method))
            if (value := getattr(self.method, field.name)) != field.default
        ]
        return f"{self.method.name}:{','.join(changed)}" if changed else self.method.name


class Compose(Policy):
    """Policies, texts or methods, one after another: `a+b`. The whole runs with probability `p`."""

    def __init__(self, parts: Iterable[Any], *, p: float = 1.0) -> None:
        super().__init__(p)
        self.parts = tuple(
            inner
            for part in _policies(parts)
            for inner in (part.parts if type(part) is Compose and part.p == 1 else [part])
        )

    def _text(self) -> str:
        return "+".join(map(_bracketed, self.parts)) if self.parts[1:] else self.parts[0].name


class OneOf(Policy):
    """One of these policies, texts or methods, each as likely: `a|b`. With probability 1 - `p`, none."""

    def __init__(self, parts: Iterable[Any], *, p: float = 1.0) -> None:
        super().__init__(p)
        self.parts = _policies(parts)

    def _text(self) -> str:
        return "|".join(map(_bracketed, self.parts))


class Auto(Policy):
    """Stands for the default policy, which depends on the data."""

    def _text(self) -> str:
        return "auto"


def chain(*methods: Any) -> Policy:
    """Methods of any kind applied one after another, as `a+b` does for names."""
    return Compose(methods)


def as_policy(method: Any) -> Policy:
    """A policy from text, a `Method`, an audiomentations transform or an `f(samples, sample_rate)`."""
    if isinstance(method, str):
        from augkit.augmentation.grammar import parse_policy  # The grammar builds this file's classes.

        return parse_policy(method)
    if isinstance(method, list | tuple):
        return OneOf(method) if len(method) != 1 else as_policy(method[0])
    return method if isinstance(method, Policy) else Step(method)


def as_policies(methods: Any) -> tuple[Policy, ...]:
    """The policies that share a job's new rows equally: one, or a list of them."""
    return _policies(methods if isinstance(methods, list | tuple) else [methods])


def _policies(parts: Iterable[Any]) -> tuple[Policy, ...]:
    if isinstance(parts, str) or not isinstance(parts, Iterable):
        raise UsageError(f"the methods are {parts!r}, but they must be a list, such as ['speed', 'rayleigh']")
    if not (policies := tuple(map(as_policy, parts))):
        raise UsageError("the list of methods is empty; name at least one, such as 'rayleigh'")
    return policies


def _bracketed(part: Policy) -> str:
    inner = part
    while inner.p == 1 and len(inner.parts) == 1:
        inner = inner.parts[0]
    return f"({part.name})" if isinstance(inner, OneOf) and inner.p == 1 else part.name
