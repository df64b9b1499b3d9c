"""Options that define the features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from augkit import limits
from augkit.errors import UsageError, require_known
from augkit.frontend.presets import PCEN, PLAIN, PRESETS, Preset
from augkit.options import Options, names_of, option

#: The level of digital silence and padding, exactly, in every plane of levels.
FLOOR_DB = -100.0

_MEL_OPTIONS = ("n_mels", "fmin", "fmax")
_UNUSED_BY = {"stft": _MEL_OPTIONS, "waveform": ("n_fft", "hop_length", "win_length", *_MEL_OPTIONS)}


@dataclass(frozen=True, kw_only=True, init=False)
class FeatureSettings(Options):
    """Features

    An option that the features do not use is None, and is refused when it is given. A preset sets the rest.
    """

    preset: str | None = option(
        None, "Make the exact input of this pretrained model.", choices=tuple(PRESETS)
    )
    features: str = option(
        "log-mel",
        "Log-mel; samples; PCEN; STFT magnitude and phase; log-mel with intensity vectors (FOA) or with "
        "GCC-PHAT (array).",
        choices=("log-mel", "waveform", "pcen", "stft", "mel-iv", "mel-gcc"),
    )
    sample_rate: int = option(
        16000, "Audio is resampled to this, in Hz.", least=1, most=limits.MAX_SAMPLE_RATE
    )
    n_fft: int = option(1024, "FFT size, in samples.", least=2, most=limits.MAX_FFT_SIZE)
    hop_length: int = option(320, "Samples from one frame to the next.", least=1)
    win_length: int | None = option(None, "Hann window, in samples. [default: the FFT size]", least=1)
    n_mels: int = option(40, "Mel bands.", least=1, most=limits.MAX_MELS)
    fmin: float = option(0.0, "Lowest frequency, in Hz.", least=0)
    fmax: float | None = option(None, "Highest frequency, in Hz. [default: half the sample rate]", above=0)

    def __init__(self, **given: Any) -> None:
        require_known("setting", given, names_of(FeatureSettings))
        # The kind of features decides what the other options may be, so it is checked first.
        kind: dict[str, Any] = {name: given.pop(name) for name in ("preset", "features") if name in given}
        self.__dict__.update(kind)
        self.__post_init__()
        fixed = self.model.options
        if "features" not in kind:
            self.__dict__["features"] = fixed.get("features", self.features)
        unused = _UNUSED_BY.get(self.features, ())
        for name in unused:
            if given.pop(name, None) is not None:
                cause = self.spell("preset" if self.preset else "features")
                value = self.preset or self.features
                raise UsageError(f"{self.spell(name)} has no effect with {cause} {value}; drop it")
        self.__dict__.update({**fixed, **given, "features": self.features})
        self.__post_init__()
        for name, value in fixed.items():
            allowed = (value, *self.model.other_n_mels) if name == "n_mels" else (value,)
            if getattr(self, name) not in allowed:
                raise self.contradiction(name, getattr(self, name), " or ".join(map(str, allowed)))
        if self.features != "waveform":
            self._check_spectrogram()
        self.__dict__.update(dict.fromkeys(unused))

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        """From a manifest. Those of format 1 also list the options that had no effect."""
        unused = _UNUSED_BY.get(values["features"], ())
        return cls(**{name: value for name, value in values.items() if name not in unused})

    def values(self) -> dict[str, Any]:
        """The options that apply."""
        left_out = _UNUSED_BY.get(self.features, ()) + (() if self.preset else ("preset",))
        return {name: value for name, value in super().values().items() if name not in left_out}

    @property
    def model(self) -> Preset:
        """How levels are made, and how they become a model's input."""
        return PRESETS[self.preset] if self.preset else PCEN if self.features == "pcen" else PLAIN

    @property
    def new_format(self) -> bool:
        """Whether a reader of format 1 would take a set of these features for something else."""
        return self.features == "waveform" or self.model is not PLAIN

    @property
    def frame_seconds(self) -> float:
        """The step along a row's last axis: a frame, or a sample."""
        return (self.hop_length or 1) / self.sample_rate

    @property
    def window_seconds(self) -> float:
        """The audio under one frame."""
        return (self.win_length or self.n_fft or 1) / self.sample_rate

    def default_duration(self, longest: float) -> float | None:
        """The seconds in a row, where the model decides them, given those of the longest clip.

        The silence that fills up a spectrogram is added on reading, so that it is not stored or augmented.
        """
        if self.model.samples is None:
            return None
        seconds = self.model.samples / self.sample_rate
        return (
            min(longest, seconds) if self.features != "waveform" and self.model.padding == "zero" else seconds
        )

    def contradiction(self, name: str, value: Any, needed: str) -> UsageError:
        """The error for an option that would change the input of the preset's model."""
        return UsageError(
            f"{self.spell(name)} is {value}, but {self.spell('preset')} {self.preset} needs {needed}; "
            "drop one of the two options"
        )

    def _check_spectrogram(self) -> None:
        nyquist, spell = self.sample_rate / 2, self.spell
        if (self.win_length or 0) > self.n_fft:
            raise UsageError(
                f"{spell('win_length')} {self.win_length} is over {spell('n_fft')} {self.n_fft}; "
                f"lower it or raise {spell('n_fft')}"
            )
        if (self.fmax or 0) > nyquist:
            raise UsageError(
                f"{spell('fmax')} {self.fmax:g} is over half of {spell('sample_rate')} {self.sample_rate}; "
                f"use {nyquist:g} or less"
            )
        if self.fmin >= (self.fmax or nyquist):
            raise UsageError(
                f"{spell('fmin')} {self.fmin:g} must be below the highest frequency, "
                f"{self.fmax or nyquist:g} Hz"
            )
        if self.features == "mel-gcc" and self.n_mels > self.n_fft:
            raise UsageError(
                f"mel-gcc keeps {spell('n_mels')} {self.n_mels} lags, but {spell('n_fft')} {self.n_fft} "
                f"gives only {self.n_fft}; lower the first or raise the second"
            )


class FeatureKeywords(FeatureSettings):
    """The same, with messages for a caller in Python."""

    def spell(self, name: str) -> str:
        return name
