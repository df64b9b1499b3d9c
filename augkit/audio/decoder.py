"""What every decoder offers."""

import math
from collections.abc import Iterable, Iterator
from io import BytesIO, FileIO
from typing import NamedTuple, Protocol

import numpy as np

from augkit.errors import DataError

AudioFile = FileIO | BytesIO


class Header(NamedTuple):
    """What a file says about itself. `seconds` is an estimate: only decoding tells the true length."""

    sample_rate: int
    channels: int
    seconds: float


class Decoder(Protocol):
    """An open audio file. Its errors are `DataError`s that give only the reason."""

    sample_rate: int
    channels: int
    #: Whether the file is lossless, with more than 16 bits a sample.
    deep: bool

    def seconds(self) -> float:
        """The best estimate of the length. The decoder cannot be read afterwards."""

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        """Frames `first` to `stop`, in (frames, channels) int16 or float32 arrays of about `size` frames.

        Frames are counted from the first that the file decodes to, whatever its timestamps say.
        """

    def close(self) -> None:
        """Release what the decoder holds, but not the file that it was given."""


def sliced(blocks: Iterable[np.ndarray], skip: int, count: float) -> Iterator[np.ndarray]:
    """`count` frames of a stream of blocks, after the first `skip`. No block past them is asked for."""
    for block in blocks:
        part = block[skip : skip + math.ceil(min(count, len(block)))]
        skip, count = max(0, skip - len(block)), count - len(part)
        if len(part):
            yield part
        if count <= 0:
            return


def bytes_are_missing(promised: int, present: int, header_bytes: int = 0) -> bool:
    """Whether a header's size shows that audio was lost, and is not one of the usual wrong sizes."""
    # Some recorders count the header as audio.
    if promised - present <= max(header_bytes, 128):
        return False
    # A program that writes to a pipe cannot know the size, and puts a huge round number in its place.
    return promised < 9 * 10**8 or all(2**16 < promised % unit < unit - 2**16 for unit in (10**8, 2**24))


def cut_short(found_seconds: float, promised_seconds: float) -> DataError:
    """The error for a file that ends before its header says."""
    return DataError(
        f"cut short: it holds {found_seconds:.2f} s of the {promised_seconds:.2f} s in its header"
    )
