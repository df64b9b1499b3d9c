"""The steps of a front end: windows, levels, and the model's scaling. The loader augments in between."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from augkit.audio.channels import Channels, choose_channels
from augkit.audio.resample import resample
from augkit.audio.windows import pad
from augkit.errors import DataError, counted
from augkit.frontend.extractor import Extractor
from augkit.frontend.model_input import model_input
from augkit.frontend.normalization import Normalization
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.frontend.windows import Audio, overlapping_step, windows_of


class FrontendSteps:
    def __init__(self, features: FeatureSettings, rows: RowSettings) -> None:
        self.features, self.rows, self.extractor = features, rows, Extractor(features)
        self.sample_rate = features.sample_rate
        self.normalization: Normalization | None = None
        #: The channels that the model was trained on, where that is known.
        self._channel_count: int | None = None

    def _batches(self, audio: Audio) -> Iterator[tuple[list[float], np.ndarray]]:
        step = overlapping_step(self.features, self.rows)
        for window in windows_of(audio, self.features, self.rows):
            clip = window.samples
            if (size := self._padded_size(clip.shape[1])) > clip.shape[1]:
                clip = pad(clip[:, : window.length], size, self.rows.padding)
            for samples in clip[:, None] if self.rows.channels == "split" else (clip,):
                row, valid_frames = self._row(samples, window.length)
                rows = row[None]
                if step:
                    frames = self.extractor.shape(1, self.features.model.samples or 0)[-1]
                    every = sliding_window_view(row, frames, axis=-1)
                    rows = np.moveaxis(every[:, :, :: step // self.features.hop_length], 2, 0).copy()
                starts = [window.start + n * (step or 0) / self.sample_rate for n in range(len(rows))]
                yield starts, self.finish(rows, np.full(len(rows), valid_frames))

    @property
    def plain(self) -> bool:
        """Whether `finish` does nothing but normalise."""
        return not self.features.preset and self.features.features != "pcen"

    def levels(
        self, waveforms: np.ndarray, lengths: np.ndarray, sample_rate: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The first half of a call, for a float32 batch of (channels, samples) of which `lengths` are real.

        Gives the rows as a set would store them, and their valid frames. Each waveform is one window.
        """
        ratio, found = self.sample_rate / sample_rate, waveforms.shape[1]
        size = self._padded_size(max(1, round(waveforms.shape[-1] * ratio)))
        channels: Channels = "mean" if self.rows.channels == "split" else self.rows.decoded_channels
        if isinstance(channels, tuple) and max(channels) >= found:
            raise self._wrong_channels(found, max(channels) + 1)
        kept = found if channels is None else 1 if channels == "mean" else len(channels)
        levels = np.empty((len(waveforms), *self.extractor.shape(kept, size)), np.float32)
        valid_frames = np.empty(len(waveforms), np.int64)
        for index, (samples, length) in enumerate(zip(waveforms, np.asarray(lengths).tolist(), strict=True)):
            samples = choose_channels(samples.T, channels).T
            if ratio != 1 or self.rows.padding != "zero" or samples.shape[1] < size:
                real = resample(samples[:, :length], sample_rate, self.sample_rate)
                samples, length = pad(real, size, self.rows.padding), real.shape[1]
            valid_frames[index] = self._row(samples, length, levels[index])[1]
        return levels, valid_frames

    def finish(self, levels: np.ndarray, valid_frames: np.ndarray) -> np.ndarray:
        """The second half: the model's input from a batch of rows, which may be overwritten."""
        return model_input(levels, valid_frames, self.extractor, self.normalization)

    def _padded_size(self, samples: int) -> int:
        """`finish` can only add silence, so a model that repeats short clips needs that done first."""
        model = self.features.model
        return samples if model.padding == "zero" else max(samples, model.samples or 0)

    def _row(self, samples: np.ndarray, length: int, out: np.ndarray | None = None) -> tuple[np.ndarray, int]:
        channels, size = samples.shape
        if channels != (self._channel_count or channels):
            raise self._wrong_channels(channels, self._channel_count or 0)
        row = self.extractor(samples, out)
        if self.rows.dtype != "float32":
            from augkit.store.writer import round_to_stored  # h5py is slow to import.

            round_to_stored(row[None], self.rows.dtype)
        return row, self.extractor.valid_frames(self.rows.filled(length, size), size)

    def _wrong_channels(self, found: int, needed: int) -> DataError:
        return DataError(
            f"the audio has {counted(found, 'channel')}, but this front end needs {needed}; "
            "pass audio with the channels that the model was trained on"
        )
