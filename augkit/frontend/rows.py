"""Options for cutting audio into rows."""

import re
from dataclasses import dataclass
from typing import Any, Self

from augkit import limits
from augkit.errors import UsageError, unknown_name
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, option


@dataclass(frozen=True, kw_only=True)
class RowSettings(Options):
    """Rows"""

    duration: float | None = option(
        None,
        "Seconds in a row. [default: the longest clip, unless it is an outlier or over 30 s]",
        above=0,
        most=limits.MAX_WINDOW_SECONDS,
        metavar="SECONDS",
    )
    windows: str = option(
        "tile", "Which windows of a longer clip become rows.", choices=("tile", "first", "loudest")
    )
    padding: str = option(
        "zero",
        "What fills up a shorter clip: zeros, the clip again, or whole repeats and then zeros.",
        choices=("zero", "repeat", "repeatpad"),
    )
    channels: str = option(
        "keep",
        "Keep the channels, average them, make a row of each, or pick some by number.",
        metavar="keep|mean|split|0,1",
    )
    dtype: str = option(
        "float32",
        "float16 halves the storage, and so does int16 for waveforms.",
        choices=("float32", "float16", "int16"),
    )

    def check(self) -> None:
        text = self.channels.lower().replace(" ", "")
        if text not in ("keep", "mean", "split") and not re.fullmatch(r"[0-9]{1,4}(,[0-9]{1,4})*", text):
            raise unknown_name(
                f"{self.spell('channels')} value", self.channels, ("keep", "mean", "split", "0,1")
            )
        if text.count(",") >= limits.MAX_CHANNELS:
            raise UsageError(
                f"{self.spell('channels')} names more than {limits.MAX_CHANNELS} channels; pick fewer"
            )
        object.__setattr__(self, "channels", text)

    @classmethod
    def for_features(cls, features: FeatureSettings, **given: Any) -> Self:
        """The settings with a preset's defaults, checked against the features."""
        model, spell = features.model, features.spell
        if features.preset:
            given = {"channels": model.channels, "padding": model.padding, **given}
        rows = cls(**given)
        if rows.dtype == "int16" and features.features != "waveform":
            raise UsageError(
                f"{spell('dtype')} int16 is for {spell('features')} waveform; use float16 to halve the "
                "storage of spectrograms"
            )
        if features.preset and (rows.channels == "keep" or "," in rows.channels):
            raise features.contradiction("channels", rows.channels, "one channel: mean, split or a number")
        if model.samples and rows.duration:
            excess = rows.window_samples(features.sample_rate) - model.samples
            exact = model.padding != "zero"  # Only zeros can be added after a row is stored.
            if excess > 0 or (excess and exact):
                needed = f"{model.samples / features.sample_rate:g}{'' if exact else ' or less'}"
                raise features.contradiction("duration", f"{rows.duration:g}", needed)
        return rows

    @property
    def decoded_channels(self) -> Any:
        """The `channels` argument of the decoders."""
        if self.channels in ("keep", "split"):
            return None
        return "mean" if self.channels == "mean" else tuple(map(int, self.channels.split(",")))

    def window_samples(self, sample_rate: int) -> int:
        """The samples in a row, once the duration is settled."""
        return max(1, round((self.duration or 0) * sample_rate))

    def filled(self, length: int, window_samples: int) -> int:
        """The samples of a row that are not zero padding, when its clip has `length`."""
        if self.padding == "repeat" or length >= window_samples:
            return window_samples
        return window_samples // length * length if self.padding == "repeatpad" and length else length
