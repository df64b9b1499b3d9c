"""How a file's audio becomes rows. Workers get this, and the manifest records it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from augkit import limits
from augkit.augmentation.method import Layout
from augkit.augmentation.policy import Policy
from augkit.augmentation.window import RowMaker
from augkit.errors import UsageError
from augkit.events import fit_events
from augkit.frontend.extractor import Extractor
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.store.manifest import Contents, Manifest, layout_of, row_format_of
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
            sum(kind in ("level", "waveform") for kind in manifest["kinds"]),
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
        return self.rows.window_samples(self.features.sample_rate)

    @cached_property
    def window_seconds(self) -> float:
        return self.window_samples / self.features.sample_rate

    @cached_property
    def has_events(self) -> bool:
        return self.label_kind in ("events", "directions")

    @cached_property
    def contents(self) -> Contents:
        """The manifest's entries on what a row is."""
        return {
            "classes": list(self.classes),
            "label_kind": self.label_kind,
            "column_names": list(self.column_names),
            "shape": list(self.extractor.shape(self.channel_count, self.window_samples)),
            "dtype": self.rows.dtype,
            "kinds": list(self.extractor.kinds(self.channel_count)),
            "spatial": self.spatial,
            "frame_seconds": self.features.frame_seconds,
            "band_hz": list(self.extractor.band_hz),
        }

    @cached_property
    def row_format(self) -> RowFormat:
        return row_format_of(self.contents)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.contents)

    @cached_property
    def row_maker(self) -> RowMaker:
        return RowMaker(self.extractor, self.rows, self.layout)

    @property
    def feature_columns(self) -> tuple[str, ...]:
        """The columns that a row's features decide. They stay with the row when its labels change."""
        return ("silent", "row_hash", *["peak_gain"] * (self.rows.dtype == "int16"))

    def needs_audio(self, policy: Policy) -> bool:
        """Whether this policy's new rows are made from the source's files, and not from stored rows."""
        return bool(policy.on_waveform) and not self.row_format.is_waveform

    def valid_frames(self, samples: np.ndarray) -> np.ndarray:
        """The frames that are not padding, of rows with these numbers of real samples."""
        size, (lengths, of_row) = self.window_samples, np.unique(samples, return_inverse=True)
        frames = [self.extractor.valid_frames(self.rows.filled(own, size), size) for own in lengths.tolist()]
        return np.array(frames, np.int32)[of_row]

    def fit_events(self, events: np.ndarray, samples: int) -> np.ndarray:
        """The events of a sound of this many samples, once it is cut or padded to a row."""
        rate, filled = self.features.sample_rate, self.rows.filled(samples, self.window_samples)
        return fit_events(events, samples / rate, filled / rate, self.rows.padding != "zero")
