"""How a file's audio becomes rows. Workers get this, and the manifest records it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from augkit import limits
from augkit.augmentation.method import Layout
from augkit.build.settings import RowSettings
from augkit.errors import UsageError
from augkit.frontend.extractor import Extractor
from augkit.frontend.settings import FeatureSettings
from augkit.store.manifest import Manifest, layout_of, row_format_of
from augkit.store.writer import RowFormat


@dataclass(frozen=True)
class Recipe:
    root: Path
    features: FeatureSettings
    #: With the duration and the choice of channels settled.
    rows: RowSettings
    #: The audio channels in a row.
    channel_count: int
    classes: tuple[str, ...]
    label_kind: str
    column_names: tuple[str, ...]
    spatial: str | None

    def __post_init__(self) -> None:
        if self.row_format.row_bytes > limits.MAX_ROW_BYTES:
            raise UsageError(
                f"a row shaped {self.row_format.shape} takes {self.row_format.row_bytes:,} bytes, and the "
                f"limit is {limits.MAX_ROW_BYTES:,}; lower --duration or raise --hop-length"
            )

    @classmethod
    def stored_in(cls, manifest: Manifest) -> Self:
        return cls(
            Path(manifest["source"]["root"]),
            FeatureSettings.stored(manifest["settings"]["features"]),
            RowSettings(**manifest["settings"]["rows"]),
            manifest["kinds"].count("level"),
            tuple(manifest["classes"]),
            manifest["label_kind"],
            tuple(manifest["column_names"]),
            manifest["spatial"],
        )

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.features)

    @cached_property
    def window_samples(self) -> int:
        return max(1, round((self.rows.duration or 0) * self.features.sample_rate))

    @cached_property
    def window_seconds(self) -> float:
        return self.window_samples / self.features.sample_rate

    @cached_property
    def decoded_channels(self) -> Any:
        """The `channels` argument of the decoders."""
        choice = self.rows.channels
        if choice in ("keep", "split"):
            return None
        return choice if choice == "mean" else tuple(map(int, choice.split(",")))

    @cached_property
    def has_events(self) -> bool:
        return self.label_kind in ("events", "directions")

    @cached_property
    def contents(self) -> dict[str, Any]:
        """The manifest's entries on what a row is."""
        return {
            "classes": list(self.classes),
            "label_kind": self.label_kind,
            "column_names": list(self.column_names),
            "shape": list(self.extractor.shape(self.channel_count, self.window_samples)),
            "dtype": self.rows.dtype,
            "kinds": list(self.extractor.kinds(self.channel_count)),
            "spatial": self.spatial,
            "frame_seconds": self.features.hop_length / self.features.sample_rate,
            "band_hz": list(self.extractor.band_hz),
        }

    @cached_property
    def row_format(self) -> RowFormat:
        return row_format_of(self.contents)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.contents)

    def valid_frames(self, samples: int) -> int:
        """The frames of a row that are not padding, when it has this many real samples."""
        filled = self.window_samples if self.rows.padding == "repeat" else min(samples, self.window_samples)
        return self.extractor.valid_frames(filled, self.window_samples)
