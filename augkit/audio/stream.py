"""A segment of a file as a stream of blocks, with the wanted channels and sample rate."""

import math
from collections.abc import Iterator

import numpy as np

from augkit.allocator import keep_freed_memory
from augkit.audio.channels import Channels, choose_channels
from augkit.audio.decoder import Decoder, sliced
from augkit.audio.resample import resampler
from augkit.errors import DataError

_MAX_BLOCK_VALUES = 2**22
#: The resampler joins smaller blocks, at the cost of copying them.
_MIN_FRAMES_TO_RESAMPLE = 2**17

keep_freed_memory()


class Resampled:
    """A `Decoder` that gives another's audio at a different rate."""

    def __init__(self, decoder: Decoder, sample_rate: int) -> None:
        self._decoder, self.sample_rate, self.channels = decoder, sample_rate, decoder.channels
        self.deep = decoder.deep

    def seconds(self) -> float:
        return self._decoder.seconds()

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        return _segment(self._decoder, self.sample_rate, None, first, stop, size)

    def close(self) -> None:
        self._decoder.close()


def read_blocks(
    decoder: Decoder, sample_rate: int, channels: Channels, start: float, end: float | None, size: int
) -> Iterator[np.ndarray]:
    """Non-empty (frames, channels) int16 or float32 blocks, of `size` frames where that comes free.

    The segment is samples `round(start * sample_rate)` to `round(end * sample_rate)` of the whole file at the
    new rate, although only the part around it is decoded.
    """
    if isinstance(channels, tuple) and max(channels) >= decoder.channels:
        raise DataError(f"has no channel {max(channels)}: its channels are 0 to {decoder.channels - 1}")
    first = round(start * sample_rate)
    stop = math.inf if end is None else max(first + 1, round(end * sample_rate))
    empty = True
    for block in _segment(decoder, sample_rate, channels, first, stop, size):
        if block.dtype.kind == "f" and not np.isfinite(block).all():
            raise DataError("damaged: it holds NaN or infinite samples")
        if len(block):
            empty = False
            yield block
    if empty:
        raise DataError(
            f"ends before {start:g} s, where the segment starts" if first else "holds no audio samples"
        )


def _segment(
    decoder: Decoder, sample_rate: int, channels: Channels, first: int, stop: float, size: int
) -> Iterator[np.ndarray]:
    def decoded(first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        for block in decoder.blocks(first, stop, min(size, _MAX_BLOCK_VALUES // decoder.channels)):
            yield choose_channels(block, channels)

    if decoder.sample_rate == sample_rate:
        return decoded(first, stop, size)
    converter = resampler(decoder.sample_rate, sample_rate)
    step_in, step_out = converter.step
    # Decoding starts on the resampler's grid, so that a segment has the samples of the whole file.
    steps = max(0, first - converter.reach) // step_out
    size_in = max(_MIN_FRAMES_TO_RESAMPLE, (size + 3 * converter.reach) * step_in // step_out)
    blocks = decoded(steps * step_in, (stop + converter.reach) * step_in / step_out, size_in)
    return sliced(converter.stream(blocks), first - steps * step_out, stop - first)
