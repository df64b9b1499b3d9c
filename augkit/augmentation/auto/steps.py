"""The steps that `auto` chooses from. benchmarks/accuracy/tune.py measures changes to them."""

from typing import NamedTuple

from augkit.augmentation.method import Method, SpectrogramMethod
from augkit.augmentation.registry import method_class


class Step(NamedTuple):
    """A method, how often it is applied, and how strongly."""

    name: str
    p: float
    #: Its options at full strength, then at each weaker one.
    strengths: tuple[dict[str, float], ...]
    #: For a waveform method, the spectrogram step that does much the same at each strength.
    like: Step | None = None
    #: Whether it may push a labelled event out of the clip.
    cuts: bool = False

    @property
    def method(self) -> type[Method]:
        return method_class(self.name)

    def text(self, strength: int) -> str:
        options = self.strengths[strength] | ({"p": self.p} if self.p < 1 else {})
        return f"{self.name}:{','.join(f'{name}={value:g}' for name, value in options.items())}".rstrip(":")

    def on_spectrogram(self, strength: int) -> SpectrogramMethod | None:
        """What the probe runs to judge this step."""
        step = self.like or self
        method = step.method(**step.strengths[strength])
        return method if isinstance(method, SpectrogramMethod) else None


def _each(option: str, *values: float) -> tuple[dict[str, float], ...]:
    return tuple({option: value} for value in values)


def _ranges(quantity: str, *ranges: tuple[float, float]) -> tuple[dict[str, float], ...]:
    return tuple({f"min_{quantity}": least, f"max_{quantity}": most} for least, most in ranges)


_ROLL = Step("roll", 0.8, _each("max_share", 0.1, 0.03))
_TEMPO = Step("tempo", 0.5, _each("max_factor", 1.25, 1.05), cuts=True)
_WARP = Step("warp", 0.85, _each("max_semitones", 4, 3, 1.5, 0.25))
_EQUALISER = Step("filteraugment", 0.5, _each("max_db", 6, 2))
_RAYLEIGH = Step("rayleigh", 0.4, ({},))
_LEVEL = Step("level", 0.6, _each("max_db", 10, 3))

ROTATE = Step("rotate", 1, ({},))
#: By what the policy must give.
STEPS = {
    "spectrogram": (
        Step("crop", 0.35, _each("min_share", 0.6), cuts=True),
        _TEMPO,
        Step("rubato", 0.6, _each("max_factor", 1.6, 1.2)),
        _ROLL,
        _WARP,
        Step("contrast", 0.5, _each("max_factor", 1.35)),
        Step("spectrum-mix", 0.6, _each("max_share", 0.5)),
        _EQUALISER,
        _RAYLEIGH,
        _LEVEL,
    ),
    "waveform": (
        Step("stretch", 0.6, _ranges("rate", (0.8, 1.25), (0.95, 1.05)), _TEMPO, cuts=True),
        Step("pitch", 0.85, _ranges("semitones", (-4, 4), (-3, 3), (-1.5, 1.5), (-0.25, 0.25)), _WARP),
        Step("shift", 0.8, _ROLL.strengths, _ROLL),
        _EQUALISER,
        _RAYLEIGH,
        _LEVEL,
    ),
}
