"""The short-time Fourier transform: by the fused kernel where it covers the size, and by scipy elsewhere."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from augkit.frontend.mel import MelFilters
from augkit.frontend.presets import Analysis
from augkit.frontend.settings import FLOOR_DB
from augkit.kernels.fft import plan_fft
from augkit.kernels.lanes import LANES
from augkit.kernels.spectrogram import spectrogram, work_size

_NO_FILTERS = MelFilters(np.empty(0, np.intp), np.empty((0, 2), np.float32))
#: Spectra are made in pieces of about this many values, which stay in the cache and bound the memory.
_PIECE_VALUES = 2**18
_WINDOWS = {
    "hann": lambda size: np.hanning(size + 1)[:-1] if size > 1 else np.ones(1),
    "hamming": lambda size: np.hamming(size + 1)[:-1],
    "symmetric hann": np.hanning,
    "povey": lambda size: np.hanning(size) ** 0.85,
}


class Stft:
    """Frames and their spectra, as an `Analysis` describes them.

    Samples are (channels, samples) arrays of int16 PCM, float32 or float64, with any strides. Where they are
    fewer than `padded_to`, the frames are those of the samples with zeros appended, up to the last one that
    touches a sample.
    """

    def __init__(
        self, n_fft: int, hop_length: int, win_length: int, analysis: Analysis, padded_to: int
    ) -> None:
        self.n_fft, self.hop_length, self.bins = n_fft, hop_length, n_fft // 2 + 1
        self._win_length, self._analysis, self._padded_to = win_length, analysis, padded_to
        centred = analysis.framing != "whole"
        margin = (n_fft - win_length) // 2 * centred
        self._first_sample = -(n_fft // 2) * centred
        self._reach = -self._first_sample - margin
        precision: Any = np.float64 if analysis.double else np.float32
        self._window = np.zeros(n_fft, precision)
        self._window[margin : margin + win_length] = _WINDOWS[analysis.window](win_length) * 10 ** (
            analysis.gain_db / 20
        )
        plan = None if n_fft % 2 else plan_fft(n_fft // 2, precision)
        self.fused = plan is not None
        if plan:
            angles = -2 * np.pi / n_fft * np.arange(n_fft // 4 + 1)
            turns = np.column_stack([np.cos(angles), np.sin(angles)]).astype(precision)
            window = np.pad(self._window / 2, (0, -n_fft % LANES))
            late_window = window[:0]
            if analysis.emphasis == "frame":
                late_window, window = (
                    window[:win_length],
                    (np.arange(len(window)) < win_length).astype(precision),
                )
            self._tables = (window, late_window, plan.passes, plan.twiddles, np.append(plan.places, 0), turns)

    def frames(self, samples: int) -> int:
        """How many frames a waveform gives."""
        if samples < self._padded_to:
            return min(self.frames_touching(samples), self.frames(self._padded_to))
        if self._analysis.framing == "whole":
            return 1 + max(samples - self._win_length, 0) // self.hop_length
        last = samples - self.n_fft % 2 - (self._analysis.emphasis == "clip")
        return max(1, 1 + last // self.hop_length - self._analysis.drop_last_frame)

    def frames_touching(self, samples: int) -> int:
        """How many frames have one of the first `samples` under their window."""
        return -(-(samples + self._reach) // self.hop_length)

    def run_fused(self, samples: np.ndarray, first_frame: int, filters: MelFilters, out: np.ndarray) -> bool:
        """Fill a C-contiguous `out` with mel bands in dB, and say whether all are finite. Needs `fused`."""
        analysis = self._analysis
        emphasis = analysis.emphasis == "clip"
        length = samples.shape[1] - emphasis
        mirror = max(length, self._padded_to) if analysis.framing == "reflect" else 0
        hop = min(self.hop_length, length + self.n_fft)  # Any longer hop gives the same single frame.
        return spectrogram(
            *(samples.ctypes.data, samples.itemsize, *samples.strides, length, mirror, emphasis),
            *(first_frame * hop + self._first_sample, hop, *self._tables),
            *(
                *filters,
                analysis.magnitude,
                FLOOR_DB,
                np.empty(work_size(self.n_fft), self._window.dtype),
                out,
            ),
        )

    def spectra(self, samples: np.ndarray, frames: int) -> Iterator[tuple[slice, np.ndarray]]:
        """The first `frames` frames in pieces: which frames, and their (channels, 2, bins, frames) float32.

        The second axis holds the real and the imaginary part.
        """
        channels = len(samples)
        step = LANES * max(1, _PIECE_VALUES // (LANES * channels * self.n_fft))
        for first in range(0, frames, step):
            piece = np.empty((channels, 2, self.bins, min(step, frames - first)), np.float32)
            if self.fused:
                self.run_fused(samples, first, _NO_FILTERS, piece.reshape(channels, 2 * self.bins, -1))
            else:
                self._run_scipy(samples, first, piece)
            yield slice(first, first + piece.shape[-1]), piece

    def _run_scipy(self, samples: np.ndarray, first_frame: int, out: np.ndarray) -> None:
        """Makes librosa's frames only. The fused kernel covers the sizes of all presets."""
        import scipy.fft  # Slow to import, and the common sizes do without it.

        start = first_frame * self.hop_length - self.n_fft // 2
        padded = np.zeros((len(samples), (out.shape[-1] - 1) * self.hop_length + self.n_fft), np.float32)
        real = samples[:, max(start, 0) : start + padded.shape[1]]
        padded[:, max(-start, 0) :][:, : real.shape[1]] = real
        frames = np.lib.stride_tricks.sliding_window_view(padded, self.n_fft, axis=1)[:, :: self.hop_length]
        window = self._window / 32768 if samples.dtype == np.int16 else self._window
        spectra = scipy.fft.rfft(frames * window, overwrite_x=True).swapaxes(1, 2)
        out[:, 0], out[:, 1] = spectra.real, spectra.imag
