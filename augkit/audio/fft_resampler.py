"""The quick resampler, for two rates whose ratio is that of small numbers with no prime factor above 7.

That covers the usual rates. Its filter is soxr's at high quality, so either gives nearly the same samples.
"""

import threading
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from augkit.kernels.fft import plan_fft
from augkit.kernels.resample import BLOCKS, resample_channel, work_size

#: A Kaiser-windowed sinc, close to soxr's. The cutoff is a share of the lower Nyquist frequency,
#: and the reach is in samples at the lower rate.
_CUTOFF, _BETA, _REACH = 0.956872, 13.6, 101
_TIMES = np.arange(-_REACH, _REACH + 1)
_TAPS = _CUTOFF * np.sinc(_CUTOFF * _TIMES) * np.kaiser(len(_TIMES), _BETA)
#: A block is this many times as long as the margin that is thrown away at each of its ends.
_MARGINS_IN_BLOCK = 10
#: Longer blocks fall out of the cache.
_MAX_BLOCK = 25_000

_threads = threading.local()


def _is_smooth(number: int) -> bool:
    """Whether the FFT takes this length."""
    return pow(2 * 3 * 5 * 7, number.bit_length(), number) == 0


def fft_resampler(down: int, up: int) -> FftResampler | None:
    """A resampler that makes `up` samples of every `down`, or None if it cannot take that ratio."""
    if max(down, up) > _MAX_BLOCK:
        return None
    margin = -(-_REACH // min(down, up))
    units = next(filter(_is_smooth, count(_MARGINS_IN_BLOCK * margin)))
    fits = _is_smooth(down * up) and units * max(down, up) <= _MAX_BLOCK
    return FftResampler(down, up, units, margin) if fits else None


class FftResampler:
    """Turns each unit of `down` samples into `up`. A block has `units` of them, its two margins included."""

    def __init__(self, down: int, up: int, units: int, margin: int) -> None:
        size_in, size_out, lower = units * down, units * up, units * min(down, up)
        forward, back = plan_fft(size_in), plan_fft(size_out)
        assert forward and back
        self._down, self._up, self._margin_in = down, up, margin * down
        self._hop_in, self._hop_out = (units - 2 * margin) * down, (units - 2 * margin) * up
        # Two blocks share an FFT and its rounding. Whole pairs give the same samples bit for bit.
        self.step = 2 * self._hop_in, 2 * self._hop_out
        self.reach = 2 * self._hop_out + margin * up
        # A forward FFT of the spectrum in reverse is the inverse FFT.
        bins = -np.rint(np.fft.fftfreq(size_out) * size_out).astype(np.intp)
        passed = 2 * abs(bins) < lower
        gains = np.where(passed, _response(lower)[bins % lower] / size_in, 0).astype(np.float32)
        self._work_size = work_size(size_in, size_out)
        self._tables = (
            *(size_in, self._hop_in, forward.passes, forward.twiddles, forward.places[bins * passed], gains),
            *(back.passes, back.twiddles, back.places[margin * up : size_out - margin * up]),
        )

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        blocks, batch_in, batch_out = iter(blocks), BLOCKS * self._hop_in, BLOCKS * self._hop_out
        # `start` is where the next block begins in `held`: in the silence before it, at first.
        held, start, frames_in, frames_out = next(blocks, None), -self._margin_in, 0, 0
        if held is None:
            return
        for block in blocks:
            if (batches := (len(held) - start - 2 * self._margin_in) // batch_in) > 0:
                yield self._run(held, start, batches)
                used, frames_out = start + batches * batch_in, frames_out + batches * batch_out
                held, start, frames_in = held[used:], 0, frames_in + used
            held = np.concatenate([held, block])
        total = max(1, (2 * (frames_in + len(held)) * self._up + self._down) // (2 * self._down))
        yield self._run(held, start, -((frames_out - total) // batch_out))[: total - frames_out]

    def whole(self, frames: np.ndarray) -> np.ndarray:
        return next(self.stream([frames]))

    def _run(self, frames: np.ndarray, start: int, batches: int) -> np.ndarray:
        # Kept between calls, because the system takes as long to clear new memory as the FFT to fill it.
        if len(getattr(_threads, "work", ())) < self._work_size:
            _threads.work = np.empty(self._work_size, np.float32)
        out = np.empty((frames.shape[1], batches * BLOCKS * self._hop_out), np.float32)
        address, (stride, channel_stride) = frames.ctypes.data, frames.strides
        for channel in range(len(out)):
            samples = address + channel * channel_stride, frames.itemsize, stride, len(frames)
            resample_channel(*samples, start, *self._tables, _threads.work, out[channel])
        return out.T


def _response(size: int) -> np.ndarray:
    """The filter's gain in each bin of an FFT at the lower rate."""
    taps = np.zeros(size)
    taps[_TIMES] = _TAPS
    return np.fft.fft(taps).real
