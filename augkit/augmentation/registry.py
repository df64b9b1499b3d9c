"""Every method by name. Modules load on first use, so that a job imports only what it runs."""

import re
from collections.abc import Mapping
from dataclasses import MISSING
from importlib import import_module
from typing import Any

from augkit.augmentation.method import Method, SpectrogramMethod, WaveformMethod
from augkit.errors import UsageError, unknown_name
from augkit.options import options_of

_BUILT_IN = {
    "rayleigh": "spectrogram.rayleigh:Rayleigh",
    "warp": "spectrogram.warp:Warp",
    "rubato": "spectrogram.rubato:Rubato",
    "tempo": "spectrogram.tempo:Tempo",
    "roll": "spectrogram.roll:Roll",
    "crop": "spectrogram.crop:Crop",
    "contrast": "spectrogram.contrast:Contrast",
    "spectrum-mix": "spectrogram.spectrum_mix:SpectrumMix",
    "gain-field": "spectrogram.gain_field:GainField",
    "level": "spectrogram.level:Level",
    "room": "spectrogram.room:Room",
    "filteraugment": "spectrogram.filteraugment:FilterAugment",
    "freq-mixstyle": "spectrogram.freq_mixstyle:FreqMixStyle",
    "specaugment": "spectrogram.specaugment:SpecAugment",
    "mix-shuffle": "spectrogram.mix_shuffle:MixShuffle",
    "gaussian": "spectrogram.gaussian:Gaussian",
    "copy": "spectrogram.copy:Copy",
    "impulse-response": "waveform.impulse_response:ImpulseResponse",
    "background": "waveform.background:Background",
    "noise": "waveform.noise:Noise",
    "gain": "waveform.gain:Gain",
    "shift": "waveform.shift:Shift",
    "speed": "waveform.speed:Speed",
    "pitch": "waveform.pitch:Pitch",
    "stretch": "waveform.stretch:Stretch",
    "rotate": "waveform.rotate:Rotate",
}
_registered: dict[str, type[Method]] = {}


def register_method(method: type[Method]) -> type[Method]:
    """Make a subclass of `SpectrogramMethod` or `WaveformMethod` usable by its `name`. Works as a decorator.

    An installed package offers its methods to the command too, as entry points in the group
    `augkit.methods`.
    """
    if not (isinstance(method, type) and issubclass(method, SpectrogramMethod | WaveformMethod)):
        raise UsageError(f"{method!r} is not a subclass of augkit.SpectrogramMethod or augkit.WaveformMethod")
    name = getattr(method, "name", "")
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name) or name in (*_BUILT_IN, "auto", "original", "mixup"):
        raise UsageError(
            f"{method.__name__}.name is {name!r}, but it must be lower-case letters, digits and hyphens, "
            "and not one of augkit's own; choose another name"
        )
    _registered[name] = method
    return method


def method_names() -> list[str]:
    """Built-in methods, then those of installed packages and of this program."""
    from importlib.metadata import entry_points  # Slow to import, and no built-in method needs it.

    for entry in entry_points(group="augkit.methods"):
        register_method(entry.load())
    return [*_BUILT_IN, *_registered]


def method_class(name: str) -> type[Method]:
    """The method called `name`, in any letter case."""
    key = name.strip().lower().replace("_", "-")
    if key in _BUILT_IN:
        module, attribute = _BUILT_IN[key].split(":")
        return getattr(import_module(f"augkit.augmentation.methods.{module}"), attribute)
    if key == "mixup":
        raise UsageError(
            "mixup gives soft targets, so it runs while loading rather than here; "
            "use open_dataset(...).batches(128, mixup=0.2) or augkit.mixup"
        )
    if key not in _registered and key not in method_names():
        raise unknown_name("method", name, ["auto", *method_names()])
    return _registered[key]


def build_method(name: str, options: Mapping[str, Any]) -> Method:
    """The method `name` with these options, which are checked."""
    method = method_class(name)
    declared = {field.name: field for field in options_of(method)}
    for key in options:
        if key not in declared:
            raise unknown_name(f"{method.name} option", key, declared)
    for key, field in declared.items():
        if field.default is MISSING and key not in options:
            raise UsageError(f"{method.name} needs the option {key}; write {method.name}:{key}=...")
    return method(**options)
