"""The short-time Fourier transform: by the fused kernel where it covers the size, and by scipy elsewhere."""

from collections.abc import Iterator

import numpy as np

from augkit.frontend.mel import MelFilters
from augkit.frontend.settings import FLOOR_DB
from augkit.kernels.fft import plan_fft
from augkit.kernels.lanes import LANES
from augkit.kernels.spectrogram import spectrogram, work_size

_NO_FILTERS = MelFilters(np.empty(0, np.intp), np.empty((0, 2), np.float32))
#: Spectra are made in pieces of about this many values, which stay in the cache and bound the memory.
_PIECE_VALUES = 2**18


class Stft:
    """Centred, zero-padded frames under a periodic Hann window, as librosa makes them.

    Samples are (channels, samples) arrays of int16 PCM, float32 or float64, with any strides.
    """

    def __init__(self, n_fft: int, hop_length: int, win_length: int) -> None:
        self.n_fft, self.hop_length, self.bins = n_fft, hop_length, n_fft // 2 + 1
        margin = (n_fft - win_length) // 2
        self._reach = n_fft // 2 - margin
        self._window = np.zeros(n_fft, np.float32)
        self._window[margin : margin + win_length] = np.hanning(win_length + 1)[:-1] if win_length > 1 else 1
        plan = None if n_fft % 2 else plan_fft(n_fft // 2)
        self.fused = plan is not None
        if plan:
            angles = -2 * np.pi / n_fft * np.arange(n_fft // 4 + 1)
            turns = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
            window = np.pad(self._window / 2, (0, -n_fft % LANES))
            self._tables = (window, plan.passes, plan.twiddles, np.append(plan.places, 0), turns)

    def frames(self, samples: int) -> int:
        """How many frames a waveform gives."""
        return 1 + (samples - self.n_fft % 2) // self.hop_length

    def frames_touching(self, samples: int) -> int:
        """How many frames have one of the first `samples` under their window."""
        return -(-(samples + self._reach) // self.hop_length)

    def run_fused(self, samples: np.ndarray, first_frame: int, filters: MelFilters, out: np.ndarray) -> bool:
        """Fill a C-contiguous `out` with mel bands in dB, and say whether all are finite. Needs `fused`."""
        length = samples.shape[1]
        hop = min(self.hop_length, length + self.n_fft)  # Any longer hop gives the same single frame.
        return spectrogram(
            *(samples.ctypes.data, samples.itemsize, *samples.strides, length),
            *(first_frame * hop - self.n_fft // 2, hop, *self._tables),
            *(*filters, FLOOR_DB, np.empty(work_size(self.n_fft), np.float32), out),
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
        import scipy.fft  # Slow to import, and the common sizes do without it.

        start = first_frame * self.hop_length - self.n_fft // 2
        padded = np.zeros((len(samples), (out.shape[-1] - 1) * self.hop_length + self.n_fft), np.float32)
        real = samples[:, max(start, 0) : start + padded.shape[1]]
        padded[:, max(-start, 0) :][:, : real.shape[1]] = real
        frames = np.lib.stride_tricks.sliding_window_view(padded, self.n_fft, axis=1)[:, :: self.hop_length]
        window = self._window / 32768 if samples.dtype == np.int16 else self._window
        spectra = scipy.fft.rfft(frames * window, overwrite_x=True).swapaxes(1, 2)
        out[:, 0], out[:, 1] = spectra.real, spectra.imag
