"""What follows the stored rows: the set's own front end, or another one that takes its waveforms."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from augkit.augmentation.method import Batch, Layout, Sound
from augkit.errors import UsageError
from augkit.inference import Frontend
from augkit.loader.statistics import measured_normalization
from augkit.loader.stored import StoredRows
from augkit.store.manifest import layout_of


class Output:
    """Stored rows become `levels`, which spectrogram methods work on, and those become the model's input."""

    def __init__(self, stored: StoredRows, frontend: Any, normalize: Any, crop: float | None) -> None:
        self._stored = stored
        #: Whether levels are the stored rows themselves.
        self.as_stored = frontend is None or not isinstance(frontend, str | Frontend)
        self.function: Callable[..., Any] | None = None
        if frontend is not None and not stored.waveform:
            raise UsageError(
                f"frontend works on samples, but {stored.path} holds {stored.frontend.features.features} "
                "features; leave it out, or make the set with --features waveform"
            )
        if frontend is None:
            self.frontend = Frontend.from_manifest(stored.manifest, normalize, stored.split)
        elif isinstance(frontend, str | Frontend):
            self.frontend = Frontend.preset(frontend) if isinstance(frontend, str) else copy(frontend)
        elif not callable(frontend) or inspect.isclass(frontend):
            raise UsageError(
                f"frontend is {frontend!r}, but it must be a Frontend, a preset's name or a function"
            )
        elif normalize is not None:
            raise UsageError(
                "normalize cannot tell what a function returns; scale the features in the function"
            )
        else:
            self.frontend, self.function = copy(stored.frontend), frontend
            self._rate = _rate_arguments(frontend, stored.frontend.sample_rate)

        features = self.frontend.features
        self.is_audio = features.features == "waveform"
        self.layout = layout_of(stored.manifest) if self.as_stored else self._layout()
        #: The seconds of a crop, or None for whole rows.
        self.crop = crop if crop or self.as_stored else self._window_that_differs()
        if crop and self.as_stored and features.model.samples and features.model.padding != "zero":
            raise UsageError(
                f"crop would be padded with silence, but {features.preset} repeats a short clip; make the "
                f"set with --features waveform, and pass frontend={features.preset!r}"
            )
        seconds = self.crop or stored.frontend.rows.duration
        self.frontend.rows, self.frontend.classes = (
            replace(self.frontend.rows, duration=seconds),
            stored.manifest["classes"],
        )
        if normalize is not None and not self.as_stored:
            if features.features == "pcen":
                raise UsageError(
                    "normalize is for levels in dB, but PCEN sets the scale itself; leave it out"
                )
            kinds = self.frontend.extractor.kinds(self._channels)
            self.frontend.normalization = measured_normalization(normalize, stored, kinds, self.levels)

    @property
    def plain(self) -> bool:
        """Whether the result is the stored row, at most normalised."""
        return self.as_stored and not self.function and self.frontend.plain

    @property
    def frames(self) -> int:
        """The length of an example's time axis."""
        if self.function:
            raise UsageError(
                "the frames of a function's features are unknown; pass events(i) to augkit.frame_targets"
            )
        samples = self.frontend.rows.window_samples(self.frontend.sample_rate)
        return self.frontend.extractor.shape(
            self._channels, max(samples, self.frontend.features.model.samples or 0)
        )[-1]

    def levels(self, values: np.ndarray, valid: np.ndarray) -> Batch:
        if not self.as_stored:
            values, valid = self.frontend.levels(values, valid, self._stored.frontend.sample_rate)
        return Batch(values, valid, self.layout)

    def levels_of_sounds(self, sounds: Sequence[Sound], size: int) -> Batch:
        values = np.empty((len(sounds), self._stored.channels, size), np.float32)
        lengths = np.array([sound.samples.shape[1] for sound in sounds], np.int64)
        for row, sound, length in zip(values, sounds, lengths.tolist(), strict=True):
            row[:, :length], row[:, length:] = sound.samples, 0
        return self.levels(values, lengths)

    def finish(self, levels: Batch) -> np.ndarray:
        if not self.function:
            return self.frontend.finish(levels.values, levels.valid)
        arguments, keywords = self._rate
        results = [self.function(row, *arguments, **keywords) for row in levels.values]
        try:
            return np.stack([np.asarray(result, np.float32) for result in results])
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"frontend returned a {type(results[0]).__name__}, but it must return an array of numbers, "
                f"of one shape for all examples ({error})"
            ) from None

    @property
    def _channels(self) -> int:
        picked = self.frontend.rows.decoded_channels
        if self.as_stored or self.frontend.rows.channels == "keep":
            return self._stored.channels
        return len(picked) if isinstance(picked, tuple) else 1

    def _layout(self) -> Layout:
        extractor = self.frontend.extractor
        kinds, seconds = extractor.kinds(self._channels), self.frontend.features.frame_seconds
        return Layout("db", kinds.count("level"), extractor.band_hz, seconds, "gcc" in kinds)

    def _window_that_differs(self) -> float | None:
        """The front end's own window, where it has one that a row does not fit."""
        row, model = self._stored.frontend.rows.duration or 0, self.frontend.features.model
        window = self.frontend.rows.duration or min(
            row, (model.samples or np.inf) / self.frontend.sample_rate
        )
        return None if window == row else window


def _rate_arguments(function: Callable[..., Any], rate: int) -> tuple[tuple, dict[str, int]]:
    """How to pass the sample rate, where the function needs it."""
    ways: list[tuple[tuple, dict[str, int]]] = [((), {}), ((), {"sample_rate": rate}), ((rate,), {})]
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions have none.
        return ways[0]
    for arguments, keywords in ways:
        with suppress(TypeError):
            signature.bind(None, *arguments, **keywords)
            return arguments, keywords
    raise UsageError(f"frontend takes {signature}, but it must take (samples) or (samples, sample_rate)")
